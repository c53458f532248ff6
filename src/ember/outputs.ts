// Getting what a provider made into R2, under ids that follow from the submission.

import { type AssetFile, AvatarsError, mediaTypeOf, messageOf } from "../contract/mod.ts";
import { derivedId } from "../ids.ts";
import { describeOriginal, storeOriginal } from "../media/mod.ts";
import { type Api, FREE_SILENCE_MS, PAID_SILENCE_MS } from "./api.ts";
import { chunksOf, streamOf } from "./body.ts";
import { readErrorResponse } from "./error-response.ts";
import { LIFTED, readJson } from "./inline.ts";
import type { Job, JobStatus } from "./port.ts";
import type { ProviderContext } from "./provider.ts";

const OUTPUTS_KEPT = 64;

const assetId = ({ submission }: ProviderContext, index: number) =>
  derivedId("ast", submission.id, index);

export function storeOutput(
  context: ProviderContext,
  index: number,
  body: Uint8Array | ReadableStream,
) {
  return storeOriginal(context.env, assetId(context, index), body, context.submission.kind);
}

export async function storedOutputs(context: ProviderContext): Promise<AssetFile[]> {
  const files: AssetFile[] = [];
  while (files.length < OUTPUTS_KEPT) {
    const file = await describeOriginal(context.env, assetId(context, files.length));
    if (!file) break;
    files.push(file);
  }
  return files;
}

/**
 * Stores the files in an answer: the body itself, or each string that `opening` matches. A file
 * that arrived whole is kept whatever becomes of the rest. Throws if only broken ones arrived.
 */
export async function storeAnswer(
  context: ProviderContext,
  response: Response,
  opening: RegExp,
  silenceMs = PAID_SILENCE_MS,
) {
  const chunks = chunksOf(response, silenceMs);
  if (/^(image|video)\/|octet-stream/.test(response.headers.get("content-type") ?? "")) {
    return { files: [await storeOutput(context, 0, streamOf(chunks))], json: undefined };
  }
  const files: AssetFile[] = [];
  const faults: unknown[] = [];
  const note = (fault: unknown) => void faults.push(fault);
  const take = (body: Uint8Array | ReadableStream) =>
    storeOutput(context, files.length, body).then((file) => void files.push(file), note);
  const json = await readJson(chunks, { opening, take }).catch(note);
  if (files.length === 0 && faults.length > 0) throw unusable(faults[0]);
  return { files, json };
}

function unusable(fault: unknown): Error {
  // Reworded, because the media store's own message is meant for someone who uploads a file.
  const isBroken = fault instanceof AvatarsError && fault.code === "unsupported_media";
  const why = isBroken ? "it is not a whole picture or clip" : messageOf(fault);
  return new Error(`The provider's output could not be kept: ${why}`);
}

/** The links anywhere in a model's output, whose shape is the model's own. */
export function linksIn(output: unknown): string[] {
  if (typeof output === "string") {
    return output === LIFTED || /^https?:/.test(output) ? [output] : [];
  }
  return output && typeof output === "object" ? Object.values(output).flatMap(linksIn) : [];
}

/** A job with its outputs. Those that came inline are too big to note: `source` has them. */
export function finished(job: Job, outputs: string[], source: string): JobStatus {
  return outputs.includes(LIFTED)
    ? { type: "finished", job: { ...job, links: { ...job.links, inline: source } } }
    : { type: "finished", job: { ...job, outputs: [...new Set(outputs)].slice(0, OUTPUTS_KEPT) } };
}

const fileNameIn = (url: URL) => url.searchParams.get("filename") ?? url.pathname;

/** Leaves out a clip's poster or a picture's caption file, where the names tell them apart. */
function ofOrderedKind({ submission }: ProviderContext, urls: string[]): string[] {
  const extensionOf = (url: string) => /\.([a-z]\w{1,3})$/i.exec(fileNameIn(new URL(url)))?.[1];
  const fits = (url: string) => mediaTypeOf(extensionOf(url) ?? "")?.startsWith(submission.kind);
  return urls.some(fits) ? urls.filter((url) => fits(url) || !extensionOf(url)) : urls;
}

async function fetchOutput(api: Api, url: string): Promise<Response> {
  const response = await api.free(url);
  if (response.ok) return response;
  throw new Error(`The download failed: ${api.describe(await readErrorResponse(response))}`);
}

export async function download(
  api: Api,
  context: ProviderContext,
  job: Job,
  opening: RegExp | undefined,
) {
  const files: AssetFile[] = [];
  if (job.links?.inline && opening) {
    const response = await fetchOutput(api, job.links.inline);
    files.push(...(await storeAnswer(context, response, opening, FREE_SILENCE_MS)).files);
  }
  for (const url of ofOrderedKind(context, job.outputs ?? [])) {
    const body = streamOf(chunksOf(await fetchOutput(api, url), FREE_SILENCE_MS));
    try {
      files.push(await storeOutput(context, files.length, body));
    } catch (fault) {
      throw unusable(fault);
    }
  }
  if (files.length === 0) throw new Error(`${api.access.title} named no output to download`);
  return files;
}
