import { mkdir, rename, rm } from "node:fs/promises";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { fixture, picture } from "../support/pictures.ts";
import { OWNER_TOKEN, startService, unique } from "../support/service.ts";
import { batchIdIn, OPENAI, startWorld, useWorld, VIDEO, workspace } from "../support/world.ts";

const world = useWorld();
const STACK_TRACE = /\n\s+at /;

describe.concurrent("generate", () => {
  test("draws a portrait with no key and no token", async ({ onTestFinished }) => {
    const service = await startService({ env: { AVATARS_OWNER_TOKEN: "" } });
    onTestFinished(service.stop);
    const { cli, read, path } = await workspace(service);
    const run = await cli([
      "generate",
      "--model",
      "sketch/portrait",
      "--prompt",
      "a smiling girl",
      "--image",
      "out.png",
    ]);

    expect([run.status, run.stdout]).toEqual([0, `${path("out.png")}\n`]);
    expect(run.stderr).toMatch(/^Batch bat_/);
    expect((await sharp(await read("out.png")).metadata()).format).toBe("png");
    expect(String(await read("prompts/01-image-a-smiling-girl.md"))).toBe("a smiling girl\n");
  });

  test("takes the baoyu backend's flags, and answers in its JSON", async () => {
    const { cli, write, read, list, path } = await workspace(world.service);
    const word = unique();
    await write("a.md", `\ufeff---\r\ntype: cover\r\n---\r\n${word}`);
    await write("b.md", "赤い髪");
    await write("my photos/Zoë.txt", await picture({ format: "webp" }));
    await write("phone.HEIC", await fixture("photo.heic"));
    const flags =
      "--provider openai -m gpt-image-2.6-flare --ar 2.35:1 --quality 2k --imageSize 2K --sessionId s --n 1 --json";
    const run = await cli([
      "generate",
      "--promptfiles",
      "a.md",
      "b.md",
      "--image",
      "new/cover",
      "--ref",
      "my photos/Zoë.txt",
      "--reference",
      "phone.HEIC",
      ...flags.split(" "),
    ]);

    const prompt = `---\ntype: cover\n---\n${word}\n\n赤い髪`;
    expect(run.json()).toMatchObject({
      savedImage: path("new/cover.png"),
      provider: "openai",
      model: "gpt-image-2.6-flare",
      attempts: 1,
      prompt,
    });
    expect(await read("new/cover.png")).toEqual(world.openai.picture(prompt));
    expect(world.openai.jobs(prompt)[0].references).toHaveLength(2);
    expect(await list("new")).toEqual(["cover.png"]);
  });

  test("converts to the extension's format, and the copy keeps its identity", async () => {
    const { generate, cli, read } = await workspace(world.service);
    const made = await generate(unique(), "--image", "out.JPG", "--json");
    const lineage = await cli(["lineage", "out.JPG", "--json"]);

    expect((await sharp(await read("out.JPG")).metadata()).format).toBe("jpeg");
    expect(lineage.json().ancestors[0].id).toBe(made.json().batch.tasks[0].asset.id);
  });

  test("makes a file and a final prompt file for each label", async () => {
    const { generate, cli, list, read } = await workspace(world.service);
    const soul = unique();
    await cli(["soul", soul, "--description", "Pippa."]);
    const run = await generate(
      "A {label} face",
      "--soul",
      soul,
      "--labels",
      "happy, CON",
      "--image",
      "moods/",
    );

    expect(run.status).toBe(0);
    expect(await list("moods")).toEqual(["con_.png", "happy.png", "prompts"]);
    expect(String(await read("moods/prompts/01-image-pippa-a-happy-face.md"))).toBe(
      "Pippa.\n\nA happy face\n",
    );
  });

  test("numbers prompt files safely when run in parallel", async () => {
    const { generate, list } = await workspace(world.service);
    await Promise.all(
      Array.from({ length: 6 }, (_, index) => generate(unique(), "--image", `${index}.png`)),
    );

    expect((await list("prompts")).map((name) => name.slice(0, 2))).toEqual([
      "01",
      "02",
      "03",
      "04",
      "05",
      "06",
    ]);
  });

  test("sends nothing if the request cannot be kept", async () => {
    const { cli, write, path } = await workspace(world.service);
    const { url, token } = await world.service.agent();
    const prompt = unique();
    await write("home/intents", "a file");
    const env = { AVATARS_HOME: path("home"), AVATARS_URL: url, AVATARS_TOKEN: token };
    const run = await cli(["generate", "-m", OPENAI, "-p", prompt, "--image", "out.png"], { env });

    expect([run.status, world.openai.charges(prompt)]).toEqual([2, 0]);
    expect(run.stderr).toContain("Set AVATARS_HOME to a writable folder");
  });

  test.for([
    ["an unknown flag", ["--nope"], "unknown option"],
    ["a missing reference", ["--ref", "gone.jpg"], "gone.jpg"],
    ["a reference that is no picture", ["--ref", "notes.txt"], "notes.txt"],
    ["an unknown format", ["--image", "out.bmp"], ".bmp"],
    ["a folder as the output", ["--image", "folder.png"], "it is a folder"],
    ["a prompt file that cannot be written", ["--image", "blocked/out.png"], "Nothing was sent"],
    ["an empty list of labels", ["--labels", ","], "Give a label"],
    ["an unknown soul", ["--soul", "nobody"], "nobody"],
  ])("exits 2 for %s, with nothing sent or kept", async ([, flags, cause]) => {
    const { generate, write, path, cli } = await workspace(world.service);
    await write("notes.txt", "hello");
    await write("blocked/prompts", "a file");
    await mkdir(path("folder.png"));
    const prompt = unique();
    const run = await generate(prompt, ...flags);

    expect([run.status, run.stdout]).toEqual([2, ""]);
    expect(run.stderr).toContain(cause);
    expect(world.openai.charges(prompt)).toBe(0);
    expect(
      (await cli(["generate", "-m", OPENAI, "--image", "out.png"], { input: unique() })).status,
    ).toBe(0);
  });
});

describe.concurrent("a blind retry costs nothing", () => {
  test("after a timeout it gets the picture; after that it is refused until `--again`", async () => {
    const { generate, read, list, path } = await workspace(world.service);
    const prompt = unique();
    const hold = world.openai.hold(prompt, "submit");
    const timedOut = await generate(prompt, "--timeout", "3");
    const id = batchIdIn(timedOut.stderr);
    expect(timedOut.status).toBe(3);
    expect(timedOut.stderr).toMatch(
      /in_progress.*continues on the server: inspect it instead of resubmitting/,
    );

    const reworded = await generate(`${prompt}, please`);
    expect([reworded.status, batchIdIn(reworded.stderr)]).toEqual([6, id]);
    hold.release();
    const retried = await generate(prompt);
    expect([retried.status, await read("out.png")]).toEqual([0, world.openai.picture(prompt)]);
    expect(retried.stderr).toMatch(/^Nothing new was made/);

    await rename(path("out.png"), path("out-backup.png"));
    const repeated = await generate(prompt);
    expect(repeated.status).toBe(6);
    expect(repeated.stderr).toContain(`--again ${id}`);
    expect(world.openai.charges(prompt)).toBe(1);
    expect((await generate(prompt, "--again", id)).status).toBe(0);
    expect((await generate(prompt, "--again", id)).status).toBe(6);
    expect([world.openai.charges(prompt), (await list("prompts")).length]).toEqual([2, 1]);
  });

  test("nor does one as the owner", async () => {
    const { generate } = await workspace(world.service);
    const prompt = unique();
    const hold = world.openai.hold(prompt, "submit");
    await generate(prompt, "--timeout", "3");
    hold.release();

    expect((await generate(prompt, "--owner")).status).toBe(6);
    expect(world.openai.charges(prompt)).toBe(1);
  });

  test("a task that needs attention exits 4, until the owner accepts the risk", async () => {
    const { generate, cli, read } = await workspace(world.service);
    const prompt = unique();
    world.openai.script(prompt, { submit: ["502"] });
    const { status, stderr } = await generate(prompt);
    const id = batchIdIn(stderr);

    expect(status).toBe(4);
    expect(stderr).toMatch(
      /is uncertain.*may have been charged.*502.*reconcile this batch; do not resubmit.*\/studio\/batches\/bat_/,
    );
    expect(stderr).not.toMatch(STACK_TRACE);
    expect([(await generate(prompt)).status, (await cli(["retry", id])).status]).toEqual([4, 4]);
    const forAgent = (await cli(["reconcile", id])).stdout;
    expect([forAgent.includes("--owner"), forAgent.includes(`/studio/batches/${id}`)]).toEqual([
      false,
      true,
    ]);
    const offered = (await cli(["reconcile", id, "--owner"])).stdout
      .match(/avatars (retry .*)/)[1]
      .split(" ");
    const withSavedToken = await cli(offered);
    expect([withSavedToken.status, world.openai.charges(prompt)]).toEqual([1, 1]);
    expect(withSavedToken.stderr).toMatch(/needs a terminal.*\/studio\/batches\/bat_/);
    expect((await cli(offered, { env: { AVATARS_OWNER_TOKEN: OWNER_TOKEN } })).status).toBe(0);
    expect([world.openai.charges(prompt), await read("out.png")]).toEqual([
      2,
      world.openai.picture(prompt),
    ]);
  });

  test("a failed write says how to fetch the picture for free", async () => {
    const { generate, cli, read, write, path } = await workspace(world.service);
    const prompt = unique();
    const hold = world.openai.hold(prompt, "submit");
    const running = generate(prompt, "--image", "doomed/out.png");
    await hold.reached;
    await rm(path("doomed"), { recursive: true });
    await write("doomed", "now a file");
    hold.release();
    const { status, stderr } = await running;

    expect(status).toBe(1);
    expect(stderr).toMatch(
      /exists and is paid for.*for free with `avatars fetch bat_.*Do not resubmit. Do not bypass/,
    );
    expect(stderr).not.toMatch(STACK_TRACE);
    expect((await cli(["fetch", batchIdIn(stderr), "--image", "safe.png"])).status).toBe(0);
    expect([world.openai.charges(prompt), await read("safe.png")]).toEqual([
      1,
      world.openai.picture(prompt),
    ]);
  });

  test("while Avatars is down the intent is kept, and is resumed only at the same service", async ({
    onTestFinished,
  }) => {
    const { service, openai, stop } = await startWorld();
    onTestFinished(stop);
    const { generate, cli, read, write } = await workspace(service);
    const prompt = unique();
    await write("photo.png", await picture());
    await service.kill();
    const [first, second] = [
      await generate(prompt, "--ref", "photo.png", "--json"),
      await generate(prompt, "--ref", "photo.png", "--json"),
    ];

    expect(first.status).toBe(75);
    expect(first.stderr).toMatch(
      /cannot be reached.*ECONNREFUSED.*avatars resume.*is retryable.*Do not bypass Avatars with a direct image generator/,
    );
    expect(first.stderr).not.toMatch(STACK_TRACE);
    expect(second.json().error.request_id).toBe(first.json().error.request_id);
    const elsewhere = await cli(["resume", "--json"], { env: { AVATARS_URL: world.service.url } });
    expect(elsewhere.json().items).toEqual([]);

    await service.restart();
    expect((await cli(["resume", "--json"])).json().items).toMatchObject([
      { request_id: first.json().error.request_id, error: null },
    ]);
    expect([openai.charges(), await read("out.png")]).toEqual([1, openai.picture(prompt)]);
    expect((await cli(["resume", "--json"])).json().items).toEqual([]);
  });
});

describe.concurrent("video", () => {
  test.for([
    ["the same command", (command, id) => [...command, "--confirm", id]],
    ["avatars confirm", (_, id) => ["confirm", id]],
  ])("exits 5 with a plan, which %s confirms", async ([, confirming]) => {
    const { cli, read } = await workspace(world.service);
    const prompt = unique();
    const command = ["video", "-m", VIDEO, "-p", prompt, "--duration", "4", "--image", "clip"];
    const planned = await cli(command);
    const id = batchIdIn(planned.stderr);

    expect([planned.status, world.replicate.charges(prompt)]).toEqual([5, 0]);
    expect(planned.stderr).toMatch(new RegExp(`\\$\\d.*--confirm ${id}.*avatars confirm ${id}`));
    expect((await cli(confirming(command, id))).status).toBe(0);
    expect(await read("clip.mp4")).toEqual(world.replicate.picture(prompt));
  });
});

describe.concurrent("a batch file", () => {
  test.for([
    ["a missing reference", { ref: ["gone.png"] }, "gone.png"],
    ["a malformed model", { model: "openai/a b" }, "model"],
    ["one output spelled twice", { image: "x/../a.png" }, "Two tasks write"],
  ])("is checked whole before anything is sent: %s", async ([, fault, cause]) => {
    const { cli, write } = await workspace(world.service);
    const prompt = unique();
    await write(
      "tasks.json",
      JSON.stringify([
        { prompt, image: "a.png" },
        { prompt: "b", image: "b.png", ...fault },
      ]),
    );
    const run = await cli(["generate", "-m", OPENAI, "--batchfile", "tasks.json"]);

    expect([run.status, world.openai.charges(prompt)]).toEqual([2, 0]);
    expect(run.stderr).toMatch(new RegExp(`task-02.*${cause}`));
  });

  test("runs again for only what is missing, and equal entries are variations", async () => {
    const { cli, write, read, path } = await workspace(world.service);
    const [same, refused] = [unique(), unique()];
    world.openai.script(refused, { submit: ["400"] });
    await write("job/p.md", refused);
    const tasks = [
      { prompt: same, image: "1.png" },
      { id: "cover", promptFiles: ["p.md"], image: "2.png", ar: null },
      { prompt: same, image: "3.png" },
    ];
    await write("job/tasks.json", `\ufeff${JSON.stringify({ jobs: 2, tasks })}`);
    const run = () =>
      cli(["generate", "--provider", "openai", "--batchfile", "job/tasks.json", "--json"]);
    const [first, second] = [await run(), await run()];

    expect([first.status, second.status]).toEqual([4, 0]);
    expect(first.json()).toMatchObject({ mode: "batch", total: 3, succeeded: 2, failed: 1 });
    expect(second.json().results).toMatchObject([
      { id: "task-01", outputPath: path("job/1.png"), success: true, provider: "openai" },
      { id: "cover", success: true, error: null },
      { id: "task-03", success: true },
    ]);
    expect([world.openai.charges(same), world.openai.charges(refused)]).toEqual([2, 1]);
    expect(await read("job/1.png")).not.toEqual(await read("job/3.png"));
  });
});
