// Whether a batch's own actor is still waiting for it. billing/unseen.ts says why that matters.

import type { WaitQuery } from "../contract/mod.ts";
import { type Clock, SECOND } from "../time.ts";
import type { Snapshot } from "./records.ts";

export interface Wait {
  ms: number;
  /** When the ending counts as seen. `never` for anyone but the batch's own actor. */
  seen: WaitQuery["seen"];
  /** Each of these writes to the caller, and so rejects once it has been killed. */
  onProgress?: (progress: Snapshot) => Promise<void>;
  heartbeat?: () => Promise<void>;
}

/** The runtime finds a connection dead only when a write to it fails, and the first two succeed. */
const HEARTBEATS_TO_BE_SURE = 4;

/** How long a caller may take between two calls that belong to one wait. */
const BETWEEN_CALLS_MS = 30 * SECOND;

/** How long a new request is held up for such a caller to show that it is alive. */
const SIGN_OF_LIFE_MS = 4 * SECOND;
const CHECK_MS = 20;

export async function isConnected(heartbeat: Wait["heartbeat"]): Promise<boolean> {
  try {
    for (let count = 0; heartbeat && count < HEARTBEATS_TO_BE_SURE; count++) await heartbeat();
    return true;
  } catch {
    return false;
  }
}

export class Waiters {
  readonly #clock: Clock;
  readonly #present = new Set<Wait>();
  #expectedUntil = 0;
  #downloads = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** The caller is due back: for the wait that follows its request, or with a receipt. */
  expect(): void {
    this.#expectedUntil = this.#clock.now() + BETWEEN_CALLS_MS;
  }

  stopExpecting(): void {
    this.#expectedUntil = 0;
  }

  /** A caller who is fetching the pictures is alive, and has yet to send its receipt. */
  noteDownload(): void {
    this.#downloads++;
    if (this.#clock.now() < this.#expectedUntil) this.expect();
  }

  async during<T>(wait: Wait, work: () => Promise<T>): Promise<T> {
    if (wait.seen === "never") return work();
    this.stopExpecting();
    this.#present.add(wait);
    return work().finally(() => this.#present.delete(wait));
  }

  async isAnyoneWaiting(): Promise<boolean> {
    const clock = this.#clock;
    const [giveUpAt, downloads] = [clock.now() + SIGN_OF_LIFE_MS, this.#downloads];
    for (;;) {
      for (const { heartbeat } of this.#present) if (await isConnected(heartbeat)) return true;
      if (clock.now() >= Math.min(giveUpAt, this.#expectedUntil)) return false;
      if (this.#downloads > downloads) return true;
      await clock.sleep(CHECK_MS);
    }
  }
}
