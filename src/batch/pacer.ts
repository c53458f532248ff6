import type { RateLimit } from "../ember/port.ts";
import { type Clock, MINUTE, SECOND } from "../time.ts";
import type { Pacing, Turn } from "./ports.ts";

/** The share of a minute's allowance that may go at once. The rest is spread over the minute. */
const BURST_SHARE = 0.1;

const FIRST_BRAKE_MS = 50;
const HARDEST_BRAKE_MS = 2 * SECOND;
/** How much each wave of 429s widens the gap. A full window refuses at any pace, so it is gentle. */
const TIGHTENING = 1.3;
/** Each accepted submit eases the brake by this factor. */
const EASING = 0.95;
/** A brake is released once the provider has not throttled anyone for this long. */
const CALM_MS = MINUTE;

/** A steady rate with a burst, kept as the time at which the next call is due. */
class Meter {
  readonly #gapMs: number;
  #dueAt = 0;

  constructor(perMinute = Infinity) {
    this.#gapMs = MINUTE / (perMinute * (1 - BURST_SHARE));
  }

  waitMs(now: number): number {
    return this.#dueAt - now - MINUTE * BURST_SHARE;
  }

  count(now: number): void {
    this.#dueAt = Math.max(this.#dueAt, now) + this.#gapMs;
  }
}

interface Queue {
  submits: Meter;
  last: Promise<unknown>;
  waiting: number;
  /** The gap between submits that 429s have taught us, since most providers state no limit. */
  brakeMs: number;
  sentAt: number;
  throttledAt: number;
  acceptedAt: number;
}

/** One rate-limit queue for each provider, shared by all batches. A restart only empties them. */
export class Pacer implements Pacing {
  readonly #queues = new Map<string, Queue>();
  readonly #clock: Clock;
  readonly #limitOf: (provider: string) => RateLimit;

  constructor(clock: Clock, limitOf: (provider: string) => RateLimit) {
    this.#clock = clock;
    this.#limitOf = limitOf;
  }

  awaitTurn(provider: string): Promise<Turn> {
    const queue = this.#queue(provider);
    queue.waiting++;
    const turn = queue.last.then(() => this.#serve(queue));
    queue.last = turn;
    return turn;
  }

  /** A turn that needs no wait, if there is one. */
  freeTurn(provider: string): Turn | undefined {
    const queue = this.#queue(provider);
    return queue.waiting === 0 && this.#waitMs(queue) <= 0 ? this.#grant(queue) : undefined;
  }

  async noteAccepted(provider: string): Promise<void> {
    const queue = this.#queue(provider);
    queue.acceptedAt = this.#clock.now();
    queue.brakeMs *= EASING;
  }

  async noteThrottled(provider: string, { gapMs }: Turn): Promise<void> {
    const queue = this.#queue(provider);
    queue.throttledAt = this.#clock.now();
    // Starting from the turn's own gap lets a whole wave of 429s count as one.
    const wantedMs = Math.max(queue.brakeMs, TIGHTENING * gapMs, FIRST_BRAKE_MS);
    queue.brakeMs = Math.min(wantedMs, HARDEST_BRAKE_MS);
  }

  async #serve(queue: Queue): Promise<Turn> {
    const waitMs = this.#waitMs(queue);
    if (waitMs > 0) await this.#clock.sleep(waitMs);
    queue.waiting--;
    return this.#grant(queue);
  }

  #waitMs(queue: Queue): number {
    const now = this.#clock.now();
    if (now - queue.throttledAt > CALM_MS) queue.brakeMs = 0;
    return Math.max(queue.submits.waitMs(now), queue.sentAt + queue.brakeMs - now);
  }

  #grant(queue: Queue): Turn {
    queue.sentAt = this.#clock.now();
    queue.submits.count(queue.sentAt);
    const { brakeMs: gapMs, acceptedAt } = queue;
    return { contended: gapMs > 0, gapMs, acceptedAt };
  }

  #queue(provider: string): Queue {
    const known = this.#queues.get(provider);
    if (known) return known;
    const { submits } = this.#limitOf(provider);
    const queue = {
      submits: new Meter(submits),

      last: Promise.resolve(),
      waiting: 0,
      brakeMs: 0,
      sentAt: 0,
      throttledAt: 0,
      acceptedAt: 0,
    };
    this.#queues.set(provider, queue);
    return queue;
  }
}
