// The official TypeScript MCP client, set up from a file of settings. It prints
// what it saw as JSON. The slow job runs until a file says that it may end.
import { readFileSync, writeFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [settings, slowJob] = process.argv.slice(2);
const entry = JSON.parse(readFileSync(settings, "utf8")).mcpServers.agora;
const client = new Client({ name: "test", version: "1" });
await client.connect(
  entry.url
    ? new StreamableHTTPClientTransport(new URL(entry.url), { requestInit: { headers: entry.headers } })
    : new StdioClientTransport(entry),
);
const call = (args, options) => client.callTool({ name: "agora_task", arguments: args }, undefined, options);

// Once it has listed the tool, the client checks every result against its output schema.
const { tools } = await client.listTools();
const none = await call({ action: "dispatches" });
const quick = await call({ action: "dispatch", runtime_target_ref: "cat", prompt: "hello", wait_seconds: 50 });
const refused = await call({ action: "dispatch" });

// It gives up on the slow job at the first sign of life, and so never gets its result.
const giveUp = new AbortController();
const gaveUp = await call(
  { action: "dispatch", runtime_target_ref: "agent", prompt: slowJob, wait_seconds: 50 },
  { signal: giveUp.signal, onprogress: () => giveUp.abort() },
).then(
  () => false,
  () => giveUp.signal.aborted,
);
const { id } = (await call({ action: "dispatches" })).structuredContent.data.dispatches[0];
const timeout = await call({ action: "wait", dispatch_id: id }, { timeout: 100 }).catch((error) => error.message);
writeFileSync(`${slowJob}.go`, "");
const slow = await call({ action: "wait", dispatch_id: id });
await client.close();

console.log(
  JSON.stringify({
    tools: tools.map((tool) => tool.name),
    none: none.structuredContent.data.dispatches,
    text: quick.content[0].text,
    quick: quick.structuredContent.data,
    refused: refused.isError,
    gaveUp,
    timeout,
    slow: slow.structuredContent.data,
  }),
);
