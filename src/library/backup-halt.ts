// The exporting service may have gone on with its open tasks. So the importing one must do nothing
// about them by itself: neither send, nor poll, nor search.

import type { Attempt, Progress, TaskRecord } from "../batch/records.ts";
import { isInProgress } from "../contract/mod.ts";
import { batchRow, taskRows } from "./batches.ts";
import type { Context } from "./context.ts";
import { applyReports } from "./reports.ts";

function halted(attempt: Attempt, isConfirmed: boolean, takenAt: number): Attempt {
  const { state: was, charge, sentAt = takenAt } = attempt;
  if (!isInProgress(was) && !(was === "planned" && isConfirmed)) {
    const { lookUntil, retryWanted, ...kept } = attempt.while;
    return { ...attempt, while: kept };
  }
  const state = was === "copying" ? "copy_failed" : "uncertain";
  const message = `It was ${was} when its backup was taken, and the service that it came from may have gone on with it.`;
  return {
    ...attempt,
    state,
    since: takenAt,
    timeline: [...attempt.timeline, { at: takenAt, state }],
    // The Library's copy is a tick behind, so even a queued attempt may have been sent.
    charge: charge === "certain" ? charge : "possible",
    sentAt,
    error: { code: "imported", message },
    while: {},
  };
}

/** Gives the number of tasks whose state this changed. */
function haltBatch(context: Context, seq: number, takenAt: number): number {
  const batch = batchRow(context, seq);
  const halt = (attempt: Attempt) => halted(attempt, batch.confirmed === 1, takenAt);
  const after = ({ progress: { revision, earlier, current } }: TaskRecord): Progress => ({
    revision: revision + 1,
    earlier: earlier.map(halt),
    current: halt(current),
  });
  const tasks = taskRows(context, batch);
  const reports = tasks.map((task) => ({ taskId: task.spec.id, progress: after(task) }));
  applyReports(context, batch.header.id, reports);
  return tasks.filter((task) => after(task).current.state !== task.progress.current.state).length;
}

/** An attempt that a retry has replaced can be at work even in a task that has succeeded. */
export function haltTasks(context: Context, takenAt: number): number {
  context.db.run(
    "DELETE FROM plan_requests WHERE plan_seq IN (SELECT seq FROM batches WHERE confirmed)",
  );
  const batches = context.db.column<number>(
    `SELECT DISTINCT batch_seq FROM tasks
     WHERE state <> 'succeeded' OR json_array_length(progress, '$.earlier') > 0`,
  );
  return batches.reduce((count, seq) => count + haltBatch(context, seq, takenAt), 0);
}
