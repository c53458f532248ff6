import type { Quoter } from "../ember/port.ts";
import type { Db } from "./db.ts";

/** What an operation works with. Each runs as one transaction, at one moment. */
export interface Context {
  db: Db;
  now: number;
  quote: Quoter;
  newSecret(): string;
  activeBatchLimit: number;
  /** Says that work is left outside the database, so that the alarm is set. */
  scheduleAlarm(): void;
}
