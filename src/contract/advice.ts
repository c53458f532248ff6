// Wording that every surface shares. What to do about a batch is the server's to say, in `next`.

import type { Batch, Plan, RetryOutcome } from "./batches.ts";
import { AvatarsError, messageOf } from "./errors.ts";

/** A hundred failures must not flood a model's context. */
const TASKS_NAMED = 3;

export function studioUrl(origin: string, batchId: string): string {
  return `${origin}/studio/batches/${batchId}`;
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(4).replace(/0{1,2}$/, "")}`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The first few of some sentences about tasks, and how many are left out. */
export function firstFew(sentences: readonly string[], most = TASKS_NAMED): string {
  const more = sentences.length - most;
  return sentences.slice(0, most).join(" ") + (more > 0 ? ` And ${more} more.` : "");
}

export function planSummary({ model, tasks, cost_usd }: Plan): string {
  const price = cost_usd === null ? "at an unknown price" : `for about ${dollars(cost_usd)}`;
  return `${counted(tasks, "task")} on ${model} ${price}`;
}

const RETRY_OUTCOMES: Record<RetryOutcome["outcome"], string> = {
  started: "a new attempt was started, and may be charged.",
  copying: "its result is being copied again, for free.",
  unchanged: "nothing was started, since that attempt needs no retry.",
  refused: "not retried.",
};

/** A sentence or two for each task, with the paid ones first. */
export function retrySummary(items: RetryOutcome[]): string[] {
  const isPaid = ({ outcome }: RetryOutcome) => Number(outcome === "started");
  return items
    .toSorted((a, b) => isPaid(b) - isPaid(a))
    .map(({ task_id, outcome, error }) =>
      [`Task ${task_id}:`, RETRY_OUTCOMES[outcome], error?.reason].filter(Boolean).join(" "),
    );
}

/** The error of a retry that set nothing going. Only then is it true that nothing was charged. */
export function retryRefusal(items: RetryOutcome[], batch: Batch): AvatarsError | undefined {
  const refusals = items.flatMap(({ error }) => error ?? []);
  const isAnyGoing = items.some(({ outcome }) => outcome === "started" || outcome === "copying");
  if (!refusals[0] || isAnyGoing) return undefined;
  const reasons = firstFew(refusals.map((refusal) => refusal.reason));
  const reason = `${reasons} Batch ${batch.id} can be reviewed at ${batch.studio_url}`;
  return new AvatarsError(refusals[0].code, reason, detailsOf(batch));
}

/** For a caller who has been given the notice of a replay already. */
export function withoutNotice(batch: Batch): Batch {
  return { ...batch, notice: null, next: batch.next.slice(batch.notice?.length).trimStart() };
}

function detailsOf(batch: Batch) {
  return { batch_id: batch.id, request_id: batch.request_id, batch };
}

/** The error for a batch that has not succeeded, by the time that its caller stopped waiting. */
export function unfinished(batch: Batch): AvatarsError {
  const details = detailsOf(batch);
  if (batch.state === "planned") {
    return new AvatarsError("confirmation_required", batch.next, { ...details, plan: batch.plan });
  }
  return batch.state === "in_progress"
    ? new AvatarsError("timed_out", `The wait timed out. ${batch.next}`, details)
    : new AvatarsError("needs_attention", batch.next, details);
}

export function undelivered(batch: Batch, cause: unknown): AvatarsError {
  const result = batch.kind === "video" ? "clip" : "picture";
  return new AvatarsError(
    "download_failed",
    `The ${result} of batch ${batch.id} exists and is paid for, but it could not be saved: ` +
      `${messageOf(cause).replace(/\.$/, "")}. Fetch it again for free with ` +
      `\`avatars fetch ${batch.id} --image FILE\`, or from ${batch.studio_url}`,
    detailsOf(batch),
  );
}

/** The service was lost, or refused, while a caller was waiting for an accepted batch. */
export function interrupted(batch: Batch, { code, reason }: AvatarsError): AvatarsError {
  return new AvatarsError(
    code,
    `${reason} When last seen: ${withoutNotice(batch).next}`,
    detailsOf(batch),
  );
}
