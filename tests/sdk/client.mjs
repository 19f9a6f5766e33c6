// Drives the server with the official TypeScript SDK, which checks every message against the protocol's schemas.
// Usage: node tests/sdk/client.mjs BINARY ENGINE SHOP_URL

import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import Ajv from "ajv";
import Ajv2020 from "ajv/dist/2020.js";

const [binary, engine, shopUrl] = process.argv.slice(2);
assert(shopUrl, "usage: client.mjs BINARY ENGINE SHOP_URL");

const HINTS = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];
// Clients read a schema without `$schema` as either dialect.
const dialects = [new Ajv({ strict: true }), new Ajv2020({ strict: true })];

function validatorsOf(tool) {
  assert(tool.title && tool.description, `${tool.name} lacks a title or a description`);
  for (const hint of HINTS) assert.equal(typeof tool.annotations?.[hint], "boolean", `${tool.name} lacks ${hint}`);
  try {
    return dialects.map((ajv) => ajv.compile(tool.inputSchema));
  } catch (cause) {
    throw new Error(`the schema of ${tool.name} doesn't compile`, { cause });
  }
}

const textOf = (result) => result.content.map((part) => part.text ?? "").join("\n");

async function shopWith(toolSet, clickArguments) {
  const client = new Client({ name: "sdk-test", version: "1.0.0" });
  const complaints = [];
  client.onerror = (error) => complaints.push(error);
  const args = ["--headless", "--browser", engine, "--tools", toolSet];
  await client.connect(new StdioClientTransport({ command: binary, args, env: process.env }));
  try {
    await client.ping();
    const { tools } = await client.listTools();
    const validators = new Map(tools.map((tool) => [tool.name, validatorsOf(tool)]));
    assert.equal(validators.size, tools.length, "two tools share a name");

    const call = async (name, input) => {
      assert(validators.has(name), `${toolSet} doesn't list ${name}`);
      for (const validate of validators.get(name))
        assert(validate(input), `${name}: ${JSON.stringify(validate.errors)}`);
      const result = await client.callTool({ name, arguments: input });
      assert(!result.isError, `${name} failed: ${textOf(result)}`);
      assert.equal(result.structuredContent, undefined);
      return result;
    };

    await call("browser_navigate", { url: shopUrl });
    const snapshot = textOf(await call("browser_snapshot", {}));
    const ref = snapshot.match(/button "Add Item 2" \[ref=(\w+)\]/)?.[1];
    assert(ref, `no button to click in:\n${snapshot}`);
    await call("browser_click", clickArguments(ref));
    assert.match(textOf(await call("browser_get_text", {})), /Cart holds 1\b/);

    const image = (await call("browser_screenshot", {})).content.find((part) => part.type === "image");
    assert.equal(image?.mimeType, "image/png");
    const png = Buffer.from(image.data, "base64");
    assert.deepEqual([png.toString("latin1", 1, 4), png.readUInt32BE(16), png.readUInt32BE(20)], ["PNG", 1280, 720]);
    console.log(`${toolSet} on ${engine}: ${tools.length} tools`);
  } finally {
    await client.close();
  }
  assert.deepEqual(complaints, []);
}

await shopWith("standard", (ref) => ({ ref }));
await shopWith("agent-browser", (ref) => ({ selector: `@${ref}` }));
