// Signs in to the MCP server in its first argument as a client that has never
// seen it: from the 401, through registration and the provider's pages, to a tool call.
import assert from "node:assert/strict";
import { type OAuthClientProvider, UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { OAuthClientInformationMixed, OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";

const [, , url = "", user = "", ...tools] = process.argv;
// Never fetched: the walk through the provider's pages stops at it.
const callback = "http://127.0.0.1/callback";

// signIn does what a person and their browser would, and returns the authorization code.
async function signIn(start: URL): Promise<string> {
  const cookies = new Map<string, string>();
  let page = start;
  let form: URLSearchParams | undefined;
  for (let step = 0; step < 20 && !page.href.startsWith(callback); step++) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(page, { redirect: "manual", headers, ...(form && { method: "POST", body: form }) });
    for (const cookie of response.headers.getSetCookie()) {
      cookies.set(cookie.split("=")[0] ?? "", cookie.split(";")[0] ?? "");
    }
    const location = response.headers.get("location");
    const prompt = /name="prompt" value="(\w+)"/.exec(await response.text())?.[1];
    assert(location ?? prompt, `${page} answered ${response.status} with no way on`);
    page = new URL(location ?? page, page);
    form = prompt ? new URLSearchParams({ prompt, login: user, password: "any" }) : undefined;
  }
  const code = page.searchParams.get("code");
  assert(code, `no code in ${page}`);
  return code;
}

const saved: { client?: OAuthClientInformationMixed; tokens?: OAuthTokens; verifier?: string; code?: string } = {};
const authProvider: OAuthClientProvider = {
  redirectUrl: callback,
  clientMetadata: { client_name: "login test", redirect_uris: [callback], token_endpoint_auth_method: "none" },
  clientInformation: () => saved.client,
  saveClientInformation: (client) => void (saved.client = client),
  tokens: () => saved.tokens,
  saveTokens: (tokens) => void (saved.tokens = tokens),
  codeVerifier: () => saved.verifier ?? "",
  saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
  redirectToAuthorization: async (start) => void (saved.code = await signIn(start)),
};

const info = { name: "login", version: "1" };
const first = new StreamableHTTPClientTransport(new URL(url), { authProvider });
await assert.rejects(new Client(info).connect(first), UnauthorizedError);
await first.finishAuth(saved.code ?? "");

const client = new Client(info);
await client.connect(new StreamableHTTPClientTransport(new URL(url), { authProvider }));
const listed = (await client.listTools()).tools.map((tool) => tool.name);
const results = [];
for (const name of tools) {
  results.push(await client.callTool({ name, arguments: { message: "hello" } }));
}
await client.close();
console.log(JSON.stringify({ listed, results }));
