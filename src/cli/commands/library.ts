// The commands for assets, souls and packages.

import { type Asset, everyItem, Files, type Soul } from "../../client/mod.ts";
import { counted } from "../../contract/advice.ts";
import type { AssetQuery } from "../../contract/mod.ts";
import { excerpt } from "../../text.ts";
import { connect, type Identity } from "../connection.ts";
import { disk } from "../disk.ts";
import { outputPath } from "../outputs/paths.ts";
import { saveBytes } from "../outputs/saving.ts";
import { more, note, type Printing, show, table } from "../print.ts";

type Options = Identity & Printing;

function assetTable(assets: Asset[], whenEmpty: string): string {
  const rows = assets.map((asset) => [
    asset.id,
    asset.created_at.slice(0, 10),
    asset.deleted_at ? "deleted" : asset.protected ? "protected" : "",
    asset.soul,
    asset.model ?? "upload",
    excerpt(asset.prompt),
  ]);
  return table(rows, whenEmpty);
}

/** For commands that take an asset's id, a synced copy, a public URL or any picture file. */
async function connectTo(location: string, options: Options) {
  const avatars = await connect(options);
  return { assets: avatars.assets, id: await new Files(avatars, disk).reference(location) };
}

export async function upload(
  paths: string[],
  options: Options & { soul?: string; protect?: boolean },
): Promise<void> {
  const avatars = await connect(options);
  const files = new Files(avatars, disk);
  const items: Asset[] = [];
  for (const path of paths) {
    const id = await files.reference(path, { soul: options.soul, protected: options.protect });
    items.push(await (options.protect ? avatars.assets.protect(id) : avatars.assets.get(id)));
  }
  show(options, { items }, () => items.map(({ id }) => id).join("\n"));
}

export async function search(
  words: string[],
  options: Options & Partial<AssetQuery>,
): Promise<void> {
  const { soul, model, since, until, limit, cursor } = options;
  const query = { q: words.join(" "), soul, model, since, until, limit, cursor };
  const page = await (await connect(options)).assets.search(query);
  show(options, page, () => assetTable(page.items, "Nothing matches.") + more(page.cursor));
}

export async function lineage(
  location: string,
  options: Options & { cursor?: string },
): Promise<void> {
  const { assets, id } = await connectTo(location, options);
  show(
    options,
    await assets.lineage(id, { cursor: options.cursor }),
    ({ ancestors, descendants, cursor }) =>
      `Ancestors\n${assetTable(ancestors, "none")}\n\nDescendants\n${assetTable(descendants, "none")}${more(cursor)}`,
  );
}

export async function protect(
  location: string,
  options: Options & { lift?: boolean },
): Promise<void> {
  const { assets, id } = await connectTo(location, options);
  show(options, await assets.protect(id, !options.lift), ({ protected_by }) => {
    const causes = protected_by.map(({ cause, source }) =>
      cause === "marked" ? cause : `${cause} ${source}`,
    );
    return causes.length > 0
      ? `${id} is protected (${causes.join(", ")}), and so are its descendants.`
      : `${id} is not protected.`;
  });
}

export async function erase(
  id: string,
  options: Options & { descendants?: boolean },
): Promise<void> {
  const deletion = await (await connect(options)).assets.delete(id, {
    descendants: options.descendants,
  });
  show(options, deletion, ({ assets, publications, providers }) => {
    const copies =
      providers.length > 0
        ? ` Sent as a reference to ${providers.join(", ")}, which may keep a copy.`
        : "";
    return `Erased ${counted(assets.length, "asset")} and withdrew ${counted(publications.length, "publication")}.${copies}`;
  });
}

function soulTable(souls: Soul[]): string {
  const rows = souls.map((each) => [
    each.name,
    each.protected ? "protected" : "",
    counted(each.references.length, "reference"),
    excerpt(each.description),
  ]);
  return table(rows, "No souls. Define one with `avatars soul NAME --ref photo.jpg`.");
}

export async function soul(
  name: string | undefined,
  options: Options & { description?: string; ref?: string[]; protect?: boolean; lift?: boolean },
): Promise<void> {
  const avatars = await connect(options);
  const { souls } = avatars;
  if (name === undefined) {
    return show(options, { items: await everyItem(souls.list), cursor: null }, ({ items }) =>
      soulTable(items),
    );
  }
  const files = new Files(avatars, disk);
  const references =
    options.ref && (await Promise.all(options.ref.map((path) => files.reference(path))));
  const change = {
    description: options.description,
    references,
    protected: options.lift ? false : options.protect,
  };
  const isChange = Object.values(change).some((value) => value !== undefined);
  show(options, await (isChange ? souls.put(name, change) : souls.get(name)), (found) =>
    soulTable([found]),
  );
}

export async function showPackage(
  name: string | undefined,
  options: Options & { zip?: string },
): Promise<void> {
  const avatars = await connect(options);
  const { packages } = avatars;
  if (name === undefined) {
    const items = await everyItem(packages.list);
    const rows = items.map((each) => [each.name, counted(each.labels, "label")]);
    return show(options, { items, cursor: null }, () =>
      table(rows, "No packages. Name one with `avatars generate --package`."),
    );
  }
  if (options.zip) {
    const path = await new Files(avatars, disk).target(outputPath(options.zip));
    await saveBytes(path, await packages.archive(name), note);
    return show(options, { path }, () => path);
  }
  show(options, await packages.get(name), ({ items }) =>
    table(items.map(({ label, asset }) => [label, asset.id])),
  );
}
