import { describe, expect, test } from "vitest";
import { Batch } from "../../src/contract/mod.ts";
import { unique } from "../support/service.ts";
import {
  ask,
  eventually,
  OPENAI,
  REPLICATE,
  reaches,
  refusal,
  useWorld,
} from "../support/world.ts";

const world = useWorld();
const post = (body, headers = {}) =>
  world.service.http("POST", "/internal/batches?wait=30", body, headers);
const times = (count, make) => Promise.all(Array.from({ length: count }, make));

describe.concurrent("the request id", () => {
  test("gives one batch, in the documented shape, and its picture", async () => {
    const request = ask(unique());
    const first = await post(request);
    const second = await post({ ...request, timeout_seconds: 5 });

    expect([first.status, second.status]).toEqual([201, 200]);
    expect(Batch.parse(first.body)).toEqual(first.body);
    expect(first.body).toMatchObject({ state: "succeeded", replayed: null, actor: "owner" });
    expect(first.body.tasks[0]).toMatchObject({ attempt: 1, charge: "certain", error: null });
    expect(second.body).toMatchObject({ id: first.body.id, replayed: "request_id" });
    const original = await world.service.http("GET", first.body.tasks[0].asset.url);
    expect(original.bytes.equals(world.openai.picture(request.tasks[0].prompt))).toBe(true);
  });

  test.for([
    ["one id", () => "shared"],
    ["fifty ids", unique],
  ])("fifty requests at once under %s are one charge", async ([name, idOf]) => {
    const prompt = unique();
    const answers = await times(50, () => post(ask(prompt, { request_id: name + idOf() })));

    expect(answers.filter(({ status }) => status === 201)).toHaveLength(1);
    expect(new Set(answers.map(({ body }) => `${body.id} ${body.state}`)).size).toBe(1);
    expect(world.openai.charges(prompt)).toBe(1);
  });

  test("with another body is refused, naming the field", async () => {
    const request = ask(unique());
    const { body: batch } = await post(request);
    const { status, body } = await post({
      ...request,
      tasks: [{ ...request.tasks[0], aspect: "16:9" }],
    });

    expect(status).toBe(422);
    expect(body.error).toMatchObject({
      code: "request_conflict",
      batch_id: batch.id,
      request_id: request.request_id,
    });
    expect(body.error.message).toContain("tasks[0].aspect");
  });

  test("is not used up by a refusal, and may come as a header", async () => {
    const { request_id, ...body } = ask(unique());
    const refused = await post({ ...body, soul: "nobody" }, { "Idempotency-Key": request_id });
    const accepted = await post(body, { "Idempotency-Key": request_id });

    expect([refused.status, accepted.status]).toEqual([400, 201]);
    expect(accepted.body.request_id).toBe(request_id);
  });

  test("belongs to its actor, and so does the batch", async () => {
    const [one, other] = await times(2, () => world.service.agent());
    const request = ask(unique());
    const [ones, others] = [await one.generate(request), await other.generate(request)];

    expect(others.id).not.toBe(ones.id);
    expect((await other.http("GET", `/internal/batches/${ones.id}`)).status).toBe(404);
    expect((await other.http("POST", `/internal/batches/${ones.id}/cancel`)).status).toBe(404);
    expect((await other.batches.list()).items.map(({ id }) => id)).toEqual([others.id]);
    expect((await world.service.owner.batches.get(ones.id)).actor).toBe(one.name);
  });
});

describe.concurrent("twins", () => {
  test("are known through spacing, line ends, Unicode form and labels", async () => {
    const word = unique();
    const first = await post(ask(`caf\u00e9\n${word}`));
    const request = ask("", { tasks: [{ prompt: `  cafe\u0301\r\n${word} `, label: "other" }] });
    const twin = await post(request);

    expect(twin.body).toMatchObject({ id: first.body.id, replayed: "twin" });
    expect(twin.body.next).toMatch(new RegExp(`^Nothing new was made.*again: "${first.body.id}"`));
    expect((await post({ ...request, tasks: [{ prompt: "changed" }] })).status).toBe(422);
  });

  test("are what the provider would be sent, however the settings are spelled", async () => {
    const prompt = unique();
    const same = [
      {},
      { aspect: "1:1" },
      { size: "1024x1024" },
      { quality: "medium" },
      { quality: "normal", seed: 7 },
      { options: {} },
    ];
    for (const settings of same) await post(ask("", { tasks: [{ prompt, ...settings }] }));
    expect(world.openai.charges(prompt)).toBe(1);

    for (const settings of [
      { aspect: "16:9" },
      { quality: "high" },
      { options: { background: "opaque" } },
    ]) {
      await post(ask("", { tasks: [{ prompt, ...settings }] }));
    }
    expect(world.openai.charges(prompt)).toBe(4);
  });

  test("are answered in the order in which the repeat lists its tasks", async () => {
    const tasks = [{ prompt: unique() }, { prompt: unique() }];
    await post(ask("", { tasks }));
    const repeat = ask("", { tasks: tasks.toReversed() });

    for (const { body } of [await post(repeat), await post(repeat)]) {
      expect(body.tasks.map(({ prompt }) => ({ prompt }))).toEqual(repeat.tasks);
    }
  });

  test("are filed in the package, and under the labels, that the repeat names", async () => {
    const { packages } = world.service.owner;
    const [prompt, one, other] = [unique(), unique(), unique()];
    const { body } = await post(ask("", { package: one, tasks: [{ prompt, label: "happy" }] }));
    await post(ask("", { package: other, tasks: [{ prompt, label: "glad" }] }));

    const asset = { id: body.tasks[0].asset.id };
    expect((await packages.get(one)).items).toMatchObject([{ label: "happy", asset }]);
    expect((await packages.get(other)).items).toMatchObject([{ label: "glad", asset }]);
    expect((await world.service.owner.assets.search({ q: other })).items).toMatchObject([asset]);
    expect(world.openai.charges(prompt)).toBe(1);

    const newer = await post(
      ask("", { package: other, tasks: [{ prompt: unique(), label: "glad" }] }),
    );
    expect((await packages.get(other)).items[0].asset.id).toBe(newer.body.tasks[0].asset.id);
  });

  test("`again` makes one new take, however often that call is repeated", async () => {
    const prompt = unique();
    const { body: first } = await post(ask(prompt));
    const takes = await times(5, () => post(ask(prompt, { again: first.id })));

    expect(new Set(takes.map(({ body }) => body.id)).size).toBe(1);
    expect(takes[0].body.id).not.toBe(first.id);
    expect(world.openai.charges(prompt)).toBe(2);
  });

  test("`again` in other words waits until the batch that it names has ended", async () => {
    const [prompt, reworded] = [unique(), unique()];
    world.replicate.script(prompt, { finishAfterMs: 600_000 });
    const first = await world.service.owner.batches.submit(ask(prompt, { model: REPLICATE }));
    await reaches(world.service.owner, first.id, "running");
    const early = await post(ask(reworded, { again: first.id }));

    expect(early.body.error).toMatchObject({ code: "already_requested", batch_id: first.id });
    expect(world.openai.charges(reworded)).toBe(0);

    await world.service.owner.batches.cancel(first.id);
    await reaches(world.service.owner, first.id, "cancelled");
    expect((await post(ask(reworded, { again: first.id }))).status).toBe(201);
  });

  test("equal tasks in one request are variations", async () => {
    const prompt = unique();
    const { body } = await post(ask("", { tasks: [{ prompt }, { prompt }, { prompt }] }));

    expect(new Set(body.tasks.map(({ asset }) => asset.sha256)).size).toBe(3);
  });

  test("an overlap names the twin and creates nothing", async () => {
    const [old, fresh] = [unique(), unique()];
    const { body: first } = await post(ask(old));
    const { status, body } = await post(ask("", { tasks: [{ prompt: old }, { prompt: fresh }] }));

    expect([status, body.error.code]).toEqual([409, "already_requested"]);
    expect(body.error.message).toContain(`${first.tasks[0].id} of batch ${first.id}`);
    expect(world.openai.charges(fresh)).toBe(0);
  });

  test("a task that ended with no charge guards nothing, and cannot then be retried over its successor", async () => {
    const prompt = unique();
    world.openai.script(prompt, { submit: ["400"] });
    const { body: failed } = await post(ask(prompt));
    const second = await post(ask(prompt));
    const retried = await refusal(
      world.service.owner.batches.retry(failed.id, failed.tasks[0].id, { attempt: 1 }),
    );

    expect(failed.tasks[0]).toMatchObject({ state: "failed", charge: "none", cost_usd: 0 });
    expect([second.status, second.body.state]).toEqual([201, "succeeded"]);
    expect(retried.code).toBe("already_requested");
    expect(world.openai.charges(prompt)).toBe(1);
  });
});

describe.concurrent("while an outcome is unknown", () => {
  async function uncertainTask(model = OPENAI, provider = world.openai) {
    const agent = await world.service.agent();
    const prompt = unique();
    provider.script(prompt, { submit: ["drop"], hidden: true });
    const batch = await agent.batches.run(ask(prompt, { model }));
    expect(batch.tasks[0]).toMatchObject({ state: "uncertain", charge: "possible" });
    return { agent, prompt, id: batch.id, task: batch.tasks[0].id };
  }

  test("an agent reaches no second charge through cancel, retry or again", async () => {
    const { agent, prompt, id, task } = await uncertainTask();

    expect((await refusal(agent.batches.retry(id, task, { attempt: 1 }))).code).toBe(
      "reconcile_first",
    );
    expect((await refusal(agent.batches.cancel(id))).code).toBe("forbidden");
    expect((await refusal(agent.batches.cancel(id, task))).code).toBe("forbidden");
    const { outcome, reconciliation_id: acknowledge } = await agent.batches.reconcile(id, task);
    expect(outcome).toBe("unsearchable");
    expect((await refusal(agent.batches.retry(id, task, { attempt: 1 }))).code).toBe(
      "reconcile_first",
    );
    expect((await refusal(agent.batches.retry(id, task, { attempt: 1, acknowledge }))).code).toBe(
      "forbidden",
    );
    expect(await agent.batches.run(ask(prompt, { again: id }))).toMatchObject({
      id,
      replayed: "twin",
    });
    expect(world.openai.charges(prompt)).toBe(1);
    expect((await agent.spend()).reserved_usd).toBeGreaterThan(0);
  });

  test("the owner's acknowledgement buys exactly one more attempt", async () => {
    const { prompt, id, task } = await uncertainTask();
    const { batches } = world.service.owner;

    expect(
      (await refusal(batches.retry(id, task, { attempt: 1, acknowledge: "rec_guess" }))).code,
    ).toBe("reconcile_first");
    const { reconciliation_id: acknowledge } = await batches.reconcile(id, task);
    await times(5, () => batches.retry(id, task, { attempt: 1, acknowledge }));

    expect((await reaches(world.service.owner, id, "succeeded")).tasks[0].attempt).toBe(2);
    expect(world.openai.charges(prompt)).toBe(2);
  });

  test("a result that turns up after a retry is kept, and booked once", async () => {
    const { agent, prompt, id, task } = await uncertainTask(REPLICATE, world.replicate);
    const { owner } = world.service;
    const { outcome, reconciliation_id: acknowledge } = await owner.batches.reconcile(id, task);
    await owner.batches.retry(id, task, { attempt: 1, acknowledge }, { wait: 30 });
    world.replicate.script(prompt, { hidden: false });

    expect(outcome).toBe("no_match");
    await eventually(async () =>
      expect((await agent.batches.get(id)).tasks[0].extra_assets).toHaveLength(1),
    );
    const [late] = (await agent.batches.get(id)).tasks[0].extra_assets;
    expect(Buffer.from(await agent.assets.download(late))).toEqual(
      world.replicate.jobs(prompt)[0].outputs[0],
    );
    expect(await agent.spend()).toMatchObject({ spent_usd: 0.006, reserved_usd: 0 });
  });

  test("reconciling recovers a job that is listed late", async () => {
    const { agent, prompt, id, task } = await uncertainTask(REPLICATE, world.replicate);
    world.replicate.script(prompt, { hidden: false });

    const { outcome, batch } = await agent.batches.reconcile(id, task, { wait: 30 });
    expect([outcome, batch.state]).toEqual(["match", "succeeded"]);
    expect(world.replicate.charges(prompt)).toBe(1);
  });

  test("each caller is shown the actions that it may take", async () => {
    const { agent, id, task } = await uncertainTask();
    const { owner } = world.service;
    const actions = () =>
      Promise.all(
        [agent, owner].map(async ({ batches }) => (await batches.get(id)).tasks[0].actions),
      );

    expect(await actions()).toEqual([["reconcile"], ["reconcile", "cancel"]]);
    await agent.batches.reconcile(id, task);
    expect(await actions()).toEqual([
      ["reconcile"],
      ["reconcile", "retry", "acknowledge", "cancel"],
    ]);
    await owner.batches.cancel(id);
    expect(await actions()).toEqual([["reconcile"], ["reconcile", "retry", "acknowledge"]]);
  });

  test("a dismissal opens no way to a second charge but the owner's acknowledgement", async () => {
    const { agent, prompt, id, task } = await uncertainTask();
    const { owner } = world.service;
    await owner.batches.cancel(id);

    for (const { batches } of [agent, owner]) {
      expect((await refusal(batches.retry(id, task, { attempt: 1 }))).code).toBe("reconcile_first");
      expect((await refusal(batches.run(ask(`${prompt}!`, { again: id })))).code).toBe(
        "reconcile_first",
      );
    }
    expect(await agent.batches.run(ask(prompt, { again: id }))).toMatchObject({
      id,
      may_take_again: false,
    });
    expect((await refusal(owner.generate(ask(prompt, { again: id })))).code).toBe(
      "reconcile_first",
    );
    const { reconciliation_id: acknowledge } = await agent.batches.reconcile(id, task);
    expect((await refusal(agent.generate(ask(prompt, { again: id, acknowledge })))).code).toBe(
      "forbidden",
    );

    expect([world.openai.charges(prompt), world.openai.charges(`${prompt}!`)]).toEqual([1, 0]);

    await owner.generate(ask(prompt, { again: id, acknowledge }));
    expect(world.openai.charges(prompt)).toBe(2);
  });

  test("a dismissed task is still looked for, unasked", async () => {
    const { prompt, id } = await uncertainTask(REPLICATE, world.replicate);
    await world.service.owner.batches.cancel(id);
    world.replicate.script(prompt, { hidden: false });

    await reaches(world.service.owner, id, "succeeded");
    expect(world.replicate.charges(prompt)).toBe(1);
  });

  test("reconciling looks at a replaced attempt too", async () => {
    const { agent, prompt, id, task } = await uncertainTask(REPLICATE, world.replicate);
    const { batches } = world.service.owner;
    const { reconciliation_id: acknowledge } = await batches.reconcile(id, task);
    const retried = await batches.retry(id, task, { attempt: 1, acknowledge }, { wait: 30 });
    expect(retried.tasks[0]).toMatchObject({ state: "succeeded", actions: ["reconcile"] });
    world.replicate.script(prompt, { hidden: false });

    const { batch } = await agent.batches.reconcileAll(id);
    expect(batch.tasks[0]).toMatchObject({ extra_assets: [{}], actions: [] });
  });

  test("a retry of a whole batch says what became of each task", async () => {
    const agent = await world.service.agent();
    const [failed, lost] = [unique(), unique()];
    world.openai.script(failed, { submit: ["400"] });
    world.openai.script(lost, { submit: ["drop"] });
    const { id } = await agent.batches.run(
      ask("", { tasks: [{ prompt: failed }, { prompt: lost }] }),
    );
    const retry = () => agent.http("POST", `/internal/batches/${id}/retry?wait=30`);

    expect((await retry()).body).toMatchObject({
      items: [
        { outcome: "started", error: null },
        { outcome: "refused", error: { code: "reconcile_first" } },
      ],
      batch: { tasks: [{ state: "succeeded", attempt: 2 }, { state: "uncertain" }] },
    });
    expect((await retry()).body.items).toMatchObject([{ outcome: "refused" }]);
    expect([world.openai.charges(failed), world.openai.charges(lost)]).toEqual([1, 1]);
  });

  test("the owner can dismiss the task, which takes it off the pending list", async () => {
    const { agent, id } = await uncertainTask();
    const pending = async () => (await agent.batches.list({ pending: true })).items.length;

    expect(await pending()).toBe(1);
    expect((await world.service.owner.batches.cancel(id)).tasks[0]).toMatchObject({
      state: "cancelled",
      charge: "possible",
    });
    expect(await pending()).toBe(0);
  });
});

describe.concurrent("a batch in progress", () => {
  test("carries on past its timeout, and past a caller who leaves", async () => {
    const { owner } = world.service;
    const prompt = unique();
    const hold = world.openai.hold(prompt, "submit");
    const leaving = new AbortController();
    const request = ask(prompt, { timeout_seconds: 0.2 });
    const left = refusal(owner.batches.submit(request, { wait: 45, signal: leaving.signal }));
    await hold.reached;
    leaving.abort();
    await left;

    const { details, code } = await refusal(owner.generate(request));
    expect(code).toBe("timed_out");
    expect(await owner.batches.get(details.batch_id)).toMatchObject({
      state: "in_progress",
      timed_out: true,
    });
    hold.release();
    expect((await owner.batches.follow(details.batch_id)).state).toBe("succeeded");
    expect(world.openai.charges(prompt)).toBe(1);
  });

  test("makes four calls at a time, and a cancel ends only what is still queued", async () => {
    const { owner } = world.service;
    const prompt = unique();
    const hold = world.openai.hold(prompt, "submit");
    const { id } = await owner.batches.submit(ask("", { tasks: Array(6).fill({ prompt }) }));
    await eventually(() => expect(world.openai.charges(prompt)).toBe(4));
    await owner.batches.cancel(id);
    hold.release();

    const { tasks } = await owner.batches.follow(id);
    expect(tasks.map(({ state, charge }) => `${state} ${charge}`)).toEqual([
      ...Array(4).fill("succeeded certain"),
      ...Array(2).fill("cancelled none"),
    ]);
    expect(world.openai.charges(prompt)).toBe(4);
  });

  test("a copy that failed is retried without generating", async () => {
    const agent = await world.service.agent();
    const prompt = unique();
    world.replicate.script(prompt, { download: "500" });
    const { id, tasks } = await agent.batches.run(ask(prompt, { model: REPLICATE }));
    expect(tasks[0]).toMatchObject({ state: "copy_failed", charge: "certain" });
    expect(await agent.batches.reconcile(id, tasks[0].id)).toMatchObject({
      outcome: "match",
      recovered: false,
    });

    world.replicate.script(prompt, { download: "ok" });
    const batch = await agent.batches.retry(id, tasks[0].id, { attempt: 1 }, { wait: 30 });
    expect(batch.tasks[0]).toMatchObject({ state: "succeeded", attempt: 1 });
    expect(world.replicate.charges(prompt)).toBe(1);
  });
});
