// All that a batch needs from outside. The Durable Object passes the real things; the simulation
// passes ones that fail.

import type { AlarmStorage } from "../alarm.ts";
import type { Ember } from "../ember/port.ts";
import type { Log } from "../log.ts";
import type { Clock } from "../time.ts";
import type { BatchHeader, Report, TaskRecord } from "./records.ts";

/** Writes are synchronous, and on disk before any later call leaves the object. */
export interface BatchStore extends AlarmStorage {
  load(): { header: BatchHeader; tasks: TaskRecord[] } | undefined;
  create(header: BatchHeader, tasks: TaskRecord[]): void;
  update(report: Report): void;
}

interface LibraryPort {
  /** Files the results, and settles money and twin guards. It can be repeated. */
  report(batchId: string, reports: Report[]): Promise<void>;
  /** The twin check and the reservation for a task's next attempt. Throws a refusal. */
  admitRetry(batchId: string, report: Report): Promise<void>;
}

/** A place in the line for one provider, which all batches share. */
export interface Turn {
  /** Whether the provider has been throttling, so that the line wants to hear of successes. */
  contended: boolean;
  /** Whether the provider has neither throttled anyone lately nor a stated limit to keep to. */
  clear: boolean;
  /** The pace at which this turn was given. */
  gapMs: number;
  /** When the line last heard that the provider had accepted anyone's work. */
  acceptedAt: number;
}

export interface Pacing {
  awaitTurn(provider: string): Promise<Turn>;
  noteAccepted(provider: string): Promise<void>;
  /** Slows the line. */
  noteThrottled(provider: string, turn: Turn): Promise<void>;
  mayHurry(provider: string): Promise<boolean>;
}

export interface BatchPorts {
  store: BatchStore;
  library: LibraryPort;
  pacing: Pacing;
  ember: Ember;
  clock: Clock;
  newSecret(): string;
  log: Log;
}
