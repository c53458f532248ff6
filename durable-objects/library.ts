import { DurableObject } from "cloudflare:workers";
import { Pacer } from "../src/batch/mod.ts";
import { DEFAULTS } from "../src/contract/mod.ts";
import { createInputComparer, createQuoter, rateLimitOf } from "../src/ember/mod.ts";
import { batchOf, type Env } from "../src/env.ts";
import { newSecret } from "../src/ids.ts";
import { Library } from "../src/library/mod.ts";
import { log } from "../src/log.ts";
import { eraseAsset } from "../src/media/mod.ts";
import { writePointer } from "../src/publishing/mod.ts";
import { dispatch, type Reply } from "../src/rpc.ts";
import { systemClock } from "../src/time.ts";

/** The one object that all batches share: assets, actors, money, and the rate-limit queues. */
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
    startBatch: (record) => batchOf(this.env, record.header.id).start(record),
    isAwaited: (id) => batchOf(this.env, id).isAwaited(),
    providerInput: createInputComparer(this.env),
    freeTurn: (provider) => this.#pacer.freeTurn(provider),
    quote: createQuoter(this.env),
    activeBatchLimit: Number(this.env.AVATARS_MAX_ACTIVE_BATCHES) || DEFAULTS.activeBatches,
    localAgentToken: this.env.AVATARS_CLI_TOKEN,
    clock: systemClock,
    newSecret,
    log,
  });

  call(method: string, args: unknown[], idempotencyKey?: string): Promise<Reply> {
    return dispatch(this.#library.operations(idempotencyKey), method, args);
  }

  pace(method: string, args: unknown[]): Promise<Reply> {
    return dispatch(this.#pacer, method, args);
  }

  override alarm(): Promise<void> {
    return this.#library.tick();
  }
}
