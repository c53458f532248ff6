import type {
  Package,
  PackagePublishing,
  PackageSummary,
  Page,
  PageQuery,
  Publication,
  PublicationChange,
  PublicationQuery,
  PublishedReference,
  ReferenceQuery,
  Soul,
  SoulChange,
} from "../contract/mod.ts";
import { path, type Transport } from "./transport.ts";

export function soulsOver(transport: Transport) {
  return {
    list: (query: Partial<PageQuery> = {}) =>
      transport.json<Page<Soul>>("GET", "/internal/souls", { query }),
    get: (name: string) => transport.json<Soul>("GET", path`/internal/souls/${name}`),
    /** Defines or changes a soul. A field that is left out is kept. */
    put: (name: string, json: SoulChange) =>
      transport.json<Soul>("PUT", path`/internal/souls/${name}`, { json }),
  };
}

export function packagesOver(transport: Transport) {
  return {
    list: (query: Partial<PageQuery> = {}) =>
      transport.json<Page<PackageSummary>>("GET", "/internal/packages", { query }),
    get: (name: string) => transport.json<Package>("GET", path`/internal/packages/${name}`),
    /** A zip of the pictures, their prompts and a manifest. */
    archive: (name: string) => transport.download(path`/internal/packages/${name}/archive`),
    publish: (name: string, json: PackagePublishing = {}) =>
      transport.json<Page<Publication>>("POST", path`/internal/packages/${name}/publish`, { json }),
  };
}

export function publicationsOver(transport: Transport) {
  const at = (soul: string, name: string) => path`/internal/publications/${soul}/${name}`;
  return {
    list: (query: Partial<PublicationQuery> = {}) =>
      transport.json<Page<Publication>>("GET", "/internal/publications", { query }),
    get: (soul: string, name: string) => transport.json<Publication>("GET", at(soul, name)),
    put: (soul: string, name: string, json: PublicationChange) =>
      transport.json<Publication>("PUT", at(soul, name), { json }),
    delete: (soul: string, name: string) => transport.once<Publication>("DELETE", at(soul, name)),
    versions: (soul: string, name: string, query: Partial<PageQuery> = {}) =>
      transport.json<Page<Publication>>("GET", `${at(soul, name)}/versions`, { query }),
    rollBack: (soul: string, name: string, version: number) =>
      transport.json<Publication>("POST", `${at(soul, name)}/rollback`, { json: { version } }),
    /** The asset behind a synced copy's path, or behind a public URL. */
    find: (query: ReferenceQuery) =>
      transport.json<PublishedReference>("GET", "/internal/published-reference", { query }),
  };
}
