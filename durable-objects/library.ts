import { DurableObject } from "cloudflare:workers";
import { Pacer } from "../src/batch/mod.ts";
import { DEFAULTS } from "../src/contract/mod.ts";
import { createQuoter, rateLimitOf } from "../src/ember/mod.ts";
import { batchOf, type Env } from "../src/env.ts";
import { newSecret } from "../src/ids.ts";
import { Library } from "../src/library/mod.ts";
import { log } from "../src/log.ts";
import { eraseAsset } from "../src/media/mod.ts";
import { writePointer } from "../src/publishing/mod.ts";
import { dispatch, type Reply } from "../src/rpc.ts";
import { systemClock } from "../src/time.ts";

/** The two writes that every batch makes. */
const GATHERED = ["admit", "report"];

/** The one object that all batches share: assets, actors, money, and the line for each provider. */
export class LibraryObject extends DurableObject<Env> {
  readonly #pacer = new Pacer(systemClock, rateLimitOf);

  readonly #library = new Library({
    sql: {
      exec: (query, ...values) => this.ctx.storage.sql.exec(query, ...values),
      transaction: (work) => this.ctx.storage.transactionSync(work),
    },
    alarm: this.ctx.storage,
    publicStore: {
      point: (path, pointer) => writePointer(this.env.BUCKET, path, pointer),
      erase: (assetId) => eraseAsset(this.env, assetId),
    },
    startBatch: (record) => batchOf(this.env, record.header.id).start(record, 0),
    quote: createQuoter(this.env),
    activeBatchLimit: Number(this.env.AVATARS_MAX_ACTIVE_BATCHES) || DEFAULTS.activeBatches,
    localAgentToken: this.env.AVATARS_CLI_TOKEN,
    clock: systemClock,
    newSecret,
    log,
  });

  #gathering: Promise<void> | undefined;

  async call(method: string, args: unknown[]): Promise<Reply> {
    if (GATHERED.includes(method)) await this.#gather();
    return dispatch(this.#library.operations, method, args);
  }

  pace(method: string, args: unknown[]): Promise<Reply> {
    return dispatch(this.#pacer, method, args);
  }

  override alarm(): Promise<void> {
    return this.#library.tick();
  }

  /** Lets all the calls that arrive in this moment go on together, and so share one write to disk. */
  #gather(): Promise<void> {
    this.#gathering ??= scheduler.wait(0).then(() => {
      this.#gathering = undefined;
    });
    return this.#gathering;
  }
}
