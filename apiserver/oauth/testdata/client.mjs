// Takes the official TypeScript client through OAuth, knowing only the MCP address.
// It prints the address for the person to open, and then a report of what followed.
import { once } from "node:events";
import { createServer } from "node:http";
import { pathToFileURL } from "node:url";

const [sdk, address] = process.argv.slice(2);
const load = (file) => import(pathToFileURL(`${sdk}/dist/esm/client/${file}`));
const { Client } = await load("index.js");
const { StreamableHTTPClientTransport } = await load("streamableHttp.js");
const { UnauthorizedError } = await load("auth.js");

const callback = createServer((_, response) => response.end("Back at the client.")).listen(0, "127.0.0.1");
await once(callback, "listening");
const redirectUrl = `http://127.0.0.1:${callback.address().port}/callback`;

const kept = {};
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "TypeScript <b>client</b>", redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  invalidateCredentials: () => void delete kept.tokens,
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  redirectToAuthorization: (url) => void (kept.authorize = url.href),
};
const transport = () => new StreamableHTTPClientTransport(new URL(address), { authProvider });
const unauthorized = (attempt) => attempt.then(() => false, (error) => error instanceof UnauthorizedError || Promise.reject(error));

const first = transport();
const report = { challenged: await unauthorized(new Client({ name: "test", version: "1" }).connect(first)) };
console.log(kept.authorize);
const [request] = await once(callback, "request");
await first.finishAuth(new URL(request.url, redirectUrl).searchParams.get("code"));

const client = new Client({ name: "test", version: "1" });
await client.connect(transport());
const held = await client.callTool({ name: "bank__pay", arguments: { amount: 5 } });
const [gate] = JSON.stringify(held).match(/gate_\w+/);
const decision = await fetch(new URL(`/v1/gates/${gate}/decision`, address), {
  method: "POST",
  headers: { Authorization: `Bearer ${kept.tokens.access_token}`, "Content-Type": "application/json" },
  body: '{"decision": "approve"}',
});
report.decision = decision.status;

const { refresh_token } = kept.tokens;
kept.tokens.access_token = "hpo_expired";
const status = await client.callTool({ name: "approval_status", arguments: { approval_id: gate } });
report.refreshed = kept.tokens.refresh_token !== refresh_token;
report.still_its_own_call = !status.isError && JSON.stringify(status).includes("pending");

const body = new URLSearchParams({ client_id: kept.client.client_id, token: kept.tokens.access_token });
await fetch(new URL("/oauth/revoke", address), { method: "POST", body });
report.revoked = await unauthorized(client.listTools());
console.log(JSON.stringify(report));
process.exit(0);
