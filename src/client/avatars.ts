import { undelivered, unfinished } from "../contract/advice.ts";
import { AvatarsError } from "../contract/errors.ts";
import type {
  Actor,
  Batch,
  BatchRequest,
  Model,
  Page,
  ProviderHealth,
  Spend,
} from "../contract/mod.ts";
import { actorsOver } from "./actors.ts";
import { Assets } from "./assets.ts";
import { backupOver } from "./backup.ts";
import { Batches, type FollowOptions } from "./batches.ts";
import { packagesOver, publicationsOver, soulsOver } from "./identity.ts";
import { type AbortOption, type Connection, Transport } from "./transport.ts";

/** The client. It needs only `fetch`, and every failure is an `AvatarsError`. */
export class Avatars {
  /** For routes that have no method here. */
  readonly transport: Transport;
  readonly url: string;
  readonly batches: Batches;
  readonly assets: Assets;
  readonly souls: ReturnType<typeof soulsOver>;
  readonly packages: ReturnType<typeof packagesOver>;
  readonly publications: ReturnType<typeof publicationsOver>;
  readonly actors: ReturnType<typeof actorsOver>;
  readonly backup: ReturnType<typeof backupOver>;

  constructor(connection: Connection) {
    const transport = new Transport(connection);
    this.transport = transport;
    this.url = transport.url;
    this.batches = new Batches(transport);
    this.assets = new Assets(transport);
    this.souls = soulsOver(transport);
    this.packages = packagesOver(transport);
    this.publications = publicationsOver(transport);
    this.actors = actorsOver(transport);
    this.backup = backupOver(transport);
  }

  /** Gives the batch once every task has succeeded. Any other end is thrown, with the next step. */
  async generate(request: BatchRequest, options?: FollowOptions): Promise<Batch> {
    const batch = await this.batches.run(request, options);
    if (batch.state !== "succeeded") throw unfinished(batch);
    return batch;
  }

  /** The original of one of a batch's tasks: by default, of its first. */
  async download(
    batch: Batch,
    taskIndex = 0,
    options?: AbortOption,
  ): Promise<Uint8Array<ArrayBuffer>> {
    const asset = batch.tasks[taskIndex]?.asset;
    if (asset) {
      return this.assets.download(asset, options).catch((error) => {
        throw undelivered(batch, error);
      });
    }
    if (taskIndex in batch.tasks) throw unfinished(batch);
    throw new AvatarsError(
      "invalid_request",
      `Batch ${batch.id} has no task at index ${taskIndex}.`,
    );
  }

  me(): Promise<Actor> {
    return this.transport.json("GET", "/internal/me");
  }

  models(): Promise<Page<Model>> {
    return this.transport.json("GET", "/internal/models");
  }

  /** Checks each configured provider's key, with free calls only. */
  providers(): Promise<Page<ProviderHealth>> {
    return this.transport.json("GET", "/internal/providers");
  }

  spend(query: { days?: number } = {}): Promise<Spend> {
    return this.transport.json("GET", "/internal/spend", { query });
  }
}
