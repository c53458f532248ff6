import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { compileFunction } from "node:vm";
import { build } from "esbuild";
import { withGuardBroken } from "./breaks.ts";

const pathOf = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** The simulation as one script, which runs faster than its modules, with one guard broken or none. */
export async function loadSimulation(guard = undefined) {
  const broken = guard && withGuardBroken(guard);
  const breakGuard = ({ onLoad }) =>
    onLoad({ filter: /\.ts$/ }, ({ path }) =>
      path === broken.path ? { contents: broken.source, loader: "ts" } : undefined,
    );
  const { outputFiles } = await build({
    entryPoints: [pathOf("test/simulation/simulate.ts")],
    bundle: true,
    write: false,
    format: "cjs",
    platform: "node",
    external: ["node-sqlite3-wasm"],
    logLevel: "error",
    plugins: guard ? [{ name: "break-guard", setup: breakGuard }] : [],
  });
  const module = { exports: {} };
  const script = compileFunction(outputFiles[0].text, ["module", "require"]);
  script(module, createRequire(import.meta.url));
  return module.exports;
}
