// The real Library, batches, batch service and pacer, wired as in durable-objects/ but to parts that fail.

import { BatchRunner, Pacer } from "../../src/batch/mod.ts";
import { AvatarsError } from "../../src/contract/errors.ts";
import { BatchService } from "../../src/http/batch-service.ts";
import { Library } from "../../src/library/mod.ts";
import { writePointer } from "../../src/publishing/pointers.ts";
import { Auditor } from "./audit/mod.ts";
import { Bucket } from "./bucket.ts";
import { BatchDisk, LibraryDisk } from "./disks.ts";
import { emberFor } from "./ember.ts";
import { Host } from "./host.ts";
import { OUTSIDE, Outage } from "./network.ts";
import { MODELS, Provider } from "./provider.ts";

/** Low enough for runs to meet them. */
const LOW_LIMITS = { activeBatches: 4, rate: { submits: 60, polls: 120 } };

const quote = ({ model, tasks }) => ({ model, pricesUsd: tasks.map(() => MODELS[model].priceUsd) });

export class Service {
  batchHosts = new Map();
  impatientModels = [];
  #secrets = 0;
  #offUntil = 0;

  constructor(world, limits) {
    this.limits = { ...LOW_LIMITS, ...limits };
    this.world = world;
    this.bucket = new Bucket(world, () => this.auditor.privacy.checkPublic());
    this.provider = new Provider(world, {
      witnessSubmission: (submission) => this.auditor.charges.seeSubmission(submission),
      sendWebhook: (path, webhook) => this.attempt(() => this.#receiveWebhook(path, webhook)),
    });
    this.libraryHost = new Host(
      world,
      "library",
      new LibraryDisk(() => this.auditor?.charges.seeNewBatches()),
      (life, alarm) => {
        const pacer = new Pacer(life.clock, () => this.limits.rate);
        const library = this.#newLibrary(life, alarm, pacer);
        return { operations: library.operations(), pacer, tick: () => library.tick() };
      },
    );
    this.auditor = new Auditor(this);
    this.library = this.#libraryFor(OUTSIDE);
  }

  /** The service as one actor uses it. Each method waits for its last argument's seconds, if any. */
  as(actor) {
    const explain = (error) =>
      error instanceof Outage ? new AvatarsError("unavailable", "No answer.") : error;
    const batch = (id) => this.#batchFor(OUTSIDE, id);
    const flood = { count() {}, isFlooded: this.world.happens("flood") };
    const batches = new BatchService(
      { library: this.library, batch, flood, origin: "", explain },
      actor,
    );
    const waiting = (wait = 0) => (typeof wait === "number" ? { wait, seen: "on_answer" } : wait);
    return {
      async submit(request, wait) {
        const { follow, isNew } = await batches.submit(request);
        return { batch: await follow(waiting(wait)), isNew };
      },
      planJointly: (request) => batches.planJointly(request),
      read: (id, wait) => batches.read(id, waiting(wait)),
      confirm: (id, wait, inDialog = false) => batches.confirm(id, inDialog, waiting(wait)),
      cancel: (id, taskId) => batches.cancel(id, taskId, waiting()),
      retryAll: async (id, request = {}) => {
        const { items, batch } = await batches.retry(id, request, waiting());
        for (const { error } of items) if (error) this.world.reached.add(error.code);
        return batch;
      },
      retry(id, task_id, request) {
        return this.retryAll(id, { ...request, tasks: [{ task_id }] });
      },
      async reconcile(id, taskId, wait) {
        const { items, batch } = await batches.reconcile(id, taskId, waiting(wait));
        return { ...items[0], batch };
      },
    };
  }

  /** Gives `{ value }` or `{ error }`. A caller may meet a refusal or an outage, and nothing else. */
  async attempt(work) {
    try {
      return { value: await work() };
    } catch (error) {
      if (error instanceof AvatarsError) this.world.reached.add(error.code);
      else if (!(error instanceof Outage)) this.world.violate("nothing breaks", error.stack);
      return { error };
    }
  }

  /** Every object dies, as at a deploy or a `kill -9`, and none runs for `ms`. */
  switchOff(ms) {
    this.#offUntil = this.world.now + ms;
    for (const host of [this.libraryHost, ...this.batchHosts.values()]) {
      host.crash();
      host.goDown(ms);
    }
  }

  #libraryFor(caller) {
    const witness = (method, args) => this.auditor.seeLibraryCall(method, args);
    return this.libraryHost.stub(caller, "operations", witness);
  }

  #batchFor(caller, id) {
    if (!this.batchHosts.has(id)) {
      const disk = new BatchDisk((before, after) => this.auditor.seeCommit(before, after));
      const host = new Host(this.world, id, disk, (life, alarm) => {
        const runner = this.#newRunner(life, disk.store(alarm));
        return { runner, tick: () => runner.tick() };
      });
      host.downUntil = this.#offUntil;
      this.batchHosts.set(id, host);
    }
    const witness = (method, args) => this.auditor.seeBatchCall(id, method, args);
    return this.batchHosts.get(id).stub(caller, "runner", witness);
  }

  #commonPorts({ clock }) {
    const log = (event, { cause }) => {
      const isExpected = /^(Outage|unavailable|already_requested|budget_exceeded)/.test(cause);
      if (event.endsWith("_error") && !isExpected) this.world.violate("nothing breaks", cause);
    };
    return { clock, log, newSecret: () => `secret-${++this.#secrets}` };
  }

  #newLibrary(life, alarm, pacer) {
    const { bucket } = this;
    return new Library({
      ...this.#commonPorts(life),
      sql: this.libraryHost.disk,
      alarm,
      publicStore: {
        point: (path, pointer) => writePointer(bucket.binding(life), path, pointer),
        erase: (id) => bucket.ask(life, () => bucket.erase(id)),
      },
      startBatch: (record) => this.#batchFor(life, record.header.id).start(record),
      isAwaited: (id) => this.#batchFor(life, id).isAwaited(),
      providerInput: (_, { settings }) => settings.aspect ?? "1:1",
      quote,
      freeTurn: (provider) => pacer.freeTurn(provider),
      activeBatchLimit: this.limits.activeBatches,
    });
  }

  #newRunner(life, store) {
    return new BatchRunner({
      ...this.#commonPorts(life),
      store,
      library: this.#libraryFor(life),
      pacing: this.libraryHost.stub(life, "pacer"),
      rateLimitOf: () => this.limits.rate,
      ember: emberFor(life, this.provider, this.bucket),
    });
  }

  async #receiveWebhook(path, webhook) {
    const [id, secret] = path.split("/").slice(-2);
    await this.#batchFor(OUTSIDE, id).handleWebhook(
      await this.library.batchRecord(id),
      secret,
      webhook,
    );
  }
}
