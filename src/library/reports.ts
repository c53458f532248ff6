// Keeping the Library's copy of a batch up to date. Reports may be repeated, late or out of order.

import { attemptsOf, type Progress, type Report } from "../batch/records.ts";
import { isUnknown } from "../billing/attempts.ts";
import { updateLedger } from "../billing/ledger.ts";
import { dropRequestsOfPlan } from "../billing/plans.ts";
import { guardsUntil } from "../billing/twins.ts";
import { batchState, isUnresolved, type TaskState } from "../contract/mod.ts";
import { type BatchRow, batchRow, type TaskRow, taskRows } from "./batches.ts";
import type { Context } from "./context.ts";
import { fileOutputs } from "./filing.ts";

/** Whether a person still has to look at it. */
function isPending({ current }: Progress): boolean {
  const { state } = current;
  return (
    state === "planned" || isUnresolved(state) || (state === "failed" && !current.while.dismissed)
  );
}

function update(context: Context, { header }: BatchRow, task: TaskRow): void {
  const { progress } = task;
  const acknowledgedAt = isUnknown(progress.current) ? task.acknowledged_at : null;
  // Guard: the result of an earlier attempt is filed too.
  for (const attempt of attemptsOf(progress)) fileOutputs(context, header, task, attempt);
  updateLedger(context, header, task);
  context.db.run(
    "UPDATE tasks SET progress = ?, state = ?, pending = ?, guards_until = ?, acknowledged_at = ? WHERE seq = ?",
    JSON.stringify(progress),
    progress.current.state,
    Number(isPending(progress)),
    guardsUntil(progress, acknowledgedAt),
    acknowledgedAt,
    task.seq,
  );
}

export function applyReports(context: Context, batchId: string, reports: Report[]): void {
  const { db } = context;
  const batch = batchRow(context, batchId);
  for (const { taskId, progress } of reports) {
    const [task] = taskRows(context, batch, taskId);
    // Guard: a late report is ignored.
    if (task && progress.revision > task.progress.revision) {
      update(context, batch, { ...task, progress });
    }
  }
  const tasks = db.all<{ state: TaskState; pending: number }>(
    "SELECT state, pending FROM tasks WHERE batch_seq = ?",
    batch.seq,
  );
  const state = batchState(tasks.map((task) => task.state));
  // Guard: a confirmation is handed over until the Batch object has it.
  const awaitsConfirmation = state === "planned" && batch.confirmed;
  db.run(
    "UPDATE batches SET state = ?, pending = ?, offered_at = iif(?, offered_at, NULL) WHERE seq = ?",
    state,
    Number(tasks.some(({ pending }) => pending)),
    Number(awaitsConfirmation),
    batch.seq,
  );
  const isPlanOver = batch.state === "planned" && state !== "planned" && !batch.confirmed;
  if (isPlanOver) dropRequestsOfPlan(context, batch.seq);
  context.scheduleAlarm();
}
