// Takes a request to the service and its results to the disk, for the CLI and the stdio tools.

import { rm } from "node:fs/promises";
import {
  type Avatars,
  type Batch,
  Files,
  type FollowOptions,
  requestFor,
} from "../../client/mod.ts";
import { AvatarsError, type BatchRequest, finalPrompt } from "../../contract/mod.ts";
import type { Connected } from "../connection.ts";
import { disk } from "../disk.ts";
import { deliver, type FileDelivery } from "../outputs/delivery.ts";
import { outputsFor } from "../outputs/paths.ts";
import { writePromptFile } from "../outputs/prompt-files.ts";
import { forget, type KeptRequest, keep, keptAtOutputsOf, keptFor } from "./kept.ts";
import { bodyToSend, fingerprintOf, type LocalRequest } from "./local-request.ts";
import { modelIdOf } from "./models.ts";
import { upgraded } from "./upgrade.ts";

export class GenerateToDisk {
  readonly avatars: Avatars;
  readonly files: Files;
  readonly #connected: Connected;
  /** By request id. A refused request's prompt files are taken away again. */
  readonly #newPromptFiles = new Map<string, string[]>();

  constructor(connected: Connected) {
    this.#connected = connected;
    this.avatars = connected.avatars;
    this.files = new Files(this.avatars, disk);
  }

  /** The request that an earlier run of the same command kept, or else a new one. */
  async findOrNew(local: LocalRequest, entry?: KeptRequest["entry"]): Promise<KeptRequest> {
    const { order } = local;
    const { sender } = this.#connected;
    const fingerprint = await fingerprintOf(local);
    const requestId = order.request_id ?? crypto.randomUUID();
    let kept: KeptRequest = {
      ...local,
      service: this.avatars.url,
      requestId,
      fingerprint,
      sender,
      entry,
    };
    for (const found of await keptAtOutputsOf(kept)) {
      const other = await upgraded(found, this.#connected);
      const isSame =
        other.fingerprint === fingerprint &&
        other.order.again === order.again &&
        other.requestId === (order.request_id ?? other.requestId) &&
        JSON.stringify(other.sender ?? sender) === JSON.stringify(sender);
      if (isSame && !other.hasFailed) kept = { ...other, order, sender, entry };
    }
    return kept;
  }

  /** Writes the prompt files, uploads the references, and keeps the request. Gives what to send. */
  async prepare(kept: KeptRequest): Promise<BatchRequest> {
    if (!kept.request) {
      await this.#writePromptFiles(kept);
      const model = await modelIdOf(this.avatars, kept);
      const references: string[] = [];
      for (const each of kept.order.references ?? []) {
        references.push(await this.files.reference(each));
      }
      kept.request = requestFor({ ...kept.order, model, references, request_id: kept.requestId });
    }
    await keep(kept);
    return bodyToSend(kept, kept.request);
  }

  /** Gives the batch in whatever state the wait left it, with all that has succeeded written. */
  async send(
    kept: KeptRequest,
    options: FollowOptions,
    prepared?: BatchRequest,
  ): Promise<FileDelivery> {
    const onProgress = async (batch: Batch) => {
      await this.noteBatch(kept, batch);
      await options.onProgress?.(batch);
    };
    const batch = await Promise.resolve(prepared ?? this.prepare(kept))
      .then((body) =>
        this.avatars.batches.run(body, { ...options, seen: "on_receipt", onProgress }),
      )
      .catch(async (error) => {
        throw await this.afterFailure(kept, error);
      });
    return this.#save(batch, kept.outputs, kept);
  }

  /** Saves a batch at `target`, or else where a kept request wants it, or else at `fallback`. */
  async save(batch: Batch, target?: string, fallback?: string): Promise<FileDelivery> {
    const kept = await keptFor(this.avatars.url, batch);
    const place = target ?? (kept?.outputs.length ? undefined : fallback);
    const ids = kept?.batch?.tasks;
    const outputs = place
      ? await outputsFor(place, batch.kind, batch.tasks)
      : batch.tasks.map(({ id }, index) => kept?.outputs[ids?.indexOf(id) ?? index]);
    for (const output of outputs) if (output) await this.files.target(output);
    return this.#save(batch, outputs, kept);
  }

  async noteBatch(kept: KeptRequest, { id, actor, tasks }: Batch): Promise<void> {
    if (kept.batch?.tasks) return;
    kept.batch = { id, actor, tasks: tasks.map((task) => task.id) };
    this.#newPromptFiles.delete(kept.requestId);
    await keep(kept);
  }

  /** A request stays kept through an outage, a plan and an interruption. Gives the error to show. */
  async afterFailure(kept: KeptRequest, error: unknown): Promise<unknown> {
    if (!(error instanceof AvatarsError)) return error;
    const { code, reason, details } = error;
    if (error.retryable) {
      const step = (await keep(kept))
        ? `The request is kept (id ${kept.requestId}): run the same command again, or \`avatars resume\`.`
        : `A different request for ${kept.outputs[0]} may be under way, so this one was not kept.`;
      return new AvatarsError(code, `${reason} ${step}`, {
        ...details,
        request_id: kept.requestId,
      });
    }
    if (code === "confirmation_required") {
      if (details.batch) await this.noteBatch(kept, details.batch);
    } else if (code === "already_requested" || (!kept.batch && code !== "unauthorized")) {
      // If the home cannot be written, nothing was kept, and `error` says so.
      await forget(kept).catch(() => {});
      for (const path of this.#newPromptFiles.get(kept.requestId) ?? []) {
        await rm(path, { force: true });
      }
    }
    return error;
  }

  async #writePromptFiles({
    order,
    outputs,
    hasPromptFile,
    requestId,
  }: KeptRequest): Promise<void> {
    if (hasPromptFile || outputs.length === 0) return;
    const soul = order.soul ? await this.avatars.souls.get(order.soul) : undefined;
    const written: string[] = [];
    this.#newPromptFiles.set(requestId, written);
    for (const [index, { prompt }] of requestFor(order).tasks.entries()) {
      const path = await writePromptFile(
        this.files,
        outputs[index] ?? "",
        order.kind ?? "image",
        finalPrompt(prompt, soul),
      );
      if (path) written.push(path);
    }
  }

  async #save(
    batch: Batch,
    outputs: (string | undefined)[],
    kept?: KeptRequest,
  ): Promise<FileDelivery> {
    const delivery = await deliver(this.avatars, batch, outputs, kept?.fingerprint);
    const sendReceipt = async (seen: boolean) => {
      const isReceived = await delivery.sendReceipt(seen);
      if (!kept || !isReceived || delivery.error?.code === "download_failed") return isReceived;
      const hasFailed = batch.may_take_again && batch.state !== "succeeded";
      if (batch.state === "succeeded" || (hasFailed && kept.outputs.length === 0)) {
        await forget(kept);
      } else if (hasFailed !== Boolean(kept.hasFailed)) await keep({ ...kept, hasFailed });
      return true;
    };
    return { ...delivery, sendReceipt };
  }
}
