// Each request id opens an object, even one that is refused, and the local runtime runs out of memory
// at a few thousand open objects. So in a flood of requests that make nothing, such as a program's
// endless retries, the Library's index answers first, and only a batch opens an object.

import { SECOND } from "../time.ts";

/** About how long the runtime keeps an idle object open. */
const WINDOW_MS = 10 * SECOND;
const MOST_IN_WINDOW = 100;

export class FloodGauge {
  #times: number[] = [];

  /** To be called for each request that made no batch. */
  count(): void {
    this.#times = [...this.#times, Date.now()].slice(-MOST_IN_WINDOW);
  }

  get isFlooded(): boolean {
    return this.#times.length === MOST_IN_WINDOW && Date.now() - (this.#times[0] ?? 0) < WINDOW_MS;
  }
}
