// A model that gives up waiting rewords its prompt and picks another file.

import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { unique } from "../support/service.ts";
import { connectTools } from "../support/tools.ts";
import { agentWorkspace, ask, batchIdIn, OPENAI, reaches, useWorld } from "../support/world.ts";

const world = useWorld();
const AS = ["--as", "bot"];

/** The owner's reading of a batch is not its actor's. */
const ended = (id) => reaches(world.service.owner, id, "succeeded");
const newestOf = async (agent) => (await agent.batches.list()).items[0].id;

describe.concurrent.for([
  ["1", "http"],
  ["2", "http"],
  ["1", "stdio"],
  ["2", "stdio"],
])("client %s over %s", ([major, over]) => {
  async function start() {
    const tools = await connectTools(world.service, major, over);
    const [prompt, reworded] = [unique(), unique()];
    const draw = (words, more = {}, options = {}) =>
      tools.image({ prompt: words, model: OPENAI, ...more }, options);
    return { ...tools, draw, prompt, reworded, hold: world.openai.hold(prompt, "submit") };
  }

  test("a reworded request is shown the unseen batch and its picture, until that is read", async () => {
    const { draw, image, prompt, reworded, hold } = await start();
    const { batch_id } = (await draw(prompt, { wait_seconds: 0 })).data;
    const refusal = { isError: true, data: { batch_id, error: { code: "already_requested" } } };
    expect(await draw(reworded)).toMatchObject(refusal);
    hold.release();
    await ended(batch_id);

    for (const refused of [await draw(reworded), await draw(reworded)]) {
      expect(refused).toMatchObject({ ...refusal, images: [{}] });
      expect(refused.text).toContain(`besides: ["${batch_id}"]`);
    }
    expect(world.openai.charges(reworded)).toBe(0);
    await image({ action: "status", batch_id });
    expect((await draw(reworded)).isError).toBe(false);
  });

  test("`besides` says once and for all that it is a different picture", async () => {
    const { draw, prompt, reworded, hold } = await start();
    const { batch_id } = (await draw(prompt, { wait_seconds: 0 })).data;

    expect((await draw(reworded, { besides: [batch_id] })).isError).toBe(false);
    expect((await draw(unique())).isError).toBe(false);
    hold.release();
  });

  test("calls that wait side by side need nothing", async () => {
    const { draw, prompt, hold } = await start();
    const slow = draw(prompt);
    await hold.reached;
    const threeInTurn = async () => [
      await draw(unique()),
      await draw(unique()),
      await draw(unique()),
    ];
    const quick = (await Promise.all([threeInTurn(), threeInTurn(), threeInTurn()])).flat();
    hold.release();

    expect([...quick, await slow].filter(({ isError }) => isError)).toEqual([]);
  });

  test("an answer to a host that has gone was not seen", async () => {
    const { draw, client, agent, prompt, reworded, hold } = await start();
    const lost = draw(prompt).catch(() => "lost");
    await hold.reached;
    await client.close();
    expect(await lost).toBe("lost");
    hold.release();
    const { id } = await ended(await newestOf(agent));

    const { status, body } = await agent.http(
      "POST",
      "/internal/batches",
      ask(reworded, { look_first: true }),
    );
    expect([status, body.error?.batch.id]).toEqual([409, id]);
  });
});

describe.concurrent("the CLI with --as", () => {
  test.for([
    ["while the first is in progress", false],
    ["after the first has ended", true],
  ])("is refused %s, if that one's caller was killed", async ([, hasEnded]) => {
    const { start, generate, cli, agent, read } = await agentWorkspace(world.service);
    const [prompt, reworded] = [unique(), unique()];
    const hold = world.openai.hold(prompt, "submit");
    const child = start(prompt, ...AS);
    await hold.reached;
    child.kill("SIGKILL");
    await once(child, "exit");
    const id = await newestOf(agent);
    if (hasEnded) {
      hold.release();
      await ended(id);
    }

    const refused = await generate(reworded, "--image", "other.png", ...AS);
    expect([refused.status, world.openai.charges(reworded)]).toEqual([6, 0]);
    expect(refused.stderr).toMatch(new RegExp(`--besides ${id}.*avatars fetch ${id}`));
    hold.release();
    expect((await cli(["fetch", id, ...AS])).status).toBe(0);
    expect(await read("out.png")).toEqual(world.openai.picture(prompt));
    expect((await generate(reworded, "--image", "other.png", ...AS)).status).toBe(0);
  });

  test("is refused while an outcome is unknown, however often that is read", async () => {
    const { generate, cli } = await agentWorkspace(world.service);
    const prompt = unique();
    world.openai.script(prompt, { submit: "drop" });
    const id = batchIdIn((await generate(prompt, ...AS)).stderr);
    await cli(["status", id, ...AS]);
    await world.service.owner.batches.cancel(id);
    const other = (...flags) => generate(unique(), "--image", "other.png", ...AS, ...flags);

    expect([(await other()).status, (await other("--besides", id)).status]).toEqual([6, 0]);
  });

  test("is not refused for commands that wait beside it, nor are programs ever", async () => {
    const { generate, agent } = await agentWorkspace(world.service);
    const prompt = unique();
    const hold = world.openai.hold(prompt, "submit");
    const slow = generate(prompt, ...AS);
    await hold.reached;
    const quick = await Promise.all(
      ["a", "b", "c"].map((name) => generate(unique(), "--image", `${name}.png`, ...AS)),
    );
    expect(quick.map(({ status }) => status)).toEqual([0, 0, 0]);

    await agent.batches.submit(ask(unique()), { seen: "never" });
    expect((await agent.generate(ask(unique()))).state).toBe("succeeded");
    hold.release();
    expect((await slow).status).toBe(0);
  });

  test("is never shown --owner, and cannot add it", async () => {
    const { cli } = await agentWorkspace(world.service);

    expect((await cli(["--help", ...AS])).stdout).not.toContain("--owner");
    expect((await cli(["actor", "list", "--owner", ...AS])).status).toBe(2);
    expect((await cli(["actor", "list", "--as", "owner"])).status).toBe(2);
  });
});

test.concurrent.for([
  ["is not seen by a caller who has left", true, 409],
  ["is seen by one who stays", false, 201],
])("a plain HTTP answer %s", async ([, leaves, status]) => {
  const agent = await world.service.agent();
  const prompt = unique();
  const hold = world.openai.hold(prompt, "submit");
  const leaving = new AbortController();
  const waiting = agent.batches
    .submit(ask(prompt), { wait: 45, signal: leaving.signal })
    .catch(() => {});
  await hold.reached;
  if (leaves) leaving.abort();
  hold.release();
  await Promise.all([waiting, ended(await newestOf(agent))]);

  expect(
    (await agent.http("POST", "/internal/batches", ask(unique(), { look_first: true }))).status,
  ).toBe(status);
});

test.concurrent("a ticket is good only with its token, and only for its batch's pictures", async () => {
  const { service } = world;
  const [agent, other] = [await service.agent(), await service.agent()];
  const batch = await agent.batches.run(ask(unique()), { seen: "on_receipt" });
  const unrelated = await agent.generate(ask(unique()));
  const headers = { "Avatars-Ticket": agent.transport.tickets.get(batch.id) };
  await Promise.all([agent, other].map(({ name }) => service.owner.actors.revoke(name)));
  const status = async ({ http }, { tasks }) =>
    (await http("GET", tasks[0].asset.url, undefined, headers)).status;

  expect([
    await status(agent, batch),
    await status(agent, unrelated),
    await status(other, batch),
  ]).toEqual([200, 401, 401]);
});
