import { LRUCache } from "lru-cache";
import { Alarm, type AlarmStorage } from "../alarm.ts";
import type { BatchRecord } from "../batch/records.ts";
import {
  admitPlannedRequest,
  clearNamed,
  dropPlannedRequest,
  nextPlannedRequests,
  unseenBatches,
  type Waits,
} from "../billing/mod.ts";
import { type Actor, AvatarsError, type CheckedRequest, isRefusal } from "../contract/mod.ts";
import type { InputComparer, Quoter } from "../ember/port.ts";
import { digest } from "../ids.ts";
import { causeOf, type Log } from "../log.ts";
import { type Clock, MINUTE, SECOND } from "../time.ts";
import { seedLocalAgent } from "./actors.ts";
import { isImporting } from "./backup-import.ts";
import { batchRecord } from "./batches.ts";
import type { Context } from "./context.ts";
import { Db, type Sql } from "./db.ts";
import { migrate } from "./migrations.ts";
import {
  ADMISSIONS,
  type LibraryOperations,
  OPERATIONS,
  type Operation,
  PUBLIC_OPERATIONS,
  UNREPEATABLE_OPERATIONS,
} from "./operations.ts";
import { type PublicStore, R2Outbox } from "./r2-outbox.ts";

export interface LibraryPorts {
  sql: Sql;
  alarm: AlarmStorage;
  publicStore: PublicStore;
  /** Hands a batch to its Batch object. */
  startBatch(record: BatchRecord): Promise<void>;
  /** Asks a Batch object whether its actor is still waiting for it. */
  isAwaited(batchId: string): Promise<boolean>;
  quote: Quoter;
  providerInput: InputComparer;
  freeTurn: Context["freeTurn"];
  clock: Clock;
  newSecret(): string;
  activeBatchLimit: number;
  localAgentToken?: string;
  log: Log;
}

/** How soon the alarm takes up what a crash or an outage left half done. */
const FOLLOW_UP_MS = 2 * SECOND;

/** A Batch object reports by its first tick, so one that is silent this long never got its batch. */
const HAND_OVER_LOST_MS = 10 * SECOND;

const HAND_OVERS_AT_A_TIME = 50;

/** Far more writes than can have lost their answers within a client's patience. */
const ANSWERS_REMEMBERED = 200;

/** Runs operations, and follows up the work that they leave for R2 and for Batch objects. */
export class Library {
  readonly #ports: LibraryPorts;
  readonly #db: Db;
  readonly #alarm: Alarm;
  readonly #outbox: R2Outbox;
  /** Only in memory, since an answer may hold a token. */
  readonly #answers = new LRUCache<string, { result: unknown }>({
    max: ANSWERS_REMEMBERED,
    ttl: 10 * MINUTE,
  });

  constructor(ports: LibraryPorts) {
    this.#ports = ports;
    this.#db = new Db(ports.sql);
    this.#alarm = new Alarm(ports.alarm);
    this.#outbox = new R2Outbox(this.#db, ports.publicStore);
    migrate(this.#db);
    const { localAgentToken } = ports;
    if (localAgentToken) this.#transact((context) => seedLocalAgent(context, localAgentToken));
    // It is never cleared here: the alarm itself may be what has woken this instance.
    if (this.#nextWorkAt() !== null) this.#setAlarm();
  }

  /** With `idempotencyKey`, a repeat of a write is given the first one's answer. */
  operations(idempotencyKey?: string): LibraryOperations {
    return new Proxy({} as LibraryOperations, {
      get: (_, name: string) => {
        const operation = OPERATIONS[name];
        return (
          operation && ((...args: unknown[]) => this.#run(name, operation, args, idempotencyKey))
        );
      },
    });
  }

  /** The alarm. It never throws, since the runtime would stop retrying it. */
  async tick(): Promise<void> {
    this.#alarm.markFired();
    this.#setAlarm();
    // Guard: a batch whose hand-over was lost is handed over again.
    const records = [...this.#admitPlannedRequests(), ...this.#lostHandOvers()];
    const outcomes = await Promise.allSettled([
      this.#outbox.flush(),
      ...records.map((record) => this.#ports.startBatch(record)),
    ]);
    for (const outcome of outcomes) if (outcome.status === "rejected") this.#log(outcome.reason);
  }

  async #run(
    name: string,
    operation: Operation,
    args: unknown[],
    idempotencyKey?: string,
  ): Promise<unknown> {
    if (name in ADMISSIONS) args.push(await this.#checkWaits(...(args as [Actor, CheckedRequest])));
    const key =
      idempotencyKey && name in UNREPEATABLE_OPERATIONS && digest([idempotencyKey, name, args]);
    const answer = (key && this.#answers.get(key)) || {
      result: this.#transact((context) => operation(context, ...args)),
    };
    if (key) this.#answers.set(key, answer);
    // Guard: a change to what is public is answered only once R2 agrees.
    if (name in PUBLIC_OPERATIONS) {
      await this.#outbox.flush().catch((error) => {
        throw new AvatarsError(
          "unavailable",
          `The change is recorded, but storage has not taken it yet (${causeOf(error)}). Avatars keeps trying.`,
        );
      });
    }
    return answer.result;
  }

  /** Comes before an admission's transaction, which cannot await a Batch object. */
  async #checkWaits(caller: Actor, request: CheckedRequest): Promise<Waits> {
    const unseen = this.#transact((context) => {
      clearNamed(context, caller, request);
      return request.look_first ? unseenBatches(context, caller) : [];
    });
    const awaited = await Promise.all(
      unseen.map((id) => this.#ports.isAwaited(id).catch(() => false)),
    );
    return { abandoned: unseen.filter((_, index) => !awaited[index]) };
  }

  #transact<T>(work: (context: Context) => T): T {
    const { quote, providerInput, freeTurn, newSecret, activeBatchLimit, clock } = this.#ports;
    let isAlarmStale = false;
    const scheduleAlarm = () => {
      isAlarmStale = true;
    };
    const context = {
      db: this.#db,
      now: clock.now(),
      quote,
      providerInput,
      freeTurn,
      newSecret,
      activeBatchLimit,
      scheduleAlarm,
    };
    const result = this.#db.transaction(() => work(context));
    // Guard: with no await in between, the runtime commits the alarm together with the transaction.
    if (isAlarmStale) this.#setAlarm();
    return result;
  }

  /** Each has a transaction of its own, so that one refusal undoes no other. */
  #admitPlannedRequests(): BatchRecord[] {
    if (isImporting(this.#db)) return [];
    return this.#transact(nextPlannedRequests).flatMap((seq) => {
      try {
        return this.#transact((context) => admitPlannedRequest(context, seq))?.snapshot ?? [];
      } catch (error) {
        if (isRefusal(error)) this.#transact((context) => dropPlannedRequest(context, seq));
        this.#log(error);
        return [];
      }
    });
  }

  #lostHandOvers(): BatchRecord[] {
    return this.#transact((context) =>
      this.#db
        .column<string>(
          "SELECT id FROM batches WHERE offered_at <= ? LIMIT ?",
          context.now - HAND_OVER_LOST_MS,
          HAND_OVERS_AT_A_TIME,
        )
        .map((id) => batchRecord(context, id)),
    );
  }

  #nextWorkAt(): number | null {
    const db = this.#db;
    if (db.has("chores") || nextPlannedRequests({ db }).length > 0) return 0;
    const oldest = "SELECT min(offered_at) + ? FROM batches WHERE offered_at IS NOT NULL";
    return db.value<number | null>(oldest, HAND_OVER_LOST_MS) ?? null;
  }

  #setAlarm(): void {
    const [at, now] = [this.#nextWorkAt(), this.#ports.clock.now()];
    if (at === null) this.#alarm.clear();
    else this.#alarm.setNoLaterThan(Math.max(at, now + FOLLOW_UP_MS), now);
  }

  #log(error: unknown): void {
    this.#ports.log("library_error", { cause: causeOf(error) });
  }
}
