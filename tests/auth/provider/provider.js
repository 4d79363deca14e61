// A real OpenID provider on loopback, which gives JWT access tokens to clients.
//
//   node provider.js [CERTIFICATE KEY]
//
// It prints its issuer. Then each line of stdin is a command, answered by a line:
// `add` and `replace` rotate its keys, and `fetches` counts reads of its JWKS.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { createInterface } from "node:readline";

import Provider from "oidc-provider";

const KINDS = {
  RS256: ["rsa", { modulusLength: 2048 }],
  ES256: ["ec", { namedCurve: "P-256" }],
  EdDSA: ["ed25519"],
};

const newKeys = () =>
  Object.entries(KINDS).map(([alg, kind]) => ({
    ...generateKeyPairSync(...kind).privateKey.export({ format: "jwk" }),
    alg,
    kid: randomUUID(),
  }));

// A client is named after the algorithm of its tokens, and its organisation.
const clients = Object.keys(KINDS).flatMap((alg) =>
  ["acme", "globex"].map((org) => ({
    client_id: `${alg}-${org}`,
    client_secret: "secret",
    grant_types: ["client_credentials"],
    token_endpoint_auth_method: "client_secret_post",
    response_types: [],
    redirect_uris: [],
  })),
);

const newProvider = (issuer, keys) =>
  new Provider(issuer, {
    clients,
    jwks: { keys },
    ttl: { ClientCredentials: 600 },
    extraTokenClaims: (_, token) => ({ org: token.clientId.split("-")[1] }),
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_, audience, client) => {
          const alg = client.clientId.split("-")[0];
          const { kid } = keys.find((key) => key.alg === alg);
          const scope = "erun:read erun:operate erun:admin";
          return { audience, scope, accessTokenFormat: "jwt", jwt: { sign: { alg, kid } } };
        },
      },
    },
  }).callback();

const [cert, key] = process.argv.slice(2).map((path) => readFileSync(path));
const server = cert ? https.createServer({ cert, key }) : http.createServer();
await once(server.listen(0, "127.0.0.1"), "listening");
const issuer = `${cert ? "https" : "http"}://127.0.0.1:${server.address().port}`;

console.info = console.error; // The provider's notices must stay off stdout.
let keys = newKeys();
let handle = newProvider(issuer, keys);
let fetches = 0;
server.on("request", (request, response) => {
  if (request.url === "/jwks") fetches += 1;
  handle(request, response);
});

console.log(issuer);
for await (const command of createInterface({ input: process.stdin })) {
  if (command !== "fetches") {
    keys = [...newKeys(), ...(command === "add" ? keys : [])];
    handle = newProvider(issuer, keys);
  }
  console.log(fetches);
}
process.exit();
