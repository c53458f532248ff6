import * as z from "zod";
import { Asset, Kind } from "./assets.ts";
import { ERRORS, type ErrorCode } from "./errors.ts";
import {
  AssetId,
  BatchId,
  Label,
  Name,
  PageQuery,
  QueryFlag,
  RequestId,
  Timestamp,
  text,
} from "./fields.ts";
import { DEFAULTS, LIMITS } from "./limits.ts";
import { BATCH_STATES, CHARGES, TASK_ACTIONS, TASK_STATES } from "./states.ts";

const QUALITIES = ["low", "normal", "medium", "high", "2k", "4k"] as const;

const POSITIVE = String.raw`(?=[\d.]*[1-9])\d{1,5}(\.\d{1,4})?`;

/** Goes level by level, since deep nesting would overflow the stack of a plain recursion. */
function isShallow(values: unknown[], levels: number): boolean {
  const nested = values.filter((value) => typeof value === "object" && value !== null);
  if (nested.length === 0) return true;
  return levels > 0 && isShallow(nested.flatMap(Object.values), levels - 1);
}

/** How a picture should look. Each maps to the nearest value that the model takes. */
export const Settings = z.strictObject({
  aspect: z
    .string()
    .regex(new RegExp(`^${POSITIVE}:${POSITIVE}$`), "must be width:height, such as 16:9")
    .optional(),
  size: z
    .string()
    .toLowerCase()
    .regex(/^([1-9]\d{0,4}x[1-9]\d{0,4}|[124]k)$/, "must be such as 1024x1536, or 1K, 2K or 4K")
    .optional(),
  quality: z.string().toLowerCase().pipe(z.enum(QUALITIES)).optional(),
  seed: z.int().min(0).optional(),
  duration_seconds: z.number().positive().max(LIMITS.clipSeconds).optional(),
  options: z
    .record(z.string(), z.unknown())
    .refine((options) => isShallow([options], LIMITS.optionsDepth), {
      error: `is nested over the limit of ${LIMITS.optionsDepth} levels`,
      abort: true,
    })
    .refine(
      (options) => JSON.stringify(options).length <= LIMITS.optionsCharacters,
      `is over the limit of ${LIMITS.optionsCharacters} characters`,
    )
    .optional()
    .describe("Further input for the model, in its provider's own names."),
});
export type Settings = z.output<typeof Settings>;

const Prompt = text(LIMITS.promptCharacters).regex(/[^\s\p{Cf}]/u, "is blank");

export const ModelId = z
  .string()
  .max(300)
  .regex(/^[a-z][a-z-]*(\/@?\w[\w.:-]*)+$/i, "must be provider/name, such as sketch/portrait");

const OutputKey = text(LIMITS.requestIdCharacters)
  .min(1)
  .describe("Any text that stands for the file that the result will be saved to.");

const ReconciliationId = z.string().max(100);

export const TaskRequest = Settings.extend({
  prompt: Prompt,
  label: Label.optional(),
  references: z.array(AssetId).max(LIMITS.referencesPerTask).optional(),
  output_key: OutputKey.optional(),
});
export type TaskRequest = z.input<typeof TaskRequest>;

const areDistinct = (keys: string[]) => new Set(keys).size === keys.length;

/** How a request stands to the caller's other batches. */
const LookingFirst = {
  look_first: z
    .boolean()
    .optional()
    .describe("Refuse this request while a batch of yours is unseen. For callers that are models."),
  besides: z
    .array(BatchId)
    .max(LIMITS.besides)
    .optional()
    .describe("Batches that this request is a different picture from."),
};

export const BatchRequest = z
  .strictObject({
    request_id: RequestId.optional().describe("Required, here or as the Idempotency-Key header."),
    kind: Kind.default("image"),
    model: ModelId.optional(),
    soul: Name.optional(),
    package: Name.optional(),
    // Counted before the tasks are read, so that a huge list is refused quickly.
    tasks: z.preprocess(
      (tasks: TaskRequest[]) =>
        Array.isArray(tasks) ? tasks.slice(0, LIMITS.tasksPerBatch + 1) : tasks,
      z
        .array(TaskRequest)
        .min(1, "needs at least one task")
        .max(LIMITS.tasksPerBatch, `is over the limit of ${LIMITS.tasksPerBatch} tasks`),
    ),
    timeout_seconds: z.number().positive().max(LIMITS.timeoutSeconds).optional(),
    again: BatchId.optional().describe("The batch that this is a deliberate new take of."),
    confirm: BatchId.optional().describe("The plan that this request confirms."),
    acknowledge: z
      .union([ReconciliationId, z.array(ReconciliationId).max(LIMITS.tasksPerBatch)])
      .optional()
      .describe(
        "Owner only, with `again`: for each unknown outcome, a reconciliation that recovered nothing.",
      ),
    ...LookingFirst,
  })
  .refine(({ tasks }) => areDistinct(tasks.flatMap(({ output_key }) => output_key ?? [])), {
    path: ["tasks"],
    error: "two have the same output. Give each its own",
  })
  .meta({ id: "BatchRequest" });
export type BatchRequest = z.input<typeof BatchRequest>;
export type CheckedRequest = z.output<typeof BatchRequest> & { request_id: string };

const jointly = <Request extends z.ZodType>(request: Request) =>
  z.array(request).min(1).max(LIMITS.jointRequests);

export const QuoteRequest = z.strictObject({
  requests: jointly(BatchRequest).describe(
    "A reference that is not uploaded is `ast_` and the first 24 digits of its SHA-256.",
  ),
});
export type QuoteRequest = z.input<typeof QuoteRequest>;

export const JointRequest = z.strictObject({
  requests: jointly(BatchRequest.safeExtend({ request_id: RequestId })),
  jobs: z.int().min(1).default(DEFAULTS.jobs).describe("How many run at once, once confirmed."),
  confirm: BatchRequest.shape.confirm,
  ...LookingFirst,
});
export type JointRequest = z.input<typeof JointRequest>;
export type CheckedJointRequest = z.output<typeof JointRequest>;

export const Failure = z.object({ code: z.string(), message: z.string() });
export type Failure = z.infer<typeof Failure>;

export const Reconciliation = z.object({
  id: z.string(),
  at: Timestamp,
  outcome: z.enum(["match", "no_match", "unsearchable"]),
  recovered: z.boolean().describe("False also for a match whose output is gone."),
  detail: z.string().describe("What was searched, and what was found."),
});
export type Reconciliation = z.infer<typeof Reconciliation>;

const State = z.enum(TASK_STATES);
const Money = {
  charge: z.enum(CHARGES),
  cost_usd: z
    .number()
    .nullable()
    .describe("Spent, or else set aside. Null if the price is unknown."),
  cost_estimated: z.boolean().describe("False only when the provider reported its usage."),
};

export const Attempt = z.object({
  number: z.int(),
  state: State,
  ...Money,
  provider_job_id: z.string().nullable(),
  error: Failure.nullable(),
  reconciliation: Reconciliation.nullable().describe("The latest one."),
  timeline: z.array(z.object({ at: Timestamp, state: State })),
});
export type Attempt = z.infer<typeof Attempt>;

export const Task = z
  .object({
    id: z.string(),
    state: State,
    attempt: z.int(),
    ...Money,
    error: Failure.nullable(),
    asset: Asset.nullable(),
    extra_assets: z.array(Asset).describe("Further outputs, and late results of earlier attempts."),
    label: z.string().nullable(),
    prompt: z.string().describe("The final prompt, with the soul's description."),
    references: z.array(AssetId),
    settings: Settings,
    price_usd: z.number().nullable().describe("What one attempt is expected to cost."),
    cancel_requested: z.boolean(),
    dismissed: z.boolean().describe("Someone has seen its trouble and set it aside."),
    actions: z.array(z.enum(TASK_ACTIONS)).describe("What you may do with it now."),
    attempts: z.array(Attempt),
  })
  .meta({ id: "Task" });
export type Task = z.infer<typeof Task>;

export const Plan = z.object({
  model: z.string(),
  tasks: z.int(),
  cost_usd: z.number().nullable().describe("Null if the price is unknown."),
  other_prompts: z
    .array(z.string())
    .optional()
    .describe("Of a plan for several requests: how the prompts of the first few others begin."),
});
export type Plan = z.infer<typeof Plan>;

export const Quote = Plan.omit({ other_prompts: true }).extend({
  needs_confirmation: z.boolean(),
  repeated: z.int().describe("Requests that repeat earlier work, and so are not in the price."),
});
export type Quote = z.infer<typeof Quote>;

export const Batch = z
  .object({
    id: BatchId,
    request_id: z.string(),
    actor: z.string(),
    state: z.enum(BATCH_STATES),
    timed_out: z.boolean(),
    replayed: z.enum(["request_id", "twin"]).nullable(),
    kind: Kind,
    model: z.string(),
    soul: z.string().nullable(),
    package: z.string(),
    plan: Plan,
    created_at: Timestamp,
    studio_url: z.string(),
    tasks: z.array(Task),
    may_take_again: z
      .boolean()
      .describe("Whether `again` may name it now, with no acknowledgement."),
    notice: z.string().nullable().describe("Of a replay: the sentences that `next` starts with."),
    next: z.string().describe("What to do now."),
  })
  .meta({ id: "Batch" });
export type Batch = z.infer<typeof Batch>;

export const PlainWaitQuery = z.strictObject({
  wait: z.coerce
    .number()
    .min(0)
    .default(0)
    .describe(
      `Seconds to wait until nothing is in progress. Cut to ${LIMITS.waitSeconds}, unless the answer is streamed.`,
    ),
});

export const WaitQuery = PlainWaitQuery.extend({
  seen: z
    .enum(["on_answer", "on_receipt", "never"])
    .default("on_answer")
    .describe(
      "When the batch's ending counts as seen. With never, this is no wait of its caller's.",
    ),
});
export type WaitQuery = z.output<typeof WaitQuery>;

export const Receipt = z.strictObject({
  seen: z.boolean().describe("Whether whoever asked for the batch has been given its ending."),
  saved: z
    .array(z.strictObject({ task_id: z.string().max(100), output_key: OutputKey }))
    .max(LIMITS.tasksPerBatch)
    .default([]),
});
export type Receipt = z.output<typeof Receipt>;

export const Confirmation = z.strictObject({
  in_dialog: z.boolean().default(false).describe("The user said yes in the host's dialog."),
});

export const BatchQuery = PageQuery.extend({
  state: z.enum(BATCH_STATES).optional(),
  request_id: RequestId.optional().describe("Only the batch that this id of yours is bound to."),
  pending: QueryFlag.optional().describe(
    "Only plans and troubled tasks that nobody has dismissed.",
  ),
});
export type BatchQuery = z.output<typeof BatchQuery>;

export const RetryRequest = z.strictObject({
  attempt: z.int().min(1).describe("The attempt to replace, so that a repeat is harmless."),
  acknowledge: ReconciliationId.optional().describe(
    "Owner only: the id of a reconciliation that recovered nothing.",
  ),
});
export type RetryRequest = z.infer<typeof RetryRequest>;

const TaskChoice = RetryRequest.partial().extend({ task_id: z.string().max(100) });

export const BatchRetryRequest = RetryRequest.partial().extend({
  tasks: z
    .array(TaskChoice)
    .max(LIMITS.tasksPerBatch)
    .optional()
    .describe("By default, all that need attention. The other two fields are their defaults."),
});
export type BatchRetryRequest = z.infer<typeof BatchRetryRequest>;

export const Finding = Reconciliation.omit({ id: true, at: true }).extend({
  task_id: z.string(),
  attempt: z.int(),
  reconciliation_id: z.string(),
});
export type Finding = z.infer<typeof Finding>;

export const Reconciled = Finding.extend({ batch: Batch });
export type Reconciled = z.infer<typeof Reconciled>;

export const BatchReconcileRequest = TaskChoice.pick({ task_id: true }).partial();

export const BatchReconciled = z.object({ items: z.array(Finding), batch: Batch });
export type BatchReconciled = z.infer<typeof BatchReconciled>;

export const Refusal = z
  .object({
    code: z.enum(Object.keys(ERRORS) as ErrorCode[]),
    message: z.string(),
    reason: z.string().describe("The message without the advice that is the same for its code."),
    retryable: z.boolean(),
    batch_id: z.string().optional(),
    request_id: z.string().optional(),
    plan: Plan.optional(),
    batch: Batch.optional().describe("The plan, or the earlier batch that is in the way."),
  })
  .meta({ id: "Refusal" });
export type Refusal = z.infer<typeof Refusal>;

export const RetryOutcome = z.object({
  task_id: z.string(),
  outcome: z
    .enum(["started", "copying", "unchanged", "refused"])
    .describe("Only `started` is a new attempt, which may be charged."),
  error: Refusal.nullable(),
});
export type RetryOutcome = z.infer<typeof RetryOutcome>;

export const BatchRetried = z.object({ items: z.array(RetryOutcome), batch: Batch });
export type BatchRetried = z.infer<typeof BatchRetried>;
