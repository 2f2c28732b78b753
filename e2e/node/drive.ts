// Drives a server with an official TypeScript client. It reads a Plan on
// standard input, and prints the reply to each of its requests.
import { text } from "node:stream/consumers";
import { Client as ClientV2, StreamableHTTPClientTransport as HttpV2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

type Request =
  | { method: "tools/list" | "prompts/list" | "resources/list" | "resources/templates/list" }
  | { method: "tools/call"; params: { name: string; arguments?: Record<string, unknown> } }
  | { method: "prompts/get"; params: { name: string; arguments?: Record<string, string> } }
  | { method: "resources/read"; params: { uri: string } };

interface Plan {
  // Version 1 speaks the legacy era. Version 2 speaks the newest that the server does.
  sdk: 1 | 2;
  url?: string;
  command?: [string, ...string[]];
  env?: Record<string, string>;
  requests: Request[];
}

const plan = JSON.parse(await text(process.stdin)) as Plan;
const info = { name: "drive", version: "1" };
const capabilities = { elicitation: { form: {} } };
const answer = () => ({ action: "accept" as const, content: { name: "Ada", check: true } });

function stdio([command, ...args]: [string, ...string[]]) {
  return { command, args, env: plan.env };
}

async function connect(): Promise<ClientV1 | ClientV2> {
  if (plan.sdk === 1) {
    const client = new ClientV1(info, { capabilities });
    client.setRequestHandler(ElicitRequestSchema, answer);
    await client.connect(plan.command ? new StdioV1(stdio(plan.command)) : new HttpV1(new URL(plan.url ?? "")));
    return client;
  }
  const client = new ClientV2(info, { capabilities, versionNegotiation: { mode: "auto" } });
  client.setRequestHandler("elicitation/create", answer);
  await client.connect(plan.command ? new StdioV2(stdio(plan.command)) : new HttpV2(new URL(plan.url ?? "")));
  return client;
}

function send(client: ClientV1 | ClientV2, request: Request): Promise<unknown> {
  switch (request.method) {
    case "tools/list":
      return client.listTools();
    case "prompts/list":
      return client.listPrompts();
    case "resources/list":
      return client.listResources();
    case "resources/templates/list":
      return client.listResourceTemplates();
    case "tools/call":
      return client.callTool(request.params);
    case "prompts/get":
      return client.getPrompt(request.params);
    case "resources/read":
      return client.readResource(request.params);
  }
}

const client = await connect();
const replies: unknown[] = [];
for (const request of plan.requests) {
  replies.push(await send(client, request));
}
await client.close();
console.log(JSON.stringify(replies));
