// What a caller can do with batches. The Library says who may and keeps the copy that is shown;
// the Batch object does the work. Nothing here knows of HTTP.

import { type BatchRecord, type Snapshot, studioUrl, viewBatch } from "../batch/mod.ts";
import {
  type Actor,
  AvatarsError,
  type Batch,
  type BatchQuery,
  type CheckedRequest,
  hasEnded,
  type Page,
  type Reconciled,
  type RetryRequest,
  unfinished,
} from "../contract/mod.ts";
import type { BatchCalls } from "../env.ts";
import type { LibraryOperations } from "../library/mod.ts";
import { SECOND } from "../time.ts";

export interface BatchServicePorts {
  library: LibraryOperations;
  batch(id: string): BatchCalls;
  origin: string;
  /** Turns whatever was thrown into an error for the caller. */
  explain(error: unknown): AvatarsError;
}

/** Nothing moves such a batch unasked, so its object need not be woken to read it. */
const isAtRest = ({ tasks }: BatchRecord) =>
  tasks.every(({ progress }) => hasEnded(progress.current.state));

export class BatchService {
  readonly #ports: BatchServicePorts;
  readonly #caller: Actor;

  constructor(ports: BatchServicePorts, caller: Actor) {
    this.#ports = ports;
    this.#caller = caller;
  }

  async submit(
    request: CheckedRequest,
    waitSeconds: number,
  ): Promise<{ batch: Batch; isNew: boolean }> {
    const { record, isNew, replayed } = await this.#ports.library.admit(this.#caller, request);
    const batch = this.#view(await this.#start(record, waitSeconds), replayed);
    if (batch.state === "planned") throw unfinished(batch);
    return { batch, isNew };
  }

  async confirm(id: string, waitSeconds: number): Promise<Batch> {
    const record = await this.#ports.library.confirmBatch(this.#caller, id);
    return this.#view(await this.#start(record, waitSeconds));
  }

  async read(id: string, waitSeconds: number): Promise<Batch> {
    const snapshot = await this.#snapshot(id);
    return this.#view(isAtRest(snapshot) ? snapshot : await this.#start(snapshot, waitSeconds));
  }

  async list(query: BatchQuery): Promise<Page<Batch>> {
    const { items, cursor } = await this.#ports.library.listSnapshots(this.#caller, query);
    return { items: items.map((snapshot) => this.#view(snapshot)), cursor };
  }

  async cancel(id: string, taskId: string | undefined, waitSeconds: number): Promise<Batch> {
    await this.#ask(id, (batch, record) => batch.cancel(record, this.#caller.role, taskId));
    return this.read(id, waitSeconds);
  }

  async retry(
    id: string,
    taskId: string,
    request: RetryRequest,
    waitSeconds: number,
  ): Promise<Batch> {
    await this.#ask(id, (batch, record) => batch.retry(record, this.#caller.role, taskId, request));
    return this.read(id, waitSeconds);
  }

  async reconcile(id: string, taskId: string, waitSeconds: number): Promise<Reconciled> {
    const found = await this.#ask(id, (batch, record) => batch.reconcile(record, taskId));
    const { outcome, recovered, detail } = found;
    return {
      outcome,
      recovered,
      detail,
      reconciliation_id: found.id,
      batch: await this.read(id, waitSeconds),
    };
  }

  async #start({ header, confirmed, tasks }: BatchRecord, waitSeconds: number): Promise<Snapshot> {
    const record = { header, confirmed, tasks };
    return this.#about(header.id, async () => {
      if (!isAtRest(record)) await this.#ports.batch(header.id).start(record, waitSeconds * SECOND);
      return this.#snapshot(header.id);
    });
  }

  /** The Library is asked first: naming an unknown batch would create an object for it. */
  async #ask<T>(
    id: string,
    ask: (batch: BatchCalls, record: BatchRecord) => Promise<T>,
  ): Promise<T> {
    const record = await this.#ports.library.batchRecord(id, this.#caller);
    return this.#about(id, () => ask(this.#ports.batch(id), record));
  }

  /** Once a batch exists, every error names it. */
  async #about<T>(id: string, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (thrown) {
      const { code, reason, details } = this.#ports.explain(thrown);
      const link = `Batch ${id} can be reviewed at ${studioUrl(this.#ports.origin, id)}`;
      throw new AvatarsError(code, `${reason} ${link}`, {
        ...details,
        batch_id: details.batch_id ?? id,
      });
    }
  }

  #snapshot(id: string): Promise<Snapshot> {
    return this.#ports.library.getSnapshot(this.#caller, id);
  }

  #view(snapshot: Snapshot, replayed: Batch["replayed"] = null): Batch {
    return viewBatch(snapshot, this.#ports.origin, replayed);
  }
}
