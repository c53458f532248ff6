// Races that are too narrow to leave to chance, each played out once in the simulated world.

import { expect, test } from "vitest";
import { THE_OWNER } from "../../src/library/mod.ts";
import { MINUTE, SECOND } from "../../src/time.ts";
import { OUTSIDE } from "./network.ts";
import { setUp } from "./simulate.ts";
import { World } from "./world.ts";

async function play(script, settings = undefined) {
  const world = new World(1);
  const { service, agents } = await setUp(world, settings);
  const batches = service.as(agents[0]);
  const ask = async (model, waitSeconds) => {
    const request = { request_id: "one", kind: "image", model, tasks: [{ prompt: "a fox" }] };
    const { batch } = await batches.submit(request, waitSeconds);
    return { id: batch.id, task: batch.tasks[0], job: [...service.provider.jobs.values()][0] };
  };
  await Promise.all([script({ world, service, batches, ask }), world.runOut()]);
  service.auditor.checkAtRest();
  await world.runOut();
}

test("a cancel takes back a retry that the Library has yet to admit", () =>
  play(async ({ world, service, batches, ask }) => {
    world.faults = { refused: 1 };
    const { id, task } = await ask("polled/cheap", 5);
    world.faults = {};
    await Promise.all([batches.retry(id, task.id, { attempt: 1 }), batches.cancel(id, task.id)]);
    await world.sleep(MINUTE);
    expect((await batches.read(id, 0)).tasks[0]).toMatchObject({
      state: "failed",
      attempt: 1,
    });
    expect(service.provider.jobs.size).toBe(0);
  }));

test("a waiting caller who may not hurry a job does not put off the alarm's polls", () =>
  play(
    async ({ world, batches, ask }) => {
      const { id, job } = await ask("polled/cheap", 0.05);
      job.doneAt = world.now + 10 * SECOND;
      const batch = await batches.read(id, 15);
      expect(batch.state).toBe("succeeded");
    },
    { rate: { polls: 1 } },
  ));

test("a restart just after a 429 leaves the task queued, not uncertain", () =>
  play(async ({ world, service, batches, ask }) => {
    const { provider } = service;
    provider.submit = (_, answer) => {
      delete provider.submit;
      answer({ type: "throttled", reason: "429" });
      // The answer takes 2 ms, and a call to the Library 4 more.
      world.after(3, () => service.switchOff(0));
    };
    const { id } = await ask("inline/cheap", 0);
    await world.sleep(MINUTE);
    expect((await batches.read(id, 0)).tasks[0]).toMatchObject({
      state: "succeeded",
      attempt: 1,
    });
  }));

test("a reconciliation that a webhook overtakes does not answer that nothing was found", () =>
  play(async ({ world, service, batches, ask }) => {
    const { provider } = service;
    provider.sendWebhook = () => {};
    provider.search = () => ({ type: "no_match", detail: "Not listed." });
    world.faults = { paidAnswerLost: 1 };
    const { id, task, job } = await ask("signed/dear", 45);
    await world.sleep(120 * MINUTE);
    expect(task.state).toBe("uncertain");

    const record = await service.library.batchRecord(id);
    const webhook = { type: "verified", jobId: job.id, status: provider.statusOf(job) };
    provider.search = () => {
      const { secret } = record.tasks[0].progress.current;
      void service.batchHosts
        .get(id)
        .stub(OUTSIDE, "runner")
        .handleWebhook(record, secret, webhook);
      return { type: "no_match", detail: "Not listed." };
    };
    expect(await batches.reconcile(id, task.id, 5)).toMatchObject({
      outcome: "match",
      recovered: true,
    });
  }));

test("an agent can take back a waiting retry beside a task that only the owner may dismiss", () =>
  play(async ({ world, service, batches }) => {
    const outcomes = [{ paidAnswerLost: 1, jobFails: 1 }, { refused: 1 }];
    const { provider } = service;
    const submit = provider.submit.bind(provider);
    provider.submit = (...call) => {
      world.faults = outcomes.shift() ?? {};
      submit(...call);
    };
    const tasks = [{ prompt: "a fox" }, { prompt: "a hen" }];
    const request = { request_id: "two", kind: "image", model: "inline/cheap", tasks };
    const { id, tasks: ended } = (await batches.submit(request, 45)).batch;
    await Promise.all([
      batches.retry(id, ended[1].id, { attempt: 1 }),
      batches.cancel(id, undefined),
    ]);
    await world.sleep(MINUTE);
    expect((await batches.read(id, 0)).tasks).toMatchObject([
      { state: "uncertain" },
      { state: "failed", attempt: 1 },
    ]);
  }));

test("a dismissed copy that did reach storage is recovered after the provider erased it", () =>
  play(async ({ world, service, batches, ask }) => {
    const { id, task, job } = await ask("polled/cheap", 0.05);
    job.reachableAt = Infinity;
    await world.sleep(2 * MINUTE);
    await service.as(THE_OWNER).cancel(id, task.id);
    service.bucket.originals.set(job.file.id, job.file);
    job.erasedAt = world.now;
    const { batch } = await batches.reconcile(id, task.id, 5);
    expect(batch.tasks[0].asset).toMatchObject({ id: job.file.id });
  }));

test.each([
  { batches: 200, allowed: 6, windowMs: SECOND },
  { batches: 60, allowed: 1, windowMs: SECOND },
  { batches: 200, allowed: 50, windowMs: MINUTE },
])(
  "$batches batches keep close to an unstated limit of $allowed in $windowMs ms, and none fails",
  ({ batches, allowed, windowMs }) =>
    play(
      async ({ world, service: { provider }, batches: caller }) => {
        const submit = provider.submit.bind(provider);
        const acceptedAt = [];
        let throttled = 0;
        provider.submit = (submission, answer, fail) => {
          if (world.now - (acceptedAt.at(-allowed) ?? 0) < windowMs) {
            throttled++;
            return answer({ type: "throttled", reason: "429" });
          }
          acceptedAt.push(world.now);
          submit(submission, answer, fail);
        };
        for (let index = 0; index < batches; index++) {
          const tasks = [{ prompt: `fox ${index}` }];
          await caller.submit(
            { request_id: `${index}`, kind: "image", model: "inline/cheap", tasks },
            0,
          );
        }
        await world.sleep(10 * MINUTE);
        expect(acceptedAt).toHaveLength(batches);
        expect(acceptedAt.at(-1) - acceptedAt[0]).toBeLessThan(
          (1.4 * windowMs * batches) / allowed,
        );
        expect(throttled).toBeLessThan(batches);
      },
      { budgetUsd: 100, activeBatches: batches, rate: {} },
    ),
);
