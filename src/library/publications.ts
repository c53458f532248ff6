import {
  type Actor,
  AvatarsError,
  mediaTypeOf,
  type Page,
  type PageQuery,
  type Publication,
  type PublicationQuery,
  type PublishedReference,
  publicationPathOf,
  publicUrl,
  type ReferenceQuery,
  type Visibility,
} from "../contract/mod.ts";
import { canBePublic } from "../publishing/pointers.ts";
import { isoTime } from "../time.ts";
import { type AssetRow, getAsset, liveAssetRow } from "./assets.ts";
import type { Context } from "./context.ts";
import { paged, seqBefore } from "./paging.ts";
import { isProtected, whyProtected } from "./protection.ts";
import { findSoul } from "./souls.ts";
import { addVersion, currentVersion, pathsUnder, type VersionRow, withdraw } from "./versions.ts";

export interface Address {
  soul: string;
  name: string;
}

const pathOf = ({ soul, name }: Address) => `${soul}/${name}`;

function toPublication(context: Context, row: VersionRow): Publication {
  const [soul = "", name = ""] = row.path.split("/");
  const { version, visibility, actor } = row;
  const asset = getAsset(context, row.asset);
  const url = visibility === "public" ? publicUrl(soul, name) : asset.url;
  return {
    soul,
    name,
    version,
    visibility,
    asset,
    url,
    actor,
    published_at: isoTime(row.published_at),
  };
}

function requireCurrent(context: Context, address: Address): VersionRow {
  const row = currentVersion(context, pathOf(address));
  if (row) return row;
  throw new AvatarsError(
    "not_found",
    `Nothing is published as ${pathOf(address)}. List the publications.`,
  );
}

function findVersion({ db }: Context, path: string, version: number): VersionRow | undefined {
  return db.first<VersionRow>(
    "SELECT * FROM publications WHERE path = ? AND version = ?",
    path,
    version,
  );
}

function requirePublisher(caller: Actor): void {
  if (caller.may_publish) return;
  throw new AvatarsError(
    "forbidden",
    "Changing what is public needs the owner, or an agent with may_publish. Ask the user to do it.",
  );
}

function requireFitForPublic(context: Context, soul: string, asset: AssetRow): void {
  const remedy = "It can be published only as private, unless the owner lifts that protection.";
  // Guard: a protected asset is not published.
  if (isProtected(context, asset.sha256)) {
    const why = whyProtected(getAsset(context, asset.seq));
    throw new AvatarsError(
      "protected",
      `Asset ${asset.id} is protected, through ${why}. ${remedy}`,
    );
  }
  if (findSoul(context, soul)?.protected) {
    throw new AvatarsError("protected", `The soul "${soul}" is protected. ${remedy}`);
  }
  if (!canBePublic(asset.media_type)) {
    throw new AvatarsError(
      "unsupported_media",
      `Avatars cannot clear ${asset.media_type} of its metadata, so publish it as private.`,
    );
  }
}

/** Publishing what is already there makes no new version. */
export function publish(
  context: Context,
  caller: Actor,
  address: Address,
  { asset: assetId, visibility }: { asset: string; visibility: Visibility },
): Publication {
  const path = pathOf(address);
  const current = currentVersion(context, path);
  if (visibility === "public" || current?.visibility === "public") requirePublisher(caller);
  if (mediaTypeOf(address.name.match(/\.(\w+)$/)?.[1] ?? "")) {
    throw new AvatarsError(
      "invalid_request",
      `Leave the extension off "${address.name}": a publication is served in every format.`,
    );
  }
  const asset = liveAssetRow(context, assetId);
  if (visibility === "public") requireFitForPublic(context, address.soul, asset);
  const isThere = current?.asset === asset.seq && current.visibility === visibility;
  const row = isThere
    ? current
    : addVersion(context, { path, asset: asset.seq, visibility, actor: caller.name });
  return toPublication(context, row);
}

/** Publishes an earlier version's asset again, as a new version that is as visible as the present. */
export function rollBack(
  context: Context,
  caller: Actor,
  address: Address,
  version: number,
): Publication {
  const path = pathOf(address);
  const earlier = findVersion(context, path, version);
  if (!earlier) {
    throw new AvatarsError("not_found", `${path} has no version ${version}. List its versions.`);
  }
  const { visibility } = currentVersion(context, path) ?? earlier;
  return publish(context, caller, address, {
    asset: getAsset(context, earlier.asset).id,
    visibility,
  });
}

export function unpublish(context: Context, caller: Actor, address: Address): Publication {
  const row = requireCurrent(context, address);
  if (row.visibility === "public") requirePublisher(caller);
  withdraw(context, row.path);
  return toPublication(context, row);
}

export function getPublication(context: Context, address: Address): Publication {
  return toPublication(context, requireCurrent(context, address));
}

export function listPublications(context: Context, query: PublicationQuery): Page<Publication> {
  const [after, before] = query.soul ? pathsUnder(query.soul) : ["", "\u{10FFFF}"];
  const rows = context.db.all<VersionRow>(
    "SELECT * FROM publications WHERE current AND path > max(?, ?) AND path < ? ORDER BY path LIMIT ?",
    after,
    query.cursor ?? "",
    before,
    query.limit + 1,
  );
  return paged(
    rows,
    query.limit,
    ({ path }) => path,
    (shown) => shown.map((row) => toPublication(context, row)),
  );
}

/** Newest first, also after the publication was withdrawn. */
export function listVersions(
  context: Context,
  address: Address,
  query: PageQuery,
): Page<Publication> {
  const rows = context.db.all<VersionRow>(
    "SELECT * FROM publications WHERE path = ? AND version < ? ORDER BY version DESC LIMIT ?",
    pathOf(address),
    seqBefore(query.cursor),
    query.limit + 1,
  );
  return paged(
    rows,
    query.limit,
    ({ version }) => version,
    (shown) => shown.map((row) => toPublication(context, row)),
  );
}

/** The publication that a copy in an avatar folder, or a public URL, stands for. */
export function findPublishedReference(
  context: Context,
  query: ReferenceQuery,
): PublishedReference {
  const path = publicationPathOf(query.path);
  const current = currentVersion(context, path);
  const row = current && query.version ? findVersion(context, path, query.version) : current;
  const publication = row && toPublication(context, row);
  if (publication?.asset.deleted_at === null) return { publication, asset: publication.asset };
  const wanted = query.version ? `version ${query.version} of ${path}` : path;
  throw new AvatarsError(
    "not_found",
    `This copy has no authoritative publication: ${wanted} is not published. ` +
      "Run `avatars sync` on its folder, or give the asset's id as the reference.",
  );
}
