// A service with two providers, shared by the tests of one file.

import { spawn } from "node:child_process";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";
import { type StandIn, startOpenAI, startReplicate } from "../stand-ins/mod.ts";
import { bareEnv, CLI, scratchFolder } from "./cli.ts";
import { OPENAI } from "./requests.ts";
import { OWNER_TOKEN, type Service, startService } from "./service.ts";

export * from "./requests.ts";

export async function startWorld(env = {}, replicateOptions = {}) {
  const [openai, replicate] = await Promise.all([startOpenAI(), startReplicate(replicateOptions)]);
  const service = await startService({ env: { ...openai.env, ...replicate.env, ...env } });
  const stop = () => Promise.all([service.stop(), openai.close(), replicate.close()]);
  return { service, openai, replicate, stop };
}

/** Filled in before the file's first test. */
export function useWorld(env = {}) {
  const world = {} as { service: Service; openai: StandIn; replicate: StandIn; stop(): unknown };
  beforeAll(async () => void Object.assign(world, await startWorld(env)));
  afterAll(() => world.stop());
  return world;
}

/** Tries `check` until it stops throwing. The limit only keeps a broken test from hanging. */
export const eventually = (check) => vi.waitFor(check, { timeout: 100_000, interval: 100 });

/** What a call that must fail was refused with. */
export const refusal = (promise) =>
  promise.then(
    () => Promise.reject(new Error("It was not refused.")),
    (error) => error,
  );

export async function reaches(avatars, batchId, state, task = 0) {
  return eventually(async () => {
    const batch = await avatars.batches.get(batchId);
    if (batch.tasks[task].state !== state) {
      throw new Error(`The task is ${batch.tasks[task].state}, not ${state}.`);
    }
    return batch;
  });
}

/** A folder of its own, and the CLI run in it. */
export async function workspace(service: Service) {
  const folder = await scratchFolder();
  const path = (name) => join(folder, name);
  const cli = (args, options = {}) => service.cli(args, { cwd: folder, ...options });
  return {
    folder,
    path,
    cli,
    generate: (prompt, ...flags) =>
      cli(["generate", "--model", OPENAI, "--prompt", prompt, "--image", "out.png", ...flags]),
    read: (name) => readFile(path(name)),
    list: (name = ".") => readdir(path(name)),
    async write(name, data) {
      await mkdir(dirname(path(name)), { recursive: true });
      await writeFile(path(name), data);
    },
  };
}

/** A workspace with a home of its own, in which `agent` is saved as `avatars install` would save it. */
export async function agentWorkspace(service: Service, rights = {}) {
  const [place, agent, plain] = await Promise.all([
    workspace(service),
    service.agent(rights),
    service.agent(),
  ]);
  const tokens = { [service.url]: { bot: agent.token, cli: plain.token, owner: OWNER_TOKEN } };
  await place.write("home/settings.json", JSON.stringify({ url: service.url, tokens }));
  const env = { AVATARS_HOME: place.path("home") };
  const cli = (args, options = {}) =>
    place.cli(args, { ...options, env: { ...env, ...options.env } });
  const command = (prompt, ...flags) => [
    "generate",
    "-m",
    OPENAI,
    "-p",
    prompt,
    "--image",
    "out.png",
    ...flags,
  ];
  return {
    ...place,
    agent,
    plain,
    cli,
    generate: (...args) => cli(command(...args)),
    /** The same command as a process, for a test that kills it. */
    start: (...args) =>
      spawn(process.execPath, [CLI, ...command(...args)], {
        cwd: place.folder,
        env: { ...bareEnv(place.folder), ...env },
      }),
  };
}

export const batchIdIn = (text) => text.match(/bat_[0-9a-f]{24}/)[0];
