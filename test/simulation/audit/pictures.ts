// No recoverable picture is lost.

import { MINUTE } from "../../../src/time.ts";

/** Of the hour in which a batch looks again unasked, this much surely holds a look. */
const LOOKS_AGAIN_MS = 35 * MINUTE;

export class Pictures {
  /** When the faults stopped, and whether the owner has since reconciled every task. */
  calmSince = Infinity;
  isReconciled = false;
  #announced = new Set();

  constructor(service, records) {
    Object.assign(this, { service, records });
  }

  seeWebhook(secret, { status }) {
    if (status?.type === "finished") this.#announced.add(secret);
  }

  checkAtRest() {
    const { world, bucket, libraryHost } = this.service;
    const lose = (detail) => world.violate("no recoverable picture is lost", detail);
    const assets = libraryHost.disk.read(
      `SELECT id, task_id, deleted_at, (SELECT group_concat(p.id ORDER BY p.id) FROM lineage
         JOIN assets p ON p.seq = parent WHERE child = a.seq) AS parents FROM assets a`,
    );
    for (const { task, attempt, job } of this.records.attempts()) {
      if (!job || job.end) continue;
      const asset = assets.find(({ id }) => id === job.file.id);
      if (!asset) {
        if (attempt.files || this.#shouldBeFound(attempt, job)) {
          lose(`${job.id} is not in the library, and ${attempt.secret} is ${attempt.state}`);
        }
        if (this.#announced.has(attempt.secret) && attempt.charge !== "certain") {
          lose(`the webhook for ${job.id} was ignored`);
        }
        continue;
      }
      if (asset.deleted_at === null && !bucket.originals.has(asset.id)) {
        lose(`${asset.id} has no bytes`);
      }
      const isKin = job.submission.references.every(({ id }) =>
        asset.parents?.split(",").includes(id),
      );
      if (asset.task_id !== task.spec.id || !isKin) {
        world.violate("every picture keeps its identity", `${asset.id} is filed wrongly`);
      }
    }
  }

  #shouldBeFound(attempt, job) {
    const isAtProvider =
      !job.model.isSynchronous &&
      Math.min(job.erasedAt, job.forgottenAt) === Infinity &&
      (attempt.job || job.model.isSearchable);
    if (!isAtProvider && !this.service.bucket.originals.has(job.file.id)) return false;
    if (this.isReconciled) return true;
    if (attempt.state === "failed") return true;
    const findableAt = Math.max(this.calmSince, job.listedAt, job.reachableAt);
    const looksAgain =
      attempt.while.lookUntil !== undefined ||
      ["outcome_unknown", "copy_failed"].includes(attempt.error?.code);
    return (
      looksAgain &&
      findableAt <
        attempt.timeline.findLast(({ state }) => state !== "cancelled").at + LOOKS_AGAIN_MS
    );
  }
}
