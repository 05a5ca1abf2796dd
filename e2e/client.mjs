// Makes one tool call with the official MCP client and prints its result.
// Usage: node client.mjs URL TOOL ARGUMENTS, with the key in MCP_KEY.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, name, args] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${process.env.MCP_KEY}` };
const client = new Client({ name: "holdpoint-e2e", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));

// Listing first makes the client check the result against the tool's output schema.
const { tools } = await client.listTools();
if (!tools.some((tool) => tool.name === name)) throw new Error(`${name} is not listed`);

console.log(JSON.stringify(await client.callTool({ name, arguments: JSON.parse(args) })));
await client.close();
