import { uint8ArrayToHex } from "uint8array-extras";
import type { Format } from "../contract/formats.ts";
import type { Asset, AssetQuery, Deletion, Lineage, Page, UploadQuery } from "../contract/mod.ts";
import { type AbortOption, type Bytes, path, type Transport } from "./transport.ts";

async function sha256Of(bytes: Bytes): Promise<string> {
  return uint8ArrayToHex(new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)));
}

export class Assets {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  upload(bytes: Uint8Array, query: UploadQuery = {}, options?: AbortOption): Promise<Asset> {
    return this.#transport.json("POST", "/internal/assets", { ...options, query, bytes });
  }

  get(id: string, options?: AbortOption): Promise<Asset> {
    return this.#transport.json("GET", path`/internal/assets/${id}`, options);
  }

  search(query: Partial<AssetQuery> = {}, options?: AbortOption): Promise<Page<Asset>> {
    return this.#transport.json("GET", "/internal/assets", { ...options, query });
  }

  lineage(
    id: string,
    query: { cursor?: string; limit?: number } = {},
    options?: AbortOption,
  ): Promise<Lineage> {
    return this.#transport.json("GET", path`/internal/assets/${id}/lineage`, { ...options, query });
  }

  /** The original's bytes, checked against its record. */
  download(
    { id, sha256 }: Pick<Asset, "id" | "sha256">,
    options: AbortOption = {},
  ): Promise<Bytes> {
    return this.#transport.download(
      path`/internal/assets/${id}/original`,
      { ...options, ...this.#transport.ticketFor(id) },
      async (bytes) => {
        if ((await sha256Of(bytes)) !== sha256) {
          throw new Error("the download was damaged on its way");
        }
      },
    );
  }

  preview(
    id: string,
    query: { w?: number; format?: Format } = {},
    options?: AbortOption,
  ): Promise<Bytes> {
    return this.#transport.download(path`/internal/assets/${id}/preview`, {
      ...options,
      ...this.#transport.ticketFor(id),
      query,
    });
  }

  /** A full-size copy, upright and without metadata. The library still knows it as this asset's. */
  convert(id: string, format?: Format, options?: AbortOption): Promise<Bytes> {
    return this.#transport.download(path`/internal/assets/${id}/converted`, {
      ...options,
      ...this.#transport.ticketFor(id),
      query: { format },
    });
  }

  protect(id: string, isProtected = true): Promise<Asset> {
    return this.#transport.once("PUT", path`/internal/assets/${id}/protection`, {
      json: { protected: isProtected },
    });
  }

  delete(id: string, query: { descendants?: boolean } = {}): Promise<Deletion> {
    return this.#transport.once("DELETE", path`/internal/assets/${id}`, { query });
  }
}
