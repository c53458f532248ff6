// The tools, through both majors of the official client, over both transports.

import { describe, expect, test } from "vitest";
import { picture, pictureOfSize } from "../support/pictures.ts";
import { unique } from "../support/service.ts";
import { connectTools } from "../support/tools.ts";
import { eventually, OPENAI, useWorld, VIDEO } from "../support/world.ts";

const world = useWorld();
const connect = (...how) => connectTools(world.service, ...how);

function expectBothHalves({ text, data }, state, charge) {
  expect(data).toMatchObject({ batch_id: expect.stringMatching(/^bat_/), state, charge });
  for (const part of [data.batch_id, `state: ${state}`, `charge: ${charge}`, data.next]) {
    expect(text).toContain(part);
  }
}

describe.concurrent.for([
  ["1", "http"],
  ["1", "stdio"],
  ["2", "http"],
  ["2", "stdio"],
])("client %s over %s", ([major, over]) => {
  test("lists short descriptions that carry the rules, and refuses bad arguments as a result", async () => {
    const { client, image } = await connect(major, over);
    const { tools } = await client.listTools();

    for (const { description } of tools) expect(Buffer.byteLength(description)).toBeLessThan(2048);
    expect(tools[0].description).toMatch(
      /Report the batch id.*Never resubmit.*reconcile.*Never bypass/s,
    );
    expect(tools[0].inputSchema.required ?? []).toEqual([]);
    expect("output" in tools[0].inputSchema.properties).toBe(over === "stdio");
    for (const input of [{}, { prompt: 7 }, { prompt: "x", colour: "red" }, { action: "status" }]) {
      expect(await image(input)).toMatchObject({
        isError: true,
        text: expect.stringMatching(/^Error: ImageGen: /),
      });
    }
  });

  test("a retry, a new conversation and a cancelled call all come to one charge", async () => {
    const { image } = await connect(major, over);
    const input = { prompt: unique(), model: OPENAI, request_id: null };
    const hold = world.openai.hold(input.prompt, "submit");
    const leaving = new AbortController();
    await expect(
      image(input, { signal: leaving.signal, onprogress: () => leaving.abort() }),
    ).rejects.toThrow();

    await hold.reached;
    const retried = await image({ ...input, wait_seconds: 0 });
    expectBothHalves(retried, "in_progress", "possible");
    expect(retried.text).toMatch(/^Nothing new was made/);
    hold.release();
    const [{ batch_id }] = (await image({ action: "list" })).data.batches;
    const done = await image({ action: "status", batch_id });
    expectBothHalves(done, "succeeded", "certain");
    expect([done.images.length, world.openai.charges(input.prompt)]).toEqual([1, 1]);
  });

  test("an unknown outcome is an error that no retry gets past", async () => {
    const { image } = await connect(major, over);
    const prompt = unique();
    world.openai.script(prompt, { submit: ["drop"] });
    const lost = await image({ prompt, model: OPENAI });
    const { batch_id } = lost.data;

    expectBothHalves(lost, "needs_attention", "possible");
    expect(lost.text).toMatch(/^Error: ImageGen: .*do not resubmit/);
    expect((await image({ action: "reconcile", batch_id })).text).toMatch(
      /unsearchable.*only the owner/,
    );
    const retried = await image({ action: "retry", batch_id });
    expectBothHalves(retried, "needs_attention", "possible");
    expect([
      retried.data.error.code,
      (await image({ action: "cancel", batch_id })).isError,
    ]).toEqual(["reconcile_first", true]);
    expect(world.openai.charges(prompt)).toBe(1);
  });

  test("VideoGen refuses with a plan, which its ids confirm", async () => {
    const { call } = await connect(major, over);
    const input = {
      prompt: unique(),
      model: VIDEO,
      duration_seconds: 4,
      ...(over === "stdio" && { output: "clip.mp4" }),
    };
    const plan = await call("VideoGen", input);

    expectBothHalves(plan, "planned", "none");
    expect([plan.text.startsWith("Error: VideoGen:"), plan.data.plan.cost_usd > 0]).toEqual([
      true,
      true,
    ]);
    expect(world.replicate.charges(input.prompt)).toBe(0);
    const { request_id, batch_id: confirm } = plan.data;
    const made = await call("VideoGen", { ...input, request_id, confirm });
    expectBothHalves(made, "succeeded", "certain");
    expect([made.data.replayed, made.data.files.length]).toEqual([null, over === "stdio" ? 1 : 0]);
  });
});

describe.concurrent("where the host can ask its user", () => {
  const cases = [
    ["1", "stdio"],
    ["2", "stdio"],
    ["2", "http"],
  ].flatMap((host) => [
    [...host, "accept", "succeeded", 1],
    [...host, "decline", "planned", 0],
    [...host, "cancel", "planned", 0],
  ]);

  test.for(cases)("client %s over %s: %s", async ([major, over, action, state, charges]) => {
    const questions = [];
    const user = ({ params }) =>
      questions.push(params.message) && { action, content: { confirm: true } };
    const { call } = await connect(major, over, { user });
    const prompt = unique();
    const { data } = await call("VideoGen", { prompt, model: VIDEO });

    expect(questions).toEqual([expect.stringMatching(/\$\d/)]);
    expect([data.state, world.replicate.charges(prompt)]).toEqual([state, charges]);
  });
});

describe.concurrent("the tools", () => {
  test("answer before a host would give up, whatever wait is asked for, and send progress", async () => {
    const { image } = await connect("1", "http");
    const prompt = unique();
    const hold = world.openai.hold(prompt, "submit");
    const messages = [];
    const waited = await image(
      { prompt, model: OPENAI, wait_seconds: 900 },
      { onprogress: ({ message }) => messages.push(message) },
    );
    hold.release();

    expectBothHalves(waited, "in_progress", "possible");
    expect(messages.at(-1)).toContain(waited.data.batch_id);
  });

  test("over stdio read and write files, and refuse to deliver a picture twice", async () => {
    const { image, write, read, list, path } = await connect("2", "stdio");
    await write("photo.png", await picture());
    const input = {
      prompt: unique(),
      model: OPENAI,
      references: ["photo.png"],
      output: "art/out.png",
    };
    const hold = world.openai.hold(input.prompt, "submit");
    const { batch_id } = (await image({ ...input, wait_seconds: 0 })).data;
    expect((await image({ ...input, prompt: "in other words" })).data.error.code).toBe(
      "already_requested",
    );
    hold.release();

    expect((await image({ action: "status", batch_id })).data.files).toEqual([path("art/out.png")]);
    expect([await read("art/out.png"), (await list("art/prompts")).length]).toEqual([
      world.openai.picture(input.prompt),
      1,
    ]);
    const repeated = await image(input);
    expect([repeated.isError, repeated.text]).toEqual([
      true,
      expect.stringContaining(`again: "${batch_id}"`),
    ]);
    expect((await image({ ...input, again: batch_id })).isError).toBe(false);
    expect(world.openai.charges(input.prompt)).toBe(2);
  });

  test("at /mcp answer a local path with upload instructions, unless it names a publication", async () => {
    const { image, call, agent } = await connect("1", "http", { rights: { may_publish: true } });
    const [soul, photo] = [unique(), await agent.assets.upload(await picture())];
    const input = { prompt: unique(), model: OPENAI, references: [`/home/me/${soul}/face.png`] };

    expect((await image(input)).text).toMatch(/cannot read your files.*curl .*\/internal\/assets/);
    expect(
      (await call("Publish", { soul, name: "face", asset: photo.id })).data.items,
    ).toMatchObject([{ version: 1 }]);
    const [{ asset_id }] = (await image(input)).data.tasks;
    expect((await call("Lineage", { asset: asset_id })).data.ancestors).toMatchObject([
      { id: photo.id },
    ]);
    expect((await call("SearchLibrary", { query: input.prompt })).text).toContain(asset_id);
    expect(
      (await call("Souls", { name: soul, references: [photo.id], protected: true })).data.protected,
    ).toBe(true);
    expect((await call("Publish", { soul, name: "face", asset: asset_id })).text).toMatch(
      /^Error: Publish: .*is protected/,
    );
    expect((await call("Models", {})).text).toMatch(/Left today: \$9\.9/);
  });

  test("at /mcp need a token, and refuse a foreign Origin", async () => {
    const ping = { jsonrpc: "2.0", id: 1, method: "ping" };
    const headers = {
      Accept: "application/json, text/event-stream",
      "Content-Type": "application/json",
    };
    const { http, httpAs, url } = world.service;

    expect((await httpAs(undefined)("POST", "/mcp", ping, headers)).status).toBe(401);
    expect(
      (await http("POST", "/mcp", ping, { ...headers, Origin: "https://elsewhere.example" }))
        .status,
    ).toBe(403);
    expect((await http("POST", "/mcp", ping, { ...headers, Origin: url })).status).toBe(200);
  });
});

// Alone, because the previews keep the runtime from its connections, and a busy machine stretches
// that until the runtime closes those of other tests.
test("the tools keep four 20 MB pictures out of the context", async () => {
  const { image } = await connect("2", "http");
  const prompt = unique();
  world.openai.script(prompt, { output: await pictureOfSize(20e6) });
  const { data } = await image({ prompt, model: OPENAI, count: 4, wait_seconds: 0 });
  const { result, text } = await eventually(async () => {
    const seen = await image({ action: "status", batch_id: data.batch_id });
    expect(seen.images).toHaveLength(4);
    return seen;
  });

  expect(text.length + JSON.stringify(result.structuredContent).length).toBeLessThan(10_000);
  expect(JSON.stringify(result).length).toBeLessThan(150_000);
});
