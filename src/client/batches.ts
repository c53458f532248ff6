import { interrupted, nextStep } from "../contract/advice.ts";
import { AvatarsError } from "../contract/errors.ts";
import { DEFAULTS } from "../contract/limits.ts";
import type {
  Batch,
  BatchQuery,
  BatchRequest,
  Page,
  Reconciled,
  RetryRequest,
  Task,
  TaskState,
} from "../contract/mod.ts";
import { isUnresolved, needsAttention } from "../contract/states.ts";
import { SECOND } from "../time.ts";
import { type AbortOption, path, type RequestOptions, type Transport } from "./transport.ts";

export interface WaitOption extends AbortOption {
  /** Seconds for which the service holds its answer while anything is in progress. At most 45. */
  wait?: number;
}

export interface FollowOptions extends AbortOption {
  /** When to stop waiting: 960 by default. The batch itself carries on. */
  timeoutSeconds?: number;
  /** Called as soon as the batch has an id, and then every few seconds. */
  onProgress?: (batch: Batch) => void | Promise<void>;
}

/** Proxies cut a longer silence. */
const LONG_WAIT_SECONDS = 30;
const PROGRESS_SECONDS = 2;

/** An accepted batch is worth waiting out a restart or a deploy for. */
const RESTART_MS = 20 * SECOND;

/** How long past its timeout a caller waits for the answer that is then due. */
const GRACE_MS = 5 * SECOND;

export type Finding = Omit<Reconciled, "batch"> & { task_id: string; attempt: number };

/** The named task, or else those whose state fits. */
function pickTasks(
  batch: Batch,
  taskId: string | undefined,
  fits: (state: TaskState) => boolean,
): Task[] {
  const tasks = batch.tasks.filter((task) => (taskId ? task.id === taskId : fits(task.state)));
  if (tasks.length > 0 || !taskId) return tasks;
  throw new AvatarsError(
    "not_found",
    `Batch ${batch.id} has no such task. Read the batch for its task ids.`,
  );
}

export class Batches {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Sends a request once. A plan is thrown as `confirmation_required`. */
  submit(request: BatchRequest, options?: WaitOption): Promise<Batch> {
    const json = { ...request, request_id: request.request_id ?? crypto.randomUUID() };
    return this.#call<Batch>("POST", "/internal/batches", { ...options, json }).catch((error) => {
      throw error instanceof AvatarsError ? error.about(json) : error;
    });
  }

  get(id: string, options?: WaitOption): Promise<Batch> {
    return this.#call("GET", path`/internal/batches/${id}`, options);
  }

  list(query: Partial<BatchQuery> = {}, options?: AbortOption): Promise<Page<Batch>> {
    return this.#transport.json("GET", "/internal/batches", { ...options, query });
  }

  confirm(id: string, options?: WaitOption): Promise<Batch> {
    return this.#call("POST", path`/internal/batches/${id}/confirm`, options);
  }

  /** Cancels one task, or every task. */
  cancel(id: string, task?: string, options?: WaitOption): Promise<Batch> {
    const target = task
      ? path`/internal/batches/${id}/tasks/${task}`
      : path`/internal/batches/${id}`;
    return this.#call("POST", `${target}/cancel`, options);
  }

  reconcile(id: string, task: string, options?: WaitOption): Promise<Reconciled> {
    return this.#call("POST", path`/internal/batches/${id}/tasks/${task}/reconcile`, options);
  }

  retry(id: string, task: string, json: RetryRequest, options?: WaitOption): Promise<Batch> {
    return this.#call("POST", path`/internal/batches/${id}/tasks/${task}/retry`, {
      ...options,
      json,
    });
  }

  /** Reconciles one task, or else every task whose outcome is unresolved. */
  async reconcileAll(
    before: Batch,
    taskId?: string,
  ): Promise<{ batch: Batch; findings: Finding[] }> {
    let batch = before;
    const findings: Finding[] = [];
    for (const { id, attempt } of pickTasks(before, taskId, isUnresolved)) {
      const { batch: after, ...found } = await this.reconcile(batch.id, id);
      findings.push({ task_id: id, attempt, ...found });
      batch = after;
    }
    return { batch, findings };
  }

  /** Retries one task, or else every task that needs attention. `attempt` is by default the first. */
  async retryAll(
    before: Batch,
    taskId?: string,
    { attempt, acknowledge }: Partial<RetryRequest> = {},
  ): Promise<Batch> {
    let batch = before;
    const tasks = pickTasks(before, taskId, needsAttention);
    // Were the default the last attempt, a blind repeat of this call would replace the one it began.
    const retried = tasks.find((task) => task.attempt > 1 && needsAttention(task.state));
    if (retried && attempt === undefined) {
      throw new AvatarsError(
        "invalid_request",
        `Task ${retried.id} has been retried already, and is ${retried.state}. To replace that attempt too, give attempt ${retried.attempt}.`,
        { batch_id: batch.id },
      );
    }
    for (const task of tasks) {
      batch = await this.retry(batch.id, task.id, { attempt: attempt ?? 1, acknowledge });
    }
    return batch;
  }

  /** Submits, and follows the batch until nothing is in progress or the time is up. */
  run(request: BatchRequest, options: FollowOptions = {}): Promise<Batch> {
    const timeoutSeconds = options.timeoutSeconds ?? request.timeout_seconds;
    // One id for every try, and for the error if none gets through.
    const named = { ...request, request_id: request.request_id ?? crypto.randomUUID() };
    return this.#follow(
      (first) => this.submit(named, first),
      { ...options, timeoutSeconds },
      named,
    );
  }

  /** Follows a batch until nothing is in progress or the time is up. */
  follow(id: string, options: FollowOptions = {}): Promise<Batch> {
    return this.#follow((first) => this.get(id, first), options, { batch_id: id });
  }

  async #follow(
    begin: (options: WaitOption) => Promise<Batch>,
    { timeoutSeconds = DEFAULTS.timeoutSeconds, onProgress, signal: stop }: FollowOptions,
    ids: { batch_id?: string; request_id?: string },
  ): Promise<Batch> {
    const deadline = Date.now() + timeoutSeconds * SECOND;
    const overdue = AbortSignal.timeout(Math.ceil(timeoutSeconds * SECOND) + GRACE_MS);
    const signal = stop ? AbortSignal.any([stop, overdue]) : overdue;
    const waitFor = (seconds: number) =>
      Math.max(0, Math.min(seconds, (deadline - Date.now()) / SECOND));

    let batch = await begin({ signal, wait: waitFor(onProgress ? 0 : PROGRESS_SECONDS) }).catch(
      (error) => {
        throw overdue.aborted
          ? this.#transport.unreachable("it gave no answer in time").about(ids)
          : error;
      },
    );
    const { id, replayed } = batch;
    await onProgress?.(batch);
    while (batch.state === "in_progress" && Date.now() < deadline) {
      const wait = waitFor(onProgress ? PROGRESS_SECONDS : LONG_WAIT_SECONDS);
      try {
        const read = await this.#call<Batch>("GET", path`/internal/batches/${id}`, {
          signal,
          wait,
          patienceMs: RESTART_MS,
        });
        // Only the first answer knows that this was a replay, and that must not be lost.
        batch = { ...read, replayed, next: nextStep({ ...read, replayed }) };
      } catch (error) {
        if (overdue.aborted) break;
        throw error instanceof AvatarsError ? interrupted(batch, error) : error;
      }
      await onProgress?.(batch);
    }
    return batch;
  }

  #call<Answer>(
    method: string,
    route: string,
    { wait, ...call }: WaitOption & RequestOptions = {},
  ): Promise<Answer> {
    return this.#transport.json(method, route, { ...call, query: { wait } });
  }
}
