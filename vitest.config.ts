import { cloudflareTest } from "@cloudflare/vitest-pool-workers";
import { defineConfig } from "vitest/config";

const inWorkerd = cloudflareTest({
  wrangler: { configPath: "./wrangler.toml" },
  remoteBindings: false,
  miniflare: { bindings: { AVATARS_OWNER_TOKEN: "owner-token-for-the-test-suite" } },
});

const project = (name: string, plugins: (typeof inWorkerd)[] = []) => ({
  plugins,
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    setupFiles: plugins.includes(inWorkerd) ? [] : ["test/support/fresh-connections.ts"],
    // Only so that a broken test ends. The longest takes a minute, or five on a busy machine.
    testTimeout: 400_000,
    hookTimeout: 60_000,
    // Many tests only wait for real alarms, so more can run at once than there are cores.
    maxConcurrency: 40,
  },
});

export default defineConfig({
  test: {
    maxWorkers: 4,
    silent: "passed-only",
    globalSetup: "test/support/temporary.ts",
    projects: [
      project("unit"),
      project("worker", [inWorkerd]),
      project("black-box"),
      project("simulation"),
      project("browser"),
      project("package"),
    ],
  },
});
