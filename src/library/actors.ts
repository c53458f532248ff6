import {
  type Actor,
  type ActorChange,
  type ActorWithToken,
  AvatarsError,
  DEFAULTS,
  LOCAL_AGENT,
  type NewActor,
  OWNER,
  type Page,
} from "../contract/mod.ts";
import { digest } from "../ids.ts";
import { isoTime } from "../time.ts";
import type { Context } from "./context.ts";

interface ActorRow {
  name: string;
  daily_budget_usd: number | null;
  may_publish: number;
  confirmed_by: Actor["confirmed_by"];
  revoked_at: number | null;
}

/** The owner's token is a setting, so the owner has no row. */
export const THE_OWNER: Actor = {
  name: OWNER,
  role: "owner",
  daily_budget_usd: null,
  may_publish: true,
  confirmed_by: "user",
  revoked_at: null,
};

function toActor(row: ActorRow): Actor {
  const { name, daily_budget_usd, may_publish, confirmed_by, revoked_at } = row;
  return {
    name,
    role: "agent",
    daily_budget_usd,
    may_publish: may_publish === 1,
    confirmed_by,
    revoked_at: revoked_at === null ? null : isoTime(revoked_at),
  };
}

export function requireOwner(caller: Actor, deed: string): void {
  if (caller.role === "owner") return;
  throw new AvatarsError("forbidden", `Only the owner can ${deed}. Ask the user to do it.`);
}

function agentNamed({ db }: Context, name: string): Actor {
  const row = db.first<ActorRow>("SELECT * FROM actors WHERE name = ?", name);
  if (row) return toActor(row);
  throw new AvatarsError("not_found", `There is no agent "${name}". See \`avatars actor list\`.`);
}

export function actorNamed(context: Context, name: string): Actor {
  return name === OWNER ? THE_OWNER : agentNamed(context, name);
}

export function agentWithToken({ db }: Context, tokenHash: string): Actor | undefined {
  const row = db.first<ActorRow>("SELECT * FROM actors WHERE token_hash = ?", tokenHash);
  return row && toActor(row);
}

export function listActors({ db }: Context): Page<Actor> {
  return {
    items: db.all<ActorRow>("SELECT * FROM actors ORDER BY name").map(toActor),
    cursor: null,
  };
}

export function createActor(context: Context, { name, ...change }: NewActor): ActorWithToken {
  const { db, now } = context;
  if (name === OWNER || db.has("actors WHERE name = ?", name)) {
    throw new AvatarsError(
      "invalid_request",
      `The name "${name}" is taken. Choose another, or give that agent a new token.`,
    );
  }
  db.run(
    "INSERT INTO actors (name, daily_budget_usd, may_publish, revoked_at) VALUES (?, ?, 0, ?)",
    name,
    DEFAULTS.dailyBudgetUsd,
    now,
  );
  changeActor(context, name, change);
  return rotateToken(context, name);
}

/** The agent whose token a local start has made. Once it exists, it is the owner's to change. */
export function seedLocalAgent({ db }: Context, token: string): void {
  const values = [LOCAL_AGENT, digest(token), DEFAULTS.dailyBudgetUsd];
  db.run(
    "INSERT OR IGNORE INTO actors (name, token_hash, daily_budget_usd, may_publish) VALUES (?, ?, ?, 0)",
    ...values,
  );
}

export function changeActor(context: Context, name: string, change: ActorChange): Actor {
  const actor = agentNamed(context, name);
  const { daily_budget_usd = actor.daily_budget_usd, may_publish = actor.may_publish } = change;
  context.db.run(
    "UPDATE actors SET daily_budget_usd = ?, may_publish = ?, confirmed_by = ? WHERE name = ?",
    daily_budget_usd,
    Number(may_publish),
    change.confirmed_by ?? actor.confirmed_by,
    name,
  );
  return agentNamed(context, name);
}

/** The agent keeps its name, and so its batches, twins and spend. A revoked one is let back in. */
export function rotateToken(context: Context, name: string): ActorWithToken {
  const token = `avt_${context.newSecret()}`;
  context.db.run(
    "UPDATE actors SET token_hash = ?, revoked_at = NULL WHERE name = ?",
    digest(token),
    name,
  );
  return { ...agentNamed(context, name), token };
}

export function revokeActor(context: Context, name: string): Actor {
  context.db.run(
    "UPDATE actors SET token_hash = NULL, revoked_at = coalesce(revoked_at, ?) WHERE name = ?",
    context.now,
    name,
  );
  return agentNamed(context, name);
}
