// Commands that are interrupted, repeated, run at once or spelled another way.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, symlink, utimes } from "node:fs/promises";
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { bareEnv, CLI } from "../support/cli.ts";
import { picture } from "../support/pictures.ts";
import { unique } from "../support/service.ts";
import { batchIdIn, OPENAI, useWorld, workspace } from "../support/world.ts";

const world = useWorld();

describe.concurrent("an output path", () => {
  test("is held against a reworded retry, however it is spelled", async () => {
    const { generate, path } = await workspace(world.service);
    await mkdir(path("art/deep"), { recursive: true });
    await symlink("art/deep", path("link"));
    await symlink("art/out.png", path("alias.png"));
    const [prompt, reworded] = [unique(), unique()];
    const hold = world.openai.hold(prompt, "submit");
    await generate(prompt, "--image", "art/out.png", "--timeout", "1");

    for (const spelling of ["art/.//out.png", "link/../out", "alias.png"]) {
      expect((await generate(reworded, "--image", spelling)).status).toBe(6);
    }
    hold.release();
    const again = await generate(prompt, "--image", "link/../out.png");
    expect([again.stdout, world.openai.charges(reworded)]).toEqual([`${path("art/out.png")}\n`, 0]);
  });

  test("goes to one of several commands that start at once", async () => {
    const { generate, write } = await workspace(world.service);
    await write("photo.png", await picture());
    const prompts = [unique(), unique(), unique()];
    const holds = prompts.map((prompt) => world.openai.hold(prompt, "submit"));
    const runs = await Promise.all(
      prompts.map((prompt) => generate(prompt, "--ref", "photo.png", "--timeout", "1")),
    );
    for (const hold of holds) hold.release();

    expect(runs.map(({ status }) => status).sort()).toEqual([3, 6, 6]);
  });
});

describe.concurrent("a wait that is cut short", () => {
  test.for([
    ["SIGINT", /Stopped waiting.*carries on.*same command again/],
    ["SIGKILL", /^(Batch bat_\w+\n)?$/],
  ])("by %s is finished by the same command", async ([signal, said]) => {
    const { generate, folder, read } = await workspace(world.service);
    const prompt = unique();
    const hold = world.openai.hold(prompt, "submit");
    const command = [CLI, "generate", "-m", OPENAI, "-p", prompt, "--image", "out.png"];
    const env = { ...bareEnv(folder), AVATARS_HOME: world.service.home };
    const child = spawn(process.execPath, command, { cwd: folder, env });
    await hold.reached;
    child.kill(signal);
    expect(await text(child.stderr)).toMatch(said);
    hold.release();

    expect((await generate(prompt)).status).toBe(0);
    expect(await read("out.png")).toEqual(world.openai.picture(prompt));
    expect(world.openai.charges(prompt)).toBe(1);
  });

  test("is finished although the picture has meanwhile been saved elsewhere", async () => {
    const { generate, read } = await workspace(world.service);
    const prompt = unique();
    const hold = world.openai.hold(prompt, "submit");
    await generate(prompt, "--timeout", "1");
    hold.release();
    await generate(prompt, "--image", "elsewhere.png");

    expect([(await generate(prompt)).status, world.openai.charges(prompt)]).toEqual([0, 1]);
    expect(await read("out.png")).toEqual(await read("elsewhere.png"));
  });

  test("knows a reference by its bytes, and says each thing once", async () => {
    const { generate, write, path } = await workspace(world.service);
    await write("photo.png", await picture());
    const prompt = unique();
    const hold = world.openai.hold(prompt, "submit");
    const run = () => generate(prompt, "--ref", "photo.png", "--timeout", "1");
    await run();
    await utimes(path("photo.png"), 1, 1);
    const touched = await run();
    await write("photo.png", await picture({ format: "webp" }));
    const edited = await run();
    hold.release();

    expect([touched.status, edited.status]).toEqual([3, 6]);
    expect(touched.stderr.match(/Nothing new was made/g)).toHaveLength(1);
    expect(touched.stderr).toContain(`avatars fetch ${batchIdIn(touched.stderr)}`);
  });

  test("ends by `--timeout` when the service takes an upload and says nothing", async ({
    onTestFinished,
  }) => {
    const silent = createServer((socket) => socket.resume()).listen(0, "127.0.0.1");
    onTestFinished(() => void silent.close());
    await once(silent, "listening");
    const { cli, write } = await workspace(world.service);
    await write("photo.png", await picture());
    const run = await cli("generate -p x --ref photo.png --image o.png --timeout 0.1".split(" "), {
      env: { AVATARS_URL: `http://127.0.0.1:${silent.address().port}` },
    });

    expect(run.status).toBe(75);
    expect(run.stderr).toMatch(/no answer in time.*The request is kept/);
  });
});

test.concurrent("a delivered `--request-id` is answered with a new take that works", async () => {
  const { generate } = await workspace(world.service);
  const [prompt, id] = [unique(), unique()];
  await generate(prompt, "--request-id", id);
  const { stderr } = await generate(prompt, "--request-id", id);

  expect(stderr).toMatch(/--again bat_\w+ and without its request id/);
  expect((await generate(prompt, "--again", batchIdIn(stderr))).status).toBe(0);
  expect(world.openai.charges(prompt)).toBe(2);
});

describe.concurrent("after a partly failed run", () => {
  test("`retry` saves the rest where the command wanted it, and `resume` leaves it be", async () => {
    const { cli: shared, read, path } = await workspace(world.service);
    // A home of its own, or `resume` would finish the other tests' requests.
    const { url, token } = await world.service.agent();
    const env = { AVATARS_HOME: path("home"), AVATARS_URL: url, AVATARS_TOKEN: token };
    const cli = (args) => shared(args, { env });
    const word = unique();
    world.openai.script(`${word} sad`, { submit: ["400"] });
    const run = () =>
      cli([
        "generate",
        word,
        "{label}",
        ...`-m ${OPENAI} --labels happy,sad --image moods`.split(" "),
      ]);
    const [first, second] = [await run(), await run()];
    expect([first.status, second.status]).toEqual([4, 4]);
    expect((await cli(["resume", "--json"])).json().items).toEqual([]);

    expect((await cli(["retry", batchIdIn(first.stderr)])).status).toBe(0);
    expect(await read("moods/sad.png")).toEqual(world.openai.picture(`${word} sad`));
    expect(world.openai.charges(`${word} happy`)).toBe(1);
  });
});

describe.concurrent("a batch file's flags", () => {
  async function batchFile(model) {
    const place = await workspace(world.service);
    const prompts = [unique(), unique()];
    const tasks = prompts.map((prompt, index) => ({ prompt, image: `${index}.png`, model }));
    await place.write("tasks.json", JSON.stringify(tasks));
    return {
      ...place,
      run: (...flags) => place.cli(["generate", "--batchfile", "tasks.json", "--json", ...flags]),
      charges: () => prompts.map((prompt) => world.openai.charges(prompt)),
    };
  }

  test("`--confirm` starts the one plan that all entries share", async () => {
    const { run, charges } = await batchFile("openai/unpriced");
    const planned = await run();
    const ids = planned.json().results.map(({ batch_id }) => batch_id);

    expect([planned.status, new Set(ids).size, charges()]).toEqual([5, 1, [0, 0]]);
    expect([(await run("--confirm", ids[0])).status, charges()]).toEqual([0, [1, 1]]);
  });

  test("`--again` makes a new take of only the batch that it names, once", async () => {
    const { run, charges } = await batchFile(OPENAI);
    const [{ batch_id }] = (await run()).json().results;
    await run("--again", batch_id);

    for (const rerun of [await run("--again", batch_id), await run()]) {
      expect(rerun.stderr.match(/is in place/g)).toHaveLength(2);
    }
    expect(charges()).toEqual([2, 1]);
  });

  test("an unknown one is answered in JSON too", async () => {
    const { run } = await batchFile(OPENAI);
    expect((await run("--nope")).json().error.message).toContain("--nope");
  });
});
