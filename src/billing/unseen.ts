// Look before asking again. A model that gives up waiting may reword its prompt and pick another
// file, and no comparison of requests can catch that. But we know what we have told whom. A batch is
// unseen while its actor has stopped waiting without being given its ending, or while its outcome is
// unknown. A request that sets `look_first` is refused until every such batch has been dealt with.

import {
  type Actor,
  AvatarsError,
  type CheckedRequest,
  firstFew,
  LIMITS,
} from "../contract/mod.ts";
import { type BatchRow, batchRow, findBatch, taskRows } from "../library/batches.ts";
import type { Context } from "../library/context.ts";
import { excerpt } from "../text.ts";
import { DAY } from "../time.ts";
import { mayTakeAgain } from "./actions.ts";
import { isUnknown } from "./attempts.ts";

export const UNSEEN_MS = DAY;

type Naming = Pick<CheckedRequest, "besides" | "again" | "look_first">;

/** Of a caller's unseen batches, those whose objects have just said that nobody waits for them. */
export interface Waits {
  abandoned: string[];
}

export const isUnseen = ({ now }: Context, batch: BatchRow) => (batch.unseen_until ?? 0) > now;

/** To be called whenever paid work starts: its caller has yet to learn how it ends. */
export function markUnseen({ db, now }: Context, batchSeq: number): void {
  db.run("UPDATE batches SET unseen_until = ? WHERE seq = ?", now + UNSEEN_MS, batchSeq);
}

function clear({ db }: Context, batch: BatchRow): void {
  db.run("UPDATE batches SET unseen_until = NULL WHERE seq = ?", batch.seq);
}

/** The batch's actor has been shown it. That counts only if it has ended, with a known outcome. */
export function markSeen(context: Context, batch: BatchRow): void {
  if (batch.unseen_until === null) return;
  const tasks = taskRows(context, batch);
  const isRetrying = tasks.some(({ progress }) => progress.current.while.retryWanted);
  if (mayTakeAgain(tasks) && !isRetrying) clear(context, batch);
}

/** `besides` says that a batch is a different picture. `again` says that its ending was seen. */
export function clearNamed(context: Context, caller: Actor, { besides = [], again }: Naming): void {
  for (const id of again ? [...besides, again] : besides) {
    const batch = findBatch(context, id);
    if (batch?.header.actor !== caller.name || batch.unseen_until === null) continue;
    if (besides.includes(id)) clear(context, batch);
    else markSeen(context, batch);
  }
}

/** The ids of a caller's batches whose ending it has not been given, newest first. */
export function unseenBatches({ db, now }: Context, caller: Actor): string[] {
  return db.column(
    "SELECT id FROM batches WHERE actor = ? AND unseen_until > ? ORDER BY unseen_until DESC LIMIT ?",
    caller.name,
    now,
    LIMITS.besides,
  );
}

/** The only ways past a refusal for an earlier batch. Neither may be taken without the user's wish. */
export function waysPast({ besides = [] }: Naming, batchIds: string[], again?: string): string {
  const named = [...new Set([...batchIds, ...besides])].slice(0, LIMITS.besides);
  const newTake = again ? ` For a deliberate new take, repeat it with again: "${again}".` : "";
  return `Only if this is a different picture, repeat the call with besides: ${JSON.stringify(named)}.${newTake}`;
}

/** `joined` are the batches that this very call repeats, and so is about to show. */
export function requireNoneUnseen(
  context: Context,
  caller: Actor,
  request: Naming,
  { abandoned }: Waits,
  joined: string[] = [],
): void {
  if (!request.look_first) return;
  const unseen = unseenBatches(context, caller).flatMap((id) => {
    if (joined.includes(id)) return [];
    const batch = batchRow(context, id);
    const tasks = taskRows(context, batch);
    const hasUnknown = tasks.some(({ progress }) => isUnknown(progress.current));
    // Guard: a batch that its caller stopped waiting for is unseen.
    if (!hasUnknown && !abandoned.includes(id)) return [];
    const state = hasUnknown ? "outcome unknown" : batch.state;
    return {
      id,
      line: `Batch ${id} (${state}) asked for "${excerpt(tasks[0]?.spec.prompt ?? "")}".`,
    };
  });
  if (!unseen[0]) return;
  throw new AvatarsError(
    "already_requested",
    "Nothing new was made: you have not seen how an earlier request ended, and it may be paid for. " +
      `${firstFew(unseen.map(({ line }) => line))} Look at it first, and use its result if it is what ` +
      `the user wants. ${waysPast(
        request,
        unseen.map(({ id }) => id),
      )}`,
    { batch_id: unseen[0].id },
  );
}
