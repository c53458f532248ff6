// `avatars resume`: sends every kept request again, each as the actor that kept it.

import type { BatchRequest } from "../../client/mod.ts";
import { AvatarsError } from "../../contract/errors.ts";
import { excerpt } from "../../text.ts";
import { type Sent, sendTogether } from "../batch-file/send.ts";
import { type Connected, connectAs, type Identity, identify } from "../connection.ts";
import { fullMessage, statusOfAll } from "../exit.ts";
import { GenerateToDisk } from "../orders/generate-to-disk.ts";
import { allKept, forget, type KeptRequest } from "../orders/kept.ts";
import { upgraded } from "../orders/upgrade.ts";
import { note, type Printing, show, table } from "../print.ts";
import { noteErrors, sendAndSave } from "../print-result.ts";

type Options = Identity & Printing & { timeout?: number };

/** One request, or the entries of one batch file. */
async function sendGroup(
  group: [KeptRequest, ...KeptRequest[]],
  current: Connected,
  options: Options,
) {
  const first = await upgraded(group[0], current);
  const sender = first.sender ?? current.sender;
  const generator = new GenerateToDisk(await connectAs(first.service, sender, options.timeout));
  const send = (kept: KeptRequest, body?: BatchRequest) =>
    sendAndSave(generator, kept, options, body);
  return first.entry ? sendTogether(generator, group, send) : [await send({ ...first, sender })];
}

const groupKey = ({ entry, sender, requestId }: KeptRequest) =>
  JSON.stringify(entry ? [entry.file, sender] : requestId);

export async function sendKept(
  all: KeptRequest[],
  current: Connected,
  options: Options,
): Promise<void> {
  const groups = new Map<string, [KeptRequest, ...KeptRequest[]]>();
  for (const kept of all.toSorted((a, b) => (a.entry?.position ?? 0) - (b.entry?.position ?? 0))) {
    groups.get(groupKey(kept))?.push(kept) ?? groups.set(groupKey(kept), [kept]);
  }
  const sent = await Promise.all(
    [...groups.values()].map(async (group) => {
      const results = await sendGroup(group, current, options).catch((error) =>
        group.map((): Sent => ({ error })),
      );
      return group.map((kept, index) => ({ kept, ...results[index] }));
    }),
  );
  const failures = sent
    .flat()
    .flatMap(({ kept, error }) =>
      error ? { name: kept.outputs[0] ?? kept.requestId, error } : [],
    );
  noteErrors(failures);
  const items = sent.flat().map(({ kept, delivery, error }) => ({
    request_id: kept.requestId,
    batch_id:
      delivery?.batch.id ??
      (error instanceof AvatarsError ? error.details.batch_id : undefined) ??
      kept.batch?.id,
    files: delivery?.files ?? [],
    error: error ? fullMessage(error) : null,
  }));
  show(options, { items }, () => items.flatMap(({ files }) => files).join("\n"));
  process.exitCode = statusOfAll(failures.map(({ error }) => error));
}

/** The other entries of the batch file that `kept` is from, and `kept` itself. */
export async function keptWith(kept: KeptRequest): Promise<KeptRequest[]> {
  return (await allKept(kept.service)).filter(
    (each) => groupKey(each) === groupKey(kept) && !each.hasFailed,
  );
}

function describe({ sender, batch, outputs, order }: KeptRequest) {
  const actor = batch?.actor ?? (sender && ("saved" in sender ? sender.saved : "its own token"));
  return [
    `  as ${actor ?? "you"}`,
    batch?.id ?? "not accepted yet",
    outputs[0] ?? "no file",
    excerpt(order.prompt),
  ];
}

export async function resume(options: Options & { forget?: boolean }): Promise<void> {
  const current = await identify(options);
  const { url } = current.avatars;
  const all = (await allKept(url)).filter(({ hasFailed }) => options.forget || !hasFailed);
  note(
    all.length > 0
      ? `Kept for ${url}:\n${table(all.map(describe))}`
      : `No request is kept for ${url}.`,
  );
  if (!options.forget) return sendKept(all, current, options);
  for (const kept of all) await forget(kept);
  show(
    options,
    { forgotten: all.length },
    () => `Forgot ${all.length}. Their batches, if any, carry on.`,
  );
}
