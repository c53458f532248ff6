import { symlink } from "node:fs/promises";
import { unzipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { runCli, scratchFolder } from "../support/cli.ts";
import { CAMERA_MAKE, phonePhoto, picture } from "../support/pictures.ts";
import { OWNER_TOKEN, unique } from "../support/service.ts";
import { useWorld, workspace } from "../support/world.ts";

const world = useWorld();

async function publish(soul, name, bytes?) {
  const { owner } = world.service;
  const asset = await owner.assets.upload(bytes ?? (await picture()));
  await owner.publications.put(soul, name, { asset: asset.id });
  return asset;
}

describe.concurrent("a cast of characters", () => {
  test("goes from a photo to twelve published emotions, and off the web again when protected", async () => {
    const { cli, write, read, list } = await workspace(world.service);
    const soul = unique();
    const labels = "happy,sad,angry,surprised,afraid,disgusted,calm,tired,proud,shy,bored,loving";
    await write("photo.jpg", await phonePhoto(6, { width: 90 }));
    const ok = async (command) => {
      const run = await cli([...command.split(" "), "--json"]);
      expect(run.status, run.stderr).toBe(0);
      return run.json();
    };

    await ok(`soul ${soul} --ref photo.jpg --description red-haired`);
    await ok(
      `generate -m sketch/portrait -p portrait --soul ${soul} --labels ${labels} --package ${soul}`,
    );
    expect((await cli(["publish", "--package", soul])).stderr).toContain("may_publish");
    const { items } = await ok(`publish --package ${soul} --owner`);
    expect((await fetch(`${world.service.url}${items[0].url}.webp?w=128`)).status).toBe(200);
    expect((await ok(`sync site --soul ${soul}`)).added).toHaveLength(12);
    expect((await ok(`search shy --soul ${soul}`)).items).toMatchObject([{ label: "shy" }]);
    expect((await ok("lineage photo.jpg")).descendants).toHaveLength(12);
    await ok(`package ${soul} --zip moods.zip`);
    expect(Object.keys(unzipSync(await read("moods.zip")))).toHaveLength(25);

    await ok(`soul ${soul} --protect`);
    expect((await fetch(world.service.url + items[0].url)).status).toBe(404);
    expect((await ok(`sync site --soul ${soul}`)).removed).toHaveLength(12);
    expect(await list("site")).toEqual([".avatars-manifest.json"]);
  });
});

describe.concurrent("an avatar folder", () => {
  test("sync adds, replaces and removes only the copies that it wrote", async () => {
    const { cli, write, read } = await workspace(world.service);
    const soul = unique();
    const sync = async () => (await cli(["sync", "site", "--soul", soul, "--json"])).json();
    for (const name of ["kept", "replaced", "removed", "edited", "foreign"]) {
      await publish(soul, name);
    }
    await publish(soul, "phone", await phonePhoto(3));
    await write(`site/${soul}/foreign.png`, "mine");
    await sync();
    await write(`site/${soul}/edited.png`, "my edit");
    await publish(soul, "replaced");
    for (const name of ["removed", "edited"]) {
      await world.service.owner.publications.delete(soul, name);
    }
    const report = await sync();

    expect(report).toMatchObject({
      added: [],
      replaced: [`${soul}/replaced.png`],
      removed: [`${soul}/removed.png`],
    });
    expect(report.skipped).toEqual([`${soul}/edited.png`, `${soul}/foreign.png`]);
    expect([
      String(await read(`site/${soul}/edited.png`)),
      String(await read(`site/${soul}/foreign.png`)),
    ]).toEqual(["my edit", "mine"]);
    expect((await read(`site/${soul}/phone.jpg`)).includes(CAMERA_MAKE)).toBe(false);
  });

  test("a copy stands for the version that was synced, and its bytes are never read", async () => {
    const { cli, generate, write, path } = await workspace(world.service);
    const soul = unique();
    const synced = await publish(soul, "face");
    await cli(["sync", "site", "--soul", soul]);
    await publish(soul, "face");
    await write(`site/${soul}/face.png`, await picture());
    await write(`site/${soul}/stray.png`, await picture());
    await symlink(path(`site/${soul}/face.png`), path("link.png"));

    const run = await generate(unique(), "--ref", "link.png", "--json");
    expect(run.json().batch.tasks[0].references).toEqual([synced.id]);
    const stray = await generate(unique(), "--ref", `site/${soul}/stray.png`);
    expect([stray.status, stray.stderr]).toEqual([
      2,
      expect.stringContaining("no authoritative publication"),
    ]);
  });

  test.for([
    "site/new/out.png",
    "elsewhere/../site/out.png",
    "shortcut/out.png",
    "shortcut/../out.png",
    "dangling.png",
    "listed/out.png",
  ])("is never written to as %s", async (image) => {
    const { cli, write, path, list } = await workspace(world.service);
    await cli(["sync", "site", "--soul", "nobody"]);
    await write("site/deep/file", "");
    await symlink(path("site/deep"), path("shortcut"));
    await symlink("site/missing.png", path("dangling.png"));
    const run = await cli(["generate", "-m", "sketch/portrait", "-p", unique(), "--image", image], {
      env: { AVATARS_FOLDERS: `/nowhere:${path("listed")}` },
    });

    expect([run.status, run.stderr]).toEqual([2, expect.stringContaining("avatar folder")]);
    expect(await list("site")).toEqual([".avatars-manifest.json", "deep"]);
  });
});

describe.concurrent("accounts", () => {
  test("the CLI is the owner only with --owner", async () => {
    const { cli } = world.service;
    const name = unique();

    expect((await cli(["actor", "add", name])).status).toBe(1);
    const token = (
      await cli(["actor", "add", name, "--budget", "2.5", "--may-publish", "--owner"])
    ).stdout.trim();
    const spend = await cli(["spend", "--json"], { env: { AVATARS_TOKEN: token } });
    expect(spend.json().today).toMatchObject([{ actor: name, daily_budget_usd: 2.5 }]);
    await cli(["actor", "revoke", name, "--owner"]);
    expect((await cli(["list"], { env: { AVATARS_TOKEN: token } })).stderr).toContain("revoked");
  });

  test("login keeps a token for that service alone, and doctor checks each provider for free", async () => {
    const env = { AVATARS_HOME: await scratchFolder() };
    const { openai, service } = world;
    expect(
      (await runCli(["login", service.url], { env, input: `${OWNER_TOKEN}\r\n` })).status,
    ).toBe(0);
    const { ok, checks } = (await runCli(["doctor", "--json"], { env })).json();

    expect([ok, checks.map(({ check }) => check)]).toEqual([
      true,
      ["service", "token", "openai", "replicate", "models"],
    ]);
    expect(checks[1].detail).toContain("an agent");
    await runCli(["list", "--owner"], { env: { ...env, AVATARS_URL: openai.origin } });
    expect(JSON.stringify(openai.requests.map(({ headers }) => headers))).not.toContain(
      OWNER_TOKEN,
    );
  });

  test("a prompt cannot drive the terminal", async () => {
    const { generate, cli } = await workspace(world.service);
    const word = unique();
    await generate(`${word} \x1b[2Jgone`);

    expect((await cli(["search", word])).stdout).toContain(`${word} \uFFFD[2Jgone`);
  });
});
