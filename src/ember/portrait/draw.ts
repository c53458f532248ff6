// Draws a portrait as SVG, from Pablo Stanley's Open Peeps (CC0) by way of DiceBear.

import { createAvatar } from "@dicebear/core";
import * as openPeeps from "@dicebear/open-peeps";
import { digest } from "../../ids.ts";
import type { Submission } from "../port.ts";
import type { Size } from "../shape.ts";
import { faceFor, personIn } from "./looks.ts";

const BUBBLES = 8;

/** A pale wash with a few bubbles. It follows the seed, so no two takes have the same bytes. */
function backdrop(hash: string, { width, height }: Size): string {
  const bytes = Uint8Array.fromHex(hash);
  const share = (index: number) => (bytes[index] ?? 0) / 255;
  const hue = Math.round(360 * share(0));
  const bubbles = Array.from({ length: BUBBLES }, (_, index) => {
    const [x, y, size] = [share(3 * index + 1), share(3 * index + 2), share(3 * index + 3)];
    const radius = Math.min(width, height) * (0.03 + 0.09 * size);
    return `<circle cx="${x * width}" cy="${y * height}" r="${radius}" fill="#fff" opacity=".4"/>`;
  });
  return `<rect width="100%" height="100%" fill="hsl(${hue},60%,87%)"/>${bubbles.join("")}`;
}

type Subject = Pick<Submission, "prompt" | "seed" | "label" | "soul">;

export function portrait({ prompt, seed, label, soul }: Subject, size: Size): string {
  const { width, height } = size;
  const edge = Math.min(width, height);
  const peep = createAvatar(openPeeps, {
    // A soul is the same person in every picture.
    seed: digest(soul ?? [prompt, seed]),
    ...personIn(prompt),
    face: [faceFor(label, prompt)],
  });
  const at = `x="${(width - edge) / 2}" y="${height - edge}" width="${edge}" height="${edge}"`;
  return (
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">` +
    backdrop(digest([prompt, seed, label]), size) +
    // Big hair runs past DiceBear's square, and a picture that is not square has room for it.
    peep
      .toString()
      .replace("<svg ", `<svg ${at} overflow="visible" `)
      .replace(/ mask="[^"]*"/, "") +
    "</svg>"
  );
}
