import * as z from "zod";
import { Name, Timestamp, Usd } from "./fields.ts";
import { CONFIRMERS } from "./states.ts";

const ConfirmedBy = z
  .enum(CONFIRMERS)
  .describe(
    "Who starts its plans. user: the host's dialog where there is one, else the agent for its user. owner: only the owner. agent: the agent, unasked.",
  );

export const Actor = z.object({
  name: z.string(),
  role: z.enum(["owner", "agent"]),
  daily_budget_usd: z.number().nullable().describe("Per UTC day. Null for no limit."),
  may_publish: z.boolean(),
  confirmed_by: ConfirmedBy,
  revoked_at: Timestamp.nullable(),
});
export type Actor = z.infer<typeof Actor>;

export const ActorChange = z.strictObject({
  daily_budget_usd: Usd.nullable().optional(),
  may_publish: z.boolean().optional(),
  confirmed_by: ConfirmedBy.optional(),
});
export type ActorChange = z.infer<typeof ActorChange>;

export const NewActor = ActorChange.extend({ name: Name });
export type NewActor = z.infer<typeof NewActor>;

export const ActorWithToken = Actor.extend({ token: z.string().describe("Shown only this once.") });
export type ActorWithToken = z.infer<typeof ActorWithToken>;
