import * as z from "zod";
import {
  AvatarsError,
  Batch,
  BatchQuery,
  BatchReconciled,
  BatchReconcileRequest,
  BatchRequest,
  BatchRetried,
  BatchRetryRequest,
  Confirmation,
  JointRequest,
  LIMITS,
  PlainWaitQuery,
  page,
  parse,
  Quote,
  QuoteRequest,
  Receipt,
  Reconciled,
  RequestId,
  RetryRequest,
  WaitQuery,
} from "../../contract/mod.ts";
import { batchOf } from "../../env.ts";
import { randomId } from "../../ids.ts";
import type { Follow } from "../batch-service.ts";
import { explain } from "../failures.ts";
import { type RouteContext, route, ticketRoute } from "../route.ts";
import { acceptsEvents, answerInEvents, answerInJson } from "../streamed-wait.ts";
import { issueTicket } from "../tickets.ts";

const Done = z.object({});

function requestIdOf(request: Request, inBody: string | undefined): string {
  const header = request.headers.get("Idempotency-Key")?.replace(/^"(.*)"$/, "$1");
  const inHeader = parse(RequestId.optional(), header, "the Idempotency-Key header");
  const id = inBody ?? inHeader;
  if (id !== undefined && id === (inHeader ?? id)) return id;
  throw new AvatarsError(
    "invalid_request",
    id === undefined
      ? "Give a request_id, or an Idempotency-Key header, and keep it the same when you retry."
      : "request_id and the Idempotency-Key header differ. Send one of them.",
  );
}

type Query = Pick<WaitQuery, "wait"> & Partial<WaitQuery>;

function cutTo(seconds: number, { wait, seen = "on_answer" }: Query): WaitQuery {
  return { wait: Math.min(wait, seconds), seen };
}

/** For an answer that says nothing until the wait is over. */
const silent = (query: Query) => cutTo(LIMITS.waitSeconds, query);

/** Answers with the batch once the wait is over, or with events if the caller accepts them. */
async function answerWait(
  { request, env, caller, query }: RouteContext<string, WaitQuery, unknown>,
  follow: Follow,
  isNew = false,
): Promise<Response> {
  const status = isNew ? 201 : 200;
  if (!acceptsEvents(request)) {
    return answerInJson(status, (connection) => follow({ ...silent(query), ...connection }));
  }
  return answerInEvents(status, async (connection) => {
    const batch = await follow({ ...cutTo(LIMITS.timeoutSeconds, query), ...connection });
    const sendsReceipt = query.seen !== "on_answer" && batch.actor === caller.name;
    return { batch, ticket: sendsReceipt ? issueTicket(request, env, batch.id) : undefined };
  });
}

export const batchRoutes = [
  route(
    "POST",
    "/internal/batches",
    {
      summary: "Ask for pictures or clips. A repeat gives the same batch, and is free",
      query: WaitQuery,
      body: BatchRequest,
      answer: Batch,
      creates: true,
    },
    async (context) => {
      const { batches, request, body } = context;
      const request_id = requestIdOf(request, body.request_id);
      try {
        const { follow, isNew } = await batches.submit({ ...body, request_id });
        return await answerWait(context, follow, isNew);
      } catch (error) {
        throw explain(error).about({ request_id });
      }
    },
  ),
  route(
    "POST",
    "/internal/quotes",
    {
      summary: "Price some requests together. Nothing is stored or sent",
      body: QuoteRequest,
      bodyBytes: LIMITS.jointBodyBytes,
      answer: Quote,
    },
    ({ library, caller, body }) =>
      library.quote(
        caller,
        body.requests.map((request) => ({ request_id: randomId("quote"), ...request })),
      ),
  ),
  route(
    "POST",
    "/internal/plans",
    {
      summary: "Get the one plan that some requests need together, or else leave to send them",
      body: JointRequest,
      bodyBytes: LIMITS.jointBodyBytes,
      answer: Done,
    },
    ({ batches, body }) => batches.planJointly(body).then(() => ({})),
  ),
  route(
    "GET",
    "/internal/batches",
    { summary: "List your batches, newest first", query: BatchQuery, answer: page(Batch) },
    ({ batches, query }) => batches.list(query),
  ),
  route(
    "GET",
    "/internal/batches/{id}",
    { summary: "Read a batch, or wait for it", query: WaitQuery, answer: Batch },
    (context) => answerWait(context, (waiting) => context.batches.read(context.params.id, waiting)),
  ),
  ticketRoute(
    "POST",
    "/internal/batches/{id}/receipt",
    {
      summary: "Say that a batch's ending was seen, and which files were saved",
      body: Receipt,
      answer: Done,
    },
    async ({ library, env, params: { id }, body, ticketedId, authenticate }) => {
      const hasTicket = ticketedId === id;
      await library.takeReceipt(hasTicket ? undefined : await authenticate(), id, body);
      if (hasTicket) await batchOf(env, id).noteReceipt();
      return {};
    },
  ),
  route(
    "POST",
    "/internal/batches/{id}/dialog",
    { summary: "Say that a host is about to put this plan to its user", answer: Done },
    ({ library, caller, params }) => library.noteDialogShown(caller, params.id).then(() => ({})),
  ),
  route(
    "POST",
    "/internal/batches/{id}/confirm",
    { summary: "Start a plan", query: WaitQuery, body: Confirmation, answer: Batch },
    ({ batches, params, body, query }) => batches.confirm(params.id, body.in_dialog, silent(query)),
  ),
  route(
    "POST",
    "/internal/batches/{id}/cancel",
    { summary: "Decline, cancel or dismiss every task", query: WaitQuery, answer: Batch },
    ({ batches, params, query }) => batches.cancel(params.id, undefined, silent(query)),
  ),
  route(
    "POST",
    "/internal/batches/{id}/reconcile",
    {
      summary: "Look for every lost result, for free",
      query: WaitQuery,
      body: BatchReconcileRequest,
      answer: BatchReconciled,
    },
    ({ batches, params, body, query }) => batches.reconcile(params.id, body.task_id, silent(query)),
  ),
  route(
    "POST",
    "/internal/batches/{id}/retry",
    {
      summary: "Retry several tasks, and learn what became of each",
      query: WaitQuery,
      body: BatchRetryRequest,
      answer: BatchRetried,
    },
    ({ batches, request, params, body, query }) =>
      batches.retry(params.id, body, silent(query), request.headers.get("Idempotency-Key")),
  ),
  route(
    "POST",
    "/internal/batches/{id}/tasks/{task}/cancel",
    { summary: "Decline, cancel or dismiss one task", query: PlainWaitQuery, answer: Batch },
    ({ batches, params, query }) => batches.cancel(params.id, params.task, silent(query)),
  ),
  route(
    "POST",
    "/internal/batches/{id}/tasks/{task}/reconcile",
    {
      summary: "Look for a task's result at its provider, for free",
      query: PlainWaitQuery,
      answer: Reconciled,
    },
    async ({ batches, params, query }) => {
      const { items, batch } = await batches.reconcile(params.id, params.task, silent(query));
      return Response.json({ ...items[0], batch });
    },
  ),
  route(
    "POST",
    "/internal/batches/{id}/tasks/{task}/retry",
    {
      summary: "Replace an attempt, or copy its result again",
      query: PlainWaitQuery,
      body: RetryRequest,
      answer: Batch,
    },
    async ({ batches, params, body, query }) => {
      const request = { ...body, tasks: [{ task_id: params.task }] };
      const { items, batch } = await batches.retry(params.id, request, silent(query));
      if (items[0]?.error) throw batches.about(params.id, AvatarsError.from(items[0].error));
      return batch;
    },
  ),
];
