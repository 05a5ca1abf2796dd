// Takes an unmodified AG-UI or A2A client through each answer to a hold. turns/clients_test.go runs it, and restarts
// Holdpoint whenever this script prints "restart".
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";

const { CLIENT, KEY, TOKEN } = process.env;
let url = process.env.URL;
const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const key = { Authorization: `Bearer ${KEY}` };
const approver = { "Holdpoint-Approver": TOKEN };

async function restart() {
  console.log("restart");
  url = (await lines.next()).value;
}

// A thread has say(text) and answer(question, approved, extra, headers). Both return {question} or {reply}.
async function aguiThread() {
  const { HttpAgent } = await import("@ag-ui/client");
  const agent = new HttpAgent({ url, threadId: randomUUID() });
  async function run(parameters, headers) {
    agent.url = `${url}/agui/support`;
    agent.headers = { ...key, ...headers };
    let failure;
    await agent.runAgent(parameters, { onRunErrorEvent: ({ event }) => void (failure = event) });
    if (failure) throw new Error(`${failure.code}: ${failure.message}`);
    const [interrupt] = agent.pendingInterrupts;
    if (!interrupt) return { reply: agent.messages.at(-1).content };
    assert.equal(agent.messages.at(-1).toolCalls.at(-1).id, interrupt.toolCallId);
    assert.deepEqual(interrupt.responseSchema.properties.scope.enum, interrupt.metadata.scopes);
    return { question: interrupt.metadata };
  }
  return {
    say(content) {
      agent.addMessage({ id: randomUUID(), role: "user", content });
      return run({}, {});
    },
    answer: (question, approved, extra, headers) =>
      run({ resume: [{ interruptId: question.approval_id, status: "resolved", payload: { approved, ...extra } }] }, headers),
  };
}

async function a2aThread(streaming) {
  const { Role, TaskState } = await import("@a2a-js/sdk");
  const { ClientFactory, DefaultAgentCardResolver, JsonRpcTransportFactory } = await import("@a2a-js/sdk/client");
  const legacyCompat = { enabled: CLIENT === "a2a-0.3" };
  const fetchImpl = (to, init) => fetch(to, { ...init, headers: { ...init.headers, ...key } });
  const cardResolver = new DefaultAgentCardResolver({ fetchImpl });
  const factory = new ClientFactory({ transports: [new JsonRpcTransportFactory({ fetchImpl, legacyCompat })], cardResolver });
  const contextId = randomUUID();
  let task;
  async function send(content, taskId, serviceParameters) {
    const card = await cardResolver.resolve(`${url}/a2a/support/`);
    assert.ok(card.skills.some((skill) => skill.id === "shop__refund"));
    if (legacyCompat.enabled) card.supportedInterfaces = card.supportedInterfaces.filter((i) => i.protocolVersion === "0.3");
    const client = await factory.createFromAgentCard(card);
    assert.equal(`a2a-${client.protocolVersion}`, CLIENT);
    const request = { message: { messageId: randomUUID(), role: Role.ROLE_USER, contextId, taskId, parts: [{ content }] } };
    if (streaming) {
      for await (const { payload } of client.sendMessageStream(request, { serviceParameters })) {
        if (payload.$case === "task") task = payload.value;
        if (payload.$case === "statusUpdate") task.status = payload.value.status;
        if (payload.$case === "artifactUpdate") task.artifacts.push(payload.value.artifact);
      }
    } else {
      task = await client.sendMessage(request, { serviceParameters });
    }
    assert.equal((await client.getTask({ id: task.id })).status.state, task.status.state);
    if (task.status.state === TaskState.TASK_STATE_INPUT_REQUIRED) return { question: task.status.message.parts[1].content.value };
    assert.equal(task.status.state, TaskState.TASK_STATE_COMPLETED);
    return { reply: task.artifacts.at(-1).parts[0].content.value };
  }
  return {
    say: (value) => send({ $case: "text", value }, "", {}),
    answer: ({ approval_id }, approved, extra, headers) =>
      send({ $case: "data", value: { approval_id, decision: approved ? "approve" : "deny", ...extra } }, task.id, headers),
  };
}

let threads = 0;
const open = () => (CLIENT === "ag-ui" ? aguiThread() : a2aThread(threads++ % 2 === 0));
const refund = (amount) => `call shop__refund {"amount":${amount}}`;
const ran = (amount) => ({ reply: `Heard: {"amount":${amount}}` });

async function pause(amount) {
  const thread = await open();
  const { question } = await thread.say(refund(amount));
  assert.deepEqual(question.preview, { amount });
  assert.deepEqual(question.scopes, ["once", "thread", "always"]);
  return { ...thread, question };
}

const [once, denied, inThread, always] = [await pause(1), await pause(2), await pause(3), await pause(4)];
await restart();

await assert.rejects(once.answer(once.question, true, {}, {}), /approver_required/);
assert.deepEqual(await once.answer(once.question, true, {}, approver), ran(1));
assert.ok((await once.say(refund(1))).question, "an approval for once covers no other call");

assert.match((await denied.answer(denied.question, false, { note: "Ask finance" }, approver)).reply, /"rejected".*Ask finance/);

assert.deepEqual(await inThread.answer(inThread.question, true, { scope: "thread" }, approver), ran(3));
assert.deepEqual(await inThread.say(refund(30)), ran(30));
await pause(30);

assert.deepEqual(await always.answer(always.question, true, { scope: "always" }, approver), ran(4));
assert.deepEqual(await (await open()).say(refund(4)), ran(4));
await pause(40);
process.exit(0);
