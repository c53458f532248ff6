// What is stored about a batch. The Batch object alone changes `Progress`; the Library keeps a copy.

import type {
  Asset,
  AssetFile,
  Charge,
  Failure,
  Kind,
  Plan,
  Reconciliation,
  Settings,
  TaskState,
} from "../contract/mod.ts";
import { surestCharge } from "../contract/states.ts";
import type { Job } from "../ember/port.ts";

export interface BatchHeader {
  id: string;
  requestId: string;
  actor: string;
  kind: Kind;
  model: string;
  soul: string | null;
  package: string;
  createdAt: number;
  timeoutSeconds: number;
}

/** What was asked, with the soul already applied. It never changes. */
export interface TaskSpec {
  id: string;
  label: string | null;
  prompt: string;
  references: AssetFile[];
  settings: Settings;
  priceUsd: number | null;
}

/**
 * One submission of a task. Each attempt moves through the states on its own, so one that a retry
 * has replaced can still bring in its result. A task is in the state of its last attempt.
 */
export interface Attempt {
  number: number;
  /** Random. It guards the webhook, and the attempt's public id and seed derive from it. */
  secret: string;
  state: TaskState;
  /** When it entered this state. */
  since: number;
  timeline: { at: number; state: TaskState }[];
  charge: Charge;
  /** As the provider reported it. */
  costUsd?: number;
  error?: Failure;
  sentAt?: number;
  /** The seed that the provider was given, if it takes one. */
  seed?: number;
  job?: Job;
  files?: AssetFile[];
  cancel?: "wanted" | "asked";
  /** How often in a row the provider has answered 429. */
  throttles?: number;
  reconciliation?: Reconciliation;
  /** What holds only in the present state, and is dropped on leaving it. */
  while: {
    notBefore?: number;
    /** Since when the provider has been unreachable, or has denied the job. */
    doubtSince?: number;
    /** Until when it is searched for, or copied, again without being asked. */
    lookUntil?: number;
    /** The id of a reconciliation that recovered nothing, which the owner may acknowledge. */
    fruitless?: string;
    /** A retry has been asked for, and awaits the Library's twin and budget check. */
    retryWanted?: boolean;
    dismissed?: boolean;
  };
}

export interface Progress {
  /** Grows with each change, so that the Library can tell a late report from a new one. */
  revision: number;
  earlier: Attempt[];
  current: Attempt;
}

export interface TaskRecord {
  spec: TaskSpec;
  progress: Progress;
}

export interface BatchRecord {
  header: BatchHeader;
  /** Whether the Library has reserved the money for a plan. */
  confirmed: boolean;
  tasks: TaskRecord[];
}

/** The Library's copy of a batch, with its outputs as they stand now. */
export interface Snapshot extends BatchRecord {
  pastDeadline: boolean;
  assets: Asset[];
  /** Whether a host has put this plan to its user. */
  dialogShown: boolean;
  /** The total, if this plan stands for further requests too. */
  jointPlan: Plan | null;
}

/** A task's progress, on its way to the Library. */
export interface Report {
  taskId: string;
  progress: Progress;
}

export function newAttempt(
  number: number,
  state: "planned" | "queued",
  secret: string,
  now: number,
): Attempt {
  const timeline = [{ at: now, state }];
  return { number, secret, state, since: now, timeline, charge: "none", while: {} };
}

export function attemptsOf({ earlier, current }: Progress): Attempt[] {
  return [...earlier, current];
}

/** What all of a task's attempts have brought in. */
export function resultFiles(progress: Progress): AssetFile[] {
  return attemptsOf(progress).flatMap(({ files = [] }) => files);
}

export function chargeOf(progress: Progress): Charge {
  return surestCharge(attemptsOf(progress).map((attempt) => attempt.charge));
}

export function providerOf(model: string): string {
  return model.slice(0, model.indexOf("/"));
}
