// The built-in catalogue. docs/providers.md says how far each price can be trusted.

import { type Kind, LIMITS } from "../contract/mod.ts";
import type { Spec } from "./spec.ts";

export interface Models {
  /** By the provider's own names. A request that names no model gets the first that suits it. */
  listed: Record<string, Spec>;
  /** What is assumed of any other model, for each kind that the provider makes. */
  unlisted: Partial<Record<Kind, Spec>>;
}

const MEGAPIXEL = 1024 * 1024;
const ANY_REFERENCES = { max_references: LIMITS.referencesPerTask };

const PICTURES: Spec = { aspects: "1:1 16:9 9:16 3:2 2:3 4:3 3:4 5:4 4:5 21:9".split(" ") };
const SQUARE_PICTURES: Spec = { ...PICTURES, default_aspect: "1:1" };
const CLIPS: Spec = { kind: "video", aspects: ["16:9", "9:16"], max_references: 1 };

const WIDE_CLIPS: Spec = { ...CLIPS, default_aspect: "16:9" };

const VEO_FAST: Spec = {
  ...WIDE_CLIPS,
  resolutions: { "720p": 0.15, "1080p": 0.15 },
  durations: [4, 6, 8],
};

const OPENAI_ANY: Spec = { ...ANY_REFERENCES, seeded: false };
const GPT_IMAGE: Spec = {
  ...OPENAI_ANY,
  qualities: { low: 0.025, medium: 0.043, high: 0.053 },
  million_tokens_usd: { text_in: 5, image_in: 8, text_out: 0, image_out: 30 },
  canvas: {
    step: 16,
    max_edge: 3840,
    max_ratio: 3,
    min_pixels: 655_360,
    max_pixels: 3840 * 2160,
    priced_pixels: 1536 * 1024,
  },
};

export const OPENAI_MODELS: Models = {
  listed: { "gpt-image-2.6-flare": GPT_IMAGE, "gpt-image-2.6-sunburst": GPT_IMAGE },
  unlisted: { image: OPENAI_ANY },
};

const REPLICATE_ANY: Spec = { ...PICTURES, max_references: 1, reference_field: "image" };

export const REPLICATE_MODELS: Models = {
  listed: {
    "black-forest-labs/flux-schnell": { ...SQUARE_PICTURES, price_usd: 0.003 },
    "black-forest-labs/flux-kontext-pro": {
      ...SQUARE_PICTURES,
      price_usd: 0.04,
      max_references: 1,
      reference_field: "input_image",
    },
    "google/nano-banana": {
      ...SQUARE_PICTURES,
      price_usd: 0.039,
      max_references: 3,
      reference_field: "image_input",
      seeded: false,
    },
    "google/veo-3.1-fast": { ...VEO_FAST, reference_field: "image" },
  },
  unlisted: { image: REPLICATE_ANY, video: REPLICATE_ANY },
};

const FAL_ANY: Spec = { ...PICTURES, max_references: 1, reference_field: "image_url" };

export const FAL_MODELS: Models = {
  listed: {
    "fal-ai/flux/schnell": {
      price_usd: 0.003,
      canvas: { step: 16, max_edge: 2048, priced_pixels: MEGAPIXEL },
    },
    "fal-ai/nano-banana-2": {
      ...PICTURES,
      resolutions: { "1K": 0.08, "2K": 0.12, "4K": 0.16 },
      max_references: 14,
      reference_field: "image_urls",
      reference_model: "fal-ai/nano-banana-2/edit",
    },
    "fal-ai/veo3.1/fast": {
      ...VEO_FAST,
      duration_suffix: "s",
      reference_field: "image_url",
      reference_model: "fal-ai/veo3.1/fast/image-to-video",
    },
  },
  unlisted: { image: FAL_ANY, video: FAL_ANY },
};

const GEMINI_PICTURES: Spec = { ...PICTURES, max_references: 14 };

export const GEMINI_MODELS: Models = {
  listed: {
    "gemini-nano-banana-2.1": {
      ...GEMINI_PICTURES,
      ...SQUARE_PICTURES,
      resolutions: { "1K": 0.0336, "2K": 0.0504, "4K": 0.1134 },
      million_tokens_usd: { text_in: 1.5, image_in: 1.5, text_out: 7.5, image_out: 30 },
    },
    "gemini-3-pro-image": {
      ...GEMINI_PICTURES,
      ...SQUARE_PICTURES,
      resolutions: { "1K": 0.134, "2K": 0.134, "4K": 0.24 },
      million_tokens_usd: { text_in: 2, image_in: 2, text_out: 12, image_out: 120 },
    },
    "gemini-omni-1.2-flash": {
      ...WIDE_CLIPS,
      resolutions: { "720p": 0.07 },
      durations: [3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
    },
  },
  unlisted: { image: GEMINI_PICTURES, video: CLIPS },
};

// Priced by tiles of 512 pixels, of which the default picture has four.
export const WORKERS_AI_MODELS: Models = {
  listed: {
    "@cf/black-forest-labs/flux-2-klein-4b": {
      price_usd: 0.00115,
      canvas: {
        step: 16,
        max_edge: 1920,
        max_ratio: 4,
        min_pixels: 512 * 512,
        priced_pixels: MEGAPIXEL,
      },
      max_references: 4,
      multipart: true,
    },
    "@cf/black-forest-labs/flux-1-schnell": {
      price_usd: 0.00063,
      input: { steps: 4 },
      seeded: false,
    },
  },
  unlisted: { image: { canvas: { step: 8, max_edge: 2048 }, max_references: 1 } },
};

const COMFYUI_CANVAS: Spec = { canvas: { step: 16, max_edge: 4096 } };
/** A workflow's placeholders say how many references it really takes. */
const COMFYUI_ANY: Spec = { ...COMFYUI_CANVAS, ...ANY_REFERENCES };

export const COMFYUI_MODELS: Models = {
  listed: { "sd_xl_base_1.0.safetensors": { ...COMFYUI_CANVAS, price_usd: 0 } },
  unlisted: { image: COMFYUI_ANY, video: COMFYUI_ANY },
};

export const SKETCH_EDGE = 512;

export const SKETCH_MODELS: Models = {
  listed: {
    // References count as the picture's parents, though their pixels are not looked at.
    portrait: {
      ...ANY_REFERENCES,
      price_usd: 0,
      canvas: { step: 1, max_edge: 2048, default_edge: SKETCH_EDGE },
    },
  },
  unlisted: {},
};
