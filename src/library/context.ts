import type { Turn } from "../batch/ports.ts";
import type { InputComparer, Quoter } from "../ember/port.ts";
import type { Db } from "./db.ts";

/** What an operation works with. Each runs as one transaction, at one moment. */
export interface Context {
  db: Db;
  now: number;
  quote: Quoter;
  providerInput: InputComparer;
  freeTurn(provider: string): Turn | undefined;
  newSecret(): string;
  activeBatchLimit: number;
  /** Has the alarm reconsidered after this transaction, which changed what work is left for it. */
  scheduleAlarm(): void;
}
