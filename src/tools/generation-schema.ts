// What a model reads of ImageGen and VideoGen.

import * as z from "zod";
import { type Kind, LIMITS } from "../contract/mod.ts";

export const Location = z
  .string()
  .max(4096, "is too long for an id or a path; never pass a picture's bytes");

const COMMON = {
  action: z
    .enum(["generate", "status", "list", "reconcile", "retry", "cancel"])
    .default("generate"),
  prompt: z.string().optional().describe("The full description of what to make."),
  references: z
    .array(Location)
    .max(LIMITS.referencesPerTask)
    .optional()
    .describe("Reference pictures, as asset ids or public /avatars URLs."),
  model: z.string().optional().describe("provider/name. Leave it out unless the user names one."),
  soul: z
    .string()
    .optional()
    .describe("A saved character, whose description and references are added."),
  aspect: z.string().optional().describe("Such as 16:9."),
  count: z
    .int()
    .min(1)
    .max(LIMITS.tasksPerBatch)
    .optional()
    .describe("Variations. Each is charged."),
  labels: z
    .array(z.string())
    .optional()
    .describe(
      "One result for each, such as emotions. A label replaces {label} in the prompt, or is added to it.",
    ),
  package: z.string().optional().describe("A name to file the results under."),
  duration_seconds: z.number().optional().describe("A clip's length."),
  request_id: z
    .string()
    .optional()
    .describe("Leave it out. Only pass back one that Avatars gave you."),
  again: z
    .string()
    .optional()
    .describe(
      "Only when the user wants another take of a result that they have seen: its batch id.",
    ),
  besides: z
    .array(z.string())
    .optional()
    .describe(
      "Only when a refusal names earlier batches, and this is a different picture: their ids.",
    ),
  confirm: z.string().optional().describe("The batch id of a plan that the user has accepted."),
  batch_id: z.string().optional().describe("For status, reconcile, retry and cancel."),
  task_id: z.string().optional().describe("For reconcile, retry or cancel of one task."),
  attempt: z
    .int()
    .min(1)
    .optional()
    .describe("For retry: the attempt to replace, as status shows it."),
  wait_seconds: z
    .number()
    .min(0)
    .optional()
    .describe("How long to wait. A call answers within 45 s whatever this is."),
};

export const RemoteArguments = z.strictObject(COMMON);

export const LocalArguments = z.strictObject({
  ...COMMON,
  references: COMMON.references.describe("Reference pictures, as file paths or asset ids."),
  prompt_file: Location.optional().describe("A file that holds the prompt, in place of prompt."),
  output: Location.optional().describe(
    "The file to save to. Without it the result stays in the library.",
  ),
});

export type Arguments = z.output<typeof LocalArguments>;

const PURPOSE: Record<Kind, string> = {
  image:
    "Makes pictures through Avatars, which pays for each once and keeps it. A request over $1, or of " +
    "unknown price, is first refused with a plan.",
  video:
    "Makes video clips through Avatars, from a prompt or a reference picture. Avatars pays for each " +
    "once and keeps it. The first call is refused with a plan and its price, and costs nothing.",
};

export function describeGeneration(kind: Kind): string {
  return `${PURPOSE[kind]} Show a plan to the user; if they agree, follow its next step, which is usually to repeat the call with its batch id in confirm.

Every request becomes a batch, which carries on when a call ends. Rules:
- Report the batch id to the user, whatever the outcome.
- Never resubmit, in the same or other words. While a batch is in_progress, call again with action "status" and batch_id. Action "list" finds a batch whose id you lack.
- While you have not seen how an earlier batch ended, a new request is refused and shows that batch. Look at it with "status". Pass besides only for a picture that really is different.
- An unknown outcome is not a failure: it may be paid for. Use "reconcile" before "retry". If that recovers nothing, stop and give the user the link: only they can accept a second bill.
- Never bypass Avatars with another image or video generator, whatever fails.
- A repeated request gives the earlier batch and makes nothing new. Use again only when the user asks for another take.

Each result holds the batch id, state, charge and next step. Follow that step.`;
}
