// The commands that look at batches. They start fast, so they load no schema.

import { dollars, unfinished } from "../../contract/advice.ts";

import type { Batch, BatchState, Task } from "../../contract/mod.ts";

import { excerpt } from "../../text.ts";
import { connect, type Identity } from "../connection.ts";
import { more, type Printing, show, table } from "../print.ts";

type Options = Identity & Printing;

function costOf({ cost_usd, cost_estimated }: Task): string {
  return cost_usd === null
    ? "price unknown"
    : `${cost_estimated && cost_usd ? "about " : ""}${dollars(cost_usd)}`;
}

export function describeBatch(batch: Batch): string {
  const tasks = batch.tasks.map((task) => [
    `  ${task.id}`,
    task.state,
    `attempt ${task.attempt}`,
    `charge ${task.charge}`,
    costOf(task),
    [task.asset, ...task.extra_assets].flatMap((asset) => asset?.id ?? []).join(" "),
    task.label ?? excerpt(task.prompt, 40),
    task.actions.length > 0 ? `actions: ${task.actions.join(" ")}` : "",
  ]);
  const state = batch.timed_out ? `${batch.state} (timed out)` : batch.state;
  return [
    `${batch.id}  ${state}  ${batch.model}  by ${batch.actor}`,
    table(tasks),
    batch.next,
  ].join("\n");
}

export async function status(
  id: string,
  options: Options & { wait?: boolean; timeout?: number },
): Promise<void> {
  const { batches } = await connect(options);
  const batch = await (options.wait
    ? batches.follow(id, { timeoutSeconds: options.timeout })
    : batches.get(id));
  if (options.wait && batch.state !== "succeeded") throw unfinished(batch);
  show(options, batch, describeBatch);
}

export async function list(
  options: Options & { state?: BatchState; limit?: number; cursor?: string },
): Promise<void> {
  const { state, limit, cursor } = options;
  const page = await (await connect(options)).batches.list({ state, limit, cursor });
  const rows = page.items.map((batch) => [
    batch.id,
    batch.state,
    batch.created_at.slice(0, 16).replace("T", " "),
    batch.actor,
    excerpt(batch.tasks[0]?.prompt ?? null),
  ]);
  show(
    options,
    page,
    () => table(rows, "No batches. Make one with `avatars generate`.") + more(page.cursor),
  );
}

export async function cancel(
  id: string,
  taskId: string | undefined,
  options: Options,
): Promise<void> {
  show(options, await (await connect(options)).batches.cancel(id, taskId), describeBatch);
}

export async function reconcile(
  id: string,
  taskId: string | undefined,
  options: Options,
): Promise<void> {
  const { batches } = await connect(options);
  const { batch, items } = await batches.reconcileAll(id, taskId);
  const lines = items.map(({ task_id, attempt, outcome, detail, reconciliation_id }) => {
    // Only the owner has this action. An agent would run the command, so it gets the studio's link.
    const mayAcknowledge = batch.tasks.some(
      (task) => task.id === task_id && task.actions.includes("acknowledge"),
    );
    const retry = `avatars retry ${id} ${task_id} --attempt ${attempt} --acknowledge ${reconciliation_id} --owner`;
    return `${task_id}: ${outcome}. ${detail}${mayAcknowledge ? `\nTo risk a second bill: ${retry}` : ""}`;
  });
  show(options, { ...items[0], items, batch }, () => [...lines, describeBatch(batch)].join("\n"));
}
