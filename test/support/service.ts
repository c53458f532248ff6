// The service as users run it: `avatars serve` in a process of its own, on a free port.

import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { Avatars } from "../../src/client/mod.ts";
import { bareEnv, CLI, runCli, scratchFolder } from "./cli.ts";

export const OWNER_TOKEN = "owner-token-for-the-test-suite";

/** Below those that the system hands out, so that none is taken while a service restarts. */
const PORTS = [10_000, 32_000] as const;
const PORT_TRIES = 5;

export type Service = Awaited<ReturnType<typeof startService>>;

/** A name, prompt or request id that no other test uses. */
export const unique = (stem = "x") => `${stem}-${crypto.randomUUID().slice(0, 8)}`;

/** `env` holds the service's settings, such as a stand-in's `env`. */
export async function startService({ env = {} } = {}) {
  const folder = await scratchFolder();
  const state = join(folder, "state");
  const home = join(folder, "home");
  let child;
  let port;
  let output = "";

  async function start(changes = {}) {
    const settings = { AVATARS_HOME: home, AVATARS_OWNER_TOKEN: OWNER_TOKEN, ...env, ...changes };
    child = spawn(process.execPath, [CLI, "serve", "--port", port, "--state", state], {
      cwd: folder,
      env: { ...bareEnv(folder), ...settings },
      // A group of its own, so that one signal reaches the runtime too.
      detached: true,
    });
    // A run that fails half way must leave no service behind.
    process.setMaxListeners(0).on("exit", () => child.kill("SIGKILL"));
    const from = output.length;
    let isUp = false;
    await new Promise<void>((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr]) {
        stream.on("data", (chunk) => {
          output += chunk;
          isUp ||= output.includes("is running at", from);
          if (isUp) resolve();
        });
      }
      child.on("close", () => reject(new Error(`The service did not start:\n${output}`)));
    });
  }

  /** kill -9, of the runtime too. */
  async function kill() {
    if (child.exitCode !== null || child.signalCode !== null) return;
    process.kill(-child.pid, "SIGKILL");
    await once(child, "close");
  }

  async function startOnFreePort() {
    for (let tries = 1; ; tries++) {
      port = String(randomInt(...PORTS));
      const error = await start().catch((thrown) => thrown);
      if (!error) return;
      if (tries === PORT_TRIES || !output.includes("already in use")) throw error;
    }
  }

  await startOnFreePort();
  const url = `http://127.0.0.1:${port}`;
  const owner = new Avatars({ url, token: OWNER_TOKEN });

  /** One plain request, with no retry. An object is sent as JSON. */
  const httpAs =
    (token) =>
    async (method, path, body?, headers = {}) => {
      const isRaw = typeof body === "string" || body instanceof Uint8Array;
      const response = await fetch(url + path, {
        method,
        headers: { ...(token && { Authorization: `Bearer ${token}` }), ...headers },
        body: isRaw ? body : JSON.stringify(body),
      });
      const bytes = Buffer.from(await response.arrayBuffer());
      const isJson = bytes.length > 0 && response.headers.get("Content-Type")?.includes("json");
      return {
        status: response.status,
        headers: response.headers,
        bytes,
        body: isJson ? JSON.parse(String(bytes)) : undefined,
      };
    };

  return {
    url,
    state,
    home,
    owner,
    http: httpAs(OWNER_TOKEN),
    httpAs,
    /** A new agent's client, with its `name`, `token` and `http`. */
    async agent(rights = {}) {
      const { name, token } = await owner.actors.create({ name: unique("agent"), ...rights });
      return Object.assign(new Avatars({ url, token }), { name, token, http: httpAs(token) });
    },
    /** The CLI, as the agent that `serve` made. */
    cli: (args, options: Parameters<typeof runCli>[1] = {}) =>
      runCli(args, { cwd: folder, ...options, env: { AVATARS_HOME: home, ...options.env } }),
    get pid() {
      return child.pid;
    },
    output: () => output,
    kill,
    /** Starts it again on the same port and state, with changed settings if any are given. */
    async restart(changes = {}) {
      await kill();
      await start(changes);
    },
    /** Only the CLI follows it there. */
    async moveToAnotherPort() {
      await kill();
      await startOnFreePort();
    },
    async stop() {
      await kill();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
