import { Alarm } from "../alarm.ts";
import { decideCancel, decideRetry, type Role } from "../billing/actions.ts";
import type { Reconciliation, RetryRequest } from "../contract/mod.ts";
import type { Webhook } from "../ember/port.ts";
import { derivedId, digest } from "../ids.ts";
import { isoTime } from "../time.ts";
import { Driver } from "./driver.ts";
import { type Handle, Journal } from "./journal.ts";
import type { BatchPorts } from "./ports.ts";
import { reconcile } from "./reconcile.ts";
import type { BatchRecord } from "./records.ts";
import { TICK_MS } from "./timing.ts";

interface Open {
  journal: Journal;
  driver: Driver;
}

/**
 * What can be asked of one batch. Each method brings the Library's record, which a new object
 * takes over, and returns once the Library's copy is up to date: callers read the batch there.
 */
export class BatchRunner {
  readonly #ports: BatchPorts;
  readonly #alarm: Alarm;
  #open: Open | undefined;

  constructor(ports: BatchPorts) {
    this.#ports = ports;
    this.#alarm = new Alarm(ports.store);
    const stored = ports.store.load();
    if (stored) this.#adopt(stored);
  }

  /** Sets going whatever the Library has admitted or confirmed, and waits. It can be repeated. */
  async start(record: BatchRecord, waitMs: number): Promise<void> {
    const { journal, driver } = this.#take(record);
    if (record.confirmed) {
      for (const task of journal.tasks) journal.handle(task).apply({ type: "confirmed" });
    }
    await this.#answer(driver, waitMs);
  }

  async cancel(record: BatchRecord, role: Role, taskId?: string): Promise<void> {
    const { journal, driver } = this.#take(record);
    const named = taskId === undefined ? journal.tasks : [journal.task(taskId)];
    const handles = decideCancel(named, role).map((task) => journal.handle(task));
    for (const handle of handles) handle.apply({ type: "cancel" });
    const running = handles.filter(({ attempt }) => attempt.state === "running");
    await this.#briefly(Promise.all(running.map((handle) => driver.run(handle, "poll"))));
    await this.#answer(driver);
  }

  async retry(
    record: BatchRecord,
    role: Role,
    taskId: string,
    request: RetryRequest,
  ): Promise<void> {
    const { journal, driver } = this.#take(record);
    const task = journal.task(taskId);
    const type = decideRetry(task, request, role);
    if (type) journal.handle(task).apply({ type });
    if (type === "retry_wanted") await driver.admitRetry(task);
    await this.#answer(driver);
  }

  async reconcile(record: BatchRecord, taskId: string): Promise<Reconciliation> {
    const { journal, driver } = this.#take(record);
    const { ember, clock, newSecret } = this.#ports;
    const handle = journal.handle(journal.task(taskId));
    const finding = await reconcile(handle, ember, () => driver.run(handle, "copy"));
    const id = derivedId("rec", newSecret());
    const reconciliation = { id, at: isoTime(clock.now()), ...finding };
    handle.apply({ type: "reconciled", reconciliation });
    await this.#answer(driver);
    return reconciliation;
  }

  /** Says whether the secret is one of this batch's. */
  async handleWebhook(record: BatchRecord, secret: string, webhook: Webhook): Promise<boolean> {
    const { journal, driver } = this.#take(record);
    // Digests are compared so that timing tells nothing about the secret.
    const wanted = digest(secret);
    const handle = journal.handles().find(({ attempt }) => digest(attempt.secret) === wanted);
    if (!handle) return false;
    if (webhook.type === "verified") this.#applyWebhook(handle, webhook);
    else if (handle.attempt.sentAt !== undefined && !handle.attempt.files) {
      void driver.run(handle, handle.attempt.job ? "poll" : "search");
    }
    await this.#answer(driver);
    return true;
  }

  /** The alarm. It starts work and returns: a slow provider delays no tick. */
  tick(): void {
    this.#alarm.markFired();
    this.#open?.driver.advance("tick");
  }

  #applyWebhook(handle: Handle, { jobId, status }: Webhook & { type: "verified" }): void {
    const { job } = handle.attempt;
    // Word of another job is not ours, and word that a known job has started may be stale.
    if (job && (job.id !== jobId || status.type === "running")) return;
    handle.apply(status);
  }

  async #answer(driver: Driver, waitMs = 0): Promise<void> {
    driver.advance("change");
    await driver.settle(waitMs);
    await driver.report();
  }

  /** Gives the provider a moment to answer. If it takes longer, the work goes on unwatched. */
  async #briefly(work: Promise<unknown>): Promise<void> {
    const done = new AbortController();
    void work.then(() => done.abort());
    await this.#ports.clock.sleep(TICK_MS, done.signal);
  }

  #take(record: BatchRecord): Open {
    if (this.#open) return this.#open;
    const now = this.#ports.clock.now();
    this.#alarm.setNoLaterThan(now + TICK_MS, now);
    this.#ports.store.create(record.header, record.tasks);
    return this.#adopt(record);
  }

  #adopt({ header, tasks }: Omit<BatchRecord, "confirmed">): Open {
    const journal = new Journal(this.#ports, this.#alarm, header, tasks);
    this.#open = { journal, driver: new Driver(journal, this.#ports, this.#alarm) };
    return this.#open;
  }
}
