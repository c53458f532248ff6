// ImageGen and VideoGen.

import { AvatarsError, type Batch, type FollowOptions } from "../client/mod.ts";
import { firstFew, isUnresolved, type Kind, planSummary, unfinished } from "../contract/mod.ts";
import { excerpt } from "../text.ts";
import {
  type Arguments,
  describeGeneration,
  LocalArguments,
  RemoteArguments,
} from "./generation-schema.ts";
import type { Made } from "./host.ts";
import { previewsOf } from "./previews.ts";
import { answer, batchFacts, batchResult, errorResult } from "./results.ts";
import { type Result, type Tool, type ToolCall, tool } from "./tool.ts";

const NAMES: Record<Kind, string> = { image: "ImageGen", video: "VideoGen" };

const BATCHES_LISTED = 15;

type Action = (input: Arguments, call: ToolCall, kind: Kind) => Promise<Result>;

function following({ wait_seconds = Infinity }: Arguments, call: ToolCall): FollowOptions {
  const timeoutSeconds = Math.min(wait_seconds, call.secondsLeft());
  return { timeoutSeconds, signal: call.signal, onProgress: call.onProgress };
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
  if (state === "planned") return `${next} Pass back request_id: "${request_id}" with it.`;
  return next;
}

async function outcome(made: Made, call: ToolCall, kind: Kind): Promise<Result> {
  const batch = { ...made.batch, next: nextCall(made.batch) };
  const origin = call.host.avatars.url;
  const result =
    batch.state === "succeeded" || batch.state === "in_progress"
      ? batchResult(made, origin, batch.next)
      : errorResult(NAMES[kind], unfinished(batch), origin, made);
  const previews = await previewsOf(
    call,
    batch.tasks.flatMap(({ asset }) => asset ?? []),
  );
  return { ...result, content: [...result.content, ...previews] };
}

async function see(batchId: string, input: Arguments, call: ToolCall, kind: Kind): Promise<Result> {
  const batch = await call.host.avatars.batches.follow(batchId, following(input, call));
  return outcome(await call.host.collect(batch, input), call, kind);
}

async function start(
  planId: string,
  input: Arguments,
  call: ToolCall,
  kind: Kind,
): Promise<Result> {
  await call.onProgress(await call.host.avatars.batches.confirm(planId));
  return see(planId, input, call, kind);
}

async function offer(
  planId: string,
  input: Arguments,
  call: ToolCall,
  kind: Kind,
): Promise<Result> {
  const { batches, url } = call.host.avatars;
  const plan = await batches.get(planId);
  await call.onProgress(plan);
  const prompt = excerpt(plan.tasks[0]?.prompt ?? "", 200);
  const reply = await call.ask(planId, `Start ${planSummary(plan.plan)}? "${prompt}"`);
  if (reply === "yes") return start(planId, input, call, kind);
  if (reply === "unanswered") return outcome({ batch: plan, files: [] }, call, kind);
  if (reply !== "no") return reply;
  const batch = await batches.cancel(planId);
  const reason = `The user declined the plan of batch ${planId}, and nothing was charged. Do not ask again unless they do.`;
  return errorResult(NAMES[kind], new AvatarsError("needs_attention", reason), url, {
    batch,
    files: [],
  });
}

const generate: Action = async (input, call, kind) => {
  const { action, batch_id, task_id, attempt, wait_seconds, prompt, prompt_file, output, ...rest } =
    input;
  if (prompt === undefined && prompt_file === undefined) {
    if (input.confirm) return start(input.confirm, input, call, kind);
    throw new AvatarsError(
      "invalid_request",
      'Give a prompt. To look at a batch instead, pass action: "status".',
    );
  }
  if (prompt !== undefined && prompt_file !== undefined) {
    throw new AvatarsError("invalid_request", "Give prompt or prompt_file, not both.");
  }
  try {
    const made = await call.host.make(
      { ...rest, kind, prompt: prompt ?? "" },
      input,
      following(input, call),
    );
    return await outcome(made, call, kind);
  } catch (error) {
    const planId =
      error instanceof AvatarsError &&
      error.code === "confirmation_required" &&
      error.details.batch_id;
    if (planId) return offer(planId, input, call, kind);
    throw error;
  }
};

const list: Action = async (_input, { host }) => {
  const { items } = await host.avatars.batches.list({ limit: BATCHES_LISTED });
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
};

const reconcile: Action = async (input, call) => {
  const { batches, url } = call.host.avatars;
  const before = await batches.get(batchIdIn(input));
  await call.onProgress(before);
  const { batch, findings } = await batches.reconcileAll(before, input.task_id);
  const isStuck = batch.tasks.some(({ state }) => isUnresolved(state));
  const step = isStuck
    ? `Do not retry or resubmit: only the owner can accept a second bill. Give the user this link: ${batch.studio_url}`
    : nextCall(batch);
  const told = findings.map(
    ({ task_id, outcome, detail }) => `Task ${task_id}: ${outcome}. ${detail}`,
  );
  const next = `${firstFew(told) || "No task needs reconciling."} ${step}`;
  return batchResult({ batch, files: [] }, url, next, {
    outcome: findings[0]?.outcome,
    reconciliation_id: findings[0]?.reconciliation_id,
  });
};

const retry: Action = async (input, call, kind) => {
  const { batches } = call.host.avatars;
  const batch = await batches.get(batchIdIn(input));
  await call.onProgress(batch);
  await batches.retryAll(batch, input.task_id, { attempt: input.attempt });
  return see(batch.id, input, call, kind);
};

const cancel: Action = async (input, { host }) => {
  const batch = await host.avatars.batches.cancel(batchIdIn(input), input.task_id);
  const next =
    batch.state === "in_progress"
      ? `The provider has been asked to stop. ${nextCall(batch)}`
      : `Nothing of batch ${batch.id} is in progress now. Report its id and charge to the user.`;
  return batchResult({ batch, files: [] }, host.avatars.url, next);
};

const status: Action = (input, call, kind) => see(batchIdIn(input), input, call, kind);

const ACTIONS = { generate, status, list, reconcile, retry, cancel };

export function generationTool(kind: Kind, hasDisk: boolean): Tool {
  return tool(
    {
      name: NAMES[kind],
      description: describeGeneration(kind),
      annotations: { destructiveHint: false, idempotentHint: true, openWorldHint: true },
      input: hasDisk ? LocalArguments : RemoteArguments,
    },
    (input, call) => ACTIONS[input.action](input, call, kind),
  );
}
