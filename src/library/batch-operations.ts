// What callers and Batch objects ask the Library about one batch.

import type { Turn } from "../batch/ports.ts";
import { providerOf, type Report, type Snapshot } from "../batch/records.ts";
import {
  type Admission,
  admit,
  confirmPlan,
  markSaved,
  markSeen,
  type Waits,
} from "../billing/mod.ts";
import type { Actor, CheckedRequest, Receipt } from "../contract/mod.ts";
import { batchRow, countInProgress, snapshotOf } from "./batches.ts";
import type { Context } from "./context.ts";
import { applyReports } from "./reports.ts";

/** A new batch is also given its first turn at the provider if that is free, which saves it a call. */
export function admitWithTurn(
  context: Context,
  caller: Actor,
  request: CheckedRequest,
  waits: Waits,
): Admission & { turn?: Turn } {
  const admission = admit(context, caller, request, waits);
  const { header, tasks } = admission.snapshot;
  const isQueued = admission.isNew && tasks[0]?.progress.current.state === "queued";
  return { ...admission, turn: isQueued ? context.freeTurn(providerOf(header.model)) : undefined };
}

/** `isShown`: the caller is about to be given what this returns. */
export function getSnapshot(
  context: Context,
  caller: Actor,
  id: string,
  isShown: boolean,
): Snapshot {
  const batch = batchRow(context, id, caller);
  if (isShown && caller.name === batch.header.actor) markSeen(context, batch);
  return snapshotOf(context, batch);
}

export function confirmBatch(
  context: Context,
  caller: Actor,
  id: string,
  inDialog: boolean,
): Snapshot {
  confirmPlan(context, caller, batchRow(context, id, caller), inDialog);
  return snapshotOf(context, batchRow(context, id));
}

/** A report and a read in one call. `isShown`: the batch's own actor is about to be given it. */
export function reportAndRead(context: Context, id: string, reports: Report[], isShown: boolean) {
  applyReports(context, id, reports);
  const batch = batchRow(context, id);
  if (isShown) markSeen(context, batch);
  const batchesInProgress = batch.state === "in_progress" ? countInProgress(context) : 0;
  return { snapshot: snapshotOf(context, batch), batchesInProgress };
}

/** `caller` is unset where a ticket has shown that this is the batch's own actor. */
export function takeReceipt(
  context: Context,
  caller: Actor | undefined,
  id: string,
  receipt: Receipt,
): void {
  const batch = batchRow(context, id, caller);
  markSaved(context, batch, receipt.saved);
  if (receipt.seen && (!caller || caller.name === batch.header.actor)) markSeen(context, batch);
}
