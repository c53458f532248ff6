// The commands for actors and money.

import { dollars } from "../../contract/advice.ts";
import type { Actor, ActorChange, ActorWithToken } from "../../contract/mod.ts";
import { connect, type Identity } from "../connection.ts";
import { note, type Printing, show, table } from "../print.ts";

type Options = Identity & Printing;

type Rights = Options & {
  budget?: number | "none";
  mayPublish?: boolean;
  confirmedBy?: Actor["confirmed_by"];
};

const budgetOf = (usd: number | null) => (usd === null ? "no limit" : `${dollars(usd)} a day`);

function changeOf({ budget, mayPublish, confirmedBy }: Rights): ActorChange {
  return {
    daily_budget_usd: budget === "none" ? null : budget,
    may_publish: mayPublish,
    confirmed_by: confirmedBy,
  };
}

function actorTable(actors: Actor[]): string {
  const rows = actors.map((actor) => [
    actor.name,
    budgetOf(actor.daily_budget_usd),
    `plans confirmed by ${actor.confirmed_by}`,
    actor.revoked_at ? "revoked" : actor.may_publish ? "may publish" : "",
  ]);
  return table(rows, "No agents. Add one with `avatars actor add NAME --owner`.");
}

function showToken(options: Options, actor: ActorWithToken): void {
  if (!options.json) note(`The token of "${actor.name}", shown only this once:`);
  show(options, actor, ({ token }) => token);
}

export async function listActors(options: Options): Promise<void> {
  show(options, await (await connect(options)).actors.list(), ({ items }) => actorTable(items));
}

export async function addActor(name: string, options: Rights): Promise<void> {
  showToken(options, await (await connect(options)).actors.create({ name, ...changeOf(options) }));
}

export async function changeActor(name: string, options: Rights): Promise<void> {
  show(options, await (await connect(options)).actors.change(name, changeOf(options)), (actor) =>
    actorTable([actor]),
  );
}

export async function rotateToken(name: string, options: Options): Promise<void> {
  showToken(options, await (await connect(options)).actors.rotateToken(name));
}

export async function revokeActor(name: string, options: Options): Promise<void> {
  show(options, await (await connect(options)).actors.revoke(name), (actor) => actorTable([actor]));
}

export async function spend(options: Options & { days?: number }): Promise<void> {
  show(
    options,
    await (await connect(options)).spend({ days: options.days }),
    ({ items, today }) => {
      const money = (row: { spent_usd: number; reserved_usd: number }) => [
        `${dollars(row.spent_usd)} spent`,
        `${dollars(row.reserved_usd)} reserved`,
      ];
      const days = items.map((row) => [
        row.day,
        row.actor,
        row.model,
        ...money(row),
        row.estimated_usd ? `${dollars(row.estimated_usd)} of it estimated` : "",
      ]);
      const budgets = today.map((row) => [
        row.actor,
        ...money(row),
        budgetOf(row.daily_budget_usd),
      ]);
      return `Today (UTC)\n${table(budgets)}\n\nBy day\n${table(days, "Nothing yet.")}`;
    },
  );
}

export async function models(options: Options): Promise<void> {
  show(options, await (await connect(options)).models(), ({ items }) =>
    table(
      items.map((model) => [
        model.id,
        model.price_usd === null ? "price unknown" : `${dollars(model.price_usd)}/${model.per}`,
        model.max_references > 0 ? `references: ${model.max_references}` : "",
        model.default ? "default" : model.available ? "" : "not configured",
      ]),
    ),
  );
}
