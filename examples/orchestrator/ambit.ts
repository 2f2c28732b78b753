// All that an orchestrator needs of Ambit: start a task, narrow its token, and connect with it.
import { MCPServerStreamableHttp } from "@openai/agents";
import { importMacaroon } from "macaroon";
import { z } from "zod";

const prefix = "ambit_";

export type Scope = Record<string, unknown>;

/** Starts a task. A gateway that runs as a local user needs no bearer. */
export async function startTask(gateway: string, scope: Scope, bearer?: string): Promise<string> {
  const response = await fetch(new URL("/v1/tasks", gateway), {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(bearer && { Authorization: `Bearer ${bearer}` }) },
    body: JSON.stringify({ scope }),
  });
  if (!response.ok) {
    throw new Error(`the task was not started: ${await response.text()}`);
  }
  return z.object({ token: z.string() }).parse(await response.json()).token;
}

/** Adds a block to a token. It needs no key and no network. */
export function narrow(token: string, block: { agent: string; scope?: Scope; expires?: Date }): string {
  const bytes = Buffer.from(token.slice(prefix.length), "base64url");
  // Ambit writes the binary form, and this function the JSON one.
  const macaroon = importMacaroon(bytes.toString("utf8", 0, 1) === "{" ? JSON.parse(bytes.toString()) : new Uint8Array(bytes));
  macaroon.addFirstPartyCaveat(JSON.stringify(block));
  // Not exportBinary, which needs 16 times more memory with each block.
  return prefix + Buffer.from(JSON.stringify(macaroon.exportJSON())).toString("base64url");
}

/** Connects to the gateway. The token is all that the agent holds. */
export async function connect(gateway: string, token: string): Promise<MCPServerStreamableHttp> {
  const tools = new MCPServerStreamableHttp({
    url: new URL("/mcp", gateway).href,
    requestInit: { headers: { Authorization: `Bearer ${token}` } },
    clientSessionTimeoutSeconds: 60,
  });
  await tools.connect();
  return tools;
}
