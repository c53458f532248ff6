// The sentences that tell a reader what to do about a batch. They only spell out its tasks' `actions`.

import { firstFew, planSummary } from "../contract/advice.ts";
import type { Batch, Charge, Task } from "../contract/mod.ts";
import { allows, needsAttention } from "../contract/states.ts";

type Described = Omit<Batch, "next" | "notice">;

const MONEY: Record<Charge, string> = {
  none: "nothing was charged",
  possible: "it may have been charged",
  certain: "it was charged",
};

function plan({ id, plan, tasks, studio_url }: Described): string {
  const when = allows(tasks, "ask_user") ? "If the user agrees" : "To start it";
  const step = allows(tasks, "confirm")
    ? `${when}, send the same request again with confirm: "${id}", or confirm it at`
    : "You cannot start it yourself. Give the user this link, where they can confirm it:";
  return `Batch ${id} is a plan: ${planSummary(plan)}. ${step} ${studio_url}`;
}

function taskProblem(task: Task): string {
  const error = task.error ? `: ${task.error.message.replace(/[.\s]+$/, "")}` : "";
  return `Task ${task.id} is ${task.state} (attempt ${task.attempt}; ${MONEY[task.charge]})${error}.`;
}

function remedy(tasks: Task[]): string {
  const searched = tasks.filter(
    ({ attempts }) => attempts.at(-1)?.reconciliation?.recovered === false,
  );
  if (allows(searched, "reconcile") && !allows(searched, "retry")) {
    return "Reconciling recovered nothing, and only the owner can accept a second bill: do not resubmit or retry.";
  }
  if (allows(tasks, "reconcile")) return "Review or reconcile this batch; do not resubmit.";
  const review = "Review this batch (there is nothing to reconcile)";
  return allows(tasks, "retry")
    ? `${review}, and retry a task if its cause is gone; do not resubmit it unchanged.`
    : `${review}; do not resubmit unless the user wants a new plan, which takes a new request id.`;
}

function attention({ id, tasks, studio_url }: Described): string {
  const troubled = tasks.filter((task) => needsAttention(task.state));
  return (
    `Batch ${id} is in state needs_attention. ${firstFew(troubled.map(taskProblem))} ` +
    `${remedy(troubled)} Report the batch id to the user: ${studio_url}`
  );
}

function success({ id, tasks }: Described): string {
  const deleted = tasks.filter(({ asset }) => asset?.deleted_at);
  const notes = deleted.map((task) => `The owner has deleted the asset of task ${task.id}.`);
  const free = "asset can be fetched any number of times for free.";
  if (deleted.length === 0) return `Batch ${id} succeeded. Each task's ${free}`;
  const rest = deleted.length < tasks.length ? ` Every other ${free}` : "";
  return `Batch ${id} succeeded. ${firstFew(notes)} Ask the user before making it again.${rest}`;
}

function progress({ id, studio_url }: Described): string {
  return (
    `Batch ${id} is in_progress and may be charged. It continues on the server: ` +
    `inspect it instead of resubmitting. ${studio_url}`
  );
}

const BY_STATE = {
  planned: plan,
  in_progress: progress,
  needs_attention: attention,
  succeeded: success,
};

export const adviceOn = (batch: Described) => BY_STATE[batch.state](batch);

/** What a replay must say before anything else. */
export function replayNotice({ id, state, may_take_again }: Described): string {
  const repeats = `Nothing new was made or charged: this repeats batch ${id}.`;
  if (!may_take_again && state !== "in_progress") {
    return `${repeats} While its outcome is unknown, only the owner can allow a new take.`;
  }
  const when = may_take_again ? "" : " once it has ended,";
  return `${repeats} For a deliberate new take,${when} repeat the call with again: "${id}" and a request id of its own.`;
}
