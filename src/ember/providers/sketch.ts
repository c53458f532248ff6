// sketch/portrait: a cartoon face drawn by rule. It is free, so a lost one is simply drawn again.

import { rasterize } from "../../media/mod.ts";
import { SKETCH_EDGE, SKETCH_MODELS } from "../models.ts";
import { storeOutput } from "../outputs.ts";
import type { Stored } from "../port.ts";
import { portrait } from "../portrait/draw.ts";
import type { Provider, ProviderContext } from "../provider.ts";

async function draw(context: ProviderContext): Promise<Stored> {
  const size = context.shape.size ?? { width: SKETCH_EDGE, height: SKETCH_EDGE };
  const png = await rasterize(portrait(context.submission, size), size.width);
  return { type: "stored", files: [await storeOutput(context, 0, png)] };
}

export const sketch: Provider = {
  id: "sketch",
  needs: [[]],
  models: SKETCH_MODELS,
  inputOf: ({ submission, shape }) => [shape.size, submission.seed],
  prepare: async (context) => () => draw(context),
  search: async (context) => ({
    type: "match",
    status: await draw(context),
    detail: "Drawn again.",
  }),
};
