import { THE_OWNER } from "../../src/library/mod.ts";
import { SECOND } from "../../src/time.ts";
import { AT_REST, UNRESOLVED } from "./audit/records.ts";
import { Curators, SOUL } from "./curators.ts";
import { MODELS } from "./provider.ts";

const SUBJECTS = ["a café\nat night", "a fox"];
const SPELLINGS = [
  (prompt) => prompt,
  (prompt) => ` ${prompt}\n`,
  (prompt) => prompt.normalize("NFD"),
  (prompt) => prompt.replace("\n", "\r\n"),
];

/** The same people, as they spend. What they know is often stale, and they do not read the advice. */
export class Callers extends Curators {
  requests = [];
  /** By id, as last seen. */
  batches = new Map();
  #answered = new Map();
  #entries = 0;

  constructor(service, agents) {
    super(service, agents);
    this.models = [0, 1].map(() => this.random.pick(Object.keys(MODELS)));
  }

  ask() {
    const { random } = this;
    const task = () => ({
      prompt: random.pick(SUBJECTS),
      references: this.assets.length > 0 && random.chance(0.4) ? [random.pick(this.assets)] : [],
    });
    return this.#submit(this.anyone(0.1), {
      kind: random.chance(0.1) ? "video" : "image",
      model: random.pick(this.models),
      soul: random.chance(0.25) ? SOUL : undefined,
      tasks: Array.from({ length: random.chance(0.03) ? 6 : random.pick([1, 1, 1, 2]) }, task),
    });
  }

  /** Sends an earlier request again: as it was, or under a new id, reworded, or with `again`. */
  askAgain() {
    const { random } = this;
    const earlier = random.pick(this.requests);
    if (!earlier) return this.ask();
    const { actor, request, batchId } = earlier;
    const tasks = request.tasks.map((task) => ({
      ...task,
      prompt: random.pick(SPELLINGS)(task.prompt.trim().replace("\r", "")),
      aspect: random.pick([undefined, "1:1"]),
    }));
    const fresh = { ...request, tasks, request_id: undefined };
    const ways = [
      request,
      { ...request, confirm: batchId },
      { ...request, tasks: [{ prompt: "something else" }] },
      fresh,
      fresh,
      { ...fresh, tasks: [tasks[0], { prompt: "something more" }] },
      { ...fresh, again: batchId },
      { ...fresh, again: batchId },
    ];
    return this.#submit(actor, random.pick(ways));
  }

  read() {
    return this.#onTask([], (batches, id) => batches.read(id, this.#waitSeconds()));
  }

  confirm() {
    return this.#onTask(["planned"], (batches, id) => batches.confirm(id, this.#waitSeconds()));
  }

  /** A host puts a plan to its user. Whatever they answer, the model then tries its own `confirm`. */
  showDialog() {
    return this.#onTask(["planned"], async (batches, id) => {
      await this.library.noteDialogShown(THE_OWNER, id);
      return batches.confirm(id, 0, this.random.chance(0.3));
    });
  }

  /** A batch file, whose entries the Library starts by itself once their plan is confirmed. */
  async askJointly() {
    const { random, service } = this;
    const actor = this.anyone(0.1);
    const requests = Array.from({ length: random.pick([3, 5]) }, (_, index) => ({
      request_id: `entry-${++this.#entries}`,
      kind: "image",
      model: random.pick(this.models),
      tasks: [{ prompt: SUBJECTS[index] ?? `page ${this.#entries}` }],
    }));
    const plan = (confirm) =>
      service.attempt(() => service.as(actor).planJointly({ requests, jobs: 2, confirm }));
    const batch = (await plan()).error?.details?.batch;
    if (!batch) return;
    this.#learn(batch);
    if (random.chance(0.6)) await plan(batch.id);
  }

  cancel() {
    return this.#onTask([], (batches, id, task) => this.#cancel(batches, id, task));
  }

  retry() {
    return this.#onTask(["failed", "cancelled", ...UNRESOLVED], async (batches, id, task) => {
      const acknowledge = this.random.chance(0.1) ? "rec_made_up" : undefined;
      const request = { attempt: task.attempt, acknowledge };
      const retry = this.random.chance(0.3)
        ? batches.retryAll(id, request)
        : batches.retry(id, task.id, request);
      if (this.random.chance(0.5)) return retry;
      // The same picture by another way, while the retry is still being admitted.
      if (this.random.chance(0.4)) return (await Promise.all([retry, this.#askAnew(id)]))[0];
      // A change of mind, at once or when the retry seems to have failed.
      const outcome = this.service.attempt(() => retry);
      if (this.random.chance(0.5)) await outcome;
      return this.#cancel(batches, id, task);
    });
  }

  reconcile() {
    return this.#onTask([...UNRESOLVED, "cancelled"], async (batches, id, task) => {
      const { reconciliation_id: acknowledge, batch } = await batches.reconcile(id, task.id, 0);

      if (this.random.chance(0.3)) return batch;
      await this.service.world.sleep(this.random.span(1, 20 * SECOND));
      const actor = this.random.chance(0.8) ? THE_OWNER : this.#actorOf(batch);
      const sent = this.requests.findLast(({ batchId }) => batchId === id);
      if (sent && this.random.chance(0.2)) {
        await this.#submit(actor, {
          ...sent.request,
          request_id: undefined,
          again: id,
          acknowledge,
        });
        return batch;
      }
      return this.service.as(actor).retry(id, task.id, { attempt: task.attempt, acknowledge });
    });
  }

  async #askAnew(batchId) {
    const { actor, request } = this.requests.findLast((sent) => sent.batchId === batchId) ?? {};
    if (!request) return;
    await this.service.world.sleep(this.random.span(4, 5 * SECOND));
    await this.#submit(actor, { ...request, request_id: undefined, again: batchId });
  }

  async #submit(actor, body) {
    const { world } = this.service;
    const request = { ...body, request_id: body.request_id ?? `request-${this.requests.length}` };
    const sent = { actor, request };
    this.requests.push(sent);
    const submit = () => this.service.as(actor).submit(request, this.#waitSeconds());
    const { value, error } = await this.service.attempt(submit);
    sent.batchId = value?.batch.id ?? error.details?.batch_id;
    if (error?.code === "confirmation_required") {
      this.#learn(await this.service.as(actor).read(sent.batchId, 0));
      if (this.random.chance(0.5)) await this.#submit(actor, { ...request, confirm: sent.batchId });
    }
    if (!value) return;
    this.#learn(value.batch);
    if (value.batch.replayed) world.reached.add(`replayed by ${value.batch.replayed}`);
    const answer = JSON.stringify([value.batch.id, request.tasks]);
    if ((this.#answered.get(request.request_id) ?? answer) !== answer) {
      world.violate("a request id means one request", `${request.request_id} got ${answer}`);
    }
    this.#answered.set(request.request_id, answer);
  }

  #cancel(batches, id, task) {
    return batches.cancel(id, this.random.chance(0.5) ? task.id : undefined);
  }

  /** Acts on a task that was last seen in one of these states, or else on one that was moving. */
  async #onTask(states, act) {
    const { random } = this;
    const all = [...this.batches.values()].flatMap((batch) =>
      batch.tasks.map((task) => ({ batch, task })),
    );
    const chosen =
      random.pick(all.filter(({ task }) => states.includes(task.state))) ??
      random.pick(all.filter(({ task }) => !AT_REST.includes(task.state))) ??
      random.pick(all);
    if (!chosen) return this.ask();
    const actor = random.chance(0.3) ? THE_OWNER : this.#actorOf(chosen.batch);
    this.#learn(await act(this.service.as(actor), chosen.batch.id, chosen.task));
  }

  #learn(batch) {
    this.batches.set(batch.id, batch);
    for (const { asset } of batch.tasks) {
      if (asset && !this.assets.includes(asset.id)) this.assets.push(asset.id);
    }
  }

  #actorOf(batch) {
    return this.agents.find(({ name }) => name === batch.actor) ?? THE_OWNER;
  }

  #waitSeconds() {
    return this.random.pick([0, 0, 1, 4]);
  }
}
