// `avatars generate --dry-run`: the service's price, with nothing uploaded, kept or written.

import { readFile } from "node:fs/promises";
import { requestFor } from "../../client/mod.ts";
import { counted, planSummary, type Quote } from "../../contract/mod.ts";
import type { GenerateToDisk } from "../orders/generate-to-disk.ts";
import { bodyToSend, isPlainFile, type LocalRequest } from "../orders/local-request.ts";
import { modelIdOf } from "../orders/models.ts";
import { hashOf } from "../outputs/saving.ts";
import { type Printing, show } from "../print.ts";

const NOTHING: Quote = { model: "", tasks: 0, cost_usd: 0, needs_confirmation: false, repeated: 0 };

async function bodyOf({ avatars, files }: GenerateToDisk, local: LocalRequest) {
  const references = await Promise.all(
    (local.order.references ?? []).map(async (each) =>
      (await isPlainFile(each))
        ? `ast_${hashOf(await readFile(each)).slice(0, 24)}`
        : files.reference(each),
    ),
  );
  const model = await modelIdOf(avatars, local);
  return bodyToSend(local, requestFor({ ...local.order, model, references }));
}

function describe(quote: Quote): string {
  return [
    quote.tasks > 0
      ? `This would make ${planSummary(quote)}.`
      : "This would make nothing new, and cost nothing.",
    quote.needs_confirmation && "It would first be a plan, to be confirmed.",
    quote.repeated > 0 &&
      `Not in the price: ${counted(quote.repeated, "request")} made already, or whose file another batch holds.`,
    "Dry run: nothing was sent or charged.",
  ]
    .filter(Boolean)
    .join("\n");
}

/** `inPlace` counts the requests that are left out since their files are there. */
export async function dryRun(
  generator: GenerateToDisk,
  all: LocalRequest[],
  options: Printing,
  inPlace = 0,
): Promise<void> {
  const bodies = [];
  for (const local of all) bodies.push(await bodyOf(generator, local));
  const quote = bodies.length > 0 ? await generator.avatars.batches.quote(bodies) : NOTHING;
  show(options, { dry_run: true, ...quote, repeated: quote.repeated + inPlace }, describe);
}
