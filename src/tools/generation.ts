// ImageGen and VideoGen.

import { AvatarsError, type Batch, type FollowOptions } from "../client/mod.ts";
import {
  allows,
  firstFew,
  type Kind,
  planSummary,
  retryRefusal,
  retrySummary,
  unfinished,
} from "../contract/mod.ts";
import { excerpt } from "../text.ts";
import type { Delivery } from "./environment.ts";
import {
  type Arguments,
  describeGeneration,
  LocalArguments,
  RemoteArguments,
} from "./generation-schema.ts";
import { previewsOf } from "./previews.ts";
import { answer, batchFacts, batchResult, errorResult } from "./results.ts";
import { type Result, type Tool, type ToolCall, tool } from "./tool.ts";

const NAMES: Record<Kind, string> = { image: "ImageGen", video: "VideoGen" };

const BATCHES_LISTED = 15;

interface Generation extends ToolCall {
  kind: Kind;
  input: Arguments;
}

/** What a result says before the batch's own advice, and adds to its structured half. */
interface Preface {
  text: string;
  data?: object;
}

function waitOptions({ input, signal, onProgress, secondsLeft }: Generation): FollowOptions {
  const timeoutSeconds = Math.min(input.wait_seconds ?? Infinity, secondsLeft());
  return { timeoutSeconds, signal, onProgress, seen: "on_receipt" };
}

function batchIdIn({ action, batch_id }: Arguments): string {
  if (batch_id) return batch_id;
  throw new AvatarsError(
    "invalid_request",
    `The action "${action}" needs batch_id. The action "list" finds one.`,
  );
}

/** The service words its advice for any caller. A model is told the exact call. */
function nextCall(batch: Batch): string {
  const { id, request_id, state, next } = batch;
  if (state === "in_progress") {
    return `${next} To wait for it, call again with action: "status", batch_id: "${id}".`;
  }
  return allows(batch.tasks, "confirm")
    ? `${next} Pass back request_id: "${request_id}" with it.`
    : next;
}

async function withPreviews(call: ToolCall, batch: Batch, result: ReturnType<typeof answer>) {
  const previews = await previewsOf(
    call,
    batch.tasks.flatMap(({ asset }) => asset ?? []),
  );
  return { ...result, content: [...result.content, ...previews] };
}

/** The result of a wait. The batch counts as seen only if the host is still there to be given it. */
async function present(call: Generation, delivery: Delivery, preface?: Preface): Promise<Result> {
  const { environment, kind } = call;
  const next = [preface?.text, nextCall(delivery.batch), ...delivery.notes]
    .filter(Boolean)
    .join(" ");
  const batch = { ...delivery.batch, next };
  const isFine =
    batch.state === "succeeded" ||
    batch.state === "in_progress" ||
    call.input.action === "reconcile";
  const error = delivery.error ?? (isFine ? undefined : unfinished(batch));
  const origin = environment.avatars.url;
  const result = await withPreviews(
    call,
    batch,
    error
      ? errorResult(NAMES[kind], error, origin, delivery, preface?.data)
      : batchResult(delivery, origin, next, preface?.data),
  );
  await delivery.sendReceipt(!call.signal.aborted && (await environment.isHostThere()));
  return result;
}

async function waitAndPresent(
  call: Generation,
  batchId: string,
  preface?: Preface,
): Promise<Result> {
  const { environment } = call;
  const batch = await environment.avatars.batches.follow(batchId, waitOptions(call));
  return present(call, await environment.save(batch, call.input), preface);
}

/** The plan's actions say who may start it. If the user is to be asked and the host can, it asks. */
async function handlePlan(call: Generation, plan: Batch): Promise<Result> {
  const { batches } = call.environment.avatars;
  await call.onProgress(plan);
  if (!allows(plan.tasks, "ask_user") || !call.dialog) {
    if (call.input.confirm !== plan.id) throw unfinished({ ...plan, next: nextCall(plan) });
    await batches.confirm(plan.id, { seen: "on_receipt" });
    return waitAndPresent(call, plan.id);
  }
  await batches.noteDialog(plan.id);
  const prompt = excerpt(plan.tasks[0]?.prompt ?? "", 200);
  const reply = await call.dialog(plan.id, `Start ${planSummary(plan.plan)}? "${prompt}"`);
  if (typeof reply !== "string") return reply;
  if (reply === "yes") {
    await batches.confirm(plan.id, { in_dialog: true, seen: "on_receipt" });
    return waitAndPresent(call, plan.id);
  }
  // The plan stays open, since some hosts decline without asking anyone.
  const told =
    reply === "no" ? "The host's dialog was declined." : "The host's dialog got no answer.";
  return waitAndPresent(call, plan.id, { text: `${told} Do not ask again unless the user does.` });
}

async function generate(call: Generation): Promise<Result> {
  const { environment, input, kind } = call;
  const {
    action,
    batch_id,
    task_id,
    attempt,
    wait_seconds,
    prompt,
    prompt_file,
    output,
    confirm,
    ...rest
  } = input;
  if (prompt === undefined && prompt_file === undefined) {
    if (confirm) {
      return handlePlan(call, await environment.avatars.batches.get(confirm, { seen: "never" }));
    }
    throw new AvatarsError(
      "invalid_request",
      'Give a prompt. To look at a batch instead, pass action: "status".',
    );
  }
  if (prompt !== undefined && prompt_file !== undefined) {
    throw new AvatarsError("invalid_request", "Give prompt or prompt_file, not both.");
  }
  // `confirm` is held back until the plan has said whether the host's dialog comes first.
  const order = { ...rest, kind, prompt: prompt ?? "", look_first: true };
  try {
    return await present(call, await environment.generate(order, input, waitOptions(call)));
  } catch (error) {
    if (!(error instanceof AvatarsError) || !error.details.batch) throw error;
    const { batch } = error.details;
    if (error.code === "confirmation_required") return handlePlan(call, batch);
    if (error.code !== "already_requested") throw error;
    const step = `To look at it, call again with action: "status", batch_id: "${batch.id}".`;
    const refusal = new AvatarsError(error.code, `${error.reason} ${step}`, error.details);
    return withPreviews(
      call,
      batch,
      errorResult(NAMES[kind], refusal, environment.avatars.url, { batch, files: [] }),
    );
  }
}

async function list({ environment }: Generation): Promise<Result> {
  const { items } = await environment.avatars.batches.list({ limit: BATCHES_LISTED });
  const batches = items.map((batch) => {
    const { kind, created_at, tasks } = batch;
    return { ...batchFacts(batch), kind, created_at, prompt: excerpt(tasks[0]?.prompt ?? "", 100) };
  });
  const next =
    batches.length > 0
      ? 'Your newest batches. See one with action: "status" and its batch_id.'
      : "You have no batches.";
  const lines = batches.map(
    (each) =>
      `- ${each.batch_id}: ${each.state}, charge ${each.charge}, ${each.kind}, ${each.created_at}: ${each.prompt}`,
  );
  return answer([next, ...lines].join("\n"), { next, batches });
}

async function reconcile(call: Generation): Promise<Result> {
  const { input, environment } = call;
  const { items, batch } = await environment.avatars.batches.reconcileAll(
    batchIdIn(input),
    input.task_id,
    { seen: "never" },
  );
  await call.onProgress(batch);
  const told = items.map(
    ({ task_id, outcome, detail }) => `Task ${task_id}: ${outcome}. ${detail}`,
  );
  const { outcome, reconciliation_id } = items[0] ?? {};
  const text = firstFew(told) || "No task needs reconciling.";
  return waitAndPresent(call, batch.id, { text, data: { outcome, reconciliation_id } });
}

async function retry(call: Generation): Promise<Result> {
  const { task_id, attempt } = call.input;
  const request = { tasks: task_id === undefined ? undefined : [{ task_id }], attempt };
  const { items, batch } = await call.environment.avatars.batches.retryAll(
    batchIdIn(call.input),
    request,
    { seen: "on_receipt" },
  );
  const refusal = retryRefusal(items, batch);
  if (refusal) throw refusal;
  await call.onProgress(batch);
  const outcomes = items.map((item) => ({ task_id: item.task_id, outcome: item.outcome }));
  return waitAndPresent(call, batch.id, {
    text: firstFew(retrySummary(items)),
    data: { outcomes },
  });
}

async function cancel({ environment: { avatars }, input }: Generation): Promise<Result> {
  const batch = await avatars.batches.cancel(batchIdIn(input), input.task_id);
  const next =
    batch.state === "in_progress"
      ? `The provider has been asked to stop. ${nextCall(batch)}`
      : `Nothing of batch ${batch.id} is in progress now. Report its id and charge to the user.`;
  return batchResult({ batch, files: [] }, avatars.url, next);
}

const status = (call: Generation) => waitAndPresent(call, batchIdIn(call.input));

const ACTIONS = { generate, status, list, reconcile, retry, cancel };

export function generationTool(kind: Kind, hasDisk: boolean): Tool {
  return tool(
    {
      name: NAMES[kind],
      description: describeGeneration(kind),
      annotations: { destructiveHint: false, idempotentHint: true, openWorldHint: true },
      input: hasDisk ? LocalArguments : RemoteArguments,
    },
    (input, call) => ACTIONS[input.action]({ ...call, kind, input }),
  );
}
