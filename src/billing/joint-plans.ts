// Many requests, such as the entries of a batch file, have one price and one plan. The first that
// would cost anything becomes the plan's batch. The others wait in `plan_requests`, and once the plan
// is confirmed they become batches, a few at a time.

import type { BatchHeader, Snapshot, TaskSpec } from "../batch/records.ts";
import {
  type Actor,
  type AssetFile,
  AvatarsError,
  type CheckedJointRequest,
  type CheckedRequest,
  type Quote,
} from "../contract/mod.ts";
import { digest } from "../ids.ts";
import { actorNamed } from "../library/actors.ts";
import { batchRow, snapshotOf, UNFINISHED } from "../library/batches.ts";
import type { Context } from "../library/context.ts";
import { type FindReference, findReference } from "../library/drafting.ts";
import { excerpt } from "../text.ts";
import {
  type Admission,
  admit,
  createBatch,
  type Judgement,
  joinBatch,
  judge,
} from "./admission.ts";
import { totalReservation, totalUsd } from "./cost.ts";
import {
  confirmPlan,
  dropRequestsOfPlan,
  findInConfirmedPlan,
  inheritDialog,
  isOpenPlan,
  type JointPlan,
  needsPlan,
  plannedTasks,
} from "./plans.ts";
import { fieldsOf, requestKey } from "./request-ids.ts";
import { requireNoneUnseen, type Waits } from "./unseen.ts";

const PROMPTS_SHOWN = 50;
const PROMPT_CHARACTERS_SHOWN = 120;

/** A request that would cost money, and that nobody has agreed to yet. */
interface Purchase {
  request: CheckedRequest;
  judgement: Judgement;
  header: BatchHeader;
  specs: TaskSpec[];
}

function purchaseOf(
  context: Context,
  request: CheckedRequest,
  judgement: Judgement,
): Purchase | undefined {
  const header = "draft" in judgement ? judgement.draft.header : judgement.repeats.header;
  if (findInConfirmedPlan(context, header.actor, request)) return undefined;
  if ("draft" in judgement) return { request, judgement, ...judgement.draft };
  if (!isOpenPlan(context, judgement.repeats)) return undefined;
  const specs = plannedTasks(context, judgement.repeats).map(({ spec }) => spec);
  return { request, judgement, header, specs };
}

function quoteOf(purchases: Purchase[], requests: number): Quote {
  const specs = purchases.flatMap((purchase) => purchase.specs);
  const headers = purchases.map(({ header }) => header);
  const hasOpenPlan = purchases.some(({ judgement }) => "repeats" in judgement);
  return {
    model: [...new Set(headers.map(({ model }) => model))].join(", "),
    tasks: specs.length,
    cost_usd: totalUsd(specs.map(({ priceUsd }) => priceUsd)),
    needs_confirmation:
      hasOpenPlan ||
      needsPlan(
        headers.map(({ kind }) => kind),
        specs,
      ),
    repeated: requests - purchases.length,
  };
}

/** A price needs no upload. A file is named `ast_` and the start of its SHA-256, and may be unknown. */
const anyReference: FindReference = (context, id) => {
  const known = context.db.value<string>(
    `SELECT id FROM assets WHERE id = ?1 OR (sha256 > ?2 AND sha256 < ?2 || 'g' AND deleted_at IS NULL)
     ORDER BY seq LIMIT 1`,
    id,
    id.slice("ast_".length),
  );
  return known ? findReference(context, known) : ({ id } as AssetFile);
};

/** What these requests would cost now. It changes nothing. */
export function quote(context: Context, caller: Actor, requests: CheckedRequest[]): Quote {
  const purchases = requests.flatMap((request) => {
    try {
      return purchaseOf(context, request, judge(context, caller, request, anyReference)) ?? [];
    } catch (error) {
      if (error instanceof AvatarsError && error.code === "already_requested") return [];
      throw error;
    }
  });
  return quoteOf(purchases, requests.length);
}

/** Makes the first purchase the plan for them all. Gives that batch's `seq`. */
function storePlan(
  context: Context,
  caller: Actor,
  [first, ...others]: [Purchase, ...Purchase[]],
  { jobs, confirm }: CheckedJointRequest,
): number {
  const { db } = context;
  const request = { ...first.request, confirm: undefined };
  const { record } =
    "draft" in first.judgement
      ? createBatch(context, request, first.judgement.draft, true)
      : joinBatch(context, caller, request, first.judgement);
  const before = batchRow(context, record.batchId);

  const all = [first, ...others];
  const { model, tasks, cost_usd } = quoteOf(all, all.length);
  const other_prompts = others
    .slice(0, PROMPTS_SHOWN)
    .map(({ specs }) => excerpt(specs[0]?.prompt ?? "", PROMPT_CHARACTERS_SHOWN));
  const joint: JointPlan = {
    plan: { model, tasks, cost_usd, other_prompts },
    reservation: totalReservation(all.flatMap(({ specs }) => specs)),
    jobs,
    digest: digest(others.map((other) => fieldsOf(other.request))),
  };
  // An entry that was itself the first of an earlier list must not bring that list along.
  for (const { header } of all) {
    const seq = db.value<number>(
      "UPDATE batches SET joint_plan = NULL WHERE id = ? RETURNING seq",
      header.id,
    );
    if (seq) dropRequestsOfPlan(context, seq);
  }
  db.run("UPDATE batches SET joint_plan = ? WHERE seq = ?", JSON.stringify(joint), before.seq);
  inheritDialog(context, before, all);
  for (const { request } of others) {
    const id = requestKey(caller.name, request.request_id);
    db.insert("plan_requests", { plan_seq: before.seq, id, request: JSON.stringify(request) });
  }

  const wasShown = JSON.parse(before.joint_plan ?? "{}").digest === joint.digest;
  if (wasShown && confirm === record.batchId) {
    confirmPlan(context, caller, batchRow(context, before.seq), false);
  }
  return before.seq;
}

/** Gives the plan for these requests, or nothing if they need none and can be sent one by one. */
export function planJointly(
  context: Context,
  caller: Actor,
  joint: CheckedJointRequest,
  waits: Waits,
): Snapshot | undefined {
  const purchases: Purchase[] = [];
  const joined: string[] = [];
  for (const request of joint.requests) {
    try {
      const judgement = judge(context, caller, request);
      if ("repeats" in judgement) joined.push(judgement.repeats.header.id);
      const purchase = purchaseOf(context, request, judgement);
      if (purchase) purchases.push(purchase);
    } catch (error) {
      // One refusal stops no other request. Its caller meets it again on sending that one.
      if (!(error instanceof AvatarsError)) throw error;
    }
  }
  if (purchases.some(({ judgement }) => "draft" in judgement)) {
    requireNoneUnseen(context, caller, joint, waits, joined);
  }
  const [first, ...others] = purchases;
  if (!first || !quoteOf(purchases, purchases.length).needs_confirmation) return undefined;
  return snapshotOf(
    context,
    batchRow(context, storePlan(context, caller, [first, ...others], joint)),
  );
}

/** The `seq` of each waiting request that its confirmed plan now has room for. */
export function nextPlannedRequests({ db }: Pick<Context, "db">): number[] {
  // Guard: the other requests of a joint plan wait for its confirmation.
  const plans = db.all<{ seq: number; jobs: number }>(
    `SELECT seq, joint_plan ->> 'jobs' AS jobs FROM batches
     WHERE seq IN (SELECT plan_seq FROM plan_requests) AND confirmed`,
  );
  return plans.flatMap(({ seq, jobs }) => {
    const running = db.value<number>(
      `SELECT count(*) FROM batches
       WHERE ${UNFINISHED} AND state IN ('planned', 'in_progress') AND ? IN (seq, plan_seq)`,
      seq,
    );
    const room = Math.max(0, jobs - (running ?? 0));
    return db.column<number>(
      "SELECT seq FROM plan_requests WHERE plan_seq = ? ORDER BY seq LIMIT ?",
      seq,
      room,
    );
  });
}

/** Admits a waiting request, on behalf of its actor, through every check but the plan's. */
export function admitPlannedRequest(context: Context, seq: number): Admission | undefined {
  const row = context.db.first<{ actor: string; request: string }>(
    `SELECT actor, request FROM plan_requests JOIN batches ON batches.seq = plan_requests.plan_seq
     WHERE plan_requests.seq = ?`,
    seq,
  );
  if (!row) return undefined;
  const request = { ...JSON.parse(row.request), look_first: false };
  return admit(context, actorNamed(context, row.actor), request, { abandoned: [] });
}

/** Cancelling a plan's batch also drops the requests that have yet to become batches. */
export function cancelJointPlan(context: Context, caller: Actor, id: string): void {
  dropRequestsOfPlan(context, batchRow(context, id, caller).seq);
}
