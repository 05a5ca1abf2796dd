// A LangGraph graph that is interrupted while a call waits for a person, and resumes on Holdpoint's signed callback.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Command, END, MemorySaver, START, StateGraph, interrupt, isInterrupted } from "@langchain/langgraph";
import { Webhook } from "standardwebhooks";
import { z } from "zod";
import { credential, holdpoint, required } from "../settings.ts";

const Call = z.object({
  id: z.string(),
  status: z.string(),
  message: z.string().optional(),
  approval_url: z.string().optional(),
  note: z.string().optional(),
  result: z.object({ content: z.array(z.object({ text: z.string() })) }).optional(),
});
const Callback = z.object({ type: z.literal("call.ended"), data: z.object({ thread_id: z.string() }) });
const State = z.object({ thread: z.string(), amount: z.number(), call: Call.optional() });

// A node runs again from its start when the graph resumes. With the same Idempotency-Key,
// that second request starts nothing and returns the call as it now stands.
async function refund({ thread, amount }: z.infer<typeof State>) {
  for (;;) {
    const response = await fetch(`${holdpoint}/v1/calls`, {
      method: "POST",
      headers: { ...credential, "Content-Type": "application/json", "Idempotency-Key": `refund-${thread}` },
      body: JSON.stringify({ server: "store", tool: "store__refund", arguments: { order: "A-17", amount }, thread_id: thread }),
    });
    if (response.headers.get("Content-Type") !== "application/json") throw new Error(await response.text());
    const call = Call.parse(await response.json());
    if (call.status !== "pending" && call.status !== "running") return { call };
    interrupt(call.approval_url);
  }
}

const graph = new StateGraph(State)
  .addNode("refund", refund)
  .addEdge(START, "refund")
  .addEdge("refund", END)
  .compile({ checkpointer: new MemorySaver() }); // a durable one lets the graph outlive this process

const thread = randomUUID();
const config = { configurable: { thread_id: thread } };

// The callback only says that a call has ended. The graph reads the outcome from Holdpoint.
const ended = Promise.withResolvers<void>();
const signer = new Webhook(required("CALLBACK_SECRET"));
const server = createServer(async (request, response) => {
  try {
    const headers = z.record(z.string(), z.string()).parse(request.headers);
    const { data } = Callback.parse(signer.verify(await text(request), headers));
    if (data.thread_id === thread) ended.resolve();
    response.writeHead(204).end();
  } catch {
    response.writeHead(400).end();
  }
}).listen(Number(process.env.CALLBACK_PORT ?? 8787), "127.0.0.1");
await once(server, "listening");

let state = await graph.invoke({ thread, amount: 250 }, config);
if (isInterrupted<string>(state)) {
  console.log("Approve at", state.__interrupt__[0]?.value);
  await ended.promise;
  state = await graph.invoke(new Command({ resume: true }), config);
}
server.close();

const call = Call.parse(state.call);
console.log(`${call.status}: ${call.result?.content[0]?.text ?? call.note ?? call.message}`);
process.exitCode = call.status === "succeeded" ? 0 : 1;
