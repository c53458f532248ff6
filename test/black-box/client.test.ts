import { describe, expect, test } from "vitest";
import { Avatars } from "../../src/client/mod.ts";
import { picture } from "../support/pictures.ts";
import { OWNER_TOKEN, startService, unique } from "../support/service.ts";
import { ask, OPENAI, refusal, useWorld } from "../support/world.ts";

const world = useWorld();

/** A client whose network spoils the real answer to each call that `spoil` returns something for. */
function through(spoil) {
  const calls = [];
  const client = new Avatars({
    url: world.service.url,
    token: OWNER_TOKEN,
    async fetch(url, request) {
      const answer = await fetch(url, request);
      calls.push({ url, ...request });
      return spoil(url, calls.filter((call) => call.url === url).length) ?? answer;
    },
  });
  return { client, calls };
}

const drop = () =>
  Promise.reject(new TypeError("fetch failed", { cause: new Error("socket hang up") }));

describe.concurrent("the client", () => {
  test.for([
    ["a dropped connection", drop],
    ["a gateway's error page", () => new Response("<html>", { status: 502 })],
    ["a cut-off answer", () => new Response('{"id": "bat')],
  ])("sends again under the same request id after %s", async ([, fault]) => {
    const prompt = unique();
    const { client, calls } = through((url, nth) =>
      url.includes("/batches?") && nth < 3 ? fault() : undefined,
    );
    const batch = await client.generate({ model: OPENAI, tasks: [{ prompt }] });

    const posts = calls.filter(({ method }) => method === "POST");
    expect(posts.map(({ body }) => JSON.parse(body).request_id)).toEqual(
      Array(3).fill(batch.request_id),
    );
    expect(world.openai.charges(prompt)).toBe(1);
  });

  test("gets the first answer to a write whose answer was lost", async () => {
    const { client } = through((url, nth) =>
      /actors$|publications/.test(url) && nth === 1 ? drop() : undefined,
    );
    const { name, token } = await client.actors.create({ name: unique() });
    expect(await new Avatars({ url: world.service.url, token }).me()).toMatchObject({ name });

    const { owner } = world.service;
    const { id: asset } = await owner.assets.upload(await picture());
    await owner.publications.put(name, "face", { asset });
    expect(await client.publications.delete(name, "face")).toMatchObject({ version: 1 });
  });

  test("is told of the paid attempt that a retry with a lost answer started", async () => {
    const prompt = unique();
    world.openai.script(prompt, { submit: ["400"] });
    const { client } = through((url, nth) =>
      url.endsWith("/retry") && nth === 1 ? drop() : undefined,
    );
    const { id } = await client.batches.run(ask(prompt));

    expect((await client.batches.retryAll(id)).items).toMatchObject([{ outcome: "started" }]);
  });

  test("says so if a restart has made that first answer unknown", async ({ onTestFinished }) => {
    const service = await startService();
    onTestFinished(service.stop);
    let calls = 0;
    const client = new Avatars({
      url: service.url,
      token: OWNER_TOKEN,
      async fetch(url, request) {
        const answer = await fetch(url, {
          ...request,
          headers: { ...request.headers, Connection: "close" },
        });
        return ++calls === 1 ? service.restart().then(drop) : answer;
      },
    });

    expect((await refusal(client.actors.create({ name: "pippa" }))).message).toMatch(
      /may have been carried out.*new token/,
    );
  });

  test("keeps a replay's notice and task order when its wait is cut and taken up again", async () => {
    const tasks = [{ prompt: unique() }, { prompt: unique() }];
    const hold = world.openai.hold(tasks[0].prompt, "submit");
    await world.service.owner.batches.submit(ask("", { tasks }));
    const client = new Avatars({
      url: world.service.url,
      token: OWNER_TOKEN,
      async fetch(url, request) {
        const answer = await fetch(url, request);
        if (request.method === "GET") return answer;
        const reader = answer.body.getReader();
        const { value } = await reader.read();
        await reader.cancel();
        hold.release();
        return new Response(value);
      },
    });
    const batch = await client.generate(ask("", { tasks: tasks.toReversed() }));

    expect(batch.tasks.map(({ prompt }) => ({ prompt }))).toEqual(tasks.toReversed());
    expect([batch.replayed, batch.next]).toEqual([
      "twin",
      expect.stringMatching(/^Nothing new.*succeeded/),
    ]);
  });

  test("downloads again what arrives damaged", async () => {
    const prompt = unique();
    const { client } = through((url, nth) =>
      url.endsWith("/original") && nth === 1 ? new Response("half") : undefined,
    );

    expect(Buffer.from(await client.download(await client.generate(ask(prompt))))).toEqual(
      world.openai.picture(prompt),
    );
  });

  test("says that the picture exists when its download fails", async () => {
    const { client } = through((url) => (url.endsWith("/original") ? drop() : undefined));
    const batch = await client.generate(ask(unique()));
    const error = await refusal(client.download(batch));

    expect([error.code, error.details.batch_id]).toEqual(["download_failed", batch.id]);
    expect(error.message).toMatch(
      /exists and is paid for.*socket hang up.*for free.*Do not resubmit. Do not bypass/,
    );
  });

  test("gives the cause and the request id when the service cannot be reached", async () => {
    const error = await refusal(
      through(drop).client.generate({ model: OPENAI, tasks: [{ prompt: unique() }] }),
    );

    expect(error).toMatchObject({
      code: "unavailable",
      retryable: true,
      details: { request_id: expect.any(String) },
    });
    expect(error.message).toMatch(/socket hang up.*is retryable.*Do not bypass/);
  });

  test("never shows a malformed token", () => {
    expect(() => new Avatars({ url: world.service.url, token: "secret\nline" })).toThrow(
      /^(?!.*secret)/s,
    );
  });
});
