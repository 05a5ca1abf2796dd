// Drives the official TypeScript client. Each line of input is [method, ...arguments], and gets one line back.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [sdk, url, key] = process.argv.slice(2);
const load = (file) => import(pathToFileURL(`${sdk}/dist/esm/${file}`));
const { Client } = await load("client/index.js");
const { StreamableHTTPClientTransport } = await load("client/streamableHttp.js");
const { CallToolResultSchema, CreateTaskResultSchema } = await load("types.js");

const client = new Client({ name: "test", version: "1" });
const requestInit = { headers: { Authorization: `Bearer ${key}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));

const { tasks } = client.experimental;
const extra = {
  async callWithProgress(params) {
    let progress = 0;
    await client.callTool(params, undefined, { onprogress: () => progress++ });
    return { progress };
  },
  createTask: (params) => client.request({ method: "tools/call", params }, CreateTaskResultSchema, { task: {} }),
  getTask: (id) => tasks.getTask(id),
  getTaskResult: (id) => tasks.getTaskResult(id, CallToolResultSchema),
  cancelTask: (id) => tasks.cancelTask(id),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [method, ...args] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ result: await (extra[method] ?? client[method]).apply(client, args) }));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error) }));
  }
}
await client.close();
