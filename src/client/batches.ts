import { interrupted } from "../contract/advice.ts";
import { AvatarsError } from "../contract/errors.ts";
import { DEFAULTS } from "../contract/limits.ts";
import type {
  Batch,
  BatchQuery,
  BatchReconciled,
  BatchRequest,
  BatchRetried,
  BatchRetryRequest,
  JointRequest,
  Page,
  Quote,
  Receipt,
  Reconciled,
  RetryRequest,
  WaitQuery,
} from "../contract/mod.ts";
import { SECOND, systemClock } from "../time.ts";
import {
  type AbortOption,
  idempotencyKey,
  path,
  type RequestOptions,
  type Transport,
} from "./transport.ts";

export interface WaitOption extends AbortOption {
  /** Seconds for which the service holds its answer while anything is in progress. At most 45. */
  wait?: number;
}

interface SeenOption {
  /** When a batch's ending counts as seen: by default, as soon as it is in an answer. */
  seen?: WaitQuery["seen"];
}

type BatchOptions = WaitOption & SeenOption;

export interface FollowOptions extends AbortOption, SeenOption {
  /** When to stop waiting: 960 by default. The batch itself carries on. */
  timeoutSeconds?: number;
  /** Called as soon as the batch has an id, and then every few seconds. */
  onProgress?: (batch: Batch) => void | Promise<void>;
}

/** An accepted batch is worth waiting out a restart or a deploy for. */
const RESTART_MS = 20 * SECOND;
const RECONNECT_MS = 200;

/** How long past its timeout a caller waits for the answer that is then due. */
const GRACE_MS = 10 * SECOND;

const batchPath = (id: string) => path`/internal/batches/${id}`;
const taskPath = (id: string, task: string) => path`/internal/batches/${id}/tasks/${task}`;

const withId = (request: BatchRequest) => ({
  ...request,
  request_id: request.request_id ?? crypto.randomUUID(),
});

/** A later read knows neither that the first answer was a replay, nor the order that it asked for. */
function continuing(first: Batch, read: Batch): Batch {
  const { replayed, notice } = first;
  const tasks = first.tasks.flatMap(({ id }) => read.tasks.find((task) => task.id === id) ?? []);
  return { ...read, tasks, replayed, notice, next: notice ? `${notice} ${read.next}` : read.next };
}

export class Batches {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Sends a request once. A plan is thrown as `confirmation_required`. */
  submit(request: BatchRequest, options?: BatchOptions): Promise<Batch> {
    const json = withId(request);
    return this.#call<Batch>("POST", "/internal/batches", { ...options, json }).catch((error) => {
      throw error instanceof AvatarsError ? error.about(json) : error;
    });
  }

  /** What these requests would cost together. Nothing is stored or sent. */
  quote(requests: BatchRequest[]): Promise<Quote> {
    return this.#transport.json("POST", "/internal/quotes", { json: { requests } });
  }

  /** Throws the one plan that these requests need together. If it returns, send each of them. */
  async planJointly(json: JointRequest): Promise<void> {
    await this.#transport.json("POST", "/internal/plans", { json });
  }

  get(id: string, options?: BatchOptions): Promise<Batch> {
    return this.#call("GET", batchPath(id), options);
  }

  list(query: Partial<BatchQuery> = {}, options?: AbortOption): Promise<Page<Batch>> {
    return this.#transport.json("GET", "/internal/batches", { ...options, query });
  }

  /** Starts a plan. If this caller may not, the plan is thrown as `confirmation_required`. */
  confirm(
    id: string,
    { in_dialog, ...options }: BatchOptions & { in_dialog?: boolean } = {},
  ): Promise<Batch> {
    return this.#call("POST", `${batchPath(id)}/confirm`, { ...options, json: { in_dialog } });
  }

  /** To be called before a host's dialog about a plan. After it, only a yes there is `in_dialog`. */
  async noteDialog(id: string): Promise<void> {
    await this.#transport.json("POST", `${batchPath(id)}/dialog`);
  }

  /** Cancels one task, or every task. */
  cancel(id: string, task?: string, options?: WaitOption): Promise<Batch> {
    return this.#call("POST", `${task ? taskPath(id, task) : batchPath(id)}/cancel`, options);
  }

  reconcile(id: string, task: string, options?: WaitOption): Promise<Reconciled> {
    return this.#call("POST", `${taskPath(id, task)}/reconcile`, options);
  }

  /** Reconciles one task, or else every task with an unknown outcome. */
  reconcileAll(id: string, task_id?: string, options?: BatchOptions): Promise<BatchReconciled> {
    return this.#call("POST", `${batchPath(id)}/reconcile`, { ...options, json: { task_id } });
  }

  retry(id: string, task: string, json: RetryRequest, options?: WaitOption): Promise<Batch> {
    return this.#call("POST", `${taskPath(id, task)}/retry`, { ...options, json });
  }

  /** Retries several tasks: by default, all that need attention. A refusal is one task's outcome. */
  retryAll(
    id: string,
    json: BatchRetryRequest = {},
    options?: BatchOptions,
  ): Promise<BatchRetried> {
    return this.#call("POST", `${batchPath(id)}/retry`, {
      ...options,
      json,
      headers: idempotencyKey(),
    });
  }

  /** Ends a wait with `seen: "on_receipt"`, and frees the output keys of what was saved. */
  async sendReceipt(batch: Pick<Batch, "id" | "tasks">, json: Receipt): Promise<void> {
    const ticket = this.#transport.ticketFor(batch.id);
    for (const id of ticketedIds(batch)) this.#transport.tickets.delete(id);
    await this.#transport.json("POST", `${batchPath(batch.id)}/receipt`, { ...ticket, json });
  }

  /** Submits, and follows the batch until nothing is in progress or the time is up. */
  run(request: BatchRequest, options: FollowOptions = {}): Promise<Batch> {
    const timeoutSeconds = options.timeoutSeconds ?? request.timeout_seconds;
    const json = withId(request);
    const first = { method: "POST", route: "/internal/batches", json };
    return this.#follow(first, { ...options, timeoutSeconds }).catch((error) => {
      throw error instanceof AvatarsError ? error.about(json) : error;
    });
  }

  /** Follows a batch until nothing is in progress or the time is up. */
  follow(id: string, options: FollowOptions = {}): Promise<Batch> {
    return this.#follow({ method: "GET", route: batchPath(id) }, options);
  }

  /** One streamed answer lasts the whole wait. If it breaks off, the batch is read in another. */
  async #follow(
    first: { method: string; route: string; json?: unknown },
    { timeoutSeconds = DEFAULTS.timeoutSeconds, onProgress, seen, signal: stop }: FollowOptions,
  ): Promise<Batch> {
    const deadline = Date.now() + timeoutSeconds * SECOND;
    const overdue = AbortSignal.timeout(Math.ceil(timeoutSeconds * SECOND) + GRACE_MS);
    const signal = stop ? AbortSignal.any([stop, overdue]) : overdue;
    let batch: Batch | undefined;
    let toldAt = 0;
    let isOver = false;
    for (;;) {
      const before = batch;
      const { method, route, json } = before
        ? { method: "GET", route: batchPath(before.id), json: undefined }
        : first;
      const query = { wait: Math.max(0, (deadline - Date.now()) / SECOND), seen };
      const options = { json, query, signal, patienceMs: before && RESTART_MS };
      try {
        for await (const { name, data } of this.#transport.events(method, route, options)) {
          const event = data as { batch: Batch; ticket?: string } | undefined;
          if (event) batch = before ? continuing(before, event.batch) : event.batch;
          // Heartbeats come in bursts when the service is testing the connection.
          if (!batch || (!event && Date.now() - toldAt < SECOND)) continue;
          toldAt = Date.now();
          if (event?.ticket) this.#keepTicket(batch, event.ticket);
          await onProgress?.(batch);
          isOver = name === "result";
        }
        // The stream is read to its end, which leaves the connection fit for the next call.
        if (batch && isOver) return batch;
      } catch (error) {
        if (overdue.aborted && batch) return batch;
        if (overdue.aborted) throw this.#transport.unreachable("it gave no answer in time");
        throw before && error instanceof AvatarsError ? interrupted(before, error) : error;
      }
      await systemClock.sleep(RECONNECT_MS, signal);
    }
  }

  #keepTicket(batch: Batch, ticket: string): void {
    for (const id of ticketedIds(batch)) this.#transport.tickets.set(id, ticket);
  }

  #call<Answer>(
    method: string,
    route: string,
    { wait, seen, ...options }: BatchOptions & RequestOptions = {},
  ): Promise<Answer> {
    return this.#transport.json(method, route, { ...options, query: { wait, seen } });
  }
}

const ticketedIds = ({ id, tasks }: Pick<Batch, "id" | "tasks">) => [
  id,
  ...tasks.flatMap(({ asset }) => asset?.id ?? []),
];
