// A route is declared once. That declaration checks its input, types its handler and documents it.

import * as z from "zod";
import { type Actor, parse } from "../contract/mod.ts";
import { batchOf, type Env, libraryOf } from "../env.ts";
import { type LibraryOperations, requireOwner } from "../library/mod.ts";
import { authenticate } from "./auth.ts";
import { BatchService } from "./batch-service.ts";
import { explain } from "./failures.ts";
import { FloodGauge } from "./flood.ts";
import { readJson, readParams } from "./input.ts";
import { ticketedBatch } from "./tickets.ts";

type ParamsOf<Path> = Path extends `${string}{${infer Param}}${infer Rest}`
  ? Param | ParamsOf<Rest>
  : never;

interface Input<Path, Query, Body> {
  request: Request;
  env: Env;
  library: LibraryOperations;
  params: Record<ParamsOf<Path>, string>;
  query: Query;
  body: Body;
}

export interface RouteContext<Path, Query, Body> extends Input<Path, Query, Body> {
  caller: Actor;
  batches: BatchService;
}

export interface TicketContext<Path, Query, Body> extends Input<Path, Query, Body> {
  /** The batch that the request has a ticket for. For anything else, it must be authenticated. */
  ticketedId: string | undefined;
  authenticate(): Promise<Actor>;
}

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

interface Description {
  summary: string;
  /** What the owner alone may do here, in words that end "Only the owner can". */
  ownerOnly?: string;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** In place of the usual limit on a JSON body. */
  bodyBytes?: number;
  /** The media range of a body that is not JSON. */
  upload?: string;
  /** A schema, or the media range of an answer that is not JSON. */
  answer: z.ZodType | string;
  creates?: boolean;
}

export interface Route extends Description {
  method: Method;
  path: string;
  /** `known` is the caller of a request that /mcp makes, which has authenticated it already. */
  serve(
    request: Request,
    params: Record<string, string>,
    env: Env,
    known?: Actor,
  ): Promise<Response>;
}

const flood = new FloodGauge();

const NO_QUERY = z.strictObject({});

async function readInput(
  description: Description,
  request: Request,
  params: Record<string, string>,
  env: Env,
) {
  const { query = NO_QUERY, body, bodyBytes } = description;
  return {
    request,
    env,
    library: libraryOf(env, request.headers.get("Idempotency-Key") ?? undefined),
    params: readParams(params),
    query: parse(query, Object.fromEntries(new URL(request.url).searchParams), "the query"),
    body: body && parse(body, await readJson(request, bodyBytes), "the request"),
  };
}

const asResponse = (answer: unknown) =>
  answer instanceof Response ? answer : Response.json(answer);

export function route<
  Path extends string,
  Answer extends z.ZodType | string,
  Query extends z.ZodObject = typeof NO_QUERY,
  Body extends z.ZodType = z.ZodUndefined,
>(
  method: Method,
  path: Path,
  description: Description & { query?: Query; body?: Body; answer: Answer },
  handle: (
    context: RouteContext<Path, z.output<Query>, z.output<Body>>,
  ) => Promise<z.output<Answer> | Response>,
): Route {
  const serve: Route["serve"] = async (request, params, env, known) => {
    const caller = known ?? (await authenticate(request, env));
    if (description.ownerOnly) requireOwner(caller, description.ownerOnly);
    const input = await readInput(description, request, params, env);
    const { origin } = new URL(request.url);
    const batch = (id: string) => batchOf(env, id);
    const batches = new BatchService(
      { library: input.library, batch, flood, origin, explain },
      caller,
    );
    return asResponse(await handle({ ...input, caller, batches } as Parameters<typeof handle>[0]));
  };
  return { method, path, ...description, serve };
}

/** A route that also takes a ticket in place of the check of its token. */
export function ticketRoute<
  Path extends string,
  Query extends z.ZodObject = typeof NO_QUERY,
  Body extends z.ZodType = z.ZodUndefined,
>(
  method: Method,
  path: Path,
  description: Description & { query?: Query; body?: Body },
  handle: (context: TicketContext<Path, z.output<Query>, z.output<Body>>) => Promise<unknown>,
): Route {
  const serve: Route["serve"] = async (request, params, env, known) => {
    const ticketedId = ticketedBatch(request, env);
    const caller = known ?? (ticketedId ? undefined : await authenticate(request, env));
    const context = {
      ...(await readInput(description, request, params, env)),
      ticketedId,
      authenticate: async () => caller ?? authenticate(request, env),
    };
    return asResponse(await handle(context as Parameters<typeof handle>[0]));
  };
  return { method, path, ...description, serve };
}

export function created(answer: unknown, isNew = true): Response {
  return Response.json(answer, { status: isNew ? 201 : 200 });
}
