// Readying a submission's references to be sent.

import { type AssetFile, EXTENSIONS, type MediaType } from "../contract/mod.ts";
import { readReference } from "../media/mod.ts";
import type { ProviderContext } from "./provider.ts";

/** All of a task's references together. Base64 and JSON hold them in memory three times over. */
const BUDGET_BYTES = 8 * 1024 * 1024;
const LONGEST_EDGE = 2048;

export interface Reference {
  bytes: Uint8Array;
  media_type: MediaType;
}

interface Bounds {
  maxEdge?: number;
  maxBytes?: number;
}

export function loadReference(
  context: ProviderContext,
  file: AssetFile,
  bounds?: Bounds,
): Promise<Reference> {
  return readReference(context.env, file, {
    maxEdge: LONGEST_EDGE,
    maxBytes: Math.floor(BUDGET_BYTES / context.submission.references.length),
    types: ["image/png", "image/jpeg", "image/webp"],
    ...bounds,
  });
}

/** One at a time, because each may be a large original until it is scaled down. */
export async function loadReferences(
  context: ProviderContext,
  bounds?: Bounds,
): Promise<Reference[]> {
  const references: Reference[] = [];
  for (const file of context.submission.references) {
    references.push(await loadReference(context, file, bounds));
  }
  return references;
}

export function dataUrl({ bytes, media_type }: Reference): string {
  return `data:${media_type};base64,${bytes.toBase64()}`;
}

export function asFile({ bytes, media_type }: Reference, stem = "reference"): File {
  return new File([bytes], `${stem}.${EXTENSIONS[media_type]}`, { type: media_type });
}

/** The model's reference field: a list if its name is plural or it takes several. */
export function referenceInput(
  { model }: ProviderContext,
  urls: string[],
): Record<string, unknown> {
  const field = model.reference_field;
  if (!field || urls.length === 0) return {};
  return { [field]: model.max_references > 1 || field.endsWith("s") ? urls : urls[0] };
}

export function formOf(fields: object, files: [field: string, file: File][]): FormData {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    if (value === undefined || value === null) continue;
    form.append(name, typeof value === "string" ? value : JSON.stringify(value));
  }
  for (const [field, file] of files) form.append(field, file);
  return form;
}
