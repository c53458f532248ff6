import {
  type Avatars,
  AvatarsError,
  type Batch,
  type FollowOptions,
  type Order,
  requestFor,
} from "../client/mod.ts";
import type { Receipt } from "../contract/mod.ts";
import { isAssetId } from "../contract/names.ts";

/** A batch as a wait left it, and what was saved of it. */
export interface Delivery {
  batch: Batch;
  /** The paths that were written. */
  files: string[];
  notes: string[];
  /** Why a picture that exists was not written. */
  error?: AvatarsError;
  /** Ends the wait. `seen`: whoever asked is being given the result. Says whether it arrived. */
  sendReceipt(seen: boolean): Promise<boolean>;
}

export interface LocalFiles {
  prompt_file?: string;
  output?: string;
}

/** Where the tools run: beside the caller's disk (stdio), or far from it (/mcp). */
export interface ToolEnvironment {
  avatars: Avatars;
  hasDisk: boolean;
  /** Whether an answer would still reach the MCP host. */
  isHostThere(): Promise<boolean>;
  /** The id of the asset that an id, a path or a public URL stands for. */
  reference(location: string): Promise<string>;
  generate(order: Order, local: LocalFiles, options: FollowOptions): Promise<Delivery>;
  /** Saves what a batch has brought in since it was asked for. */
  save(batch: Batch, local: LocalFiles): Promise<Delivery>;
}

const PATH_CHARACTERS_SHOWN = 200;

/** A lost receipt only leaves the batch unseen and its files guarded, so it fails no command. */
export function receiptSender(avatars: Avatars, batch: Batch, saved: Receipt["saved"] = []) {
  return async (seen: boolean): Promise<boolean> => {
    const isOver = batch.state !== "in_progress";
    if (!isOver && saved.length === 0) return true;
    return avatars.batches.sendReceipt(batch, { seen: seen && isOver, saved }).then(
      () => true,
      () => false,
    );
  };
}

export function remoteEnvironment(
  avatars: Avatars,
  isHostThere: () => Promise<boolean>,
): ToolEnvironment {
  async function reference(location: string): Promise<string> {
    if (isAssetId(location)) return location;
    const found = await avatars.publications
      .find({ path: location })
      .catch((error: AvatarsError) => {
        if (error.code !== "not_found") throw error;
        throw new AvatarsError(
          "invalid_request",
          `"${location.slice(0, PATH_CHARACTERS_SHOWN)}" is no asset id and names no publication, and ` +
            "this server cannot read your files. Upload the file from a shell, then pass the id that it " +
            `answers with: curl -H "Authorization: Bearer $AVATARS_TOKEN" --data-binary @FILE ` +
            `${avatars.url}/internal/assets (or: avatars upload FILE). Never paste a picture's bytes.`,
        );
      });
    return found.asset.id;
  }
  const save = async (batch: Batch) => ({
    batch,
    files: [],
    notes: [],
    sendReceipt: receiptSender(avatars, batch),
  });
  return {
    avatars,
    hasDisk: false,
    isHostThere,
    reference,
    async generate(order, _local, options) {
      const references = await Promise.all((order.references ?? []).map(reference));
      return save(await avatars.batches.run(requestFor({ ...order, references }), options));
    },
    save,
  };
}
