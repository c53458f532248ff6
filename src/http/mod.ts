import { type IRequest, IttyRouter } from "itty-router";
import { version } from "../../package.json";
import { type Actor, AvatarsError } from "../contract/mod.ts";
import type { Env } from "../env.ts";
import { authenticate, requireOwnerToken } from "./auth.ts";
import { refuse } from "./failures.ts";
import { discardBody } from "./input.ts";
import { serveMcp } from "./mcp.ts";
import { openApiDocument } from "./openapi.ts";
import { ROUTES } from "./routes/mod.ts";
import { serveStudio } from "./studio.ts";
import { receiveWebhook } from "./webhooks.ts";

const PATH_CHARACTERS_SHOWN = 200;

async function noSuchRoute(request: Request, env: Env): Promise<never> {
  const { pathname } = new URL(request.url);
  requireOwnerToken(env);
  if (pathname.startsWith("/internal/")) await authenticate(request, env);
  throw new AvatarsError(
    "not_found",
    `There is no route ${request.method} ${pathname.slice(0, PATH_CHARACTERS_SHOWN)}. See /openapi.json.`,
  );
}

const router = IttyRouter<IRequest, [Env, Actor?], Response>();

for (const { method, path, serve } of Object.values(ROUTES).flat()) {
  for (const verb of method === "GET" ? ["get", "head"] : [method.toLowerCase()]) {
    router[verb]?.(path.replace(/{(\w+)}/g, ":$1"), (request: IRequest, env: Env, caller?: Actor) =>
      serve(request, request.params, env, caller),
    );
  }
}

router
  .all("/health", () => Response.json({ ok: true, service: "avatars", version }))
  .all("/openapi.json", () => Response.json(openApiDocument()))
  .get("/studio/*", serveStudio)
  .head("/studio/*", serveStudio)
  .all("/mcp", (request, env) => serveMcp(request, env, serveApi))
  .post("/webhooks/:provider/:id/:secret", (request, env) =>
    receiveWebhook(request, request.params, env),
  )
  .all("*", noSuchRoute);

/** Answers everything but the public route. */
export async function serveApi(request: Request, env: Env, caller?: Actor): Promise<Response> {
  const response = await router.fetch(request, env, caller).catch(refuse);
  if (!response.ok) await discardBody(request);
  // A cache in front of the Worker keeps an answer that does not say otherwise for hours.
  if (!response.headers.has("Cache-Control")) response.headers.set("Cache-Control", "no-store");
  response.headers.set("X-Content-Type-Options", "nosniff");
  return response;
}
