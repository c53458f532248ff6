import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { nodeFetch } from "../../src/cli/node-fetch.ts";
import { Avatars } from "../../src/client/mod.ts";
import { OWNER_TOKEN, startService, unique } from "../support/service.ts";
import { ask, eventually, startWorld } from "../support/world.ts";

/** The runtime closes a used connection after 5 s without a request. */
const LONGER_THAN_KEEP_ALIVE_MS = 6_000;

const runtimeOf = (service) =>
  Number(execFileSync("pgrep", ["-P", String(service.pid), "workerd"]));

test("a request whose connection a stalled runtime closes is sent again, and charged once", async () => {
  const { service, openai, stop } = await startWorld();
  onTestFinished(stop);
  // Unlike the tests' `fetch`, the CLI's keeps its connection for the next request.
  const avatars = new Avatars({ url: service.url, token: OWNER_TOKEN, fetch: nodeFetch() });
  const [runtime, prompt] = [runtimeOf(service), unique()];
  await avatars.me();

  process.kill(runtime, "SIGSTOP");
  const [{ id }] = await Promise.all([
    avatars.batches.submit(ask(prompt)),
    sleep(LONGER_THAN_KEEP_ALIVE_MS).then(() => process.kill(runtime, "SIGCONT")),
  ]);

  expect((await avatars.batches.follow(id)).state).toBe("succeeded");
  expect(openai.charges(prompt)).toBe(1);
});

test("serve says so and exits when its runtime is alive but stuck, and can start again", async () => {
  const service = await startService();
  onTestFinished(service.stop);
  process.kill(runtimeOf(service), "SIGSTOP");

  await eventually(() =>
    expect(service.output()).toContain("runtime has not answered for a minute"),
  );
  await service.restart();
  expect((await service.owner.me()).role).toBe("owner");
});
