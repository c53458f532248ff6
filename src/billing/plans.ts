// Work that is costly, or of unknown price, is first stored as a plan, and waits for a confirmation.

import type { TaskSpec } from "../batch/records.ts";
import { PLAN_LIFE_MS } from "../batch/timing.ts";
import type { Actor, CheckedRequest, Kind, Plan } from "../contract/mod.ts";
import { digest } from "../ids.ts";
import { type BatchRow, batchRow, taskRows } from "../library/batches.ts";
import type { Context } from "../library/context.ts";
import type { Draft } from "../library/drafting.ts";
import { handOver, requireRoom } from "../library/starting.ts";
import { mayConfirm } from "./actions.ts";
import { totalUsd } from "./cost.ts";
import { requireBudget, reserve } from "./ledger.ts";
import { fieldsOf, requestKey } from "./request-ids.ts";
import { fingerprintOf } from "./twins.ts";
import { markUnseen } from "./unseen.ts";

const PLAN_ABOVE_USD = 1;

/** What is stored with a plan that stands for further requests too. */
export interface JointPlan {
  plan: Plan;
  /** What all the requests would reserve together, in billionths of a dollar. */
  reservation: number;
  jobs: number;
  /** Of the requests, so that a confirmation is never taken for a list that has changed. */
  digest: string;
}

export function needsPlan(kinds: Kind[], specs: TaskSpec[]): boolean {
  const costUsd = totalUsd(specs.map(({ priceUsd }) => priceUsd));
  return kinds.includes("video") || costUsd === null || costUsd > PLAN_ABOVE_USD;
}

export function isOpenPlan({ now }: Context, batch: BatchRow): boolean {
  // Guard: a plan is confirmed only once.
  return (
    batch.state === "planned" && !batch.confirmed && now - batch.header.createdAt < PLAN_LIFE_MS
  );
}

export function plannedTasks(context: Context, batch: BatchRow) {
  return taskRows(context, batch).filter(({ progress }) => progress.current.state === "planned");
}

/** Reserves an open plan's money. Its Batch object then starts the tasks. */
export function startPlan(
  context: Context,
  batch: BatchRow,
  jointPlanSeq: number | null = null,
): void {
  if (!isOpenPlan(context, batch)) return;
  requireRoom(context);
  const joint: JointPlan | null = JSON.parse(batch.joint_plan ?? "null");
  if (joint) requireBudget(context, batch.header.actor, joint.reservation);
  // Guard: a confirmation reserves its money.
  reserve(context, batch.header, plannedTasks(context, batch), 1);
  context.db.run(
    "UPDATE batches SET confirmed = 1, plan_seq = ? WHERE seq = ?",
    jointPlanSeq,
    batch.seq,
  );
  markUnseen(context, batch.seq);
  handOver(context, batch);
}

/** Starts a plan if this caller's word is enough. If not, it stays a plan, which says who can. */
export function confirmPlan(
  context: Context,
  caller: Actor,
  batch: BatchRow,
  inDialog: boolean,
): void {
  if (mayConfirm(caller, batch.dialog_shown === 1, inDialog)) startPlan(context, batch);
}

/** Recorded before the dialog opens, so that no way of closing it leaves the choice to the agent. */
export function noteDialogShown(context: Context, caller: Actor, id: string): void {
  context.db.run(
    "UPDATE batches SET dialog_shown = 1 WHERE seq = ?",
    batchRow(context, id, caller).seq,
  );
}

/** A plan for what a dialog has not agreed to is no fresh start, wherever it is asked for. */
export function inheritDialog({ db, now }: Context, plan: BatchRow, drafts: Draft[]): void {
  const fingerprints = drafts.flatMap(({ header, specs }) =>
    specs.map((spec) => fingerprintOf(header, spec)),
  );
  const wasAsked = db.has(
    `tasks CROSS JOIN batches ON batches.seq = batch_seq
     WHERE fingerprint IN (SELECT value FROM json_each(?)) AND admitted_at > ? AND dialog_shown AND NOT confirmed`,
    JSON.stringify(fingerprints),
    now - PLAN_LIFE_MS,
  );
  if (wasAsked) db.run("UPDATE batches SET dialog_shown = 1 WHERE seq = ?", plan.seq);
}

/** The row of `plan_requests` by which a confirmed joint plan covers this very request. */
export function findInConfirmedPlan({ db }: Context, actor: string, request: CheckedRequest) {
  const rows = db.all<{ seq: number; plan_seq: number; request: string }>(
    `SELECT plan_requests.* FROM plan_requests JOIN batches ON batches.seq = plan_requests.plan_seq
     WHERE plan_requests.id = ? AND confirmed`,
    requestKey(actor, request.request_id),
  );
  return rows.find(
    (row) => digest(fieldsOf(JSON.parse(row.request))) === digest(fieldsOf(request)),
  );
}

export function dropPlannedRequest({ db }: Context, seq: number): void {
  db.run("DELETE FROM plan_requests WHERE seq = ?", seq);
}

export function dropRequestsOfPlan({ db }: Context, planSeq: number): void {
  db.run("DELETE FROM plan_requests WHERE plan_seq = ?", planSeq);
}

/** Gives the `seq` of that plan's batch, and uses the cover up. */
export function takeFromConfirmedPlan(
  context: Context,
  actor: string,
  request: CheckedRequest,
): number | null {
  const row = findInConfirmedPlan(context, actor, request);
  if (row) dropPlannedRequest(context, row.seq);
  return row?.plan_seq ?? null;
}
