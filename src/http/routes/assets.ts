import {
  Asset,
  type AssetFile,
  AssetQuery,
  ConversionQuery,
  Deletion,
  DeletionQuery,
  Lineage,
  LineageQuery,
  PreviewQuery,
  ProtectionChange,
  page,
  UploadQuery,
} from "../../contract/mod.ts";
import { batchOf } from "../../env.ts";
import { randomId } from "../../ids.ts";
import { serveOriginal, serveRendition, sourcesOf, storeUpload } from "../../media/mod.ts";
import { created, route, type TicketContext, ticketRoute } from "../route.ts";

async function fileFor(context: TicketContext<"{id}", unknown, unknown>): Promise<AssetFile> {
  const { env, library, params, ticketedId } = context;
  const output = ticketedId && (await batchOf(env, ticketedId).outputFile(params.id));
  if (output) return output;
  await context.authenticate();
  return library.getFile(params.id);
}

export const assetRoutes = [
  route(
    "POST",
    "/internal/assets",
    {
      summary: "Upload a picture. Known bytes give the asset that has them",
      query: UploadQuery,
      upload: "image/*",
      answer: Asset,
      creates: true,
    },
    async ({ library, caller, env, request, query }) => {
      if (query.soul) await library.requireSoul(query.soul);
      const file = await storeUpload(env, randomId("ast"), request);
      const sources = await sourcesOf(env, file.sha256);
      const asset = await library.fileUpload(caller, { ...query, file, sources });
      return created(asset, asset.id === file.id);
    },
  ),
  route(
    "GET",
    "/internal/assets",
    { summary: "Search the library, newest first", query: AssetQuery, answer: page(Asset) },
    ({ library, query }) => library.searchAssets(query),
  ),
  route(
    "GET",
    "/internal/assets/{id}",
    { summary: "Read an asset's record", answer: Asset },
    ({ library, params }) => library.getAsset(params.id),
  ),
  ticketRoute(
    "GET",
    "/internal/assets/{id}/original",
    { summary: "Download the original, byte for byte. Takes Range", answer: "*/*" },
    async (context) => serveOriginal(context.env, context.request, await fileFor(context)),
  ),
  ticketRoute(
    "GET",
    "/internal/assets/{id}/preview",
    { summary: "Download a small upright copy", query: PreviewQuery, answer: "image/*" },
    async (context) => {
      const { w: width, format } = context.query;
      return serveRendition(context.env, context.request, await fileFor(context), {
        width,
        format,
      });
    },
  ),
  ticketRoute(
    "GET",
    "/internal/assets/{id}/converted",
    {
      summary: "Download a full-size copy without metadata",
      query: ConversionQuery,
      answer: "*/*",
    },
    async (context) =>
      serveRendition(context.env, context.request, await fileFor(context), context.query),
  ),
  route(
    "GET",
    "/internal/assets/{id}/lineage",
    {
      summary: "List what an asset came from, and what came from it",
      query: LineageQuery,
      answer: Lineage,
    },
    ({ library, params, query }) => library.getLineage(params.id, query),
  ),
  route(
    "PUT",
    "/internal/assets/{id}/protection",
    {
      summary: "Protect an asset and its descendants. Only the owner lifts it",
      body: ProtectionChange,
      answer: Asset,
    },
    ({ library, caller, params, body }) => library.setProtection(caller, params.id, body.protected),
  ),
  route(
    "DELETE",
    "/internal/assets/{id}",
    {
      summary: "Erase an asset's bytes, previews and publications",
      ownerOnly: "delete an asset",
      query: DeletionQuery,
      answer: Deletion,
    },
    ({ library, params, query }) => library.deleteAsset(params.id, query.descendants),
  ),
];
