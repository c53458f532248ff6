// Reading a request's body and path, within the limits.

import { AvatarsError, LIMITS, MEGABYTE, messageOf, Name, parse } from "../contract/mod.ts";

import { SECOND } from "../time.ts";

const NAMED_PARAMS = ["soul", "name"];

/** An id is echoed in `not_found`, so an absurd one is cut. */
const ID_CHARACTERS = 100;

const DISCARD_MS = 3 * SECOND;

function requireSmall(bytes: number, limit: number): void {
  if (bytes <= limit) return;
  throw new AvatarsError(
    "too_large",
    `The body is over the limit of ${limit / MEGABYTE} MB. Split the batch, and upload ` +
      "pictures to /internal/assets rather than putting them in JSON.",
  );
}

/** An empty body counts as `{}`. */
export async function readJson(
  request: Request,
  limit: number = LIMITS.bodyBytes,
): Promise<unknown> {
  requireSmall(Number(request.headers.get("Content-Length")), limit);
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    bytes += chunk.byteLength;
    requireSmall(bytes, limit);
    chunks.push(chunk);
  }
  try {
    const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });
    const text =
      chunks.map((chunk) => decoder.decode(chunk, { stream: true })).join("") + decoder.decode();
    return JSON.parse(text || "{}");
  } catch (error) {
    throw new AvatarsError(
      "invalid_request",
      `The body is not valid JSON in UTF-8: ${messageOf(error)}.`,
    );
  }
}

/**
 * Reads on past a refusal, for a moment. An answer that comes while the caller is still sending
 * resets the connection, and the caller would see that instead of the reason.
 */
export async function discardBody({ body }: Request): Promise<void> {
  if (!body || body.locked) return;
  await body
    .pipeTo(new WritableStream(), { signal: AbortSignal.timeout(DISCARD_MS) })
    .catch(() => {});
}

function readParam(key: string, encoded: string): string {
  if (!NAMED_PARAMS.includes(key)) return encoded.slice(0, ID_CHARACTERS);
  try {
    return parse(Name, decodeURIComponent(encoded), `the ${key} in the path`);
  } catch (error) {
    if (error instanceof AvatarsError) throw error;
    throw new AvatarsError("invalid_request", `Percent-encode the ${key} in the path, as UTF-8.`);
  }
}

export function readParams(params: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(params).map(([key, value]) => [key, readParam(key, value)]),
  );
}
