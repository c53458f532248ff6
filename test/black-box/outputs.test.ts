// The right picture in the right file, paid for once.

import { describe, expect, test } from "vitest";
import { digest } from "../../src/ids.ts";
import { picture } from "../support/pictures.ts";
import { unique } from "../support/service.ts";
import { connectTools } from "../support/tools.ts";
import {
  agentWorkspace,
  ask,
  batchIdIn,
  eventually,
  OPENAI,
  startWorld,
  useWorld,
  VIDEO,
  workspace,
} from "../support/world.ts";

const world = useWorld();
const AS = ["--as", "bot"];

/** Runs a command whose wait ends before its pictures, and then lets them come. */
async function timedOut(run, prompts, { service, openai } = world) {
  const holds = prompts.map((prompt) => openai.hold(prompt, "submit"));
  const { status, stderr } = await run("--timeout", "0.5");
  expect(status).toBe(3);
  for (const hold of holds) hold.release();
  return (await service.owner.batches.follow(batchIdIn(stderr))).id;
}

describe.concurrent("an output file is guarded", () => {
  test("after its batch has succeeded unseen, until it is saved or named", async () => {
    const { generate, list, cli } = await agentWorkspace(world.service);
    const [prompt, reworded] = [unique(), unique()];
    const id = await timedOut((...flags) => generate(prompt, ...flags), [prompt]);
    await cli(["status", id]);
    const refused = await generate(reworded);

    expect([
      refused.status,
      world.openai.charges(reworded),
      (await list("prompts")).length,
    ]).toEqual([6, 0, 1]);
    expect(refused.stderr).toMatch(new RegExp(`--besides ${id}.*--again ${id}`));
    expect(refused.stderr).not.toMatch(/another (output )?path/);
    expect((await generate(reworded, "--besides", id)).status).toBe(0);
    expect((await cli(["resume", "--json"])).json().items).toEqual([]);
    expect((await generate(unique())).status).toBe(0);
  });

  test("against another agent, with another home, before and after it is saved", async () => {
    const [one, other] = [await agentWorkspace(world.service), await agentWorkspace(world.service)];
    const prompt = unique();
    const second = (...flags) => other.generate(prompt, "--image", one.path("out.png"), ...flags);
    const id = await timedOut((...flags) => one.generate(prompt, ...flags), [prompt]);

    expect((await second()).status).toBe(6);
    expect((await one.generate(prompt)).status).toBe(0);
    expect([(await second()).status, world.openai.charges(prompt)]).toEqual([6, 1]);
    expect([(await second("--again", id)).status, world.openai.charges(prompt)]).toEqual([0, 2]);
  });

  test("from the tools against the CLI", async () => {
    const { image, path } = await connectTools(world.service, "2", "stdio");
    const { generate } = await agentWorkspace(world.service);
    const prompt = unique();
    const hold = world.openai.hold(prompt, "submit");
    await image({ prompt, model: OPENAI, output: "out.png", wait_seconds: 0 });

    expect((await generate(unique(), "--image", path("out.png"))).status).toBe(6);
    hold.release();
  });

  test.for(["png", "jpg"])(
    "against an edit in place that is repeated: cat.%s",
    async (extension) => {
      const { generate, write, read, list } = await agentWorkspace(world.service);
      const [prompt, file, original] = [unique(), `cat.${extension}`, await picture()];
      await write(file, original);
      const edit = (words, ...flags) => generate(words, "--ref", file, "--image", file, ...flags);
      const first = await edit(prompt);

      expect([(await edit(prompt)).status, world.openai.charges(prompt)]).toEqual([6, 1]);
      const again = ["--again", batchIdIn(first.stderr)];
      expect([
        (await edit(prompt, ...again)).status,
        (await edit(prompt, ...again)).status,
      ]).toEqual([0, 6]);
      expect([(await edit(unique())).status, world.openai.charges(prompt)]).toEqual([0, 2]);

      const copies = (await list()).filter((name) => name.includes("backup"));
      expect(copies).toEqual([expect.stringMatching(/^cat-backup-\d{8}-\d{6}\.\w+$/)]);
      expect([await read(copies[0]), first.stderr]).toEqual([
        original,
        expect.stringContaining(copies[0]),
      ]);
    },
  );

  test("when the service is back on another port, where its kept requests follow it", async ({
    onTestFinished,
  }) => {
    const own = await startWorld();
    onTestFinished(own.stop);
    const { generate, cli, read } = await workspace(own.service);
    const prompt = unique();
    await timedOut((...flags) => generate(prompt, ...flags), [prompt], own);
    await own.service.moveToAnotherPort();

    expect((await generate(unique())).status).toBe(6);
    expect((await cli(["resume"])).status).toBe(0);
    expect([await read("out.png"), own.openai.charges()]).toEqual([own.openai.picture(prompt), 1]);
  });
});

describe.concurrent("each picture goes to its own file", () => {
  test.for([
    ["the same command", () => undefined],
    ["fetch", (id) => ["fetch", id]],
  ])("when labels are repeated in another order, and saved by %s", async ([, command]) => {
    const { generate, cli, read } = await agentWorkspace(world.service);
    const word = unique();
    const run = (labels, ...flags) => generate(`${word} {label}`, "--labels", labels, ...flags);
    const hold = world.openai.hold(`${word} sad`, "submit");
    const id = batchIdIn((await run("happy,sad", "--timeout", "0.5")).stderr);
    await run("sad,happy", "--timeout", "0.5");
    hold.release();

    expect((await (command(id) ? cli(command(id)) : run("sad,happy"))).status).toBe(0);
    for (const label of ["happy", "sad"]) {
      expect(await read(`out-${label}.png`)).toEqual(world.openai.picture(`${word} ${label}`));
    }
  });

  test("when one of its siblings has been deleted", async () => {
    const { cli, plain, list } = await agentWorkspace(world.service);
    const tasks = ["a", "b", "c"].map((label) => ({ prompt: unique(), label }));
    const {
      id,
      tasks: [first],
    } = await plain.generate(ask("", { tasks }));
    await world.service.owner.assets.delete(first.asset.id);
    const fetched = await cli(["fetch", id, "--image", "set/"]);

    expect([await list("set"), fetched.stdout.trim().split("\n").length]).toEqual([
      ["b.png", "c.png"],
      2,
    ]);
    expect([fetched.status, fetched.stderr]).toEqual([
      2,
      expect.stringContaining(`deleted asset ${first.asset.id}`),
    ]);
    expect((await cli(["reconcile", id, first.id])).stdout).toMatch(
      /^(?!.*in the library).*since deleted it/s,
    );
  });

  test.for(["C:\\art\\out.png", "c:/art/out.png", "art\\out.png", "\\\\nas\\art\\out.png"])(
    "and %s, which is no path here, is refused before any charge",
    async (path) => {
      const { generate, list } = await agentWorkspace(world.service);
      const prompt = unique();
      const { status, stderr } = await generate(prompt, "--image", path);

      expect([status, world.openai.charges(prompt), await list()]).toEqual([2, 0, ["home"]]);
      expect(stderr).toContain("is a Windows path");
    },
  );

  test("and replaces without a copy only what Avatars wrote and nobody has changed", async () => {
    const { generate, write, list, cli } = await agentWorkspace(world.service);
    const copies = async () => (await list()).filter((name) => name.includes("backup")).length;
    await generate(unique());
    const { asset } = (await generate(unique(), "--json")).json().batch.tasks[0];
    expect(await copies()).toBe(0);

    await write("out.png", "retouched by hand");
    await cli(["fetch", asset.id, "--image", "out.png"]);
    expect(await copies()).toBe(1);
  });
});

describe.concurrent("the stdio tools write `output` unasked", () => {
  test("when the picture comes, which the model has still to see", async () => {
    const { image, read, path } = await connectTools(world.service, "2", "stdio");
    const input = { prompt: unique(), model: OPENAI, output: "out.png" };
    const hold = world.openai.hold(input.prompt, "submit");
    const { batch_id } = (await image({ ...input, wait_seconds: 0 })).data;
    hold.release();

    await eventually(async () =>
      expect(await read("out.png")).toEqual(world.openai.picture(input.prompt)),
    );
    expect((await image({ ...input, prompt: unique() })).data.error.code).toBe("already_requested");
    expect((await image({ action: "status", batch_id })).data.files).toEqual([path("out.png")]);
  });

  test("that a `status` named while the batch was in progress", async () => {
    const { image, read } = await connectTools(world.service, "2", "stdio");
    const prompt = unique();
    const hold = world.openai.hold(prompt, "submit");
    const { batch_id } = (await image({ prompt, model: OPENAI, wait_seconds: 0 })).data;
    await image({ action: "status", batch_id, output: "late.png", wait_seconds: 0 });
    hold.release();

    await eventually(async () =>
      expect(await read("late.png")).toEqual(world.openai.picture(prompt)),
    );
  });

  test("when the owner has confirmed the plan in the studio", async () => {
    const { call, read } = await connectTools(world.service, "1", "stdio");
    const prompt = unique();
    const { data } = await call("VideoGen", { prompt, model: VIDEO, output: "clip.mp4" });
    await world.service.owner.batches.confirm(data.batch_id);

    await eventually(async () =>
      expect(await read("clip.mp4")).toEqual(world.replicate.picture(prompt)),
    );
  });
});

describe.concurrent("`resume`", () => {
  test("lists the kept requests, and sends each as the actor that kept it", async ({
    onTestFinished,
  }) => {
    const { service, openai, stop } = await startWorld();
    onTestFinished(stop);
    const { generate, cli, agent } = await agentWorkspace(service);
    const byToken = await service.agent();
    const [first, second] = [unique(), unique()];
    const withToken = () =>
      cli(["generate", "-m", OPENAI, "-p", second, "--image", "b.png"], {
        env: { AVATARS_TOKEN: byToken.token },
      });
    await service.kill();
    await Promise.all([generate(first, ...AS), withToken()]);
    await service.restart();
    const resumed = await cli(["resume"]);

    expect([resumed.status, resumed.stderr]).toEqual([
      0,
      expect.stringMatching(new RegExp(`^Kept for .*as bot .*out.png.*${first}.*Batch bat_`, "s")),
    ]);
    expect(resumed.stderr).not.toContain(byToken.token);
    for (const { batches } of [agent, byToken]) {
      expect((await batches.list()).items).toHaveLength(1);
    }
    expect([
      (await generate(first, ...AS)).status,
      (await withToken()).status,
      openai.charges(),
    ]).toEqual([6, 6, 2]);
  });

  test("finishes what release 0.1 kept, whose file is guarded from the first command on", async () => {
    const { generate, cli, agent, path, read, write } = await agentWorkspace(world.service);
    const [prompt, outputs] = [unique(), [path("out.png")]];
    const request = ask(prompt);
    const { id } = await agent.batches.submit(request, { seen: "never" });
    // As that release wrote it: with no sender, and a request that has no output key.
    const order = { prompt, model: OPENAI, references: [] };
    const kept = {
      ...{ order, outputs, hasPromptFile: false, service: world.service.url },
      ...{ requestId: request.request_id, request, batch: { id, actor: agent.name } },
      fingerprint: digest([{ model: OPENAI }, prompt, undefined, outputs, []]),
    };
    const file = `${digest(world.service.url).slice(0, 16)}/${digest(outputs[0]).slice(0, 32)}.json`;
    await write(`home/intents/${file}`, JSON.stringify(kept));

    expect([(await generate(unique())).status, (await generate(prompt)).status]).toEqual([6, 6]);
    expect((await cli(["resume"])).status).toBe(0);
    expect([await read("out.png"), world.openai.charges(prompt)]).toEqual([
      world.openai.picture(prompt),
      1,
    ]);
  });
});

test.concurrent("`retry` with one task failed and one uncertain says that it started a paid attempt", async () => {
  const { generate, cli, read } = await agentWorkspace(world.service);
  const word = unique();
  world.openai.script(`${word} a`, { submit: ["400"] });
  world.openai.script(`${word} b`, { submit: ["drop"] });
  const id = batchIdIn((await generate(`${word} {label}`, "--labels", "a,b")).stderr);
  const { status, stderr } = await cli(["retry", id]);

  expect([status, await read("out-a.png")]).toEqual([4, world.openai.picture(`${word} a`)]);
  expect(stderr).toMatch(
    /a new attempt was started, and may be charged.*not retried.*Reconcile it first/s,
  );
  expect(stderr).not.toMatch(/nothing (new )?was charged|cost nothing/i);
});
