// Drives a running `--http` server with the official TypeScript SDK.
// Usage: node tests/sdk/remote.mjs MCP_URL TOKEN SHOP_URL

import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, token, shopUrl] = process.argv.slice(2);
assert(shopUrl, "usage: remote.mjs MCP_URL TOKEN SHOP_URL");

const client = new Client({ name: "sdk-test", version: "1.0.0" });
const complaints = [];
client.onerror = (error) => complaints.push(error);
const requestInit = { headers: { authorization: `Bearer ${token}` } };
const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit });
await client.connect(transport);
assert(transport.sessionId, "the server gave no session");

async function call(name, input, options) {
  const { content, isError } = await client.callTool({ name, arguments: input }, undefined, options);
  assert(!isError, `${name} failed: ${content[0].text}`);
  return content[0].text;
}

const upload = (await client.listTools()).tools.find((tool) => tool.name === "browser_file_upload");
assert.deepEqual(upload.inputSchema.properties.files.items.required, ["name", "base64"]);

const ref = (await call("browser_navigate", { url: shopUrl })).match(/"Add Item 2" \[ref=(\w+)\]/)[1];
assert.match(await call("browser_click", { ref }), /### Changes\n.*Cart holds 1\b/s);

// A long wait reports progress, and once it is cancelled the next call has its turn.
const cancelling = new AbortController();
const options = { signal: cancelling.signal, onprogress: () => cancelling.abort(new Error("enough")) };
await assert.rejects(call("browser_wait_for", { text: "Never", timeout: 170_000 }, options), /enough/);
assert.match(await call("browser_get_text", { selector: "#cart" }), /Cart holds 1\b/);

await transport.terminateSession();
assert.deepEqual(complaints, []);
await client.close();
