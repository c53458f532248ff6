// What earlier releases stored must go on opening. test/fixtures/state/make.ts records a release.

import { readdirSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { strFromU8, unzipSync } from "fflate";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { version } from "../../package.json";
import { Avatars } from "../../src/client/mod.ts";
import { REQUESTS, request, survey } from "../fixtures/state/installation.ts";
import { startOpenAI, startReplicate } from "../stand-ins/mod.ts";
import { startService } from "../support/service.ts";

const RECORDS = new URL("../fixtures/state/", import.meta.url);
const archives = readdirSync(RECORDS).filter((name) => name.endsWith(".zip"));

async function unpack(files, folder, service) {
  for (const [name, bytes] of Object.entries(files)) {
    if (!name.startsWith(`${folder}/`)) continue;
    const path = join(dirname(service.state), name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, bytes);
  }
}

const OPENERS = {
  async "state folder"(files, service) {
    await service.kill();
    await rm(service.state, { recursive: true });
    await unpack(files, "state", service);
    await service.restart();
  },
  async backup(files, service) {
    await unpack(files, "backup", service);
    expect((await service.cli(["import", "backup", "--owner"])).stderr).toBe("");
  },
};

test("this release is recorded", () => expect(archives).toContain(`${version}.zip`));

const cases = archives.flatMap((archive) => Object.keys(OPENERS).map((kind) => [kind, archive]));

describe.for(cases)("the %s in %s", ([kind, archive]) => {
  let openai, replicate, service, agent, expected;

  beforeAll(async () => {
    const files = unzipSync(await readFile(new URL(archive, RECORDS)));
    expected = JSON.parse(strFromU8(files["expected.json"]));
    [openai, replicate] = [await startOpenAI(), await startReplicate()];
    service = await startService({ env: { ...openai.env, ...replicate.env } });
    await OPENERS[kind](files, service);
    agent = new Avatars({ url: service.url, token: expected.token });
  });
  afterAll(() => Promise.all([service.stop(), openai.close(), replicate.close()]));

  test("says all that it said when it was stored", async () => {
    const withoutPlan = ({ batches, ...rest }) => ({
      ...rest,
      batches: batches.filter(({ id }) => id !== expected.batches.planned),
    });
    expect(withoutPlan(await survey(service))).toMatchObject(withoutPlan(expected.survey));
    expect((await service.owner.spend({ days: 3_660 })).items).toMatchObject(expected.spend);
  });

  test("has a plan that was never started, and by now may have expired", async () => {
    const { tasks } = await agent.batches.cancel(expected.batches.planned);
    expect(tasks).toMatchObject([{ state: "cancelled", charge: "none" }]);
    expect(["declined", "plan_expired"]).toContain(tasks[0].error.code);
  });

  test("knows its request ids and twins, and can reconcile", async () => {
    const { succeeded, uncertain } = expected.batches;
    expect((await agent.generate(REQUESTS.succeeded)).id).toBe(succeeded);
    const twin = await agent.batches.run({ ...REQUESTS.uncertain, request_id: "twin" });
    expect(twin).toMatchObject({ id: uncertain, replayed: "twin" });
    const spelledOut = REQUESTS.uncertain.tasks.map((task) => ({
      ...task,
      aspect: "1:1",
      quality: "medium",
    }));
    expect(
      (await agent.batches.run({ ...REQUESTS.uncertain, tasks: spelledOut, request_id: "spelled" }))
        .id,
    ).toBe(uncertain);
    const { outcome } = await agent.batches.reconcile(uncertain, twin.tasks[0].id);
    expect(outcome).toBe("unsearchable");
    expect(openai.charges() + replicate.charges()).toBe(0);
  });

  test("protects what it protected", async () => {
    const asset = await agent.assets.upload(Buffer.from(expected.preview, "base64"));
    expect(asset).toMatchObject({ protected: true, parents: [expected.erased] });
  });

  test("takes new work, and replaces a publication", async () => {
    const { asset } = (await agent.generate(request("new", {}, { soul: "pippa" }))).tasks[0];
    await service.owner.publications.put("pippa", "happy", {
      asset: asset.id,
      visibility: "public",
    });
    const { bytes } = await service.httpAs()("GET", "/avatars/pippa/happy");
    expect(bytes.equals(await agent.assets.convert(asset.id))).toBe(true);
  });
});
