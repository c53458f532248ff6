// What Avatars knows of a model. The built-in catalogue and AVATARS_MODELS share this one shape.

import * as z from "zod";
import { Kind, LIMITS, Settings, Usd } from "../contract/mod.ts";

/** The names that providers give to quality and resolution, on one scale. */
export const LEVELS = {
  low: 0,
  "480p": 0,
  medium: 1,
  "1K": 1,
  "720p": 1,
  high: 2,
  "2K": 2,
  "1080p": 2,
  "4K": 3,
} as const;
export type Tier = keyof typeof LEVELS;

const TierPrices = z.partialRecord(z.enum(Object.keys(LEVELS) as Tier[]), Usd);
const Count = z.int().positive();
const Json = z.record(z.string(), z.unknown());

/** A model that takes any width and height, within these bounds. */
const Canvas = z.strictObject({
  step: Count,
  max_edge: Count,
  max_ratio: z.number().min(1).optional(),
  min_pixels: Count.optional(),
  max_pixels: Count.optional(),
  /** The edge of a square when no size is asked for. */
  default_edge: Count.optional(),
  /** The price covers this many pixels, and grows in proportion beyond them. */
  priced_pixels: Count.optional(),
});
export type Canvas = z.infer<typeof Canvas>;

const TokenPrices = z.strictObject({ text_in: Usd, image_in: Usd, text_out: Usd, image_out: Usd });
export type Tokens = z.infer<typeof TokenPrices>;

/** docs/providers.md explains each field. */
export const Spec = z
  .strictObject({
    kind: Kind,
    price_usd: Usd.nullable(),
    qualities: TierPrices,
    resolutions: TierPrices,
    million_tokens_usd: TokenPrices,
    aspects: z.array(Settings.shape.aspect.unwrap()),
    default_aspect: Settings.shape.aspect.unwrap(),
    canvas: Canvas,
    durations: z.array(z.number().positive()),
    duration_suffix: z.string(),
    max_references: z.int().min(0).max(LIMITS.referencesPerTask),
    reference_field: z.string().min(1),
    reference_model: z.string().regex(/^\w[\w./-]*$/),
    seeded: z.boolean(),
    multipart: z.boolean(),
    input: Json,
    workflow: Json,
  })
  .partial();
export type Spec = z.infer<typeof Spec>;

export interface ModelSpec extends Spec {
  id: string;
  /** The provider's own name for it. */
  name: string;
  kind: Kind;
  max_references: number;
  /** The owner's price, which holds at every quality and size. */
  flatPrice: boolean;
}
