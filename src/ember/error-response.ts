// A provider's error answer, read whatever its shape.

import { chunksOf, jsonIn, textOf } from "./body.ts";

const ERROR_BYTES = 64 * 1024;
const ERROR_SILENCE_MS = 10_000;
const DEEPEST_NESTING = 6;

/** The fields in which the providers put their words. */
const WORDY = ["error", "errors", "detail", "message", "msg", "details", "node_errors"];

export interface ErrorResponse {
  status: number;
  headers: Headers;
  text: string;
  /** Set if the body is a JSON object, as a provider's own errors are and a gateway's are not. */
  json: object | undefined;
}

export async function readErrorResponse(response: Response): Promise<ErrorResponse> {
  const reading = textOf(chunksOf(response, ERROR_SILENCE_MS), ERROR_BYTES);
  const { text } = await reading.catch(() => ({ text: "" }));
  const json = jsonIn(text);
  const { status, headers } = response;
  return { status, headers, text, json: json && typeof json === "object" ? json : undefined };
}

/** The sentences in an error of any provider's shape. */
export function wordsIn(value: unknown, depth = 0): string {
  if (typeof value === "string") return value;
  if (!value || typeof value !== "object" || depth > DEEPEST_NESTING) return "";
  const fields = Object.entries(value);
  const wordy = fields.filter(([name]) => WORDY.includes(name));
  // Lists, and maps by id, are looked into.
  const parts = wordy.length > 0 ? wordy : fields.filter(([, part]) => typeof part === "object");
  const words = parts.map(([, part]) => wordsIn(part, depth + 1)).filter(Boolean);
  return [...new Set(words)].join("; ");
}

export function isWebPage({ text }: ErrorResponse): boolean {
  return text.trimStart().startsWith("<");
}

export function retryAfterMs({ headers, text }: ErrorResponse): number | undefined {
  const header = headers.get("retry-after") || "none";
  const inBody = /retry_?(?:after|delay)"\s*:\s*"?([\d.]+)|\bin ~?([\d.]+) ?s/i.exec(text);
  const readings = [
    Number(header) * 1000,
    Date.parse(header) - Date.now(),
    Number(inBody?.[1] ?? inBody?.[2]) * 1000,
  ];
  const ms = readings.find(Number.isFinite);
  return ms === undefined ? undefined : Math.max(0, ms);
}
