// All that a batch needs from outside. The Durable Object passes the real things; the simulation
// passes ones that fail.

import type { AlarmStorage } from "../alarm.ts";
import type { RequestRecord } from "../billing/mod.ts";
import type { Ember, RateLimit } from "../ember/port.ts";
import type { LibraryOperations } from "../library/operations.ts";
import type { Log } from "../log.ts";
import type { Clock } from "../time.ts";
import type { BatchHeader, Report, TaskRecord } from "./records.ts";

/** Writes are synchronous, and on disk before any later call leaves the object. */
export interface BatchStore extends AlarmStorage {
  load(): { header: BatchHeader; tasks: TaskRecord[] } | undefined;
  create(header: BatchHeader, tasks: TaskRecord[]): void;
  update(report: Report): void;
  loadRequest(): RequestRecord | undefined;
  saveRequest(record: RequestRecord): void;
}

/** Leave to send one submit, from the provider's rate-limit queue, which all batches share. */
export interface Turn {
  /** Whether the provider has been throttling, so that the queue wants to hear of successes. */
  contended: boolean;

  /** The pace at which this turn was given. */
  gapMs: number;
  /** When the queue last heard that the provider had accepted anyone's work. */
  acceptedAt: number;
}

export interface Pacing {
  awaitTurn(provider: string): Promise<Turn>;
  noteAccepted(provider: string): Promise<void>;
  /** Slows the queue. */
  noteThrottled(provider: string, turn: Turn): Promise<void>;
}

export interface BatchPorts {
  store: BatchStore;
  library: Pick<LibraryOperations, "admit" | "repeat" | "admitRetry" | "report" | "reportAndRead">;
  pacing: Pacing;
  rateLimitOf(provider: string): RateLimit;
  ember: Ember;
  clock: Clock;
  newSecret(): string;
  log: Log;
}
