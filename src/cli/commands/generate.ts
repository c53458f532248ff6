import { buffer } from "node:stream/consumers";
import { AvatarsError } from "../../contract/errors.ts";
import type { BatchFileOptions } from "../batch-file/run.ts";
import { type Identity, identify, requireTerminalForSavedOwner } from "../connection.ts";
import { type GenerateFlags, requestFromFlags } from "../orders/flags.ts";
import { GenerateToDisk } from "../orders/generate-to-disk.ts";
import { check } from "../orders/local-request.ts";
import { printResult, waitOptions } from "../print-result.ts";
import { decodeText } from "../text-file.ts";
import { dryRun } from "./dry-run.ts";

export interface GenerateOptions extends BatchFileOptions, Identity {
  reference?: string[];
  output?: string;
  batchfile?: string;
}

async function inlinePrompt(
  words: string[],
  { prompt, promptfiles }: GenerateFlags,
): Promise<string | undefined> {
  if (prompt !== undefined || promptfiles) return prompt;
  if (words.length > 0) return words.join(" ");
  return (
    (!process.stdin.isTTY && decodeText(await buffer(process.stdin), "Standard input")) || undefined
  );
}

export async function generate(words: string[], options: GenerateOptions): Promise<void> {
  const references = [...(options.ref ?? []), ...(options.reference ?? [])];
  const flags = { ...options, ref: references, image: options.image ?? options.output };
  const connected = await identify(options);
  if (options.acknowledge) requireTerminalForSavedOwner(connected, options.again);
  const generator = new GenerateToDisk(connected);
  if (options.batchfile) {
    const { runBatchFile } = await import("../batch-file/run.ts");
    return runBatchFile(generator, options.batchfile, flags);
  }
  if (!options.dryRun && !flags.image && !flags.package && !flags.labels) {
    throw new AvatarsError(
      "invalid_request",
      "Say where the result goes: --image FILE, or --package NAME.",
    );
  }
  const local = await requestFromFlags({ ...flags, prompt: await inlinePrompt(words, flags) });
  await check(generator.files, local);
  if (options.dryRun) return dryRun(generator, [local], options);
  await printResult(
    await generator.send(await generator.findOrNew(local), waitOptions(options)),
    options,
  );
}
