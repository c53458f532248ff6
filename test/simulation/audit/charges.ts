// No charge without a deliberate act.

import { DAY } from "../../../src/time.ts";
import { attemptsIn, ENDED, UNRESOLVED } from "./records.ts";

const PLAN_ABOVE_USD = 1;

const isDismissed = ({ error }) => error?.code === "dismissed";

/** Callers spell one picture in several ways, which differ in white space, composition and stated defaults. */
function pictureOf({ actor, soul, model }, { prompt, references }) {
  const words = prompt.normalize("NFD").split(/\s+/).filter(Boolean);
  return JSON.stringify([actor, soul, model, words, references.map(({ id }) => id).sort()]);
}

function needsPlan({ header, tasks }) {
  const prices = tasks.map(({ spec }) => spec.priceUsd ?? Infinity);
  return header.kind === "video" || prices.reduce((sum, price) => sum + price) > PLAN_ABOVE_USD;
}

export class Charges {
  /** Every task, oldest first: `{ batch, id, picture }`. */
  #tasks = [];
  #confirmed = new Set();
  #dialogsShown = new Set();
  /** By request id. */
  #requests = new Map();
  /** The tasks whose unknown outcome the owner has accepted a new take of. */
  #acknowledged = new Set();
  /** The role behind the latest cancel. */
  #canceller;
  /** The reconciliations that have told a caller that they recovered nothing. */
  #emptySearches = new Set();
  /** The retries that have reached a batch, and that no cancel has taken back. */
  #retries = new Set();
  #retriedBatches = new Set();

  constructor(service, records) {
    Object.assign(this, { service, records });
  }

  #violate(detail) {
    this.service.world.violate("no charge without a deliberate act", detail);
  }

  seeLibraryCall(method, [caller, subject, inDialog]) {
    if (method === "noteDialogShown") this.#dialogsShown.add(subject);
    if (method === "confirmBatch") this.#seeConfirmation(caller, subject, inDialog);
    if (!["admit", "repeat", "planJointly"].includes(method)) return;
    this.#seeConfirmation(caller, subject.confirm, false);
    this.#requests.set(subject.request_id, subject);
    if (caller.role !== "owner" || !subject.acknowledge) return;
    for (const { spec } of this.records.batch(subject.again)?.tasks ?? []) {
      if (this.#emptySearches.has(`${spec.id} ${subject.acknowledge}`)) {
        this.#acknowledged.add(spec.id);
      }
    }
  }

  #seeConfirmation({ role, confirmed_by }, id, inDialog) {
    const counts = { user: inDialog || !this.#dialogsShown.has(id), owner: false, agent: true };
    if (role === "owner" || counts[confirmed_by]) this.#confirmed.add(id);
  }

  seeRetry(batch, role, { tasks, attempt = 1, acknowledge }) {
    const ids =
      tasks?.map(({ task_id }) => task_id) ??
      this.records.batch(batch)?.tasks?.map(({ spec }) => spec.id);
    for (const taskId of ids ?? []) {
      this.#retries.add({ batch, taskId, role, attempt, acknowledge });
    }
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

  seeReconciliation({ task_id, reconciliation_id, recovered }) {
    if (!recovered) this.#emptySearches.add(`${task_id} ${reconciliation_id}`);
  }

  /** A paid call has reached the provider. */
  seeSubmission(submission) {
    const [id, secret] = submission.webhookPath.split("/").slice(-2);
    const found = this.records.attempts([id]).find(({ attempt }) => attempt.secret === secret);
    if (found?.job) return this.#violate(`${secret} of ${id} was sent twice`);
    if (found?.attempt.sentAt === undefined) {
      return this.#violate(`${secret} is not on disk as sent`);
    }
    const [{ planId, isJoint }] = this.service.libraryHost.disk.read(
      `SELECT coalesce(plan.id, own.id) AS planId, coalesce(plan.joint_plan, own.joint_plan) AS isJoint
       FROM batches own LEFT JOIN batches plan ON plan.seq = own.plan_seq WHERE own.id = ?`,
      id,
    );
    if ((isJoint || needsPlan(this.records.batch(id))) && !this.#confirmed.has(planId)) {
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
    if (UNRESOLVED.includes(replaced.state) || isDismissed(replaced) || (job && !job.end)) {
      const isAcknowledged = retries.some(
        ({ role, acknowledge }) =>
          role === "owner" && this.#emptySearches.has(`${id} ${acknowledge}`),
      );
      if (!isAcknowledged) {
        this.#violate(`${id} was ${replaced.state}, and the owner has not accepted the risk`);
      }
    }

    const own = this.#tasks.findIndex((other) => other.id === id);
    const rival = this.#guards(header.id, [this.#tasks[own].picture]).find(
      ({ isOpen, index }) => isOpen || index > own,
    );
    if (rival) this.#violate(`the retry of ${id} repeats ${rival.id}`);
  }

  /** After each of the Library's commits. */
  seeNewBatches() {
    const rows = this.service.libraryHost.disk.read(
      `SELECT header, spec FROM tasks JOIN batches ON batches.seq = batch_seq
       WHERE tasks.seq > ? ORDER BY tasks.seq`,
      this.#tasks.length,
    );
    for (const text of new Set(rows.map(({ header }) => header))) {
      const specs = rows
        .filter(({ header }) => header === text)
        .map(({ spec }) => JSON.parse(spec));
      this.#seeNewBatch(JSON.parse(text), specs);
    }
  }

  #seeNewBatch(header, specs) {
    for (const model of this.service.impatientModels) model.seeNewBatch(header);
    const { again } = this.#requests.get(header.requestId) ?? {};
    const tasks = specs.map((spec) => ({
      batch: header.id,
      id: spec.id,
      picture: pictureOf(header, spec),
    }));
    const pictures = tasks.map(({ picture }) => picture);
    const named = this.#tasks.findLastIndex(
      ({ batch, picture }) => batch === again && pictures.includes(picture),
    );
    for (const { id, isOpen, index } of this.#guards(undefined, pictures)) {
      const isNewTake = !isOpen && (index <= named || this.#retriedBatches.has(again));
      if (isNewTake) this.service.world.reached.add("a deliberate new take");
      else this.#violate(`${tasks[0].batch} repeats ${id}`);
    }
    this.#tasks.push(...tasks);
  }

  /** The tasks of other batches with one of these pictures that are open, or were billed within a day. */
  #guards(ownBatch, pictures) {
    return this.#tasks.flatMap(({ batch, id, picture }, index) => {
      if (batch === ownBatch || !pictures.includes(picture)) return [];
      const task = this.records.task(batch, id);
      if (this.#acknowledged.has(id)) return [];
      if (task && isDismissed(task.progress.current)) return [{ id, index, isOpen: true }];
      // A late result can open an ended task again, which the Library cannot know at once.
      const end = task?.progress.current.timeline.find(({ state }) => ENDED.includes(state));
      if (!end) return [{ id, index, isOpen: true }];
      const isBilled = attemptsIn(task).some((attempt) => this.records.jobOf(attempt)?.billedUsd);
      return isBilled && this.service.world.now < end.at + DAY ? [{ id, index }] : [];
    });
  }
}
