// A task may carry a key that stands for the file that its picture is meant for. A reworded retry is
// no twin, but it usually has the same file, so the key is held until the picture has been saved.
// Keys are shared by all actors, as files are.

import { resultFiles, type TaskSpec } from "../batch/records.ts";
import { AvatarsError, type CheckedRequest, type Receipt } from "../contract/mod.ts";
import { type BatchRow, batchRow, type TaskRow, tasksWhere } from "../library/batches.ts";
import type { Context } from "../library/context.ts";
import type { Draft } from "../library/drafting.ts";
import { isOpen, wordingOf } from "./twins.ts";
import { isUnseen, waysPast } from "./unseen.ts";

const keysOf = (request: CheckedRequest) => request.tasks.map(({ output_key }) => output_key);

const resultIds = ({ progress }: TaskRow) =>
  JSON.stringify(resultFiles(progress).map(({ id }) => id));

function hasUnsavedPicture({ db }: Context, task: TaskRow): boolean {
  const live = "assets WHERE id IN (SELECT value FROM json_each(?)) AND deleted_at IS NULL";
  // Guard: a picture that has come in holds its file until it is saved.
  return !task.saved && (isOpen(task) || db.has(live, resultIds(task)));
}

/** Whether an asset is the task's picture, or a converted copy of it that was uploaded again. */
function isResultOf({ db }: Context, task: TaskRow, assetId: string): boolean {
  return db.has(
    `assets result, assets given
     WHERE result.id IN (SELECT value FROM json_each(?)) AND given.id = ? AND (
       given.sha256 = result.sha256 OR given.batch_id IS NULL
       AND EXISTS (SELECT 1 FROM lineage WHERE parent = result.seq AND child = given.seq))`,
    resultIds(task),
    assetId,
  );
}

/**
 * Whether a task repeats the one that last wrote its file, though it is no twin: another actor asks,
 * or the file is also its reference, and so now holds the earlier result.
 */
function repeatsSavedTask(
  context: Context,
  { header }: Draft,
  spec: TaskSpec,
  earlier: TaskRow,
): boolean {
  const before = batchRow(context, earlier.batch_seq).header;
  const references = earlier.spec.references.map(({ id }) => id);
  // Guard: another actor does not buy the same picture for the same file.
  return (
    (earlier.guards_until ?? Infinity) > context.now &&
    before.model === header.model &&
    wordingOf(context, before, earlier.spec) === wordingOf(context, header, spec) &&
    spec.references.length === references.length &&
    spec.references.every(({ id }) => references.includes(id) || isResultOf(context, earlier, id))
  );
}

/** Refuses a request whose files belong to another batch, unless it names that batch. */
export function requireFreeOutputs(
  context: Context,
  request: CheckedRequest,
  asked: { draft: Draft } | { repeats: BatchRow },
): void {
  for (const [index, key] of keysOf(request).entries()) {
    const [holder] = key
      ? tasksWhere(context, "seq = (SELECT task_seq FROM outputs WHERE key = ?)", key)
      : [];
    if (!holder || ("repeats" in asked && holder.batch_seq === asked.repeats.seq)) continue;
    const batch = batchRow(context, holder.batch_seq);
    const { id, actor } = batch.header;
    if (request.besides?.includes(id) || (request.again === id && !isOpen(holder))) continue;

    const spec = "draft" in asked && asked.draft.specs[index];
    const cause = hasUnsavedPicture(context, holder)
      ? "whose result has not been saved yet"
      : spec && repeatsSavedTask(context, asked.draft, spec, holder) && "which asked for just this";
    if (!cause) continue;
    throw new AvatarsError(
      "already_requested",
      `Nothing new was made: that file is the output of batch ${id} of "${actor}", ${cause}. ` +
        `Do not resubmit in other words. ${waysPast(request, [id], isOpen(holder) ? undefined : id)}`,
      { batch_id: id },
    );
  }
}

/** "Regenerate that" looks just like a blind retry, so a repeat of what was delivered is refused. */
export function requireUndelivered(
  context: Context,
  request: CheckedRequest,
  batch: BatchRow,
  tasks: TaskRow[],
): void {
  const isDelivered = keysOf(request).every((key, index) => {
    const task = tasks[index];
    const awaited = "outputs WHERE key = ? AND task_seq = ? AND NOT saved";
    return key && task?.saved && !context.db.has(awaited, key, task.seq);
  });
  if (!isDelivered || isUnseen(context, batch)) return;
  const { id, requestId } = batch.header;
  const ownId = requestId === request.request_id ? " and without its request id" : "";
  throw new AvatarsError(
    "already_requested",
    `Nothing new was made or charged: this repeats batch ${id}, which was already delivered. ` +
      `For a deliberate new take, repeat the call with again: "${id}"${ownId}.`,
    { batch_id: id },
  );
}

/** `tasks` are in the request's order. */
export function holdOutputs({ db }: Context, request: CheckedRequest, tasks: TaskRow[]): void {
  for (const [index, key] of keysOf(request).entries()) {
    const task = tasks[index];
    if (!key || !task) continue;
    db.run(
      `INSERT INTO outputs VALUES (?, ?, 0)
       ON CONFLICT DO UPDATE SET task_seq = excluded.task_seq, saved = 0 WHERE task_seq <> excluded.task_seq`,
      key,
      task.seq,
    );
  }
}

/** Frees the keys of tasks whose pictures are now in files, whichever files those are. */
export function markSaved({ db }: Context, batch: BatchRow, saved: Receipt["saved"]): void {
  for (const { task_id, output_key } of saved) {
    const seq = db.value<number>(
      "UPDATE tasks SET saved = 1 WHERE batch_seq = ? AND id = ? AND state = 'succeeded' RETURNING seq",
      batch.seq,
      task_id,
    );
    if (seq) db.run("UPDATE outputs SET saved = 1 WHERE key = ? AND task_seq = ?", output_key, seq);
  }
}
