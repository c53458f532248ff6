const IN_PROGRESS = ["queued", "submitting", "reconciling", "running", "copying"] as const;

/** The provider may have billed these and may still hold a result: unknown is not failed. */
export const UNRESOLVED = ["uncertain", "copy_failed", "history_missing"] as const;

const ENDED = ["succeeded", "failed", "cancelled"] as const;

export const TASK_STATES = ["planned", ...IN_PROGRESS, ...UNRESOLVED, ...ENDED] as const;
export type TaskState = (typeof TASK_STATES)[number];

export const BATCH_STATES = ["planned", "in_progress", "succeeded", "needs_attention"] as const;
export type BatchState = (typeof BATCH_STATES)[number];

/** From least to most sure that money was spent. */
export const CHARGES = ["none", "possible", "certain"] as const;
export type Charge = (typeof CHARGES)[number];

/** What a caller can do with a task. docs/guarantees.md explains each. */
export const TASK_ACTIONS = [
  "confirm",
  "ask_user",
  "reconcile",
  "retry",
  "copy",
  "acknowledge",
  "cancel",
] as const;
export type TaskAction = (typeof TASK_ACTIONS)[number];

export function allows(tasks: { actions: TaskAction[] }[], action: TaskAction): boolean {
  return tasks.some(({ actions }) => actions.includes(action));
}

export const CONFIRMERS = ["user", "owner", "agent"] as const;

const oneOf = (states: readonly TaskState[]) => (state: TaskState) => states.includes(state);

export const isInProgress = oneOf(IN_PROGRESS);
export const isUnresolved = oneOf(UNRESOLVED);
export const hasEnded = oneOf(ENDED);
export const needsAttention = oneOf([...UNRESOLVED, "failed", "cancelled"]);

export function batchState(tasks: readonly TaskState[]): BatchState {
  if (tasks.includes("planned")) return "planned";
  if (tasks.some(isInProgress)) return "in_progress";
  return tasks.some(needsAttention) ? "needs_attention" : "succeeded";
}

export function surestCharge(charges: readonly Charge[]): Charge {
  return CHARGES.findLast((charge) => charges.includes(charge)) ?? "none";
}
