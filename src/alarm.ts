import { SECOND } from "./time.ts";

export interface AlarmStorage {
  setAlarm(at: number): unknown;
  deleteAlarm(): unknown;
}

/** An overdue alarm can look set and never fire, so one this late is set again. */
const OVERDUE_MS = 5 * SECOND;

/** An alarm set for the present moment from inside its own handler can be dropped. */
const LEAD_MS = 50;

/** A Durable Object's one alarm. Each write is billed, so it writes only what has changed. */
export class Alarm {
  readonly #storage: AlarmStorage;
  /** Null when there is surely none; undefined in a new instance, which cannot tell. */
  #at: number | null | undefined;

  constructor(storage: AlarmStorage) {
    this.#storage = storage;
  }

  setNoLaterThan(at: number, now: number): void {
    const wanted = Math.max(at, now + LEAD_MS);
    if (this.#at && this.#at <= wanted && this.#at > now - OVERDUE_MS) return;
    this.#storage.setAlarm(wanted);
    this.#at = wanted;
  }

  clear(): void {
    if (this.#at !== null) this.#storage.deleteAlarm();
    this.#at = null;
  }

  /** To be called first in the alarm's handler. */
  markFired(): void {
    this.#at = null;
  }
}
