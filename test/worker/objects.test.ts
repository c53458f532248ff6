// What only a test inside the runtime can see or break: alarms, and single bindings.

import { createExecutionContext, listDurableObjectIds, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, test, vi } from "vitest";
import { requestKey } from "../../src/billing/mod.ts";
import { Avatars } from "../../src/client/mod.ts";
import { libraryOf } from "../../src/env.ts";
import { Db } from "../../src/library/db.ts";
import { THE_OWNER } from "../../src/library/mod.ts";
import { upgradeFormat2Rows } from "../../src/library/upgrade.ts";
import worker from "../../src/worker.ts";

const ORIGIN = "http://avatars.test";
const serve = (path, bindings = env, init = {}) =>
  worker.fetch(new Request(new URL(path, ORIGIN), init), bindings, createExecutionContext());
const owner = new Avatars({
  url: ORIGIN,
  token: env.AVATARS_OWNER_TOKEN,
  fetch: (url, init) => serve(url, env, init),
});

const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });
const sketch = () => ({ model: "sketch/portrait", tasks: [{ prompt: crypto.randomUUID() }] });
const library = () => env.LIBRARY.getByName("library");
const alarmOf = (stub) => runInDurableObject(stub, (_, state) => state.storage.getAlarm());
const crash = (stub) => runInDurableObject(stub, (_, state) => state.abort()).catch(() => {});

async function published() {
  const { asset } = (await owner.generate(sketch())).tasks[0];
  const { url } = await owner.publications.put(crypto.randomUUID(), "face", { asset: asset.id });
  return { asset, url };
}

describe("alarms", () => {
  test("none is left once a batch has nothing to do, nor does reading set one", async () => {
    const { id } = await owner.generate(sketch());
    expect(await alarmOf(env.BATCHES.getByName(id))).toBeNull();

    await crash(env.BATCHES.getByName(id));
    await owner.batches.get(id);
    await owner.batches.cancel(id);
    expect(await alarmOf(env.BATCHES.getByName(id))).toBeNull();
    await eventually(async () => expect(await alarmOf(library())).toBeNull());
  });

  test("a batch that the Library admitted starts even if its caller never gets further", async () => {
    const request = { ...sketch(), kind: "image", request_id: crypto.randomUUID() };
    const { snapshot } = await libraryOf(env).admit(THE_OWNER, request);
    await crash(library());

    await eventually(async () => {
      const { items } = await owner.batches.list({ request_id: request.request_id });
      expect(items).toMatchObject([{ id: snapshot.header.id, state: "succeeded" }]);
    });
  });

  test("an unknown id creates no object", async () => {
    const before = (await listDurableObjectIds(env.BATCHES)).length;
    const unknown = `bat_${"0".repeat(24)}`;
    const headers = {
      Authorization: "Bearer nobody",
      "Avatars-Ticket": `${unknown}.${2e12}.forged`,
    };

    await expect(owner.batches.cancel(unknown)).rejects.toThrow("no batch");
    expect(
      (await serve(`/webhooks/replicate/${unknown}/secret`, env, { method: "POST" })).status,
    ).toBe(404);
    expect((await serve("/internal/assets/ast_1/original", env, { headers })).status).toBe(401);
    expect(await listDurableObjectIds(env.BATCHES)).toHaveLength(before);
  });
});

describe("the request-id record", () => {
  const objectOf = ({ request_id }) => env.BATCHES.getByName(requestKey("owner", request_id));
  const storedIn = (request) =>
    runInDurableObject(objectOf(request), (_, state) =>
      Object.fromEntries(state.storage.kv.list()),
    );
  const named = (request = sketch()) => ({ ...request, request_id: crypto.randomUUID() });
  const changed = (request) => ({ ...request, tasks: [{ prompt: "another" }] });

  test("is held by the request's own object, for a twin too, and a refusal stores nothing", async () => {
    const first = named();
    const [twin, refused] = [named(first), named({ ...sketch(), soul: "nobody" })];
    const { id } = await owner.generate(first);
    await owner.generate(twin);
    await expect(owner.generate(refused)).rejects.toThrow("nobody");

    expect(await storedIn(first)).toMatchObject({ request: { batchId: id }, batch: {} });
    expect(await storedIn(twin)).toEqual({ request: expect.objectContaining({ batchId: id }) });
    expect(await storedIn(refused)).toEqual({});
  });

  test("answers repeats and conflicts without the Library's index", async () => {
    const request = named();
    const { id } = await owner.generate(request);
    await runInDurableObject(
      library(),
      (_, { storage }) => void storage.sql.exec("DELETE FROM requests WHERE id = ?", id),
    );
    await crash(objectOf(request));

    await expect(owner.generate(changed(request))).rejects.toMatchObject({
      code: "request_conflict",
    });
    expect(await owner.generate(request)).toMatchObject({ id, replayed: "request_id" });
  });

  test("is taken from that index by an object that lacks it", async () => {
    const request = named();
    const { id } = await owner.generate(request);
    await runInDurableObject(objectOf(request), (_, { storage }) => storage.deleteAll());
    await crash(objectOf(request));

    await expect(owner.generate(changed(request))).rejects.toMatchObject({
      code: "request_conflict",
    });
    expect(await owner.generate(request)).toMatchObject({ id, replayed: "request_id" });
    expect(await storedIn(request)).toMatchObject({ request: { batchId: id } });
  });
});

test("a task that format 2 stored as dismissed, with its settings spelled out, still guards", async () => {
  const request = sketch();
  const { id } = await owner.generate({
    ...request,
    tasks: [{ ...request.tasks[0], size: "512x512" }],
  });
  await runInDurableObject(library(), (_, { storage }) => {
    const dismissed = `json_set(progress, '$.current.state', 'cancelled', '$.current.error', json('{"code":"dismissed","message":""}'),
      '$.current.timeline', json('[{"at":1,"state":"uncertain"},{"at":2,"state":"cancelled"}]'), '$.current.since', 2)`;
    storage.sql.exec(
      `UPDATE tasks SET fingerprint = 'of format 2', state = 'cancelled', guards_until = 3, progress = ${dismissed}
       WHERE batch_seq = (SELECT seq FROM batches WHERE id = ?)`,
      id,
    );
    upgradeFormat2Rows(new Db(storage.sql));
  });

  expect(await owner.batches.submit({ ...request, again: id })).toMatchObject({
    id,
    replayed: "twin",
  });
});

test("a flood of refusals stops opening objects, and real requests still get their one batch", async () => {
  const before = (await listDurableObjectIds(env.BATCHES)).length;
  // The gauge counts within ten seconds, which a slow machine must not stretch.
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now());
  for (let count = 0; count < 150; count++) {
    await expect(owner.batches.submit({ ...sketch(), soul: "nobody" })).rejects.toThrow("nobody");
  }
  expect((await listDurableObjectIds(env.BATCHES)).length - before).toBeLessThanOrEqual(100);
  const request = { ...sketch(), request_id: crypto.randomUUID() };
  const { id } = await owner.batches.submit(request);
  clock.mockRestore();

  expect(await owner.generate(request)).toMatchObject({ id, replayed: "request_id" });
});

describe("the public route", () => {
  test("keeps serving, new variants too, while both Durable Objects fail", async () => {
    const { url } = await published();
    const down = { getByName: () => ({ call: () => Promise.reject(new Error("down")) }) };
    const broken = { ...env, LIBRARY: down, BATCHES: down };
    const headers = { Authorization: `Bearer ${env.AVATARS_OWNER_TOKEN}` };

    expect((await serve(url, broken)).status).toBe(200);
    expect((await serve(`${url}.webp?w=64`, broken)).headers.get("Content-Type")).toBe(
      "image/webp",
    );
    const refused = await serve("/internal/batches", broken, { headers });
    expect([refused.status, (await refused.json()).error.retryable]).toEqual([503, true]);
  });

  test("loses a protected picture after a crash between the Library's write and R2's", async () => {
    const { asset, url } = await published();
    expect((await serve(url)).status).toBe(200);
    const put = vi
      .spyOn(Object.getPrototypeOf(env.BUCKET), "put")
      .mockRejectedValue(new Error("R2 is down"));

    await expect(libraryOf(env).setProtection(THE_OWNER, asset.id, true)).rejects.toMatchObject({
      code: "unavailable",
    });
    await crash(library());
    put.mockRestore();

    await eventually(async () => expect((await serve(url)).status).toBe(404));
    await eventually(async () => expect(await alarmOf(library())).toBeNull());
  });
});

test("with no owner token, all is refused but the three open routes", async () => {
  const { url } = await published();
  const ownerless = { ...env, AVATARS_OWNER_TOKEN: "too short" };

  for (const path of ["/health", "/openapi.json", url]) {
    expect((await serve(path, ownerless)).status).toBe(200);
  }
  for (const path of ["/internal/batches", "/mcp", "/studio"]) {
    const response = await serve(path, ownerless, {
      headers: { Authorization: "Bearer too short" },
    });
    expect([response.status, (await response.json()).error.message]).toEqual([
      503,
      expect.stringContaining("AVATARS_OWNER_TOKEN"),
    ]);
  }
});
