// npm run simulate:guards -- [WORDS]: breaks each guard in turn, and prints how it was caught.

import { loadSimulation } from "./bundle.ts";
import { GUARDS } from "./guards.ts";

const MOST_SEEDS = 3_000;

const words = process.argv.slice(2).join(" ");
const chosen = GUARDS.filter(({ name }) => name.includes(words));
if (chosen.length === 0) throw new Error(`No guard in guards.ts has "${words}" in its name.`);

console.log("| Guard | Seeds needed | Broken promise |\n|---|--:|---|");
for (const guard of chosen) {
  const { runSeeds } = await loadSimulation(guard);
  const { failure } = await runSeeds(1, MOST_SEEDS);
  // A mutation that merely crashes the product shows nothing about the auditor.
  const isCaught = failure?.promise !== undefined && failure.promise !== "nothing breaks";
  if (!isCaught) process.exitCode = 1;
  const verdict = isCaught ? failure.promise : `NOT CAUGHT ${failure?.message ?? ""}`;
  console.log(`| ${guard.name} | ${failure?.seed ?? ""} | ${verdict} |`);
}
