// What one caller can do with batches: each method joins the Library's part to the Batch object's.
// Nothing here knows of HTTP.

import { type Snapshot, viewBatch } from "../batch/mod.ts";
import { inRequestOrder, requestKey } from "../billing/mod.ts";
import {
  type Actor,
  AvatarsError,
  type Batch,
  type BatchQuery,
  type BatchReconciled,
  type BatchRetried,
  type BatchRetryRequest,
  type CheckedJointRequest,
  type CheckedRequest,
  hasEnded,
  type Page,
  studioUrl,
  unfinished,
  type WaitQuery,
} from "../contract/mod.ts";
import type { BatchCalls } from "../env.ts";
import type { LibraryOperations } from "../library/mod.ts";
import { SECOND } from "../time.ts";
import type { FloodGauge } from "./flood.ts";

export interface BatchServicePorts {
  library: LibraryOperations;
  batch(id: string): BatchCalls;
  flood: Pick<FloodGauge, "count" | "isFlooded">;
  origin: string;
  /** Turns whatever was thrown into an error for the caller. */
  explain(error: unknown): AvatarsError;
}

export interface Waiting extends WaitQuery {
  /** Each of these rejects once the caller has gone. */
  onProgress?: (batch: Batch) => Promise<void>;
  heartbeat?: () => Promise<void>;
}

/** A batch that its caller may see, and the wait for it that has yet to begin. */
export type Follow = (waiting: Waiting) => Promise<Batch>;

type View = (snapshot: Snapshot) => Batch;

const NO_WAIT: Waiting = { wait: 0, seen: "never" };

/** Nothing moves such a batch unasked, so its object need not be woken to read it. */
const isAtRest = ({ tasks }: Snapshot) =>
  tasks.every(({ progress }) => hasEnded(progress.current.state));

export class BatchService {
  readonly #ports: BatchServicePorts;
  readonly #caller: Actor;

  constructor(ports: BatchServicePorts, caller: Actor) {
    this.#ports = ports;
    this.#caller = caller;
  }

  /** Throws a refusal or a plan. */
  async submit(request: CheckedRequest): Promise<{ follow: Follow; isNew: boolean }> {
    const { library, batch, flood } = this.#ports;
    const admission = flood.isFlooded
      ? library.admit(this.#caller, request)
      : batch(requestKey(this.#caller.name, request.request_id)).submit(this.#caller, request);
    const { snapshot, record, isNew, replayed } = await admission.catch((error) => {
      flood.count();
      return this.#showEarlierBatch(error);
    });
    if (replayed === "twin") flood.count();
    const view: View = (each) =>
      this.#view({ ...each, tasks: inRequestOrder(each.tasks, record.taskOrder) }, replayed);
    await this.#refuseIfPlan(snapshot, view);
    const follow: Follow = async (waiting) => {
      if (!isAtRest(snapshot)) return this.#wait(snapshot, waiting, view);
      return view(
        waiting.seen === "on_answer" ? await this.#snapshot(record.batchId, waiting) : snapshot,
      );
    };
    return { follow, isNew };
  }

  /** Throws the one plan for all these requests, unless they need none or it is confirmed. */
  async planJointly(request: CheckedJointRequest): Promise<void> {
    const plan = await this.#ports.library
      .planJointly(this.#caller, request)
      .catch((error) => this.#showEarlierBatch(error));
    if (plan) await this.#refuseIfPlan(plan, this.#view);
  }

  async confirm(id: string, inDialog: boolean, waiting: Waiting): Promise<Batch> {
    const snapshot = await this.#ports.library.confirmBatch(this.#caller, id, inDialog);
    await this.#refuseIfPlan(snapshot, this.#view);
    return this.#wait(snapshot, waiting, this.#view);
  }

  async read(id: string, waiting: Waiting): Promise<Batch> {
    const snapshot = await this.#snapshot(id, waiting);
    return isAtRest(snapshot) ? this.#view(snapshot) : this.#wait(snapshot, waiting, this.#view);
  }

  async list(query: BatchQuery): Promise<Page<Batch>> {
    const { items, cursor } = await this.#ports.library.listSnapshots(this.#caller, query);
    return { items: items.map((snapshot) => this.#view(snapshot)), cursor };
  }

  async cancel(id: string, taskId: string | undefined, waiting: Waiting): Promise<Batch> {
    await this.#change(id, async (batch, snapshot) => {
      if (snapshot.jointPlan && !taskId) {
        await this.#ports.library.cancelJointPlan(this.#caller, id);
      }
      await batch.cancel(snapshot, this.#caller.role, taskId);
    });
    return this.read(id, waiting);
  }

  async retry(
    id: string,
    request: BatchRetryRequest,
    waiting: Waiting,
    idempotencyKey: string | null = null,
  ): Promise<BatchRetried> {
    const items = await this.#change(id, (batch, snapshot) =>
      batch.retry(snapshot, this.#caller.role, request, idempotencyKey),
    );
    return { items, batch: await this.read(id, waiting) };
  }

  async reconcile(
    id: string,
    taskId: string | undefined,
    waiting: Waiting,
  ): Promise<BatchReconciled> {
    const items = await this.#change(id, (batch, snapshot) => batch.reconcile(snapshot, taskId));
    return { items, batch: await this.read(id, waiting) };
  }

  /** Once a batch exists, every error names it. */
  about(id: string, thrown: unknown): AvatarsError {
    const { code, reason, details } = this.#ports.explain(thrown);
    const link = `Batch ${id} can be reviewed at ${studioUrl(this.#ports.origin, id)}`;
    return new AvatarsError(code, `${reason} ${link}`, {
      ...details,
      batch_id: details.batch_id ?? id,
    });
  }

  async #wait(
    snapshot: Snapshot,
    { wait, seen, onProgress, heartbeat }: Waiting,
    view: View,
  ): Promise<Batch> {
    const { id, actor } = snapshot.header;
    try {
      const last = await this.#ports.batch(id).wait(snapshot, {
        ms: wait * SECOND,
        seen: actor === this.#caller.name ? seen : "never",
        onProgress: onProgress && ((progress) => onProgress(view(progress))),
        heartbeat,
      });
      if (last) return view(last);
      throw new AvatarsError("unavailable", "The connection was lost during the wait.");
    } catch (error) {
      throw this.about(id, error);
    }
  }

  /** Its object is asked, since that may know better: the plan may have just expired. */
  async #refuseIfPlan(snapshot: Snapshot, view: View): Promise<void> {
    if (snapshot.confirmed || view(snapshot).state !== "planned") return;
    const batch = await this.#wait(snapshot, NO_WAIT, view);
    if (batch.state === "planned") throw unfinished(batch);
  }

  /** A refusal for an earlier batch's sake shows that batch. It does not count as reading it. */
  async #showEarlierBatch(thrown: unknown): Promise<never> {
    const { code, reason, details } = this.#ports.explain(thrown);
    const id = details.batch_id;
    if (!id || (code !== "already_requested" && code !== "reconcile_first")) throw thrown;
    // It may be another actor's.
    const batch = await this.read(id, NO_WAIT).catch(() => undefined);
    throw batch
      ? new AvatarsError(code, `${reason} ${batch.next}`, { ...details, batch })
      : this.about(id, thrown);
  }

  /** The Library is asked first: naming an unknown batch would create an object for it. */
  async #change<T>(
    id: string,
    change: (batch: BatchCalls, snapshot: Snapshot) => Promise<T>,
  ): Promise<T> {
    const snapshot = await this.#snapshot(id, NO_WAIT);
    return change(this.#ports.batch(id), snapshot).catch((error) => {
      throw this.about(id, error);
    });
  }

  #snapshot(id: string, { seen }: Waiting): Promise<Snapshot> {
    return this.#ports.library.getSnapshot(this.#caller, id, seen === "on_answer");
  }

  readonly #view = (snapshot: Snapshot, replayed: Batch["replayed"] = null): Batch =>
    viewBatch(snapshot, this.#caller, this.#ports.origin, replayed);
}
