import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { lookUp } from "../../src/ember/catalogue.ts";
import { createInputComparer, createQuoter, listModels } from "../../src/ember/mod.ts";
import { shapeOf } from "../../src/ember/shape.ts";

// Quoting touches no picture, and Node cannot load the renderer's WebAssembly as a module.
vi.mock("../../src/media/mod.ts", () => ({}));

const OPENAI = { OPENAI_API_KEY: "sk-test-key" };
const REPLICATE = { REPLICATE_API_TOKEN: "r8_test_key" };
const FLARE = "openai/gpt-image-2.6-flare";
const SCHNELL = "replicate/black-forest-labs/flux-schnell";

function quote(env, { model = undefined, kind = "image", references = 0, ...settings } = {}) {
  const tasks = [{ prompt: "a fox", references: Array(references).fill("ast"), ...settings }];
  const { pricesUsd, ...rest } = createQuoter(env)({ kind, model, tasks });
  return { ...rest, price: pricesUsd[0] };
}

const withModels = (env, models) => ({ ...env, AVATARS_MODELS: JSON.stringify(models) });

describe("the model", () => {
  test("is the named one, else the setting's, else the first configured provider's", () => {
    const both = { ...OPENAI, ...REPLICATE };
    expect(quote({ ...both, AVATARS_MODEL: FLARE }, { model: SCHNELL }).model).toBe(SCHNELL);
    expect(quote({ ...both, AVATARS_MODEL: ` ${SCHNELL} ` }).model).toBe(SCHNELL);
    expect(quote(both).model).toBe(FLARE);
    expect(quote({ ...REPLICATE, OPENAI_API_KEY: " " }).model).toBe(SCHNELL);
    expect(quote(both, { kind: "video" }).model).toBe("replicate/google/veo-3.1-fast");
    expect(quote({ OPENAI_BASE_URL: "http://127.0.0.1:1/v1/" }).model).toBe(FLARE);
  });

  test("is sketch only when that is named", () => {
    expect(() => quote({})).toThrow(/sketch\/portrait.*OPENAI_API_KEY, REPLICATE_API_TOKEN/);
    expect(quote({ AVATARS_MODEL: "sketch/portrait" })).toEqual({
      model: "sketch/portrait",
      price: 0,
    });
  });

  test("never drops a reference", () => {
    expect(quote(REPLICATE, { references: 1 }).model).toMatch(/kontext/);
    expect(() => quote(REPLICATE, { model: SCHNELL, references: 1 })).toThrow(
      /takes no references.*kontext/,
    );
    expect(() => quote(REPLICATE, { references: 4 })).toThrow(/takes 4 references/);
  });

  test("has somewhere to put each reference that the owner allows it", () => {
    const specOf = (own) => lookUp(withModels({}, { [SCHNELL]: own }), SCHNELL, "image").model;
    expect(specOf({ max_references: 1 }).reference_field).toBe("image");
    expect(specOf({ reference_field: "photo" }).max_references).toBe(1);

    const workflow = { text: "{{prompt}}", image: "{{reference_2}}" };
    const env = withModels({ COMFYUI_URL: "http://127.0.0.1:1" }, { "comfyui/gap": { workflow } });
    expect(() => quote(env, { model: "comfyui/gap", references: 1 })).toThrow("{{reference_1}}");
  });

  test("is found in any letter case, but an unlisted name keeps its own", () => {
    expect(quote(OPENAI, { model: FLARE.toUpperCase() }).model).toBe(FLARE);
    expect(quote(OPENAI, { model: "OpenAI/My-Model" })).toEqual({
      model: "openai/My-Model",
      price: null,
    });
    expect(quote(OPENAI, { model: "openai/constructor" }).price).toBeNull();
  });

  test.each([
    [{ model: SCHNELL }, /sets REPLICATE_API_TOKEN/],
    [{ model: "acme/x" }, /unknown provider.*openai, replicate/],
    [{ model: FLARE, kind: "video" }, /makes images, not videos.*FAL_KEY/],
    [{ model: "openai/sora", kind: "video" }, /has no video model/],
    [{ model: "sketch/landscape" }, /sketch\/portrait/],
    [{ model: "replicate/flux" }, /owner\/name/],
    [{ duration_seconds: 4 }, /is for clips/],
  ])("%j is refused with the remedy", (request, remedy) => {
    expect(() => quote(OPENAI, request)).toThrow(remedy);
  });
});

describe("the price", () => {
  test("follows quality, size and the duration that is really sent", () => {
    const prices = ["low", undefined, "high"].map((quality) => quote(OPENAI, { quality }).price);
    expect(prices).toEqual([0.025, 0.043, 0.053]);
    expect(quote(OPENAI, { size: "3072x2048" }).price).toBe(0.172);
    expect(quote(REPLICATE, { kind: "video", duration_seconds: 7.5 }).price).toBe(1.2);
    expect(quote(REPLICATE, { kind: "video", duration_seconds: 60 }).price).toBe(1.2);
  });

  test("set by the owner holds at every quality, and by the second for a clip", () => {
    const env = withModels(
      { ...OPENAI, ...REPLICATE },
      {
        [FLARE]: { price_usd: 2 },
        "replicate/acme/clip": { kind: "video", price_usd: 0.1 },
      },
    );
    expect(quote(env, { quality: "4k" }).price).toBe(2);
    const clip = { model: "replicate/acme/clip", kind: "video" };
    expect(quote(env, { ...clip, duration_seconds: 3 }).price).toBe(0.3);
    expect(quote(env, clip).price).toBe(0.5);
    expect(listModels(env)).toContainEqual(
      expect.objectContaining({ id: clip.model, price_usd: 0.1, per: "second", available: true }),
    );
  });

  test.each([{ n: 4 }, { numOutputs: 2 }, { quality: "high" }, { model: "x" }, { Seed: 1 }])(
    "cannot be escaped with the options %j",
    (options) =>
      expect(() => quote(OPENAI, { options })).toThrow(`options.${Object.keys(options)}`),
  );

  test("leaves other options alone", () => {
    expect(quote(OPENAI, { options: { n: 1, background: "transparent" } }).price).toBe(0.043);
    expect(quote(REPLICATE, { model: "replicate/a/b", options: { width: 640 } }).price).toBeNull();
  });
});

test.each([
  ["AVATARS_MODELS", "{hunter2"],
  ["AVATARS_MODELS", '{"hunter2": {}}'],
  ["AVATARS_MODELS", '{"openai/x": {"price_usd": "hunter2"}}'],
  ["AVATARS_MODEL", "hunter2"],
  ["OPENAI_API_KEY", "hunter2\nmore"],
  ["OPENAI_BASE_URL", "hunter2:8080"],
  ["OPENAI_BASE_URL", "http://me:hunter2@127.0.0.1/v1"],
])("a malformed %s is named, and not shown", (name, value) => {
  const attempt = () => quote({ ...OPENAI, [name]: value });
  expect(attempt).toThrow(`setting ${name} `);
  expect(attempt).not.toThrow(/hunter2/);
});

test("the catalogue prices every listed model, and marks one default of each kind", () => {
  const models = listModels(REPLICATE);
  expect(models.filter((model) => model.price_usd === null)).toEqual([]);
  expect(models.filter((model) => model.default).map(({ kind }) => kind)).toEqual([
    "image",
    "video",
  ]);
});

describe("settings map to the nearest that a model takes", () => {
  const shape = (id, settings) => shapeOf(lookUp({}, id, "image").model, settings);

  test("by aspect, size or resolution", () => {
    expect(shape(FLARE, { aspect: "16:9" }).size).toEqual({ width: 1536, height: 864 });
    expect(shape(SCHNELL, { aspect: "2.35:1" }).aspect).toBe("21:9");
    expect(shape(SCHNELL, { size: "600x900" }).aspect).toBe("2:3");
    expect(shape("gemini/gemini-3-pro-image", { quality: "2k" }).resolution).toBe("2K");
    expect(shape("fal/fal-ai/veo3.1/fast", { size: "1920x1080" }).resolution).toBe("1080p");
    expect(shape("sketch/portrait", { size: "301x207" }).size).toEqual({ width: 301, height: 207 });
  });

  test("and any size becomes one that OpenAI allows", () => {
    const edge = fc.oneof(fc.integer({ min: 1, max: 5000 }), fc.integer({ min: 1, max: 99_999 }));
    const isAllowed = (across, down) => {
      const { width, height } = shape(FLARE, { size: `${across}x${down}` }).size;
      const [long, short] = [Math.max(width, height), Math.min(width, height)];
      expect([long % 16, short % 16, long <= 3840, long <= 3 * short]).toEqual([0, 0, true, true]);
      expect(long * short).toBeGreaterThanOrEqual(655_360);
      expect(long * short).toBeLessThanOrEqual(3840 * 2160);
    };
    fc.assert(fc.property(edge, edge, isAllowed), { seed: 1, numRuns: 2000 });
  });
});

describe("two tasks' settings", () => {
  const inputOf = (id, settings, { kind = "image", references = [] } = {}) =>
    createInputComparer({})({ id, kind }, { settings, references });

  test.each([
    [SCHNELL, { aspect: "1:1" }, {}],
    [SCHNELL, { quality: "high", size: "2k" }, {}],
    [SCHNELL, { aspect: "16:9" }, { size: "1920x1080" }],
    [SCHNELL, { aspect: "16:9" }, { options: { aspect_ratio: "16:9" } }],
    ["gemini/gemini-3-pro-image", { aspect: "1:1", size: "1k" }, {}],
    ["fal/fal-ai/flux/schnell", { size: "1024x1024", quality: "low" }, {}],
    ["workers-ai/@cf/black-forest-labs/flux-1-schnell", { aspect: "16:9", seed: 3 }, {}],
    ["comfyui/sd_xl_base_1.0.safetensors", { options: { unused: 1 }, aspect: "2:2" }, {}],
    ["sketch/portrait", { size: "512x512" }, {}],
  ])("give %s the same input: %j and %j", (model, one, other) => {
    expect(inputOf(model, one)).toBe(inputOf(model, other));
  });

  test.each([
    [SCHNELL, { seed: 1 }, {}],
    [SCHNELL, { aspect: "16:9" }, {}],
    ["openai/unlisted", { size: "1536x1024" }, { size: "1792x1024" }],
    ["openai/unlisted", { quality: "high" }, {}],
    ["replicate/some/model", { aspect: "1:1" }, {}],
    ["gemini/gemini-3-pro-image", { size: "2k" }, {}],
  ])("give %s different inputs: %j and %j", (model, one, other) => {
    expect(inputOf(model, one)).not.toBe(inputOf(model, other));
  });

  test("count a clip by the length that is bought, and no aspect beside a reference as its shape", () => {
    const clip = (duration_seconds) =>
      inputOf("replicate/google/veo-3.1-fast", { duration_seconds }, { kind: "video" });
    const edit = (settings) =>
      inputOf("gemini/gemini-3-pro-image", settings, { references: ["ast"] });

    expect(clip(30)).toBe(clip(8));
    expect(clip(4)).not.toBe(clip(8));
    expect(edit({ aspect: "1:1" })).not.toBe(edit({}));
  });
});
