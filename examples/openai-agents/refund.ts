// An agent of the OpenAI Agents SDK whose tools come from Holdpoint over MCP. It needs no approval code:
// the answer to a held call tells the model to wait with approval_status.
import { Agent, MCPServerStreamableHttp, run, setOpenAIAPI, setTracingDisabled } from "@openai/agents";
import { credential, holdpoint, required } from "../settings.ts";

setOpenAIAPI("chat_completions"); // which any OPENAI_BASE_URL speaks
setTracingDisabled(true); // traces would carry arguments and results away

const shop = new MCPServerStreamableHttp({ name: "store", url: `${holdpoint}/mcp/store`, requestInit: { headers: credential } });
await shop.connect();
try {
  const agent = new Agent({
    name: "Shop assistant",
    model: required("OPENAI_MODEL"),
    instructions: "When a call waits for approval, give the user its link and check approval_status until it ends.",
    mcpServers: [shop],
  });
  const reply = await run(agent, "Refund 250 on order A-17.", { stream: true, maxTurns: 30 });
  for await (const text of reply.toTextStream()) process.stdout.write(text);
  await reply.completed;
  console.log();
} finally {
  await shop.close();
}
