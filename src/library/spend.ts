// The spend report. billing/ledger.ts keeps the figures.

import { toUsd } from "../billing/cost.ts";
import { type Amounts, usedToday } from "../billing/ledger.ts";
import type { Actor, Spend } from "../contract/mod.ts";
import { DAY, utcDay } from "../time.ts";
import { listActors, THE_OWNER } from "./actors.ts";
import type { Context } from "./context.ts";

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
