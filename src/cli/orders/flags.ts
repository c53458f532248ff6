// From the flags of `avatars generate`, or an entry of a batch file, to a request.

import type { Order } from "../../client/mod.ts";
import { AvatarsError } from "../../contract/mod.ts";
import { absolute } from "../outputs/paths.ts";
import { parseJson, readText } from "../text-file.ts";
import { type LocalRequest, withFiles } from "./local-request.ts";

export interface GenerateFlags {
  kind?: Order["kind"];
  prompt?: string;
  promptfiles?: string[];
  image?: string;
  ref?: string[];
  provider?: string;
  model?: string;
  ar?: string;
  size?: string;
  imageSize?: string;
  quality?: string;
  seed?: number;
  duration?: number;
  options?: string;
  n?: number;
  soul?: string;
  labels?: string[];
  package?: string;
  again?: string;
  confirm?: string;
  besides?: string[];
  acknowledge?: string[];
  /** An installed skill passes it, so the caller is a model. */
  as?: string;
  requestId?: string;
  timeout?: number;
}

async function promptOf(
  { prompt, promptfiles = [] }: GenerateFlags,
  folder?: string,
): Promise<string> {
  if (prompt) return prompt;
  if (promptfiles.length === 0) {
    throw new AvatarsError("invalid_request", "Give a prompt, or a prompt file.");
  }
  const texts = await Promise.all(promptfiles.map((path) => readText(absolute(path, folder))));
  return texts.join("\n\n");
}

/** Relative paths start at `folder`. */
export async function requestFromFlags(
  flags: GenerateFlags,
  folder?: string,
): Promise<LocalRequest> {
  const { kind, image, provider, soul, labels, quality, seed, again, confirm } = flags;
  const order: Order = {
    kind,
    prompt: await promptOf(flags, folder),
    references: flags.ref,
    model:
      flags.model ??
      (provider && (process.env[`${provider.toUpperCase()}_IMAGE_MODEL`] || undefined)),
    aspect: flags.ar,
    size: flags.size ?? flags.imageSize,
    quality,
    seed,
    duration_seconds: flags.duration,
    options:
      flags.options === undefined
        ? undefined
        : (parseJson(flags.options, "--options") as Order["options"]),
    count: flags.n,
    soul,
    labels,
    package: flags.package,
    again,
    confirm,
    besides: flags.besides,
    acknowledge: flags.acknowledge,
    look_first: flags.as ? true : undefined,
    request_id: flags.requestId,
    timeout_seconds: flags.timeout,
  };
  return { ...(await withFiles(order, image, folder)), provider, hasPromptFile: !flags.prompt };
}
