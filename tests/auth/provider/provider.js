// A real OpenID provider on loopback, which gives JWT access tokens to clients and people.
//
//   node provider.js [CERTIFICATE KEY]
//
// It prints its issuer. Then each line of stdin is a command, answered by a line:
// `add` and `replace` rotate its keys, and `fetches` counts reads of its JWKS.
// `board URL SECONDS` adds the public client `board`, whose tokens last so long.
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

let tokenSeconds;

const addBoard = (url, seconds) => {
  tokenSeconds = Number(seconds);
  clients.push({
    client_id: "board",
    token_endpoint_auth_method: "none",
    grant_types: ["authorization_code", "refresh_token"],
    redirect_uris: [url],
  });
};

// Takes anyone's word for their name. The package's own page loads fonts from the internet.
async function logIn(provider, request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const accountId = new URL(request.url, provider.issuer).searchParams.get("name");
  if (accountId === null) {
    response.setHeader("Content-Type", "text/html");
    return response.end("<form><input name=name aria-label=Name><button>Go on</button></form>");
  }
  if (!accountId) {
    const refusal = { error: "access_denied", error_description: "nobody has no name" };
    return provider.interactionFinished(request, response, refusal);
  }
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(params.resource, params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

const newProvider = (issuer, keys) =>
  new Provider(issuer, {
    clients,
    clientBasedCORS: (_, origin, client) => client.redirectUris.includes(`${origin}/`),
    issueRefreshToken: () => true,
    renderError: (context, out) => Object.assign(context, { body: out }),
    jwks: { keys },
    ttl: { ClientCredentials: 600, AccessToken: () => tokenSeconds },
    extraTokenClaims: (_, token) => ({ org: token.clientId.split("-")[1] ?? "acme" }),
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_, audience, client) => {
          const alg = client.clientId === "board" ? "RS256" : client.clientId.split("-")[0];
          const { kid } = keys.find((key) => key.alg === alg);
          const scope = "erun:read erun:operate erun:admin";
          return { audience, scope, accessTokenFormat: "jwt", jwt: { sign: { alg, kid } } };
        },
      },
    },
  });

const [cert, key] = process.argv.slice(2).map((path) => readFileSync(path));
const server = cert ? https.createServer({ cert, key }) : http.createServer();
await once(server.listen(0, "127.0.0.1"), "listening");
const issuer = `${cert ? "https" : "http"}://127.0.0.1:${server.address().port}`;

console.info = console.error; // The provider's notices must stay off stdout.
let keys = newKeys();
let provider = newProvider(issuer, keys);
let fetches = 0;
server.on("request", (request, response) => {
  if (request.url === "/jwks") fetches += 1;
  if (request.url.startsWith("/interaction/")) logIn(provider, request, response);
  else provider.callback()(request, response);
});

console.log(issuer);
for await (const line of createInterface({ input: process.stdin })) {
  const [command, ...words] = line.split(" ");
  if (command === "board") addBoard(...words);
  else if (command !== "fetches") keys = [...newKeys(), ...(command === "add" ? keys : [])];
  if (command !== "fetches") provider = newProvider(issuer, keys);
  console.log(fetches);
}
process.exit();
