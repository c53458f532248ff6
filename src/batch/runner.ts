import pLimit from "p-limit";
import { Alarm } from "../alarm.ts";
import {
  type Admission,
  decideCancel,
  decideRetry,
  needsReconciling,
  type Role,
  requireSameRequest,
} from "../billing/mod.ts";
import { isRefusal } from "../contract/errors.ts";
import type {
  Actor,
  AssetFile,
  BatchRetryRequest,
  CheckedRequest,
  Finding,
  RetryOutcome,
  RetryRequest,
} from "../contract/mod.ts";
import { needsAttention } from "../contract/states.ts";
import type { Webhook } from "../ember/port.ts";
import { digest } from "../ids.ts";
import { Driver } from "./driver.ts";
import { type Handle, Journal } from "./journal.ts";
import type { BatchPorts, Turn } from "./ports.ts";
import { reconcile } from "./reconcile.ts";
import type { BatchRecord, Snapshot, TaskRecord } from "./records.ts";
import { CALL_SLOTS, TICK_MS } from "./timing.ts";
import { type Wait, Waiters } from "./waiters.ts";
import { watch } from "./watch.ts";

interface OpenBatch {
  journal: Journal;
  driver: Driver;
}

/**
 * What can be asked of one Batch object. A method that changes the batch brings the Library's record,
 * which an empty object takes over, and returns once the Library's copy is up to date.
 */
export class BatchRunner {
  readonly #ports: BatchPorts;
  readonly #alarm: Alarm;
  readonly #waiters: Waiters;
  #batch: OpenBatch | undefined;
  #lastRetry: { key: string | null; outcomes: RetryOutcome[] } | undefined;

  constructor(ports: BatchPorts) {
    this.#ports = ports;
    this.#alarm = new Alarm(ports.store);
    this.#waiters = new Waiters(ports.clock);
    const stored = ports.store.load();
    if (stored) this.#load(stored);
  }

  /**
   * Takes a request whose key names this object. Only the first is judged by the Library: a conflict
   * is refused here, and a repeat needs the Library only to read its batch. The caller then waits.
   */
  async submit(caller: Actor, request: CheckedRequest): Promise<Admission> {
    const { store, library } = this.#ports;
    const known = store.loadRequest();
    // Guard: the object refuses a request id that comes with another body.
    if (known) requireSameRequest(known, request);
    this.#waiters.expect();
    const { turn, ...admission }: Admission & { turn?: Turn } = await (known
      ? library.repeat(caller, request, known)
      : library.admit(caller, request));
    if (!known) store.saveRequest(admission.record);
    if (admission.isNew) {
      const { journal, driver } = this.#open(admission.snapshot);
      journal.unusedTurn = turn;
      driver.advance("change");
    }
    return admission;
  }

  /** Sets going whatever the Library has admitted or confirmed. It can be repeated. */
  async start(record: BatchRecord): Promise<void> {
    await this.#finish(this.#openAndConfirm(record));
  }

  /** Starts the batch too. Gives nothing if the caller has gone. */
  wait(snapshot: Snapshot, wait: Wait): Promise<Snapshot | undefined> {
    const batch = this.#openAndConfirm(snapshot);
    batch.driver.advance("change");
    return this.#waiters.during(wait, async () => {
      const last = await batch.driver.watchedBy(() =>
        watch(batch, this.#ports.clock, snapshot, wait),
      );
      // It will be back with a receipt for the ending, or, after a plain answer, to follow the batch.
      const isDueBack = wait.seen === "on_receipt" && (batch.driver.isIdle || !wait.onProgress);
      if (last && isDueBack) this.#waiters.expect();
      return last;
    });
  }

  isAwaited(): Promise<boolean> {
    return this.#waiters.isAnyoneWaiting();
  }

  async noteReceipt(): Promise<void> {
    this.#waiters.stopExpecting();
  }

  /** One of this batch's outputs, for a caller who has just waited for it. */
  async outputFile(assetId: string): Promise<AssetFile | undefined> {
    this.#waiters.noteDownload();
    const files = this.#batch?.journal.handles().flatMap(({ attempt }) => attempt.files ?? []);
    return files?.find(({ id }) => id === assetId);
  }

  async cancel(record: BatchRecord, role: Role, taskId?: string): Promise<void> {
    const batch = this.#open(record);
    const { journal, driver } = batch;
    const named = taskId === undefined ? journal.tasks : [journal.task(taskId)];
    const handles = decideCancel(named, role).map((task) => journal.handle(task));
    for (const handle of handles) handle.apply({ type: "cancel" });
    const running = handles.filter(({ attempt }) => attempt.state === "running");
    await this.#briefly(Promise.all(running.map((handle) => driver.run(handle, "poll"))));
    await this.#finish(batch);
  }

  /** One task's refusal stops no other. A repeat with the same key is told what the first call did. */
  async retry(
    record: BatchRecord,
    role: Role,
    { tasks, ...defaults }: BatchRetryRequest,
    idempotencyKey: string | null,
  ): Promise<RetryOutcome[]> {
    const key = idempotencyKey && digest([idempotencyKey, role, tasks, defaults]);
    if (key && this.#lastRetry?.key === key) return this.#lastRetry.outcomes;
    const batch = this.#open(record);
    const { journal } = batch;
    const chosen =
      tasks?.map(({ task_id, ...own }) => ({ task: journal.task(task_id), ...own })) ??
      journal.tasks
        .filter(({ progress }) => needsAttention(progress.current.state))
        .map((task) => ({ task }));
    // All are marked before anything is awaited, so a cancel that follows takes back every one.
    const outcomes = await Promise.all(
      chosen.map(({ task, ...own }) => this.#retryTask(batch, task, { ...defaults, ...own }, role)),
    );
    this.#lastRetry = { key, outcomes };
    await this.#finish(batch);
    return outcomes;
  }

  /** Reconciles one task, or else all that have an unknown outcome. */
  async reconcile(snapshot: Snapshot, taskId?: string): Promise<Finding[]> {
    const batch = this.#open(snapshot);
    const { journal } = batch;
    const tasks =
      taskId === undefined ? journal.tasks.filter(needsReconciling) : [journal.task(taskId)];
    const deleted = snapshot.assets.filter(({ deleted_at }) => deleted_at).map(({ id }) => id);
    const findings = await pLimit(CALL_SLOTS).map(tasks, (task) =>
      reconcile(task, { ...batch, ports: this.#ports, deleted }),
    );
    await this.#finish(batch);
    return findings;
  }

  /** Says whether the secret is one of this batch's. */
  async handleWebhook(record: BatchRecord, secret: string, webhook: Webhook): Promise<boolean> {
    const batch = this.#open(record);
    // Digests are compared so that timing tells nothing about the secret.
    const wanted = digest(secret);
    const handle = batch.journal.handles().find(({ attempt }) => digest(attempt.secret) === wanted);
    if (!handle) return false;
    if (webhook.type === "verified") this.#applyWebhook(handle, webhook);
    else if (handle.attempt.sentAt !== undefined && !handle.attempt.files) {
      void batch.driver.run(handle, handle.attempt.job ? "poll" : "search");
    }
    batch.driver.advance("change");
    batch.driver.reportUnlessWaitedFor();
    return true;
  }

  /** The alarm. It starts work and returns: a slow provider delays no tick. */
  tick(): void {
    this.#alarm.markFired();
    this.#batch?.driver.advance("tick");
  }

  async #retryTask(
    { journal, driver }: OpenBatch,
    task: TaskRecord,
    request: Partial<RetryRequest>,
    role: Role,
  ): Promise<RetryOutcome> {
    const answer = { task_id: task.spec.id, error: null };
    const replaced = task.progress.current.number;
    try {
      const type = decideRetry(task, request, role);
      if (type) journal.handle(task).apply({ type });
      if (type === "copy_again") return { ...answer, outcome: "copying" };
      if (type) await driver.admitRetry(task);
      return {
        ...answer,
        outcome: task.progress.current.number > replaced ? "started" : "unchanged",
      };
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return { ...answer, outcome: "refused", error: error.toJSON() };
    }
  }

  #applyWebhook(handle: Handle, { jobId, status }: Webhook & { type: "verified" }): void {
    const { job } = handle.attempt;
    // A webhook about another job is not ours, and one that says a known job has started may be stale.
    if (job && (job.id !== jobId || status.type === "running")) return;
    handle.apply(status);
  }

  async #finish({ driver }: OpenBatch): Promise<void> {
    driver.advance("change");
    await driver.report();
  }

  /** Gives the provider a moment to answer. If it takes longer, the work goes on unwatched. */
  async #briefly(work: Promise<unknown>): Promise<void> {
    const done = new AbortController();
    void work.then(() => done.abort());
    await this.#ports.clock.sleep(TICK_MS, done.signal);
  }

  #openAndConfirm(record: BatchRecord): OpenBatch {
    const batch = this.#open(record);
    // Guard: a plan waits for its confirmation.
    for (const task of record.confirmed ? batch.journal.tasks : []) {
      batch.journal.handle(task).apply({ type: "confirmed" });
    }
    return batch;
  }

  #open({ header, tasks }: BatchRecord): OpenBatch {
    if (this.#batch) return this.#batch;
    const now = this.#ports.clock.now();
    this.#alarm.setNoLaterThan(now + TICK_MS, now);
    this.#ports.store.create(header, tasks);
    // The journal changes its tasks in place, and the record may yet be shown as the Library's copy.
    return this.#load({ header, tasks: tasks.map((task) => ({ ...task })) });
  }

  #load({ header, tasks }: Omit<BatchRecord, "confirmed">): OpenBatch {
    const journal = new Journal(this.#ports, this.#alarm, header, tasks);
    this.#batch = { journal, driver: new Driver(journal, this.#ports, this.#alarm) };
    return this.#batch;
  }
}
