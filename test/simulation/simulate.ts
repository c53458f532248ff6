// One run: callers act while faults strike, then the faults stop and all work must settle.

import { THE_OWNER } from "../../src/library/mod.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/time.ts";
import { Callers } from "./callers.ts";
import { SOUL } from "./curators.ts";
import { mixOfFaults } from "./faults.ts";
import { ImpatientModel } from "./impatient.ts";
import { Service } from "./service.ts";
import { World } from "./world.ts";

const ACTS_A_RUN = 14;

const SPENDING = {
  ask: 3,
  askAgain: 5,
  read: 2,
  confirm: 1,
  cancel: 2,
  retry: 4,
  reconcile: 4,
  showDialog: 0.7,
  askJointly: 0.5,
};
const CURATING = {
  upload: 2,
  publish: 6,
  protect: 3,
  lift: 2,
  changeSoul: 2,
  unpublish: 1,
  delete: 1,
};

/** The weights of callers' acts. A run that keeps to one theme goes deeper into it. */
const THEMES = [SPENDING, SPENDING, { ...CURATING, ask: 3, read: 2 }, { ...SPENDING, ...CURATING }];

/** A healthy service, with a soul, two agents for the callers and two for an impatient model. */
export async function setUp(world, { budgetUsd = 10, confirmedBy = "user", ...limits } = {}) {
  const service = new Service(world, limits);
  const { library } = service;
  const made = Promise.all([
    library.createActor({ name: "ada", daily_budget_usd: budgetUsd, may_publish: true }),
    library.createActor({ name: "bo", daily_budget_usd: budgetUsd, confirmed_by: confirmedBy }),
    library.createActor({ name: "cy" }),
    library.createActor({ name: "di" }),
    library.putSoul(THE_OWNER, SOUL, {}),
  ]);
  await world.runOut();
  const [ada, bo, cy, di] = await made;
  return { service, agents: [ada, bo], modelsAgents: [cy, di] };
}

/** Gives how long the whole service is off. */
function strike(service) {
  const { world, libraryHost, bucket, provider } = service;
  const outageMs = () => world.random.span(SECOND, MINUTE);
  if (world.happens("libraryOutage")) {
    libraryHost.crash();
    libraryHost.goDown(outageMs());
  }
  if (world.happens("bucketOutage")) bucket.goDown(outageMs());
  if (world.happens("providerOutage")) provider.goDown(outageMs());
  if (world.happens("restart")) service.switchOff(0);
  if (!world.happens("blackout")) return 0;
  const offMs = world.random.pick([10 * MINUTE, 2 * HOUR, DAY - 5 * SECOND, DAY + MINUTE]);
  service.switchOff(offMs);
  return offMs;
}

async function storm(service, callers) {
  const { world } = service;
  const { random } = world;
  const theme = random.pick(THEMES);
  world.faults = mixOfFaults(random);
  for (let count = 0; count < ACTS_A_RUN; count++) {
    const act = random.weighted(theme);
    world.trace?.("CALLER", act);
    void service.attempt(() => callers[act]());
    await world.sleep(random.chance(0.2) ? random.span(1, 20) : random.span(200, MINUTE));
    const offMs = strike(service);
    if (offMs > 0) await world.sleep(offMs);
  }
  world.faults = {};
  world.trace?.("THE FAULTS STOP");
  // Outages run their course, and calls that timed out may still land.
  service.auditor.pictures.calmSince = world.now + 4 * MINUTE;
}

/** What only a person can set going: a look for each result that is still missing. */
async function reconcileAll(service) {
  // By then the slowest history lists every job.
  await service.world.sleep(HOUR);
  const batches = service.as(THE_OWNER);
  for (const id of service.batchHosts.keys()) {
    if (service.auditor.records.batch(id)?.tasks) void service.attempt(() => batches.reconcile(id));
  }
  service.auditor.pictures.isReconciled = true;
}

async function simulate(world) {
  const { random } = world;
  const settings = {
    budgetUsd: random.pick([1, 2, 10]),
    confirmedBy: random.pick(["user", "owner", "agent"]),
  };
  const { service, agents, modelsAgents } = await setUp(world, settings);
  void storm(service, new Callers(service, agents));
  const model = new ImpatientModel(
    service,
    modelsAgents,
    random.pick(["inline/cheap", "polled/cheap", "signed/dear"]),
  );
  service.impatientModels.push(model);
  void model.run();
  await world.runOut();
  service.auditor.checkAtRest();
  void reconcileAll(service);
  await world.runOut();
  service.auditor.checkAtRest();
  await world.runOut();
}

/** Runs seeds until one fails. Gives that failure, and in how many runs each thing was reached. */
export async function runSeeds(first, last, print = undefined) {
  const reached = {};
  for (let seed = first; seed <= last; seed++) {
    const world = new World(seed, print);
    try {
      await simulate(world);
    } catch (error) {
      const replay = `Replay it with: npm run simulate -- ${seed} --trace`;
      const message = `Seed ${seed} failed. ${error.promise ? error.message : error.stack}\n${replay}`;
      return { reached, failure: { seed, promise: error.promise, message } };
    }
    for (const name of world.reached) reached[name] = (reached[name] ?? 0) + 1;
  }
  return { reached };
}
