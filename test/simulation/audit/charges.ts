// No charge without a deliberate act.

import { DAY } from "../../../src/time.ts";
import { attemptsIn, ENDED, UNRESOLVED } from "./records.ts";

const PLAN_ABOVE_USD = 1;

/** Callers spell one wish in several ways, which differ only in white space and composition. */
function wishOf({ actor, soul, model }, { prompt, references }) {
  const words = prompt.normalize("NFD").split(/\s+/).filter(Boolean);
  return JSON.stringify([actor, soul, model, words, references.map(({ id }) => id).sort()]);
}

function needsPlan({ header, tasks }) {
  const prices = tasks.map(({ spec }) => spec.priceUsd ?? Infinity);
  return header.kind === "video" || prices.reduce((sum, price) => sum + price) > PLAN_ABOVE_USD;
}

export class Charges {
  /** Every task, oldest first: `{ batch, id, wish }`. */
  #tasks = [];
  #confirmed = new Set();
  /** The role behind the latest cancel. */
  #canceller;
  /** The reconciliations that have told a caller that they recovered nothing. */
  #fruitless = new Set();
  /** The retries that have reached a batch, and that no cancel has taken back. */
  #retries = new Set();
  #retriedBatches = new Set();

  constructor(service, records) {
    Object.assign(this, { service, records });
  }

  #violate(detail) {
    this.service.world.violate("no charge without a deliberate act", detail);
  }

  seeLibraryCall(method, [, subject]) {
    if (method === "confirmBatch") this.#confirmed.add(subject);
    if (method !== "admit") return;
    this.#confirmed.add(subject.confirm);
    this.#seeNewBatch(subject);
  }

  seeRetry(batch, role, taskId, request) {
    this.#retries.add({ batch, taskId, role, ...request });
    this.#retriedBatches.add(batch);
  }

  seeCancel(batch, role, taskId = undefined) {
    this.#canceller = role;
    for (const retry of this.#retries) {
      if (retry.batch !== batch || (taskId && retry.taskId !== taskId)) continue;
      const { state } = this.records.task(batch, retry.taskId).progress.current;
      if (role === "owner" || ENDED.includes(state)) this.#retries.delete(retry);
    }
  }

  seeDismissal({ spec }) {
    if (this.#canceller !== "owner") this.#violate(`an agent dismissed ${spec.id}`);
  }

  seeReconciliation(taskId, { id, recovered }) {
    if (!recovered) this.#fruitless.add(`${taskId} ${id}`);
  }

  /** A paid call has reached the provider. */
  seeSubmission(submission) {
    const [id, secret] = submission.webhookPath.split("/").slice(-2);
    const found = this.records.attempts([id]).find(({ attempt }) => attempt.secret === secret);
    if (found?.job) return this.#violate(`${secret} of ${id} was sent twice`);
    if (found?.attempt.sentAt === undefined) {
      return this.#violate(`${secret} is not on disk as sent`);
    }
    if (needsPlan(this.records.batch(id)) && !this.#confirmed.has(id)) {
      this.#violate(`nobody confirmed the plan ${id}`);
    }
    if (!this.records.ledgerEntry(found)?.reserved) {
      this.service.world.violate("budgets hold", `nothing is reserved for ${secret} of ${id}`);
    }
  }

  seeNewAttempt(header, task) {
    const { id } = task.spec;
    const replaced = task.progress.earlier.at(-1);
    this.service.world.reached.add(`${replaced.state} is retried`);
    const retries = [...this.#retries].filter(
      ({ taskId, attempt }) => taskId === id && attempt === replaced.number,
    );
    if (retries.length === 0) this.#violate(`no standing retry names ${id}/${replaced.number}`);

    const job = this.records.jobOf(replaced);
    if (UNRESOLVED.includes(replaced.state) || (job && !job.end)) {
      const isAcknowledged = retries.some(
        ({ role, acknowledge }) => role === "owner" && this.#fruitless.has(`${id} ${acknowledge}`),
      );
      if (!isAcknowledged && replaced.error?.code !== "dismissed") {
        this.#violate(`${id} was ${replaced.state}, and the owner has not accepted the risk`);
      }
    }

    const own = this.#tasks.findIndex((other) => other.id === id);
    const rival = this.#guards(header.id, [this.#tasks[own].wish]).find(
      ({ isOpen, index }) => isOpen || index > own,
    );
    if (rival) this.#violate(`the retry of ${id} repeats ${rival.id}`);
  }

  #seeNewBatch({ again }) {
    const rows = this.service.libraryHost.disk.read(
      `SELECT header, spec FROM tasks JOIN batches ON batches.seq = batch_seq
       WHERE tasks.seq > ? ORDER BY tasks.seq`,
      this.#tasks.length,
    );
    const tasks = rows.map((row) => {
      const [header, spec] = [JSON.parse(row.header), JSON.parse(row.spec)];
      return { batch: header.id, id: spec.id, wish: wishOf(header, spec) };
    });
    const wishes = tasks.map(({ wish }) => wish);
    const named = this.#tasks.findLastIndex(
      ({ batch, wish }) => batch === again && wishes.includes(wish),
    );
    for (const { id, isOpen, index } of this.#guards(undefined, wishes)) {
      const isNewTake = !isOpen && (index <= named || this.#retriedBatches.has(again));
      if (isNewTake) this.service.world.reached.add("a deliberate new take");
      else this.#violate(`${tasks[0].batch} repeats ${id}`);
    }
    this.#tasks.push(...tasks);
  }

  /** The tasks of other batches with one of these wishes that are open, or were billed within a day. */
  #guards(ownBatch, wishes) {
    return this.#tasks.flatMap(({ batch, id, wish }, index) => {
      if (batch === ownBatch || !wishes.includes(wish)) return [];
      const task = this.records.task(batch, id);
      // A late result can open an ended task again, which the Library cannot know at once.
      const end = task?.progress.current.timeline.find(({ state }) => ENDED.includes(state));
      if (!end) return [{ id, index, isOpen: true }];
      const isBilled = attemptsIn(task).some((attempt) => this.records.jobOf(attempt)?.billedUsd);
      return isBilled && this.service.world.now < end.at + DAY ? [{ id, index }] : [];
    });
  }
}
