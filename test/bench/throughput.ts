import { pictureOfSize } from "../support/pictures.ts";
import { ask } from "../support/requests.ts";
import { startService, unique } from "../support/service.ts";
import { figure, heading, median, rate, table } from "./measure.ts";
import { call, instantProvider, startWorker } from "./rigs.ts";

const CALLERS = 32;
const BATCHES = 1_000;
const ROUNDS = 3;

async function startWorkflow(provider) {
  const workflow = await startWorker("workflow.ts", {
    d1Databases: ["DB"],
    workflows: { WORKFLOW: { name: "generate", className: "Generate" } },
    bindings: { PROVIDER: provider.url },
  });
  const db = await workflow.miniflare.getD1Database("DB");
  await db.exec(
    "CREATE TABLE jobs (id TEXT PRIMARY KEY, prompt, state)\nCREATE TABLE assets (id TEXT PRIMARY KEY, sha256, prompt)",
  );
  return workflow;
}

/** Each side runs alone, from a fresh start, so that neither pays for the other's late work. */
async function batchesASecond(provider, start) {
  const side = await start();
  const token = await side.agent?.({ daily_budget_usd: 1000 }).then((agent) => agent.token);
  const one = async () => {
    const { state } = (
      await call(`${side.url}/internal/batches?wait=45`, { token, json: ask(unique()) })
    ).json();
    if (state !== "succeeded") throw new Error(`A batch ended ${state}.`);
  };
  await rate(CALLERS, BATCHES / 4, one);
  const billed = provider.bill;
  const result = await rate(CALLERS, BATCHES, one);
  if (provider.bill - billed !== BATCHES) throw new Error("The bill does not match the batches.");
  await side.stop();
  return result;
}

export async function throughput() {
  heading(
    `Finished batches a second (${CALLERS} callers, instant provider, 200 KB; median of ${ROUNDS})`,
  );
  const provider = await instantProvider(await pictureOfSize(200_000));
  const sides = {
    "A three-step Workflow": () => startWorkflow(provider),
    Avatars: () => startService({ env: provider.env }),
  };
  const rates = Object.values(sides).map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, start] of Object.values(sides).entries()) {
      rates[index].push(await batchesASecond(provider, start));
    }
  }
  const rows = Object.keys(sides).map((name, index) => {
    const ratio = median(rates[index]) / median(rates[0]);
    return [name, figure(median(rates[index])), ratio.toFixed(2)];
  });
  table(["Job", "Rate", "Ratio"], rows);
  provider.close();
}
