// Who may do what with a task. Each task is shown with the actions that these same functions allow,
// so no surface has to know the rules.

import { attemptsOf, type TaskRecord } from "../batch/records.ts";
import { firstFew } from "../contract/advice.ts";
import { AvatarsError, type ErrorDetails } from "../contract/errors.ts";
import { LIMITS } from "../contract/limits.ts";
import type { Actor, RetryRequest, TaskAction } from "../contract/mod.ts";
import { hasEnded, isUnresolved, needsAttention, TASK_ACTIONS } from "../contract/states.ts";
import {
  effectiveState,
  emptyReconciliationId,
  isUnknown,
  transition,
  wasNeverConfirmed,
} from "./attempts.ts";

export type Role = Actor["role"];

/** Once a host has put a plan to its user, the agent's own word no longer starts it. */
export function mayConfirm(caller: Actor, dialogShown: boolean, inDialog = false): boolean {
  if (caller.role === "owner" || caller.confirmed_by === "agent") return true;
  // Guard: an agent confirms only if its setting allows it, and never in place of a dialog.
  return caller.confirmed_by === "user" && (inDialog || !dialogShown);
}

export function requireOwnerToAcknowledge(role: Role): void {
  if (role === "owner") return;
  throw new AvatarsError(
    "forbidden",
    "Only the owner can acknowledge a reconciliation. Report the batch id to the user.",
  );
}

/** Paying again for an unknown outcome takes a search that found nothing, and the owner's word. */
export function requireAcknowledgement(
  { spec, progress: { current } }: TaskRecord,
  given: string | undefined,
  details?: ErrorDetails,
): void {
  const needed = emptyReconciliationId(current);
  // Guard: an acknowledgement names the latest reconciliation.
  if (needed && given === needed) return;
  const step = needed
    ? `Its latest reconciliation, ${needed}, recovered nothing. Only the owner can accept that risk, ` +
      "by acknowledging it in the studio."
    : "Reconcile it first: that is free, and may recover the result.";
  throw new AvatarsError(
    "reconcile_first",
    `Task ${spec.id} is ${effectiveState(current)} and may have been charged, so a new attempt could bill twice. ${step}`,
    details,
  );
}

/** The event that a retry amounts to: none if it repeats one that was already granted. */
export function decideRetry(
  task: TaskRecord,
  { attempt, acknowledge }: Partial<RetryRequest>,
  role: Role,
): "retry_wanted" | "copy_again" | undefined {
  const { current } = task.progress;
  const invalid = (reason: string) =>
    new AvatarsError("invalid_request", `Task ${task.spec.id} ${reason}`);
  // Guard: only the owner acknowledges a retry.
  if (acknowledge !== undefined) requireOwnerToAcknowledge(role);
  if (attempt !== undefined && attempt > current.number) {
    throw invalid(`has no attempt ${attempt}: its last is ${current.number}.`);
  }
  if (!needsAttention(current.state)) return undefined;
  // If the default were the last attempt, a blind repeat would replace the attempt that it began.
  if (attempt === undefined && current.number > 1) {
    throw invalid(
      `has been retried already, and is ${current.state}. To replace that attempt too, give attempt ${current.number}.`,
    );
  }
  // Guard: a retry replaces only the attempt that it names.
  if ((attempt ?? 1) < current.number) return undefined;
  // Guard: a failed copy is copied again, not generated again.
  if (effectiveState(current) === "copy_failed" && acknowledge === undefined) return "copy_again";
  // Guard: a retry cannot start a plan that nobody confirmed.
  if (wasNeverConfirmed(current)) {
    throw invalid(
      "is of a plan that was never confirmed. Ask for a new plan, with a new request id.",
    );
  }
  if (current.number >= LIMITS.attemptsPerTask) {
    throw invalid(`has had the limit of ${LIMITS.attemptsPerTask} attempts. Make a new request.`);
  }
  // Guard: an unknown outcome is retried only with an acknowledgement.
  if (isUnknown(current)) requireAcknowledgement(task, acknowledge);
  return "retry_wanted";
}

/** Cancelling an unresolved task dismisses it, which takes it off the owner's list. */
function mayCancel({ progress }: TaskRecord, role: Role): boolean {
  // Guard: only the owner dismisses.
  return role === "owner" || !isUnresolved(progress.current.state);
}

/** Those of `tasks` that this role may cancel. Refuses when an agent's cancel could do nothing. */
export function decideCancel(tasks: TaskRecord[], role: Role): TaskRecord[] {
  const allowed = tasks.filter((task) => mayCancel(task, role));
  const canStopSome = allowed.some(
    ({ progress: { current } }) => !hasEnded(current.state) || current.while.retryWanted,
  );
  if (allowed.length === tasks.length || canStopSome) return allowed;
  const states = tasks
    .filter((task) => !allowed.includes(task))
    .map(({ spec, progress }) => `Task ${spec.id} is ${progress.current.state}.`);
  throw new AvatarsError(
    "forbidden",
    `${firstFew(states)} It may have been charged, so only the owner can dismiss it. ` +
      "Reconcile it, or report the batch id to the user; do not resubmit.",
  );
}

/** An attempt that a retry has replaced may still have a picture to find. */
export const needsReconciling = ({ progress }: TaskRecord) => attemptsOf(progress).some(isUnknown);

export function mayTakeAgain(tasks: TaskRecord[]): boolean {
  return tasks.every(({ progress: { current } }) => hasEnded(current.state) && !isUnknown(current));
}

function retryEvent(task: TaskRecord, role: Role, acknowledge?: string) {
  try {
    return decideRetry(task, { attempt: task.progress.current.number, acknowledge }, role);
  } catch {
    return undefined;
  }
}

export function actionsFor(task: TaskRecord, caller: Actor, dialogShown: boolean): TaskAction[] {
  const { current } = task.progress;
  const isPlanned = current.state === "planned";
  const acknowledge = emptyReconciliationId(current);
  const plainRetry = retryEvent(task, caller.role);
  const mayAcknowledge = Boolean(acknowledge && retryEvent(task, caller.role, acknowledge));
  const allowed: Record<TaskAction, boolean> = {
    confirm: isPlanned && mayConfirm(caller, dialogShown),
    ask_user: isPlanned && caller.confirmed_by === "user",
    reconcile: needsReconciling(task),
    retry: mayAcknowledge || plainRetry !== undefined,
    copy: plainRetry === "copy_again",
    acknowledge: mayAcknowledge,
    cancel: mayCancel(task, caller.role) && transition(current, { type: "cancel" }, 0) !== current,
  };
  return TASK_ACTIONS.filter((action) => allowed[action]);
}
