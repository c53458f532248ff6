// An original never enters a model's context: it gets a few small previews.

import type { ImageContent } from "@modelcontextprotocol/server";
import { uint8ArrayToBase64 } from "uint8array-extras";
import type { Asset } from "../client/mod.ts";
import type { ToolCall } from "./tool.ts";

const PREVIEWS = 4;
/** Of base64, for all of a result's previews together. */
const CHARACTERS = 100_000;
const WIDTHS = [512, 256, 128, 64];

async function previewOf(
  { environment, signal }: ToolCall,
  id: string,
  widths: number[],
  characters: number,
) {
  for (const w of widths) {
    const data = uint8ArrayToBase64(
      await environment.avatars.assets.preview(id, { w, format: "webp" }, { signal }),
    );
    if (data.length <= characters) return { type: "image", mimeType: "image/webp", data } as const;
  }
  return undefined;
}

/** A preview that cannot be had in time is left out: the result matters more. */
export async function previewsOf(call: ToolCall, assets: Asset[]): Promise<ImageContent[]> {
  const shown = assets
    .filter(({ preview_url, deleted_at }) => preview_url && !deleted_at)
    .slice(0, PREVIEWS);
  const widths = WIDTHS.slice(shown.length > 1 ? 1 : 0);
  const previews = await Promise.all(
    shown.map(({ id }) =>
      previewOf(call, id, widths, CHARACTERS / shown.length).catch(() => undefined),
    ),
  );
  return previews.filter((preview) => preview !== undefined);
}
