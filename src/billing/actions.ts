// Who may retry or cancel what. These rules are all that stands between an agent and a second bill.

import type { Attempt, TaskRecord } from "../batch/records.ts";
import { firstFew } from "../contract/advice.ts";
import { AvatarsError } from "../contract/errors.ts";
import { LIMITS } from "../contract/limits.ts";
import type { Actor, RetryRequest } from "../contract/mod.ts";
import { hasEnded, isUnresolved, needsAttention, wasNeverConfirmed } from "../contract/states.ts";

export type Role = Actor["role"];

function requireAcknowledgement(task: string, attempt: Attempt, given: string | undefined): void {
  const { fruitless } = attempt.while;
  if (fruitless && given === fruitless) return;
  const step = fruitless
    ? `Its latest reconciliation, ${fruitless}, recovered nothing. Only the owner can accept that ` +
      `risk, in the studio or by retrying with acknowledge: "${fruitless}".`
    : "Reconcile it first: that is free, and may recover the result.";
  throw new AvatarsError(
    "reconcile_first",
    `${task} is ${attempt.state} and may have been charged, so a new attempt could bill twice. ${step}`,
  );
}

/** The event that a retry amounts to: none if it repeats one that was already granted. */
export function decideRetry(
  { spec, progress: { current } }: TaskRecord,
  { attempt, acknowledge }: RetryRequest,
  role: Role,
): "retry_wanted" | "copy_again" | undefined {
  const task = `Task ${spec.id}`;
  const invalid = (reason: string) => new AvatarsError("invalid_request", `${task} ${reason}`);
  if (acknowledge !== undefined && role !== "owner") {
    throw new AvatarsError(
      "forbidden",
      "Only the owner can acknowledge a reconciliation. Report the batch id to the user.",
    );
  }
  if (attempt > current.number) {
    throw invalid(`has no attempt ${attempt}: its last is ${current.number}.`);
  }
  if (attempt < current.number || !needsAttention(current.state)) return undefined;
  if (current.state === "copy_failed" && acknowledge === undefined) return "copy_again";
  if (wasNeverConfirmed(current.error)) {
    throw invalid(
      "is of a plan that was never confirmed. Ask for a new plan, with a new request id.",
    );
  }
  if (current.number >= LIMITS.attemptsPerTask) {
    throw invalid(`has had the limit of ${LIMITS.attemptsPerTask} attempts. Make a new request.`);
  }
  if (isUnresolved(current.state)) requireAcknowledgement(task, current, acknowledge);
  return "retry_wanted";
}

/** Those of `tasks` that this role may cancel. Refuses when an agent's cancel could do nothing. */
export function decideCancel(tasks: TaskRecord[], role: Role): TaskRecord[] {
  if (role === "owner") return tasks;
  const unresolved = tasks.filter(({ progress }) => isUnresolved(progress.current.state));
  const others = tasks.filter((task) => !unresolved.includes(task));
  const canStopSome = others.some(
    ({ progress: { current } }) => !hasEnded(current.state) || current.while.retryWanted,
  );
  if (unresolved.length === 0 || canStopSome) return others;
  const states = unresolved.map(
    ({ spec, progress }) => `Task ${spec.id} is ${progress.current.state}.`,
  );
  throw new AvatarsError(
    "forbidden",
    `${firstFew(states)} It may have been charged, so only the owner can dismiss it. ` +
      "Reconcile it, or report the batch id to the user; do not resubmit.",
  );
}
