import { Alarm, type AlarmStorage } from "../alarm.ts";
import type { BatchRecord } from "../batch/mod.ts";
import { AvatarsError } from "../contract/mod.ts";
import type { Quoter } from "../ember/port.ts";
import { causeOf, type Log } from "../log.ts";
import { type Clock, SECOND } from "../time.ts";
import { seedLocalAgent } from "./actors.ts";
import { batchRecord, UNFINISHED } from "./batches.ts";
import type { Context } from "./context.ts";
import { Db, type Sql } from "./db.ts";
import { migrate } from "./migrations.ts";
import { type LibraryOperations, OPERATIONS, PUBLIC_OPERATIONS } from "./operations.ts";
import { type PublicStore, R2Outbox } from "./r2-outbox.ts";

export interface LibraryPorts {
  sql: Sql;
  alarm: AlarmStorage;
  publicStore: PublicStore;
  /** Hands a batch to its Batch object. */
  startBatch(record: BatchRecord): Promise<void>;
  quote: Quoter;
  clock: Clock;
  newSecret(): string;
  activeBatchLimit: number;
  localAgentToken?: string;
  log: Log;
}

/** How soon the alarm takes up what a crash or an outage left half done. */
const FOLLOW_UP_MS = 2 * SECOND;

/** A healthy Batch object reports at its first tick, so an older offer has been lost. */
const OFFER_LOST_MS = 4 * SECOND;

const OFFERS_AT_A_TIME = 50;

const OFFERED = `batches WHERE ${UNFINISHED} AND state IN ('planned', 'in_progress') AND offered_at`;

type Operation = (context: Context, ...rest: unknown[]) => unknown;

/** Runs operations, and follows up the work that they leave for R2 and for Batch objects. */
export class Library {
  readonly operations: LibraryOperations;
  readonly #ports: LibraryPorts;
  readonly #db: Db;
  readonly #alarm: Alarm;
  readonly #outbox: R2Outbox;

  constructor(ports: LibraryPorts) {
    this.#ports = ports;
    this.#db = new Db(ports.sql);
    this.#alarm = new Alarm(ports.alarm);
    this.#outbox = new R2Outbox(this.#db, ports.publicStore);
    migrate(this.#db);
    const { localAgentToken } = ports;
    if (localAgentToken) this.#transact((context) => seedLocalAgent(context, localAgentToken));
    if (this.#hasWorkLeft()) this.#followUp();
    const bound = Object.entries(OPERATIONS).map(([name, operation]) => [
      name,
      (...rest: unknown[]) => this.#run(name, operation as Operation, rest),
    ]);
    this.operations = Object.fromEntries(bound);
  }

  /** The alarm. It never throws, since the runtime would stop retrying it. */
  async tick(): Promise<void> {
    this.#alarm.markFired();
    if (!this.#hasWorkLeft()) return;
    this.#followUp();
    const outcomes = await Promise.allSettled([this.#outbox.flush(), ...this.#repeatOffers()]);
    for (const outcome of outcomes) {
      if (outcome.status === "rejected") {
        this.#ports.log("library_error", { cause: causeOf(outcome.reason) });
      }
    }
  }

  async #run(name: string, operation: Operation, rest: unknown[]): Promise<unknown> {
    const result = this.#transact((context) => operation(context, ...rest));
    if (name in PUBLIC_OPERATIONS) {
      await this.#outbox.flush().catch((error) => {
        throw new AvatarsError(
          "unavailable",
          `The change is recorded, but storage has not taken it yet (${causeOf(error)}). Avatars keeps trying.`,
        );
      });
    }
    return result;
  }

  #transact<T>(work: (context: Context) => T): T {
    const { quote, newSecret, activeBatchLimit, clock } = this.#ports;
    let isWorkLeft = false;
    const scheduleAlarm = () => {
      isWorkLeft = true;
    };
    const context = {
      db: this.#db,
      now: clock.now(),
      quote,
      newSecret,
      activeBatchLimit,
      scheduleAlarm,
    };
    const result = this.#db.transaction(() => work(context));
    // With no await in between, the runtime commits the alarm together with the transaction.
    if (isWorkLeft) this.#followUp();
    return result;
  }

  #repeatOffers(): Promise<void>[] {
    const records = this.#transact((context) =>
      this.#db
        .column<string>(
          `SELECT id FROM ${OFFERED} <= ? LIMIT ?`,
          context.now - OFFER_LOST_MS,
          OFFERS_AT_A_TIME,
        )
        .map((id) => batchRecord(context, id)),
    );
    return records.map((record) => this.#ports.startBatch(record));
  }

  #hasWorkLeft(): boolean {
    return this.#db.has("chores") || this.#db.has(`${OFFERED} IS NOT NULL`);
  }

  #followUp(): void {
    const now = this.#ports.clock.now();
    this.#alarm.setNoLaterThan(now + FOLLOW_UP_MS, now);
  }
}
