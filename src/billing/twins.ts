// Models mint a fresh request id when they retry, so a request is also known by what it asks for.

import { type BatchHeader, chargeOf, type Progress, type TaskSpec } from "../batch/mod.ts";
import { AvatarsError, firstFew, hasEnded, LIMITS, type TaskState } from "../contract/mod.ts";
import { digest } from "../ids.ts";
import type { TaskRow } from "../library/batches.ts";
import type { Context } from "../library/context.ts";
import { DAY } from "../time.ts";

const GUARD_MS = DAY;

const TWINS_NAMED = LIMITS.tasksPerBatch;

interface Twin {
  batch_id: string;
  batch_seq: number;
  id: string;
  state: TaskState;
  fingerprint: string;
  admitted_at: number;
  guards_until: number | null;
}

function cleanPrompt(prompt: string): string {
  return prompt.replace(/\r\n?/g, "\n").normalize("NFC").trim();
}

export function fingerprintOf({ actor, soul, model }: BatchHeader, spec: TaskSpec): string {
  const { options = {}, ...settings } = spec.settings;
  const references = spec.references.map(({ id }) => id).sort();
  return digest([actor, soul, model, cleanPrompt(spec.prompt), references, settings, options]);
}

/** Null while the task is open: it then guards for as long as that takes. */
export function guardsUntil(progress: Progress): number | null {
  const { state, since } = progress.current;
  if (!hasEnded(state)) return null;
  return chargeOf(progress) === "none" ? 0 : since + GUARD_MS;
}

/** Newest first. */
function twinsOf({ db, now }: Context, fingerprints: string[]): Twin[] {
  return db.all<Twin>(
    `SELECT batches.id AS batch_id, batch_seq, tasks.id, tasks.state, fingerprint, admitted_at, guards_until
     FROM tasks CROSS JOIN batches ON batches.seq = batch_seq
     WHERE fingerprint IN (SELECT value FROM json_each(?)) AND coalesce(guards_until > ?, TRUE)
     ORDER BY admitted_at DESC, batch_seq DESC, tasks.seq`,
    JSON.stringify(fingerprints),
    now,
  );
}

const isOpen = (twin: Twin) => twin.guards_until === null;

function alreadyRequested(twins: Twin[], newest: Twin, step: string): AvatarsError {
  const named = twins.map(
    ({ id, batch_id, state }) => `Task ${id} of batch ${batch_id} is ${state}.`,
  );
  return new AvatarsError(
    "already_requested",
    `Nothing new was made: this repeats work that was already requested. ${firstFew(named, TWINS_NAMED)} ${step}`,
    { batch_id: newest.batch_id },
  );
}

/** The `seq` of the batch that this request replays, or undefined if it is to be a new batch. */
export function findTwinBatch(
  context: Context,
  fingerprints: string[],
  again: string | undefined,
): number | undefined {
  const twins = twinsOf(context, fingerprints);
  const [newest] = twins;
  if (!newest) return undefined;
  const open = twins.filter(isOpen);
  if (again === newest.batch_id && open.length === 0) return undefined;

  const theirs = context.db.column<string>(
    "SELECT fingerprint FROM tasks WHERE batch_seq = ?",
    newest.batch_seq,
  );
  if (theirs.sort().join() === fingerprints.toSorted().join()) return newest.batch_seq;

  const take = `send this request with again: "${newest.batch_id}" for a deliberate new take of them all`;
  const step = `Use those tasks and ask only for the rest, or${open.length > 0 ? ", once they have ended," : ""} ${take}.`;
  throw alreadyRequested(twins, newest, step);
}

/** A retry must not repeat what another batch has since been asked for, or is still doing. */
export function requireNoRival(context: Context, batchSeq: number, task: TaskRow): void {
  const isNewer = ({ admitted_at, batch_seq }: Twin) =>
    admitted_at === task.admitted_at ? batch_seq > batchSeq : admitted_at > task.admitted_at;
  const rivals = twinsOf(context, [task.fingerprint]).filter(
    (twin) => twin.batch_seq !== batchSeq && (isOpen(twin) || isNewer(twin)),
  );
  const [newest] = rivals;
  if (newest) {
    throw alreadyRequested(rivals, newest, "Use that batch instead of retrying this task.");
  }
}
