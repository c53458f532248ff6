// A route is declared once. That declaration checks its input, types its handler and documents it.

import * as z from "zod";
import { type Actor, parse } from "../contract/mod.ts";
import { batchOf, type Env, libraryOf } from "../env.ts";
import { type LibraryOperations, requireOwner } from "../library/mod.ts";
import { authenticate } from "./auth.ts";
import { BatchService } from "./batch-service.ts";
import { explain } from "./failures.ts";
import { readJson, readParams } from "./input.ts";

type ParamsOf<Path> = Path extends `${string}{${infer Param}}${infer Rest}`
  ? Param | ParamsOf<Rest>
  : never;

interface RouteContext<Path, Query, Body> {
  request: Request;
  env: Env;
  caller: Actor;
  library: LibraryOperations;
  batches: BatchService;
  params: Record<ParamsOf<Path>, string>;
  query: Query;
  body: Body;
}

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

interface Description {
  summary: string;
  /** What the owner alone may do here, in words that end "Only the owner can". */
  ownerOnly?: string;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** The media range of a body that is not JSON. */
  upload?: string;
  /** A schema, or the media range of an answer that is not JSON. */
  answer: z.ZodType | string;
  creates?: boolean;
}

export interface Route extends Description {
  method: Method;
  path: string;
  serve(request: Request, params: Record<string, string>, env: Env): Promise<Response>;
}

const NO_QUERY = z.strictObject({});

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
    call: RouteContext<Path, z.output<Query>, z.output<Body>>,
  ) => Promise<z.output<Answer> | Response>,
): Route {
  async function serve(
    request: Request,
    params: Record<string, string>,
    env: Env,
  ): Promise<Response> {
    const caller = await authenticate(request, env);
    if (description.ownerOnly) requireOwner(caller, description.ownerOnly);
    const { origin, searchParams } = new URL(request.url);
    const library = libraryOf(env);
    const call = {
      request,
      env,
      caller,
      library,
      batches: new BatchService(
        { library, batch: (id) => batchOf(env, id), origin, explain },
        caller,
      ),
      params: readParams(params),
      query: parse(description.query ?? NO_QUERY, Object.fromEntries(searchParams), "the query"),
      body: description.body && parse(description.body, await readJson(request), "the request"),
    };
    const answer = await handle(call as Parameters<typeof handle>[0]);
    return answer instanceof Response ? answer : Response.json(answer);
  }
  return { method, path, ...description, serve };
}

export function created(answer: unknown, isNew = true): Response {
  return Response.json(answer, { status: isNew ? 201 : 200 });
}
