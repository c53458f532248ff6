import {
  attemptsOf,
  type BatchHeader,
  type Cost,
  costOf,
  reservationFor,
  toNanos,
  toUsd,
} from "../batch/mod.ts";
import { type Actor, AvatarsError, dollars, type Spend } from "../contract/mod.ts";
import { actorNamed, listActors, THE_OWNER } from "../library/actors.ts";
import type { TaskRow } from "../library/batches.ts";
import type { Context } from "../library/context.ts";
import { DAY, utcDay } from "../time.ts";

interface Amounts {
  reserved: number;
  spent: number;
  estimated: number;
}

/** An attempt's line in the ledger. */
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

/** Sets an entry's amounts, and moves the day's sums by the difference. So it books only once. */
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

function usedToday({ db, now }: Context, actor: string): Amounts {
  const sums = db.first<Amounts>(
    `SELECT total(reserved) AS reserved, total(spent) AS spent, total(estimated) AS estimated
     FROM spend WHERE day = ? AND actor = ?`,
    utcDay(now),
    actor,
  );
  return sums ?? NOTHING;
}

function requireBudget(context: Context, actor: string, wanted: number): void {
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
  const wanted = tasks.reduce((sum, { spec }) => sum + toNanos(reservationFor(spec)), 0);
  requireBudget(context, header.actor, wanted);
  for (const { seq, spec } of tasks) {
    const blank = { task_seq: seq, attempt, day: utcDay(context.now), ...NOTHING };
    book(context, header, blank, { ...NOTHING, reserved: toNanos(reservationFor(spec)) });
  }
}

/** Brings the ledger into line with a task's progress. */
export function settle(context: Context, header: BatchHeader, task: TaskRow): void {
  for (const attempt of attemptsOf(task.progress)) {
    const was = entryOf(context, task, attempt.number);
    const amounts = amountsOf(costOf(task.spec, attempt));
    // A plan that was never confirmed has no entry.
    if (was && !areSame(was, amounts)) book(context, header, was, amounts);
  }
  // A retry that was admitted may never begin: a late result can overtake it.
  const { current } = task.progress;
  const unused = current.while.retryWanted ? undefined : entryOf(context, task, current.number + 1);
  if (!unused) return;
  book(context, header, unused, NOTHING);
  context.db.run("DELETE FROM ledger WHERE task_seq = ? AND attempt = ?", task.seq, unused.attempt);
}

const inDollars = ({ spent, reserved }: Omit<Amounts, "estimated">) => ({
  spent_usd: toUsd(spent),
  reserved_usd: toUsd(reserved),
});

/** An agent sees its own spend; the owner sees everyone's. */
export function getSpend(context: Context, caller: Actor, days: number): Spend {
  const isOwner = caller.role === "owner";
  const rows = context.db.all<Amounts & { day: string; actor: string; model: string }>(
    "SELECT * FROM spend WHERE day >= ? AND (? OR actor = ?) ORDER BY day DESC, actor, model",
    utcDay(context.now - (days - 1) * DAY),
    Number(isOwner),
    caller.name,
  );
  const sum = (key: keyof Amounts) => rows.reduce((total, row) => total + row[key], 0);
  const agents = () => listActors(context).items.filter(({ revoked_at }) => revoked_at === null);
  return {
    ...inDollars({ spent: sum("spent"), reserved: sum("reserved") }),
    items: rows.map(({ day, actor, model, ...amounts }) => ({
      day,
      actor,
      model,
      ...inDollars(amounts),
      estimated_usd: toUsd(amounts.estimated),
    })),
    cursor: null,
    today: (isOwner ? [THE_OWNER, ...agents()] : [caller]).map(({ name, daily_budget_usd }) => ({
      actor: name,
      daily_budget_usd,
      ...inDollars(usedToday(context, name)),
    })),
  };
}
