// An OpenID provider on a free loopback port, for the resource in its first
// argument. Clients register themselves, and any name signs in. It prints its address.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import Provider, { errors } from "oidc-provider";

const resource = process.argv[2];
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

const provider = new Provider(issuer, {
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  scopes: ["openid", "offline_access", "mcp"],
  features: {
    registration: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo(_context, asked) {
        if (asked !== resource) throw new errors.InvalidTarget();
        return { scope: "mcp", audience: asked, accessTokenFormat: "jwt" };
      },
    },
  },
});
server.on("request", provider.callback());
console.log(`issuer ${issuer}`);
