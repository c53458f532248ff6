// Finds the statement or property under a `// Guard:` comment, and edits it by its shape.

import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parse } from "@babel/parser";

const SOURCE = fileURLToPath(new URL("../../src/", import.meta.url));

const MARK = /\/\/ Guard: (.*)\.$/gm;

/** A node and all below it, outermost first. */
function nodesIn(value) {
  if (typeof value !== "object" || value === null) return [];
  return [...(value.type ? [value] : []), ...Object.values(value).flatMap(nodesIn)];
}

const splice = (source, { start, end }, text) => source.slice(0, start) + text + source.slice(end);

const operandsOf = (node) =>
  node.type === "LogicalExpression"
    ? [...operandsOf(node.left), ...operandsOf(node.right)]
    : [node];

// Each break takes the source, the guarded node and the file's nodes, and gives the new source.

export const replace = (text) => (source, node) => splice(source, node, text);

export const remove = (source, node) =>
  splice(source, node, node.type === "ObjectProperty" ? "...{}" : ";");

/** Fixes the test of the first `if` or `?:`. */
export const condition = (value) => (source, node) =>
  splice(source, nodesIn(node).find(({ test }) => test).test, String(value));

/** Replaces one operand of the first `&&` or `||`, or one item of the first object or array. */
export const part = (index, text) => (source, node) => {
  const whole = nodesIn(node).find(({ type }) => /^(Logical|Object|Array)Expression$/.test(type));
  return splice(source, (whole.properties ?? whole.elements ?? operandsOf(whole))[index], text);
};

/** For what no rename touches: a stored name, SQL, a keyword or an operator. */
export const swap = (before, after) => (source, node) =>
  splice(source, node, source.slice(node.start, node.end).replace(before, after));

/** Puts it after the statement that follows it. */
export const moveDown = (source, node, nodes) => {
  const next = nodes.find(({ start }) => start >= node.end);
  const text = ({ start, end }) => source.slice(start, end);
  return splice(source, { start: node.start, end: next.end }, text(next) + text(node));
};

const parseSource = (source) =>
  parse(source, { sourceType: "module", plugins: ["typescript"], attachComment: false }).program;

export function breakIn(source, { name, edit }) {
  const mark = source.indexOf(`// Guard: ${name}.`);
  const nodes = nodesIn(parseSource(source));
  const broken = edit(
    source,
    nodes.find(({ start }) => start > mark),
    nodes,
  );
  if (broken === source) throw new Error(`The break of "${name}" no longer changes anything.`);
  parseSource(broken);
  return broken;
}

export function markedGuards() {
  return readdirSync(SOURCE, { recursive: true })
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) => {
      const [path, source] = [SOURCE + file, readFileSync(SOURCE + file, "utf8")];
      return [...source.matchAll(MARK)].map(([, name]) => ({ name, path, source }));
    });
}

export function withGuardBroken(guard) {
  const marked = markedGuards().find(({ name }) => name === guard.name);
  if (!marked) throw new Error(`No comment in src/ says "Guard: ${guard.name}."`);
  return { path: marked.path, source: breakIn(marked.source, guard) };
}
