import { damaged, Layout } from "./layout.ts";
import type { Reader } from "./reader.ts";

const SEGMENT = 0x18538067;
const CLUSTER = 0x1f43b675;
const INFO = 0x1549a966;
const TRACKS = 0x1654ae6b;
const TRACK = 0xae;
const VIDEO = 0xe0;
const WIDTH = 0xb0;
const HEIGHT = 0xba;
const NANOSECONDS_PER_TICK = 0x2ad7b1;
const DURATION_TICKS = 0x4489;
const ENTERED = new Set([SEGMENT, INFO, TRACKS, TRACK, VIDEO]);
const INTEGERS = new Set([WIDTH, HEIGHT, NANOSECONDS_PER_TICK]);

export async function walkWebm(reader: Reader): Promise<Layout> {
  const numbers = new Map<number, number>();
  // A live encoder leaves sizes open: such a file is whole if it ends between two elements.
  let fileEnd: number | null = null;
  let hasFrames = false;
  while (fileEnd === null ? (await reader.peek(1)).length > 0 : reader.position < fileEnd) {
    const id = await readInteger(reader, await lengthAhead(reader));
    const size = await readSize(reader);
    if (id === CLUSTER) hasFrames = true;
    if (id === SEGMENT && size !== null) fileEnd = reader.position + size;
    if (size === null || ENTERED.has(id)) continue;

    if (INTEGERS.has(id) && size <= 4) numbers.set(id, await readInteger(reader, size));
    else if (id === DURATION_TICKS && size === 4) {
      numbers.set(id, (await reader.read(4)).getFloat32(0));
    } else if (id === DURATION_TICKS && size === 8) {
      numbers.set(id, (await reader.read(8)).getFloat64(0));
    } else await reader.skip(size);
  }
  if (!hasFrames) throw damaged("it holds no frames");

  const layout = new Layout("video/webm");
  const ticks = numbers.get(DURATION_TICKS) ?? 0;
  const seconds = (ticks * (numbers.get(NANOSECONDS_PER_TICK) ?? 1e6)) / 1e9;
  layout.width = numbers.get(WIDTH) ?? 0;
  layout.height = numbers.get(HEIGHT) ?? 0;
  layout.durationSeconds = Number.isFinite(seconds) && seconds > 0 ? seconds : null;
  layout.keepsMetadata = true;
  return layout;
}

/** An id or a size is one byte long, and one more for each leading zero bit. */
async function lengthAhead(reader: Reader): Promise<number> {
  const [first] = await reader.peek(1);
  if (first === 0) throw damaged("a WebM element has no length");
  return Math.clz32(first ?? 0xff) - 23;
}

/** Null where the size is left open, which is written as all ones. */
async function readSize(reader: Reader): Promise<number | null> {
  const length = await lengthAhead(reader);
  const high = (await reader.byte()) & (0xff >> length);
  const size = high * 256 ** (length - 1) + (await readInteger(reader, length - 1));
  return size >= 2 ** (7 * length) - 1 ? null : size;
}

async function readInteger(reader: Reader, length: number): Promise<number> {
  const bytes = await reader.read(length);
  let value = 0;
  for (let at = 0; at < length; at++) value = value * 256 + bytes.getUint8(at);
  return value;
}
