// Hosts drop either the text or the structured half of a result, so each half says it all.

import type { CallToolResult } from "@modelcontextprotocol/server";
import type { Asset, AvatarsError, Batch, Task } from "../client/mod.ts";
import { dollars, surestCharge } from "../contract/mod.ts";
import { excerpt } from "../text.ts";
import type { Delivery } from "./environment.ts";

type Shown = Pick<Delivery, "batch" | "files">;

/** A result stays small however large its batch is. Tasks in trouble are listed first. */
const TASKS_LISTED = 16;

export function answer(text: string, structuredContent: Record<string, unknown>): CallToolResult {
  return { content: [{ type: "text", text }], structuredContent };
}

export function assetSummary(asset: Asset, origin: string) {
  const { id, media_type, width, height, soul, label, model, batch_id } = asset;
  const url = asset.deleted_at ? null : origin + asset.url;
  const prompt = asset.prompt && excerpt(asset.prompt, 160);
  return {
    id,
    url,
    media_type,
    width,
    height,
    protected: asset.protected,
    soul,
    label,
    model,
    batch_id,
    prompt,
  };
}

function taskSummary(task: Task, origin: string) {
  const { id, state, attempt, charge, cost_usd, label, asset, actions } = task;
  return {
    task_id: id,
    state,
    attempt,
    charge,
    cost_usd,
    label,
    actions,
    error: task.error && excerpt(task.error.message, 200),
    asset_id: asset?.id ?? null,
    url: asset && origin + asset.url,
    extra_asset_ids: task.extra_assets.map((extra) => extra.id),
  };
}

function taskLine(task: ReturnType<typeof taskSummary>): string {
  const facts = [
    `attempt ${task.attempt}`,
    `charge ${task.charge}`,
    task.cost_usd && dollars(task.cost_usd),
    task.label && `label ${task.label}`,
    task.asset_id && `asset ${task.asset_id} at ${task.url}`,
    ...task.extra_asset_ids.map((id) => `also ${id}`),
    task.actions.length > 0 && `actions: ${task.actions.join(" ")}`,
  ];
  return `- ${task.task_id}: ${task.state}, ${facts.filter(Boolean).join(", ")}`;
}

export function batchFacts(batch: Batch) {
  const { id, request_id, state, model } = batch;
  return {
    batch_id: id,
    request_id,
    state,
    charge: surestCharge(batch.tasks.map(({ charge }) => charge)),
    model,
  };
}

function batchHalves({ batch, files }: Shown, origin: string) {
  const facts = batchFacts(batch);
  const ordered = batch.tasks.toSorted((a, b) => Number(!!b.error) - Number(!!a.error));
  const tasks = ordered.slice(0, TASKS_LISTED).map((task) => taskSummary(task, origin));
  const unlisted = batch.tasks.length - tasks.length;
  const saved = files.slice(0, TASKS_LISTED);
  const lines = [
    Object.entries(facts)
      .map(([key, value]) => `${key}: ${value}`)
      .join(", "),
    ...tasks.map(taskLine),
    ...(unlisted > 0 ? [`And ${unlisted} more tasks, in the package ${batch.package}.`] : []),
    ...saved.map((path) => `Saved: ${path}`),
  ];
  return {
    lines,
    data: { ...facts, replayed: batch.replayed, package: batch.package, tasks, files: saved },
  };
}

export function batchResult(
  shown: Shown,
  origin: string,
  next: string,
  extra = {},
): CallToolResult {
  const { lines, data } = batchHalves(shown, origin);
  return answer([next, ...lines].join("\n"), { next, ...data, ...extra });
}

export function errorResult(
  toolName: string,
  error: AvatarsError,
  origin: string,
  shown?: Shown,
  extra = {},
): CallToolResult {
  const { code, message, retryable, batch_id, request_id, plan } = error.toJSON();
  const halves = shown && batchHalves(shown, origin);
  const ids = Object.entries({ batch_id, request_id }).flatMap(([key, id]) =>
    id ? `${key}: ${id}` : [],
  );
  const text = [`Error: ${toolName}: ${message}`, ...(halves?.lines ?? ids)].join("\n");
  const data = {
    next: message,
    batch_id,
    request_id,
    ...halves?.data,
    ...extra,
    plan,
    error: { code, message, retryable },
  };
  return { ...answer(text, data), isError: true };
}
