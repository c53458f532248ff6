// The tools for the library. None of them spends money.

import * as z from "zod";
import { type Asset, AvatarsError, type Publication, type Soul } from "../client/mod.ts";
import { dollars, LIMITS } from "../contract/mod.ts";
import { excerpt } from "../text.ts";
import { Location } from "./generation-schema.ts";
import { previewsOf } from "./previews.ts";
import { answer, assetSummary } from "./results.ts";
import { tool } from "./tool.ts";

const LISTED = 20;

const READS = { readOnlyHint: true, openWorldHint: false };
const WRITES = { idempotentHint: true, openWorldHint: false };

const Cursor = z.string().optional().describe("From the last answer, for its next page.");

function listing(lines: string[], whenEmpty: string, cursor?: string | null): string {
  return (
    [...lines, ...(cursor ? [`There is more: pass cursor "${cursor}".`] : [])].join("\n") ||
    whenEmpty
  );
}

function assetLine(asset: Asset): string {
  const { id, soul, label, model, deleted_at } = asset;
  const facts = [
    model ?? "upload",
    soul && `soul ${soul}`,
    label,
    asset.protected && "protected",
    deleted_at && "deleted",
  ];
  return `- ${id} (${facts.filter(Boolean).join(", ")}) ${excerpt(asset.prompt, 160)}`;
}

const search = tool(
  {
    name: "SearchLibrary",
    description:
      "Finds pictures and clips that Avatars already has, newest first, with previews of the first few. " +
      "Look here before making something again. An asset's id can be used as a reference.",
    annotations: READS,
    input: z.strictObject({
      query: z.string().optional().describe("Words of the prompt, label, soul or package."),
      soul: z.string().optional(),
      model: z.string().optional(),
      since: z.string().optional().describe("A date, such as 2027-01-31."),
      until: z.string().optional(),
      cursor: Cursor,
    }),
  },
  async ({ query, ...filters }, call) => {
    const { assets, url } = call.environment.avatars;
    const { items, cursor } = await assets.search({ ...filters, q: query, limit: LISTED });
    const text = listing(items.map(assetLine), "Nothing matches.", cursor);
    const result = answer(text, { items: items.map((asset) => assetSummary(asset, url)), cursor });
    return { ...result, content: [...result.content, ...(await previewsOf(call, items))] };
  },
);

const lineage = tool(
  {
    name: "Lineage",
    description: "Shows an asset's record, what it was made from, and what has been made from it.",
    annotations: READS,
    input: z.strictObject({ asset: z.string().describe("An asset id."), cursor: Cursor }),
  },
  async ({ asset: id, cursor }, { environment }) => {
    const { assets, url } = environment.avatars;
    const [asset, family] = await Promise.all([
      assets.get(id),
      assets.lineage(id, { cursor, limit: LISTED }),
    ]);
    const { ancestors, descendants } = family;
    const lines = [
      assetLine(asset),
      "Ancestors:",
      ...ancestors.map(assetLine),
      "Descendants:",
      ...descendants.map(assetLine),
    ];
    const summary = (each: Asset) => assetSummary(each, url);
    return answer(listing(lines, "", family.cursor), {
      asset: summary(asset),
      ancestors: ancestors.map(summary),
      descendants: descendants.map(summary),
      cursor: family.cursor,
    });
  },
);

function soulLine({ name, description, references, protected: isProtected }: Soul): string {
  return `- ${name}${isProtected ? " (protected)" : ""}: ${description} [${references.join(", ")}]`;
}

const souls = tool(
  {
    name: "Souls",
    description:
      "A soul is a recurring character: a description and reference pictures, added to each request " +
      "that names it. With no name this lists them; with a name it shows one; with more it defines or " +
      "changes one. A protected soul never becomes public, and only the owner can lift that.",
    annotations: WRITES,
    input: z.strictObject({
      name: z.string().optional(),
      description: z.string().optional(),
      references: z
        .array(Location)
        .max(LIMITS.referencesPerTask)
        .optional()
        .describe("They replace the present ones."),
      protected: z.boolean().optional(),
      cursor: Cursor,
    }),
  },
  async ({ name, cursor, ...change }, { environment }) => {
    const { souls } = environment.avatars;
    const isChange = Object.keys(change).length > 0;
    if (name === undefined) {
      if (isChange) {
        throw new AvatarsError("invalid_request", "Give the name of the soul to define.");
      }
      const page = await souls.list({ cursor, limit: LISTED });
      const items = page.items.map((soul) => ({
        ...soul,
        description: excerpt(soul.description, 160),
      }));
      return answer(listing(items.map(soulLine), "There are no souls.", page.cursor), {
        ...page,
        items,
      });
    }
    const references =
      change.references && (await Promise.all(change.references.map(environment.reference)));
    const soul = await (isChange ? souls.put(name, { ...change, references }) : souls.get(name));
    return answer(soulLine(soul), soul);
  },
);

const publish = tool(
  {
    name: "Publish",
    description:
      "Publishes an asset as soul/name, or each label of a package; withdraws or lists publications. " +
      "Public means that anyone can fetch it, so publish only what the user asked for. It needs the " +
      "right to publish, and nothing protected can be public.",
    annotations: WRITES,
    input: z.strictObject({
      action: z.enum(["publish", "unpublish", "list"]).default("publish"),
      soul: z.string().optional(),
      name: z.string().optional(),
      asset: z.string().optional().describe("An asset id."),
      package: z.string().optional().describe("In place of name and asset."),
      visibility: z.enum(["public", "private"]).default("public"),
      cursor: Cursor,
    }),
  },
  async ({ action, soul, name, asset, visibility, cursor, ...input }, { environment }) => {
    const { publications, packages, url: origin } = environment.avatars;
    const told = (page: { items: Publication[]; cursor?: string | null }) => {
      const items = page.items.map((each) => ({
        ...each,
        asset: each.asset.id,
        url: origin + each.url,
      }));
      const lines = items.map(
        (each) =>
          `- ${each.soul}/${each.name}, version ${each.version}, ${each.visibility}: ${each.url}`,
      );
      return answer(listing(lines, "Nothing is published.", page.cursor), {
        items,
        cursor: page.cursor ?? null,
      });
    };
    if (action === "list") return told(await publications.list({ soul, cursor, limit: LISTED }));
    if (action === "publish" && input.package) {
      return told(await packages.publish(input.package, { soul, visibility }));
    }
    if (action === "publish" && soul && name && asset) {
      return told({ items: [await publications.put(soul, name, { asset, visibility })] });
    }
    if (action === "unpublish" && soul && name) {
      const { version } = await publications.delete(soul, name);
      return answer(`Withdrew ${soul}/${name}, version ${version}.`, {
        soul,
        name,
        version,
        withdrawn: true,
      });
    }
    throw new AvatarsError(
      "invalid_request",
      "Give soul and name, and to publish also asset; or give package.",
    );
  },
);

const models = tool(
  {
    name: "Models",
    description:
      "Lists the models that can run, with their prices, and what is left of today's budget.",
    annotations: READS,
    input: z.strictObject({}),
  },
  async (_, { environment: { avatars } }) => {
    const [catalogue, { today }] = await Promise.all([
      avatars.models(),
      avatars.spend({ days: 1 }),
    ]);
    const items = catalogue.items.filter(({ available }) => available);
    const lines = items.map(({ id, price_usd, per, max_references, ...model }) => {
      const price = price_usd === null ? "price unknown" : `${dollars(price_usd)} per ${per}`;
      return `- ${id}${model.default ? " (default)" : ""}: ${price}, up to ${max_references} references`;
    });
    const { daily_budget_usd = null, spent_usd = 0, reserved_usd = 0 } = today[0] ?? {};
    const left_today_usd =
      daily_budget_usd && Math.max(0, daily_budget_usd - spent_usd - reserved_usd);
    const budget =
      left_today_usd === null
        ? "You have no daily limit."
        : `Left today: ${dollars(left_today_usd)}.`;
    return answer([...lines, budget].join("\n"), { items, left_today_usd });
  },
);

export const LIBRARY_TOOLS = [search, lineage, souls, publish, models];
