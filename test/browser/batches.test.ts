import { beforeAll, expect, test } from "vitest";
import { requestFor } from "../../src/client/mod.ts";
import { unique } from "../support/service.ts";
import {
  button,
  CLIPS,
  expectAccessible,
  FLUX,
  follow,
  GPT,
  make,
  openai,
  press,
  replicate,
  sees,
  service,
  visit,
} from "./fixtures.ts";

const region = (page, name) => page.getByRole("region", { name });
const statesOf = async ({ id }) =>
  (await service.owner.batches.follow(id)).tasks.map(({ state }) => state);

const uncopied = unique("a lost download");
const hidden = unique("a lost job");
let copyFailure, lostJob;

// The service gives these up only after a while, which passes while the other tests run.
beforeAll(() => {
  replicate.script(uncopied, { download: "500" });
  copyFailure = make({ model: FLUX, prompt: uncopied });
  replicate.script(hidden, { submit: "drop", hidden: true });
  lostJob = make({ model: FLUX, prompt: hidden });
});

test("an unknown outcome is retried only after a reconciliation, and a tick beside the amount", async () => {
  const prompt = unique("a dropped answer");
  openai.script(prompt, { submit: ["drop"] });
  const { page } = await visit("");
  const batch = await make({ model: GPT, prompt }, await service.agent());
  await region(page, "Needs you").getByText(prompt).waitFor();
  await expectAccessible(page);
  await page.getByText(prompt).click();
  await sees(page, batch.actor);
  expect(await button(page, /Retry/).count()).toBe(0);

  await press(page, "Reconcile");
  await sees(page, "This provider cannot be searched");
  expect(await button(page, "Retry anyway").isDisabled()).toBe(true);
  await page.getByLabel(`I accept that $${batch.tasks[0].price_usd} may be billed twice`).check();
  await expectAccessible(page);
  expect(openai.charges(prompt)).toBe(1);

  await button(page, "Retry anyway").dblclick();
  await sees(page, "Attempt 2");
  expect([await statesOf(batch), openai.charges(prompt)]).toEqual([["succeeded"], 2]);
});

test("dismissing unknown outcomes frees the home page, but opens no plain retry", async () => {
  const prompt = unique("two dropped answers");
  openai.script(prompt, { submit: "drop" });
  const batch = await make({ model: GPT, prompt, count: 2 });
  const { page } = await visit(`/batches/${batch.id}`);
  await press(page, "Dismiss 2 tasks");
  await page.getByText("The owner dismissed it").nth(1).waitFor();
  expect(await button(page, /Retry/).count()).toBe(0);
  const { items } = await service.owner.batches.list({ pending: true });
  expect(items.map(({ id }) => id)).not.toContain(batch.id);
  expect(openai.charges(prompt)).toBe(2);
});

test("a plan buys only the tasks that were not declined, and only once confirmed", async () => {
  const prompt = unique("a wave");
  const batch = await make({ kind: "video", model: CLIPS, prompt, count: 2 });
  const { page } = await visit(`/batches/${batch.id}`);
  await press(page.getByRole("article", { name: "Task 2" }), "Decline");
  await sees(page, "Confirming starts 1 task");
  await expectAccessible(page);
  expect(replicate.charges(prompt)).toBe(0);
  await press(page, /^Confirm/);
  await sees(page, "Provider id");
  expect([await statesOf(batch), replicate.charges(prompt)]).toEqual([
    ["succeeded", "cancelled"],
    1,
  ]);
});

test("running work shows at home by itself, and cancelling it spares a task in trouble", async () => {
  const prompt = unique("a slow job");
  for (const label of ["a", "b"]) replicate.hold(`${prompt}\n\n${label}`, "job");
  replicate.script(`${prompt}\n\nc`, { outcome: "erased" });
  const { page } = await visit("");
  const batch = await service.owner.batches.submit(
    requestFor({ model: FLUX, prompt, labels: ["a", "b", "c"] }),
  );
  await region(page, "Running").getByText(prompt).click();
  await sees(page.getByRole("article"), "Missing at provider");
  await follow(page, "c: Missing at provider");
  await expectAccessible(page);
  await press(page, "Cancel 2 tasks");
  expect(await statesOf(batch)).toEqual(["cancelled", "cancelled", "history_missing"]);
});

test("a failed task's prompt and label stay text, and it can be dismissed or retried", async () => {
  const markup = `<img src=x onerror=alert(1)> ${unique()}`;
  openai.script(`${markup}\n\n<b>x</b>`, { submit: ["400"] });
  const batch = await make({ model: GPT, prompt: markup, labels: ["<b>x</b>"] });
  const { page } = await visit("/batches");
  await sees(page, markup);
  await expectAccessible(page);
  await page.getByText(markup).click();
  await page.getByRole("heading", { name: "<b>x</b>" }).waitFor();
  expect(await page.locator("main img, main b").count()).toBe(0);
  await press(page, "Dismiss");
  await button(page, "Dismiss").waitFor({ state: "detached" });
  await press(page, /^Retry · about/);
  await sees(page, "Attempt 2");
  expect(await statesOf(batch)).toEqual(["succeeded"]);
});

test("spend is charted by actor and by model", async () => {
  const agent = await service.agent();
  await make({ model: FLUX, prompt: unique(), count: 2 }, agent);
  const { page } = await visit("");
  await follow(page, "Spend");
  await sees(page.getByRole("row", { name: agent.name }), "$0.006");
  expect((await page.locator(".chart rect").allTextContents()).join()).toContain(
    `${agent.name}: $0.006`,
  );
  await page.getByLabel("Split by").selectOption("model");
  await page.getByRole("row", { name: FLUX }).waitFor();
  await expectAccessible(page);
});

test("a reconciliation that finds the job recovers its picture, for free", async () => {
  const batch = await lostJob;
  expect(batch.tasks[0].state).toBe("uncertain");
  const { page } = await visit(`/batches/${batch.id}`);
  await press(page, "Reconcile");
  await sees(page, "No matching job was found");
  // The job surfaces only once the click is on its way, or the service's own search would find it.
  await page.route("**/reconcile", (route) => {
    replicate.script(hidden, { hidden: false });
    return route.continue();
  });
  await press(page, "Reconcile");
  await sees(page, "Found and recovered");
  expect([await statesOf(batch), replicate.charges(hidden)]).toEqual([["succeeded"], 1]);
});

test("a result that could not be copied is copied again, for free", async () => {
  const batch = await copyFailure;
  const { page } = await visit(`/batches/${batch.id}`);
  await press(page, "Copy again");
  await sees(page, "Copying again");
  expect((await service.owner.batches.get(batch.id)).tasks[0].state).toBe("copying");
  replicate.script(uncopied, { download: "ok" });
  await page.getByRole("link", { name: "The result of Task 1" }).waitFor();
  expect(replicate.charges(uncopied)).toBe(1);
});

test("a batch file's plan shows its total and entries, and only to the owner a way to start it", async () => {
  const agent = await service.agent({ confirmed_by: "owner" });
  const prompts = [unique("the cover"), unique("page one"), unique("page two")];
  const requests = prompts.map((prompt) => ({
    request_id: prompt,
    model: "openai/unpriced",
    tasks: [{ prompt }],
  }));
  const { details } = await agent.batches.planJointly({ requests }).catch((error) => error);
  const path = `/batches/${details.batch_id}`;

  const asAgent = await visit(path, { token: agent.token });
  await sees(asAgent.page, "Only the owner can confirm it here.");
  expect(await button(asAgent.page, /Confirm/).count()).toBe(0);

  const { page } = await visit(path);
  await sees(page, "Confirming starts 3 tasks");
  await page.getByText("the other entries").click();
  await sees(page, prompts[2]);
  await expectAccessible(page);
  await press(page, /Confirm/);
  await expect
    .poll(() => prompts.map((prompt) => openai.charges(prompt)), { timeout: 100_000 })
    .toEqual([1, 1, 1]);
});
