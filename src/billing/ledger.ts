// An attempt's price is reserved before it is sent, and counts against its actor's daily budget.

import { attemptsOf, type BatchHeader } from "../batch/records.ts";
import { AvatarsError, dollars } from "../contract/mod.ts";
import { actorNamed } from "../library/actors.ts";
import type { TaskRow } from "../library/batches.ts";
import type { Context } from "../library/context.ts";
import { utcDay } from "../time.ts";
import { type Cost, costOf, toNanos, totalReservation, toUsd } from "./cost.ts";

/** In billionths of a dollar. */
export interface Amounts {
  reserved: number;
  spent: number;
  estimated: number;
}

/** An attempt's row in the ledger. */
interface Entry extends Amounts {
  task_seq: number;
  attempt: number;
  day: string;
}

const NOTHING: Amounts = { reserved: 0, spent: 0, estimated: 0 };

function amountsOf({ reservedUsd, spentUsd, estimated }: Cost): Amounts {
  const spent = toNanos(spentUsd);
  return { reserved: toNanos(reservedUsd), spent, estimated: estimated ? spent : 0 };
}

function areSame(a: Amounts, b: Amounts): boolean {
  return a.reserved === b.reserved && a.spent === b.spent && a.estimated === b.estimated;
}

function entryOf({ db }: Context, task: Pick<TaskRow, "seq">, attempt: number): Entry | undefined {
  const query = "SELECT * FROM ledger WHERE task_seq = ? AND attempt = ?";
  return db.first<Entry>(query, task.seq, attempt);
}

/** Sets an entry's amounts. The day's sums move by the difference, so a repeat adds nothing. */
function book({ db }: Context, header: BatchHeader, was: Entry, amounts: Amounts): void {
  const { reserved, spent, estimated } = amounts;
  const line = [was.task_seq, was.attempt, was.day, reserved, spent, estimated];
  db.run("INSERT OR REPLACE INTO ledger VALUES (?, ?, ?, ?, ?, ?)", ...line);
  db.run(
    `INSERT INTO spend VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
       reserved = reserved + excluded.reserved,
       spent = spent + excluded.spent,
       estimated = estimated + excluded.estimated`,
    was.day,
    header.actor,
    header.model,
    reserved - was.reserved,
    spent - was.spent,
    estimated - was.estimated,
  );
}

export function usedToday({ db, now }: Context, actor: string): Amounts {
  const sums = db.first<Amounts>(
    `SELECT total(reserved) AS reserved, total(spent) AS spent, total(estimated) AS estimated
     FROM spend WHERE day = ? AND actor = ?`,
    utcDay(now),
    actor,
  );
  return sums ?? NOTHING;
}

export function requireBudget(context: Context, actor: string, wanted: number): void {
  const budgetUsd = actorNamed(context, actor).daily_budget_usd;
  if (budgetUsd === null || wanted === 0) return;
  const { reserved, spent } = usedToday(context, actor);
  if (reserved + spent + wanted <= toNanos(budgetUsd)) return;
  throw new AvatarsError(
    "budget_exceeded",
    `This needs ${dollars(toUsd(wanted))}, and "${actor}" has spent or reserved ` +
      `${dollars(toUsd(reserved + spent))} of a daily budget of ${dollars(budgetUsd)}. ` +
      "Ask the owner to raise it, or wait until 00:00 UTC.",
  );
}

export function isReserved(context: Context, task: Pick<TaskRow, "seq">, attempt: number): boolean {
  return entryOf(context, task, attempt) !== undefined;
}

/** Sets money aside for one attempt of each task, or refuses them all. */
export function reserve(
  context: Context,
  header: BatchHeader,
  tasks: Pick<TaskRow, "seq" | "spec">[],
  attempt: number,
): void {
  // Guard: nothing is reserved past the budget.
  requireBudget(context, header.actor, totalReservation(tasks.map(({ spec }) => spec)));
  for (const { seq, spec } of tasks) {
    const blank = { task_seq: seq, attempt, day: utcDay(context.now), ...NOTHING };
    book(context, header, blank, { ...NOTHING, reserved: totalReservation([spec]) });
  }
}

/** Brings the ledger into line with a task's progress. */
export function updateLedger(context: Context, header: BatchHeader, task: TaskRow): void {
  for (const attempt of attemptsOf(task.progress)) {
    const was = entryOf(context, task, attempt.number);
    const amounts = amountsOf(costOf(task.spec, attempt));
    // A plan that was never confirmed has no entry.
    if (was && !areSame(was, amounts)) book(context, header, was, amounts);
  }
  // A retry that was admitted may never begin: a late result can overtake it.
  const { current } = task.progress;
  const unused = current.while.retryWanted ? undefined : entryOf(context, task, current.number + 1);
  // Guard: the money for a retry that never began is released.
  if (!unused) return;
  book(context, header, unused, NOTHING);
  context.db.run("DELETE FROM ledger WHERE task_seq = ? AND attempt = ?", task.seq, unused.attempt);
}
