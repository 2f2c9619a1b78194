// node-oidc-provider, as its makers ship it, on $PORT. With the argument "faulty", it stands for a
// rewrite whose statuses and headers are right, and whose bodies are not.
import { randomBytes } from "node:crypto";
import Provider from "oidc-provider";

const port = Number(process.env.PORT);
const on = { enabled: true };
const provider = new Provider(`http://127.0.0.1:${port}`, {
  scopes: ["openid", "read", "write"],
  cookies: { keys: [randomBytes(16).toString("hex")] },
  ttl: { ClientCredentials: 900 },
  features: {
    devInteractions: { enabled: false },
    clientCredentials: on,
    introspection: on,
    revocation: on,
    registration: { enabled: true, initialAccessToken: "damson-kiln-5082" },
    registrationManagement: { enabled: true, rotateRegistrationAccessToken: true },
  },
});

const faults = {
  discovery(body) {
    body.scopes_supported = [...body.scopes_supported].reverse();
    body.jwks_uri = body.jwks_uri.replace(`:${port}`, ":3000");
  },
  client(body) {
    body.client_secret = body.registration_access_token;
  },
  client_update(body) {
    body.client_id_issued_at = Math.floor(Date.now() / 1000);
  },
  token(body) {
    body.expires_in *= 1000;
  },
  introspection(body) {
    if (!body.active) return;
    body.exp += 3600;
    body.client_id = randomBytes(16).toString("base64url").slice(0, body.client_id.length);
  },
};

if (process.argv[2] === "faulty") {
  provider.use(async (context, next) => {
    await next();
    if (context.status === 200) faults[context.oidc.route]?.(context.body);
  });
}
provider.listen(port, "127.0.0.1");
