// A rendition is any copy of an asset that leaves Avatars in place of the original: a preview, a
// conversion, a public variant or a provider's input. Each is made once, and kept in R2.

import type { AssetFile } from "../contract/assets.ts";
import { AvatarsError } from "../contract/errors.ts";
import { EXTENSIONS, FORMATS, type Format, type MediaType, WIDTHS } from "../contract/formats.ts";
import { erased, KEYS, type MediaEnv, objectsUnder, openStored, persistently } from "./bucket.ts";
import { type Bytes, examine } from "./examine.ts";
import { Leases } from "./leases.ts";
import { cleaned, cleansLosslessly, converted, openSource, type Source } from "./pixels.ts";
import type { Content } from "./respond.ts";
import { Spool } from "./spool.ts";

export interface RenditionSpec {
  /** Rounded up to one of WIDTHS. Without it, the full size. */
  width?: number;
  /** Without it, the asset's own format. A GIF or a clip then keeps its size and its motion. */
  format?: Format;
}

const making = new Leases();

/** The spec as it will be carried out, and a name that every equivalent spec shares. */
export function planRendition(file: AssetFile, spec: RenditionSpec) {
  if (spec.format && file.media_type.startsWith("video/")) {
    throw new AvatarsError(
      "unsupported_media",
      `${file.id} is a clip, which has no preview or conversion. Fetch its original instead.`,
    );
  }
  const format = spec.format ?? FORMATS.find((own) => file.media_type === `image/${own}`);
  const asked = format && spec.width;
  const rounded = asked && (WIDTHS.find((width) => width >= asked) ?? Math.max(...WIDTHS));
  const width = rounded && rounded < (file.width ?? 0) ? rounded : undefined;
  const extension = EXTENSIONS[format ? (`image/${format}` as const) : file.media_type];
  return { format, width, name: `${width ?? "full"}.${extension}` };
}

export function openRendition(
  env: MediaEnv,
  file: AssetFile,
  spec: RenditionSpec,
): Promise<Content> {
  const { format, width, name } = planRendition(file, spec);
  return madeOnce(env, file, name, (source) => {
    const samePixels = !width && (!format || file.media_type === `image/${format}`);
    if (samePixels && cleansLosslessly(source)) return cleaned(env, source);
    if (format) return converted(env, source, width ?? source.layout.upright.width, format);
    throw new AvatarsError(
      "unsupported_media",
      `Avatars cannot remove the metadata of ${file.media_type}. Fetch the original instead.`,
    );
  });
}

export async function readRendition(
  env: MediaEnv,
  file: AssetFile,
  spec: RenditionSpec,
): Promise<Uint8Array> {
  return new Response(await (await openRendition(env, file, spec)).open()).bytes();
}

/** The ids of the assets that these bytes are a rendition of, deleted ones included. */
export async function sourcesOf(env: MediaEnv, sha256: string): Promise<string[]> {
  const prefix = KEYS.fingerprints(sha256);
  const pages = await Array.fromAsync(objectsUnder(env.BUCKET, prefix));
  return pages.flat().map(({ key }) => key.slice(prefix.length));
}

/** The asset's rendition called `name`. Of simultaneous first requests, only one runs `make`. */
export async function madeOnce(
  env: MediaEnv,
  file: AssetFile,
  name: string,
  make: (source: Source) => Bytes | Promise<Bytes>,
): Promise<Content> {
  const key = KEYS.renditions(file.id) + name;
  let object = await env.BUCKET.head(key);
  if (!object) {
    await making.hold(key, async () => {
      if (await env.BUCKET.head(key)) return;
      await keep(env, file, key, await make(await openSource(env, file.id)));
    });
    object = await env.BUCKET.head(key);
  }
  if (!object) throw erased(file.id);
  return {
    etag: object.httpEtag,
    mediaType: object.httpMetadata?.contentType as MediaType,
    bytes: object.size,
    open: async (range) => (await openStored(env.BUCKET, file.id, key, range)).body,
  };
}

async function keep({ BUCKET }: MediaEnv, file: AssetFile, key: string, body: Bytes) {
  await Spool.use(BUCKET, file.id, async (spool) => {
    const { layout, sha256 } = await examine(body, (chunk) => spool.add(chunk));
    // The fingerprint is stored first, so every copy that is handed out can be traced to its asset.
    if (sha256 !== file.sha256) {
      await persistently(() => BUCKET.put(KEYS.fingerprints(sha256) + file.id, ""));
    }
    // The first copy stays, so a reader never gets one copy's bytes under another's length.
    const onlyIf = { etagDoesNotMatch: "*" };
    await spool.saveAs(key, { httpMetadata: { contentType: layout.mediaType }, onlyIf });
  });
  // A deletion that ran meanwhile may have missed this copy.
  if (!(await persistently(() => BUCKET.head(KEYS.original(file.id))))) {
    await persistently(() => BUCKET.delete(key));
  }
}
