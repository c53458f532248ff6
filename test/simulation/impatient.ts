// A model that wants one picture, stops waiting or is killed, and asks again in the ways that real
// ones do. It never means a second picture, so the provider's bill for its subject is the judge.

import { THE_OWNER } from "../../src/library/mod.ts";
import { HOUR, MINUTE, SECOND } from "../../src/time.ts";

const TRIES = 4;

/** Nothing is promised past a day. */
const PATIENCE_MS = 20 * HOUR;

const reworded = ({ prompt, ...task }, index) => ({ ...task, prompt: `${prompt}, try ${index}` });
const statedDefault = (task) => ({ ...task, aspect: task.aspect ? undefined : "1:1" });
const otherPath = (task, index) => ({ ...task, output_key: `${task.output_key}-${index}` });

/** Each style is one that a different rule must catch. */
const STYLES = {
  "stated defaults": { changes: [statedDefault] },
  "the same file": { hasFile: true, isShared: true, changes: [reworded, statedDefault] },
  "other words and files": {
    hasFile: true,
    looksFirst: true,
    changes: [reworded, otherPath, (task, index) => otherPath(reworded(task, index), index)],
  },
};

export class ImpatientModel {
  /** The request that it is now waiting for an answer to. */
  #sending;
  #requests = 0;

  /** It has `agents` to itself. The second is another agent that works on the same file. */
  constructor(service, agents, model) {
    Object.assign(this, { service, agents, model, world: service.world });
    this.random = service.world.random;
    this.subject = `wanted once by ${agents[0].name}`;
    this.styleName = this.random.pick(Object.keys(STYLES));
    this.style = STYLES[this.styleName];
  }

  async run() {
    const { random, world, style } = this;
    const giveUpAt = world.now + PATIENCE_MS;
    let task = { prompt: this.subject, output_key: style.hasFile ? this.subject : undefined };
    for (let index = 0; index < TRIES && world.now < giveUpAt; index++) {
      const agent = style.isShared ? random.pick(this.agents) : this.agents[0];
      const { batch, isTold } = await this.#ask(agent, { tasks: [task] }, giveUpAt);
      if (isTold && batch.may_take_again) return this.#finish(agent, batch, giveUpAt);
      if (batch?.tasks[0].state === "uncertain") {
        const retried = await this.#dismissThenRetry(agent, batch, giveUpAt);
        if (retried?.may_take_again) return this.#finish(agent, retried, giveUpAt);
      }
      await world.sleep(random.span(20, 2 * MINUTE));
      task = random.pick(style.changes)(task, index);
    }
  }

  /** The network can deliver a request after its caller has moved on, and no rule can tell. */
  seeNewBatch({ requestId, actor }) {
    const isMine = this.agents.some(({ name }) => name === actor);
    if (isMine && requestId !== this.#sending) this.isExcused = true;
  }

  checkBill() {
    const jobs = [...this.service.provider.jobs.values()].filter(
      ({ submission, end }) => submission.prompt.startsWith(this.subject) && !end,
    );
    if (jobs.length <= 1 || this.isExcused) return;
    const ids = jobs.map(({ id }) => id);
    this.world.violate(
      "one intent, one bill",
      `"${this.subject}" (${this.styleName}) bought ${ids}`,
    );
  }

  /** It has its picture. Another agent that is given the same work must not buy it again. */
  async #finish(agent, { id, tasks: [task] }, giveUpAt) {
    const saved =
      task.asset && this.style.hasFile ? [{ task_id: task.id, output_key: this.subject }] : [];
    await this.service.attempt(() =>
      this.service.library.takeReceipt(agent, id, { seen: true, saved }),
    );
    if (!this.style.isShared || !task.asset) return;
    const other = this.agents.find((each) => each !== agent);
    await this.#ask(
      other,
      { tasks: [{ prompt: task.prompt, output_key: this.subject }] },
      giveUpAt,
    );
  }

  async #dismissThenRetry(agent, { id, tasks: [task] }, giveUpAt) {
    const { service } = this;
    await service.attempt(() => service.as(THE_OWNER).cancel(id, task.id));
    this.world.reached.add("dismiss, then retry");
    if (this.random.chance(0.5)) return this.#retry(agent, id, giveUpAt);
    const prompt = this.random.pick([task.prompt, `${task.prompt}, again`]);
    const { batch } = await this.#ask(agent, { tasks: [{ prompt }], again: id }, giveUpAt);
    // If the first outcome has been learnt meanwhile, this was a deliberate new take.
    const { files, state } = service.auditor.records.task(id, task.id).progress.current;
    if ((files || state === "failed") && batch?.id !== id) this.isExcused = true;
  }

  /** Its answer shows the batch, whose picture may have turned up meanwhile. */
  async #retry(agent, id, giveUpAt) {
    const { service, world, random } = this;
    while (world.now < giveUpAt) {
      const { value, error } = await service.attempt(() => service.as(agent).retryAll(id));
      if (value || (error.code && !error.retryable)) return value;
      await world.sleep(random.span(100, MINUTE));
    }
  }

  /** Sends one request until it has an answer, as the client does. The caller may be killed meanwhile. */
  async #ask(agent, body, giveUpAt) {
    const { service, world, random } = this;
    const request_id = `${this.subject} ${++this.#requests}`;
    const request = {
      ...body,
      request_id,
      kind: "image",
      model: this.model,
      look_first: this.style.looksFirst,
    };
    while (world.now < giveUpAt) {
      const killedAt = random.chance(0.4) ? world.now + random.span(1, 10 * SECOND) : Infinity;
      // As in the runtime, the first two writes to a dead connection succeed.
      let writesLeft = 2;
      let isOver = false;
      const onProgress = async () => {
        if (isOver || (world.now >= killedAt && writesLeft-- <= 0)) {
          throw new Error("The caller has gone.");
        }
      };
      const waiting = {
        wait: random.pick([0, 1, 4, 30]),
        seen: "on_receipt",
        onProgress,
        heartbeat: onProgress,
      };
      this.#sending = request_id;
      const { value, error } = await service.attempt(() =>
        service.as(agent).submit(request, waiting),
      );
      this.#sending = undefined;
      isOver = true;
      if (value) return { batch: value.batch, isTold: world.now < killedAt };
      if (error.code === "already_requested") world.reached.add(`refused for ${this.styleName}`);
      if (error.code && !error.retryable) return { batch: error.details.batch };
      await world.sleep(random.span(100, MINUTE));
    }
    return {};
  }
}
