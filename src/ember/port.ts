// What the rest of Avatars knows of providers. Outcomes are data: an `Ember` method does not throw.

import type { AssetFile, Charge, Failure, Kind, Settings } from "../contract/mod.ts";

/** One attempt, as a provider is to see it. */
export interface Submission extends Settings {
  /** A UUID, unique to the attempt. Its outputs' asset ids, and so their keys, derive from it. */
  id: string;
  kind: Kind;
  model: string;
  prompt: string;
  label?: string;
  soul?: string;
  references: AssetFile[];
  /** The caller's seed, or else a random one. */
  seed: number;
  /** Only a random seed can prove that a job in the provider's history is this attempt's. */
  seedIsRandom: boolean;
  /** Where the provider may report, below AVATARS_PUBLIC_URL. It holds a secret. */
  webhookPath: string;
}

/** A provider's handle on accepted work. It is stored, so it is small and holds no key. */
export interface Job {
  id: string;
  /** Where the provider said that it can be polled, fetched or cancelled. */
  links?: Record<string, string>;
  /** Where its finished outputs can be downloaded. */
  outputs?: string[];
}

/** The bytes are verified and in R2. The first file is the task's asset. */
export interface Stored {
  type: "stored";
  files: AssetFile[];
  /** Only from usage that the provider reported. */
  costUsd?: number;
}

/** What the provider says of a job. */
export type JobStatus =
  | { type: "running"; job: Job }
  | { type: "finished"; job: Job; costUsd?: number }
  | Stored
  | { type: "failed"; failure: Failure; charge: Charge }
  | { type: "cancelled"; charge: Charge }
  /** It finished, but its output has been erased. */
  | { type: "erased" };

/** A free call that did not work. It proves nothing. */
export interface TransientError {
  type: "transient_error";
  reason: string;
}

export type Submitted =
  /** `failed` covers a refusal that proves no job exists, and a moderation refusal. */
  | JobStatus
  | { type: "throttled"; reason: string; retryAfterMs?: number }
  /** A job may exist. */
  | { type: "unknown"; reason: string };

export type Prepared =
  | {
      type: "ready";
      /** Whether the provider will be given the submission's seed. */
      seeded: boolean;
      /** The one paid call. It is never repeated, and gives up after 10 minutes' silence. */
      send(): Promise<Submitted>;
    }
  /** The submission cannot be sent as it is. */
  | { type: "refused"; failure: Failure }
  | TransientError;

export type Polled = JobStatus | { type: "denied" } | TransientError;

/** `detail` tells a person what was searched and what was found. */
export type Searched =
  | { type: "match"; status: JobStatus; detail: string }
  | { type: "no_match" | "unsearchable"; detail: string }
  | TransientError;

export type Webhook =
  | { type: "verified"; jobId: string; status: JobStatus }
  /** It could not be checked, or does not say enough: only a reason to look now. */
  | { type: "hint" }
  | { type: "forged" };

export interface Ember {
  /** All that is free before a submit: reaching the provider, and readying the references. */
  prepare(submission: Submission): Promise<Prepared>;
  poll(submission: Submission, job: Job): Promise<Polled>;
  /** Asks the provider to stop. A later poll tells what came of it. */
  cancel(submission: Submission, job: Job): Promise<{ type: "asked" } | TransientError>;
  /** Looks for an attempt whose submit was lost: first in R2, then in the provider's history. */
  search(submission: Submission, sentAt: number): Promise<Searched>;
  /** Downloads a finished job's outputs into R2, or finds that an earlier copy did. */
  copy(submission: Submission, job: Job): Promise<Stored | TransientError>;
}

export interface QuoteRequest {
  kind: Kind;
  /** Unset for the default model. */
  model: string | undefined;
  tasks: (Settings & { prompt: string; references: readonly unknown[] })[];
}

interface Quote {
  model: string;
  /** Each task's expected cost. Null if unknown. */
  pricesUsd: (number | null)[];
}

/** Picks the model and prices the tasks. Throws `invalid_request` for what no provider can run. */
export type Quoter = (request: QuoteRequest) => Quote;

/** Equal for two tasks of one model exactly when their settings give it the same input. */
export type InputComparer = (
  model: { id: string; kind: Kind },
  task: { settings: Settings; references: readonly unknown[] },
) => string;

/** Calls a minute that a provider allows an account. Unset where it states none. */
export interface RateLimit {
  submits?: number;
  polls?: number;
}
