// The batch files of the baoyu image backend: a list of tasks, or `{ jobs, tasks }`.

import { dirname } from "node:path";
import { type ParseError, parse as parseLoosely, printParseErrorCode } from "jsonc-parser";
import * as z from "zod";
import type { Files } from "../../client/mod.ts";
import { AvatarsError, LIMITS, messageOf, parse } from "../../contract/mod.ts";
import { digest } from "../../ids.ts";
import { type GenerateFlags, requestFromFlags } from "../orders/flags.ts";
import { check, type LocalRequest } from "../orders/local-request.ts";
import { outputKey } from "../outputs/folders.ts";
import { absolute, located } from "../outputs/paths.ts";
import { readText } from "../text-file.ts";

/** Tools that write these files put null for "not set". */
const unset = <Schema extends z.ZodType>(schema: Schema) =>
  schema.nullish().transform((value) => value ?? undefined);
const Text = unset(z.string());
const Count = unset(z.coerce.number().int().min(1));
const Paths = unset(z.union([z.array(z.string()), z.string().transform((path) => [path])]));

/** What an entry takes, and the file may give for all its entries. */
const Shared = z.strictObject({
  ref: Paths,
  provider: Text,
  model: Text,
  ar: Text,
  size: Text,
  quality: Text,
  imageSize: Text,
  n: Count,
  soul: Text,
  package: Text,
  again: Text,
  // These say how that backend talks to a provider, which is no part of the picture.
  imageApiDialect: Text,
  responseFormat: Text,
  sessionId: unset(z.coerce.string()),
});

const Entry = Shared.extend({
  id: unset(z.coerce.string()),
  image: z.string().min(1),
  prompt: Text,
  promptFiles: Paths,
}).refine(
  ({ prompt, promptFiles }) => !prompt || !promptFiles?.length,
  "has prompt and promptFiles: give one",
);

const BatchFile = Shared.extend({
  jobs: Count,
  tasks: z.array(Entry).min(1).max(LIMITS.jointRequests),
});

/** Entries that ask for the same picture are variations, and so must be one request. */
export interface EntryGroup {
  local: LocalRequest;
  entries: { id: string; output: string; position: number }[];
}

/** `JSON.parse` does not always say where a fault is. */
function parseNamingLine(text: string, path: string): unknown {
  const errors: ParseError[] = [];
  const json = parseLoosely(text, errors, { disallowComments: true });
  if (!errors[0]) return json;
  const { offset, error } = errors[0];
  const line = text.slice(0, offset).split("\n").length;
  const cause = /[“”„‘’]/.test(text.charAt(offset))
    ? 'a curly quote, where JSON needs a straight one (")'
    : printParseErrorCode(error)
        .replace(/\B[A-Z]/g, " $&")
        .toLowerCase();
  throw new AvatarsError(
    "invalid_request",
    `${path} is not valid JSON at line ${line}: ${cause}. Correct it.`,
  );
}

/** Each layer's fields replace those of the layers before it. */
function merged(...layers: GenerateFlags[]): GenerateFlags {
  const fields = layers.flatMap(({ imageSize, size = imageSize, ...rest }) =>
    Object.entries({ ...rest, size }),
  );
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

function addTo(
  groups: Map<string, EntryGroup>,
  local: LocalRequest,
  id: string,
  position: number,
): void {
  const { count = 1, ...order } = local.order;
  const entry = { id, position, output: local.outputs[0] ?? "" };
  const key = digest([order, local.provider, order.labels && position]);
  const group = groups.get(key);
  if (!group) return void groups.set(key, { local, entries: [entry] });
  group.local.order.count = (group.local.order.count ?? 1) + count;
  group.local.outputs.push(...local.outputs);
  group.entries.push(entry);
}

/** Every entry is checked here, before any is sent. */
export async function readBatchFile(files: Files, path: string, flags: GenerateFlags) {
  const json = parseNamingLine(await readText(absolute(path)), path);
  const { tasks, jobs, ...shared } = parse(
    BatchFile,
    Array.isArray(json) ? { tasks: json } : json,
    path,
  );
  const ref = await Promise.all((flags.ref ?? []).map((reference) => located(reference)));
  const defaults = {
    ...flags,
    ref,
    prompt: undefined,
    promptfiles: undefined,
    requestId: undefined,
  };
  const groups = new Map<string, EntryGroup>();
  const keys = new Set<string>();
  for (const [position, { id: given, promptFiles, ...entry }] of tasks.entries()) {
    const id = given ?? `task-${String(position + 1).padStart(2, "0")}`;
    try {
      const all = merged(defaults, shared, { ...entry, promptfiles: promptFiles });
      const local = await requestFromFlags(all, dirname(absolute(path)));
      await check(files, local);
      for (const output of local.outputs) {
        const key = await outputKey(output);
        if (keys.has(key)) throw new Error(`Two tasks write ${output}. Give each its own image.`);
        keys.add(key);
      }
      addTo(groups, local, id, position);
    } catch (error) {
      const code = error instanceof AvatarsError ? error.code : "invalid_request";
      throw new AvatarsError(code, `In ${path}, ${id}: ${messageOf(error)}`);
    }
  }
  return { groups: [...groups.values()], jobs };
}
