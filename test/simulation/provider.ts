// The providers. They know nothing of Avatars' records, so their bill is the judge.

import { DAY, HOUR, MINUTE, SECOND } from "../../src/time.ts";
import { fileNamed } from "./bucket.ts";
import { Place } from "./network.ts";

export const MODELS = {
  "inline/cheap": { priceUsd: 0.25, isSynchronous: true },
  "polled/cheap": { priceUsd: 0.25, isSearchable: true },
  "signed/dear": { priceUsd: 0.5, isSearchable: true, webhooks: "verified" },
  "signed/unpriced": { priceUsd: null, webhooks: "verified" },
  "hinting/cheap": { priceUsd: 0.25, isSearchable: true, webhooks: "hint" },
};

/** What Avatars sets aside for a model of no known price. */
export const UNPRICED_USD = 1;

/** Bytes that outputs and uploads sometimes share, as a model that draws by rule would make them. */
export const COMMON_BYTES = ["bytes-a", "bytes-b", "bytes-c", "bytes-d"];

const failed = (code, charge) => ({ type: "failed", failure: { code, message: code }, charge });

export class Provider extends Place {
  /** By submission id: every job that was ever accepted. */
  jobs = new Map();
  #throttledUntil = 0;

  constructor(world, { witnessSubmission, sendWebhook }) {
    super(world);
    Object.assign(this, { witnessSubmission, sendWebhook });
  }

  /** The paid call. A synchronous model answers only once it is done. */
  submit(submission, answer, fail) {
    const { world } = this;
    this.witnessSubmission(submission);
    if (world.happens("throttledForMinutes")) this.#throttledUntil = world.now + 2 * MINUTE;
    if (world.now < this.#throttledUntil || world.happens("throttled")) {
      return answer({ type: "throttled", reason: "429" });
    }
    if (world.happens("refused")) return answer(failed("provider_refused", "none"));
    const job = this.#accept(submission);
    if (world.happens("paidAnswerLost")) {
      return world.after(world.random.span(5, 20 * SECOND), fail);
    }
    if (!job.model.isSynchronous) return answer({ type: "running", job: { id: job.id } });
    world.after(job.doneAt - world.now, () => answer(this.statusOf(job)));
  }

  statusOf(job) {
    const { now } = this.world;
    if (now < job.doneAt) return { type: "running", job: { id: job.id } };
    if (job.end) return job.end;
    if (now >= job.erasedAt) return { type: "erased" };
    return { type: "finished", job: { id: job.id }, costUsd: job.reportedUsd };
  }

  poll(submission) {
    const job = this.jobs.get(submission.id);
    const isDenied = this.world.now < job.knownAt || this.world.now >= job.forgottenAt;
    return isDenied ? { type: "denied" } : this.statusOf(job);
  }

  search(submission) {
    const job = this.jobs.get(submission.id);
    const isListed = job && this.world.now >= job.listedAt && this.world.now < job.forgottenAt;
    if (!isListed) return { type: "no_match", detail: "Not listed." };
    return { type: "match", status: this.statusOf(job), detail: "Listed." };
  }

  download(submission) {
    const { now } = this.world;
    const job = this.jobs.get(submission.id);
    const isThere = now >= job.reachableAt && now < Math.min(job.erasedAt, job.forgottenAt);
    return isThere ? job.file : undefined;
  }

  cancel(submission) {
    const { world } = this;
    const job = this.jobs.get(submission.id);
    if (world.now >= job.doneAt || world.random.chance(0.3)) return;
    job.doneAt = world.now;
    this.#endBadly(job, (charge) => ({ type: "cancelled", charge }));
    this.#report(job);
  }

  #accept(submission) {
    const { world } = this;
    const { random, now } = world;
    const model = MODELS[submission.model];
    const id = `job-${this.jobs.size + 1}`;
    const delayIf = (fault, mostMs) => (world.happens(fault) ? random.span(SECOND, mostMs) : 0);
    const endIf = (fault, from) => (world.happens(fault) ? from + random.span(50, HOUR) : Infinity);
    const isStuck = !model.isSynchronous && world.happens("jobStuck");
    const doneAt = now + (isStuck ? DAY + HOUR : random.span(100, 15 * SECOND));
    const priceUsd = model.priceUsd ?? UNPRICED_USD;
    const reportedUsd = random.chance(0.3) ? priceUsd / 2 : undefined;
    const job = {
      id,
      submission,
      model,
      file: fileNamed(`ast_${id}`, random.chance(0.2) ? random.pick(COMMON_BYTES) : `bytes-${id}`),
      reportedUsd,
      billedUsd: reportedUsd ?? priceUsd,
      doneAt,
      listedAt: now + delayIf("jobListedLate", 20 * MINUTE),
      knownAt: now + delayIf("jobDeniedAtFirst", 30 * SECOND),
      reachableAt: doneAt + 20 * delayIf("outputUnreachable", MINUTE),
      forgottenAt: endIf("jobForgotten", now),
      erasedAt: model.isSynchronous ? Infinity : endIf("outputErased", doneAt),
    };
    if (world.happens("jobFails")) this.#endBadly(job, (charge) => failed("job_failed", charge));
    this.jobs.set(submission.id, job);
    world.trace?.("provider accepts", id, submission.webhookPath);
    this.#report(job);
    world.after(doneAt - now, () => this.#report(job));
    return job;
  }

  /** With no picture. What the provider then says of the charge is true, but may be vague. */
  #endBadly(job, wordFor) {
    const { random } = this.world;
    const charge = random.pick(["none", "none", "possible", "certain"]);
    const isBilled = charge === "certain" || (charge === "possible" && random.chance(0.5));
    job.end = wordFor(charge);
    job.billedUsd = isBilled ? (job.model.priceUsd ?? UNPRICED_USD) : 0;
  }

  #report(job) {
    const type = job.model.webhooks;
    if (!type) return;
    const webhook =
      type === "hint" ? { type } : { type, jobId: job.id, status: this.statusOf(job) };
    const delayMs = this.world.random.span(1, 5 * MINUTE);
    this.world.after(delayMs, () => this.sendWebhook(job.submission.webhookPath, webhook));
  }
}
