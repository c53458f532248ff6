// Whose word starts a plan, and the one plan of a batch file.

import { describe, expect, test } from "vitest";
import { picture } from "../support/pictures.ts";
import { unique } from "../support/service.ts";
import { connectTools } from "../support/tools.ts";
import {
  agentWorkspace,
  ask,
  batchIdIn,
  eventually,
  OPENAI,
  refusal,
  startWorld,
  useWorld,
  VIDEO,
} from "../support/world.ts";

const PRICED = "openai/a-quarter";
const PRICES = { AVATARS_MODELS: JSON.stringify({ [PRICED]: { price_usd: 0.25 } }) };
const world = useWorld(PRICES);

describe.concurrent.for([
  ["1", "stdio"],
  ["2", "stdio"],
  ["2", "http"],
])("a host with a dialog, as client %s over %s", ([major, over]) => {
  async function host(answers, rights = {}) {
    const user = () => ({ action: answers.shift(), content: { confirm: true } });
    const { call, agent } = await connectTools(world.service, major, over, { user, rights });
    const input = { prompt: unique(), model: VIDEO };
    const video = async (more = {}) => (await call("VideoGen", { ...input, ...more })).data;
    return { agent, input, video, charges: () => world.replicate.charges(input.prompt) };
  }

  test.for(["cancel", "decline"])("after %s, only a yes in it starts the plan", async (no) => {
    const answers = [no, no, no, "accept"];
    const { agent, input, video, charges } = await host(answers);
    const { batch_id: confirm, next } = await video();
    expect(next).toMatch(/^(?!.*confirm:).*\/studio\/batches\//);
    await video({ confirm });
    await video({ confirm, prompt: null });
    const overHttp = ask(input.prompt, { kind: "video", model: VIDEO, confirm });

    const ways = [agent.batches.confirm(confirm), agent.batches.submit(overHttp)];
    for (const { code } of await Promise.all(ways.map(refusal))) {
      expect(code).toBe("confirmation_required");
    }
    expect([charges(), answers]).toEqual([0, ["accept"]]);
    expect([(await video({ confirm })).state, charges()]).toEqual(["succeeded", 1]);
  });

  test("cancelling the plan and asking for another, where there is no dialog, gains nothing", async () => {
    const { agent, input, video, charges } = await host(["cancel"]);
    await agent.batches.cancel((await video()).batch_id);
    const { details } = await refusal(
      agent.generate(ask(input.prompt, { kind: "video", model: VIDEO })),
    );

    expect((await refusal(agent.batches.confirm(details.batch_id))).code).toBe(
      "confirmation_required",
    );
    expect(charges()).toBe(0);
  });

  test("a decline leaves the plan for the owner", async () => {
    const { video, charges } = await host(["decline"]);
    const { batch_id } = await video();

    expect((await world.service.owner.batches.confirm(batch_id, { wait: 30 })).state).toBe(
      "succeeded",
    );
    expect(charges()).toBe(1);
  });

  test.for([
    ["owner", "planned", 0],
    ["agent", "succeeded", 1],
  ])("is not shown when plans are confirmed by the %s", async ([confirmed_by, state, paid]) => {
    const answers = ["accept"];
    const { video, charges } = await host(answers, { confirmed_by });
    const plan = await video();

    expect([plan.state, (await video({ confirm: plan.batch_id })).state]).toEqual([
      "planned",
      state,
    ]);
    expect([charges(), answers]).toEqual([paid, ["accept"]]);
  });
});

test.concurrent("the CLI sets `confirmed_by`, and then offers that agent only the studio", async () => {
  const { cli, agent } = await agentWorkspace(world.service);
  const set = await cli([
    "actor",
    "set",
    agent.name,
    "--confirmed-by",
    "owner",
    "--owner",
    "--json",
  ]);
  const planned = await cli([
    "video",
    "-m",
    VIDEO,
    "-p",
    unique(),
    "--image",
    "a.mp4",
    "--as",
    "bot",
  ]);

  expect([set.json().confirmed_by, planned.status]).toEqual(["owner", 5]);
  expect(planned.stderr).toMatch(/^(?!.*(--confirm|avatars confirm)).*\/studio\/batches\//s);
  expect((await cli(["confirm", batchIdIn(planned.stderr), "--as", "bot"])).status).toBe(5);
});

describe.concurrent("a batch file", () => {
  async function comic(pages, { service, openai } = world, rights = {}) {
    const place = await agentWorkspace(service, rights);
    const prompts = Array.from({ length: pages }, () => unique());
    const save = (count) => {
      const tasks = prompts
        .slice(0, count)
        .map((prompt, index) => ({ prompt, image: `pages/${index}.png` }));
      return place.write("comic.json", JSON.stringify({ model: PRICED, jobs: 2, tasks }));
    };
    await save(pages);
    return {
      ...place,
      prompts,
      save,
      run: (...flags) =>
        place.cli(["generate", "--batchfile", "comic.json", "--as", "bot", ...flags]),
      charges: () => prompts.reduce((sum, prompt) => sum + openai.charges(prompt), 0),
      pages: async () => (await place.list("pages")).filter((name) => name.endsWith(".png")).length,
    };
  }

  test.for([
    ["--confirm", ({ run }, id) => run("--confirm", id)],
    ["avatars confirm", ({ cli }, id) => cli(["confirm", id, "--as", "bot"])],
  ])("over $1 is one plan with one total, which %s starts", async ([, confirm]) => {
    const file = await comic(12);
    const planned = await file.run();
    const { items } = await file.agent.batches.list();

    expect([planned.status, file.charges(), (await file.run()).status]).toEqual([5, 0, 5]);
    expect(planned.stderr.match(/12 tasks on \S+ for about \$3\.00/g)).toHaveLength(1);
    expect(items).toMatchObject([{ state: "planned", plan: { tasks: 12, cost_usd: 3 } }]);
    expect((await confirm(file, items[0].id)).status).toBe(0);
    expect([file.charges(), await file.pages()]).toEqual([12, 12]);
    expect(await file.read("pages/7.png")).toEqual(world.openai.picture(file.prompts[7]));
  });

  test("that the owner confirms goes on unattended, `jobs` at a time", async () => {
    const { run, prompts, charges, pages, agent } = await comic(5);
    const holds = prompts.slice(0, 2).map((prompt) => world.openai.hold(prompt, "submit"));
    await world.service.owner.batches.confirm(batchIdIn((await run()).stderr));
    await Promise.all(holds.map(({ reached }) => reached));
    expect((await agent.batches.list()).items).toHaveLength(2);
    for (const hold of holds) hold.release();

    await eventually(() => expect(charges()).toBe(5));
    expect([(await run()).status, await pages(), charges()]).toEqual([0, 5, 5]);
  });

  test("stops starting entries once its plan's batch is cancelled", async () => {
    const { run, prompts, charges, agent } = await comic(5);
    const holds = prompts.slice(0, 2).map((prompt) => world.openai.hold(prompt, "submit"));
    const id = batchIdIn((await run()).stderr);
    await agent.batches.confirm(id);
    await Promise.all(holds.map(({ reached }) => reached));
    await agent.batches.cancel(id);
    for (const hold of holds) hold.release();
    for (const batch of (await agent.batches.list()).items) await agent.batches.follow(batch.id);

    expect([(await run("--dry-run", "--json")).json().tasks, charges()]).toEqual([3, 2]);
  });

  test("that has changed since its plan is shown again, not started", async () => {
    const { run, save, charges } = await comic(8);
    await save(5);
    const id = batchIdIn((await run()).stderr);
    await save(8);
    const changed = await run("--confirm", id);

    expect([changed.status, changed.stderr, charges()]).toEqual([
      5,
      expect.stringContaining("$2.00"),
      0,
    ]);
    await save(6);
    await run();
    expect([(await run("--confirm", id)).status, charges()]).toEqual([0, 6]);
  });

  test("that has a new first entry buys nothing that was dropped from it", async () => {
    const { run, write, prompts, charges } = await comic(8);
    await run();
    const tasks = prompts
      .slice(0, 5)
      .map((prompt, index) => ({ prompt, image: `pages/${index}.png` }));
    await write(
      "comic.json",
      JSON.stringify({
        model: PRICED,
        tasks: [{ prompt: unique(), image: "cover.png" }, ...tasks],
      }),
    );
    const id = batchIdIn((await run()).stderr);

    expect([(await run("--confirm", id)).status, charges()]).toEqual([0, 5]);
    await write(
      "comic.json",
      JSON.stringify({ model: PRICED, tasks: [{ prompt: prompts[7], image: "pages/7.png" }] }),
    );
    expect((await run("--dry-run", "--json")).json().tasks).toBe(1);
  });

  test("whose plan was declined gets a new plan for all of it", async () => {
    const { run, charges } = await comic(6);
    await world.service.owner.batches.cancel(batchIdIn((await run()).stderr));
    const { stderr } = await run();

    expect(stderr).toContain("6 tasks");
    expect([(await run("--confirm", batchIdIn(stderr))).status, charges()]).toEqual([0, 6]);
  });

  test("is held against the budget as a whole", async () => {
    const { run, charges } = await comic(8, world, { daily_budget_usd: 1.5 });
    const refused = await run("--confirm", batchIdIn((await run()).stderr));

    expect([refused.stderr, charges()]).toEqual([expect.stringContaining("This needs $2.00"), 0]);
  });

  test("is priced without the entries that are done", async () => {
    const { run, save, charges } = await comic(8);
    await save(4);
    expect((await run()).status).toBe(0);
    await save(8);

    expect([(await run()).status, charges()]).toEqual([0, 8]);
  });

  test("that an outage kept is still one plan when it is resumed", async ({ onTestFinished }) => {
    const own = await startWorld(PRICES);
    onTestFinished(own.stop);
    const { run, cli, charges } = await comic(6, own);
    await own.service.kill();
    expect((await run()).status).toBe(75);
    await own.service.restart();

    expect([(await cli(["resume"])).status, charges()]).toEqual([5, 0]);
  });

  test("obeys what it sets for all its entries, before the flags", async () => {
    const { cli, write } = await agentWorkspace(world.service);
    const tasks = [
      { prompt: unique(), image: "a.png", sessionId: 7 },
      { prompt: unique(), image: "b.png", model: OPENAI },
    ];
    await write("t.json", JSON.stringify({ model: "sketch/portrait", sessionId: "s", tasks }));
    const { results } = (
      await cli(["generate", "--batchfile", "t.json", "-m", PRICED, "--json"])
    ).json();

    expect(results.map(({ provider, model }) => `${provider}/${model}`)).toEqual([
      "sketch/portrait",
      OPENAI,
    ]);
  });

  test.for([
    ['{ "modle": "x", "tasks": [{ "prompt": "a", "image": "a.png" }] }', "unknown field modle"],
    ['[{ "prompt": "a", "promptFiles": ["p.md"], "image": "a.png" }]', "prompt and promptFiles"],
    [
      '[\r\n{ "prompt": "a", "image": "a.png" },\r\n{ "prompt": “b”, "image": "b.png" }\r\n]',
      "line 3: a curly quote",
    ],
    [
      '[\n{ "prompt": "a", "image": "a.png" }\n{ "prompt": "b", "image": "b.png" }]',
      "line 3: comma expected",
    ],
    ["", "line 1"],
  ])("is refused with the cause: %j", async ([text, cause]) => {
    const { cli, write, plain } = await agentWorkspace(world.service);
    await write("t.json", text);
    const { status, stderr } = await cli(["generate", "--batchfile", "t.json"]);

    expect([status, stderr, (await plain.batches.list()).items]).toEqual([
      2,
      expect.stringContaining(cause),
      [],
    ]);
  });

  test("and a single request are priced by --dry-run, which sends and writes nothing", async () => {
    const { run, generate, write, list, agent, plain } = await comic(12);
    const [prompt, photo] = [unique(), await picture()];
    await write("photo.png", photo);
    const single = (...flags) =>
      generate(prompt, "-m", PRICED, "--n", "2", "--ref", "photo.png", ...flags);

    expect((await run("--dry-run")).stdout).toMatch(
      /12 tasks on \S+ for about \$3\.00\.\nIt would first be a plan/,
    );
    expect((await single("--dry-run", "--json")).json()).toMatchObject({
      tasks: 2,
      cost_usd: 0.5,
      needs_confirmation: false,
    });
    expect([await list(), await list("home")]).toEqual([
      ["comic.json", "home", "photo.png"],
      ["settings.json"],
    ]);
    for (const { batches } of [agent, plain]) expect((await batches.list()).items).toEqual([]);
    expect((await plain.http("POST", "/internal/assets", photo)).status).toBe(201);

    await single();
    expect((await single("--dry-run", "--json")).json()).toMatchObject({
      cost_usd: 0,
      repeated: 1,
    });
  });
});
