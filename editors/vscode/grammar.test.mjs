// Runs the grammar, in the engine that VS Code uses, over the example scripts.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import test from "node:test";

const require = createRequire(import.meta.url);
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");
const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");

await oniguruma.loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async (scope) =>
    scope === "source.fsm-script" ? JSON.parse(read("fsm-script.tmLanguage.json")) : null,
}).loadGrammar("source.fsm-script");

/** Each piece of `text` with its innermost scope. */
function highlight(text) {
  let stack = textmate.INITIAL;
  return text.split("\n").flatMap((line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, stack);
    stack = ruleStack;
    return tokens.map((it) => [line.slice(it.startIndex, it.endIndex), it.scopes.at(-1)]);
  });
}

const having = (tokens, scope) => tokens.filter((it) => it[1].startsWith(scope)).map((it) => it[0]);

test("every section and declaration of the examples is recognised", () => {
  const examples = readdirSync(new URL("../../examples", import.meta.url), { recursive: true });
  const scripts = examples.filter((path) => path.endsWith(".script"));
  assert.ok(scripts.length > 0);
  for (const path of scripts) {
    // A construct left open would swallow this last script.
    const text = read(`../../examples/${path}`) + "\nScript: Last";
    const [tokens, code] = [highlight(text), text.replaceAll(/\/\/.*/g, "")];
    assert.deepEqual(having(tokens, "keyword.control.section"), code.match(/^\w+(?=:)/gm), path);
    assert.deepEqual(having(tokens, "storage.type"), code.match(/\b(event|msg|out|call)(?=:\S)/g) ?? [], path);
  }
});

test("every section of the parser's grammar is recognised", () => {
  const heading = read("../../fsm-script/src/syntax/script.pest").match(/^heading = .*?^}/ms)[0];
  for (const [, section] of heading.matchAll(/"([A-Z]\w+)"/g)) {
    assert.deepEqual(having(highlight(`${section}:`), "keyword.control.section"), [section]);
  }
});

test("a rule shows its built-ins, and hands its blocks to Rust", () => {
  const tokens = highlight('fin-wait-1 | Timeout(1.5s) AND { x == "}" } -> Defer // Entry');
  assert.deepEqual(having(tokens, "support.function"), ["Timeout"]);
  assert.deepEqual(having(tokens, "constant"), ["1.5s", "Defer"]);
  assert.deepEqual(having(tokens, "keyword.operator"), ["|", "AND", "->"]);
  assert.deepEqual(having(tokens, "meta.embedded.rust"), [" x == ", " "]);
});

test("calls have their words", () => {
  const tokens = highlight("call:Ask -> u8  a | Answered(Ask(_)) -> Call(Ask)  a | Done OR Done(p) | b");
  assert.deepEqual(having(tokens, "storage.type"), ["call"]);
  assert.deepEqual(having(tokens, "support.function"), ["Answered", "Call", "Done"]);
  assert.deepEqual(having(tokens, "constant"), ["Done"]);
});
