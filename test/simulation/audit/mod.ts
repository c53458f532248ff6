// The auditor sees what callers ask, what reaches each disk, and what the providers bill. It uses
// none of the product's rules: each promise is stated again here, in its own terms.

import { isDeepStrictEqual } from "node:util";
import { Charges } from "./charges.ts";
import { checkMoney } from "./money.ts";
import { Pictures } from "./pictures.ts";
import { Privacy } from "./privacy.ts";
import { AT_REST, attemptsIn, Records } from "./records.ts";

export class Auditor {
  constructor(service) {
    this.service = service;
    this.records = new Records(service);
    this.charges = new Charges(service, this.records);
    this.pictures = new Pictures(service, this.records);
    this.privacy = new Privacy(service);
  }

  /** Sees a call that has arrived, and may give a function that sees its reply. */
  seeLibraryCall(method, args) {
    this.charges.seeLibraryCall(method, args);
    return this.privacy.seeLibraryCall(method, args);
  }

  seeBatchCall(id, method, [, ...args]) {
    if (method === "handleWebhook") this.pictures.seeWebhook(...args);
    if (method === "retry") this.charges.seeRetry(id, ...args);
    if (method === "cancel") this.charges.seeCancel(id, ...args);
    if (method !== "reconcile") return undefined;
    return ({ value = [] }) => {
      for (const finding of value) this.charges.seeReconciliation(finding);
    };
  }

  seeCommit(tasksBefore, after) {
    const { world } = this.service;
    for (const [index, task] of after.tasks.entries()) {
      if (task === tasksBefore?.[index]) continue;
      const were = tasksBefore ? attemptsIn(tasksBefore[index]) : [];
      for (const attempt of attemptsIn(task)) {
        const was = were[attempt.number - 1];
        if (was?.state === attempt.state) continue;
        world.trace?.(after.header.id, task.spec.id, attempt.number, attempt.state, attempt.charge);
        const [from, to] = attempt.timeline.slice(-2);
        if (to) world.reached.add(`${from.state} > ${to.state}`);
        if (attempt.error) world.reached.add(attempt.error.code);
        if (attempt.files && attempt !== task.progress.current) world.reached.add("extra_assets");
        if (!was && attempt.number > 1) this.charges.seeNewAttempt(after.header, task);
        if (attempt.error?.code === "dismissed") this.charges.seeDismissal(task);
      }
    }
  }

  /** Once the faults have stopped and nothing is left to happen. */
  checkAtRest() {
    const { world, libraryHost } = this.service;
    const copies = libraryHost.disk.read(
      `SELECT batches.id AS batch, confirmed, tasks.id, progress FROM tasks
       JOIN batches ON batches.seq = batch_seq`,
    );
    for (const { batch, confirmed, id, progress } of copies) {
      const task = this.records.task(batch, id);
      if (!task || !attemptsIn(task).every(({ state }) => AT_REST.includes(state))) {
        return world.violate("all work settles", `${id} is ${task?.progress.current.state}`);
      }
      const { error, since, while: wishes } = task.progress.current;
      // Only a service that was off can let a confirmed plan expire.
      if (confirmed && error?.code === "plan_expired" && since > this.pictures.calmSince) {
        world.violate("all work settles", `${id} was confirmed, and never began`);
      }
      if (wishes.retryWanted) {
        world.violate("all work settles", `${id} still awaits its retry`);
      }
      if (!isDeepStrictEqual(JSON.parse(progress), JSON.parse(JSON.stringify(task.progress)))) {
        world.violate("the Library agrees with each batch", `its copy of ${id} differs`);
      }
    }
    checkMoney(this.service, this.records);
    for (const model of this.service.impatientModels) model.checkBill();
    const waiting =
      "SELECT 1 FROM plan_requests JOIN batches ON batches.seq = plan_requests.plan_seq";
    if (libraryHost.disk.read(waiting).length > 0) {
      world.violate("all work settles", "a planned request is left");
    }
    this.pictures.checkAtRest();
    this.privacy.checkAtRest();
  }
}
