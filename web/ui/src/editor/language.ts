// PromQL for CodeMirror, taught prism's functions.
import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { snippetCompletion } from "@codemirror/autocomplete";
import { linter, type Diagnostic } from "@codemirror/lint";
import type { Extension, Text } from "@codemirror/state";
import { LanguageType, newCompleteStrategy, promQLLanguage } from "@prometheus-io/codemirror-promql";
import { ApiError, ask, root } from "../api/client";
import type { FunctionDoc } from "../api/types";
import { day } from "../lib/duration";

/** The part of a Lezer parser that turns identifiers into keywords. It has no public accessor. */
interface KeywordTables {
  specializerSpecs: { get: (name: string) => number; external?: (name: string, stack: unknown) => number; extend?: boolean }[];
}

/** Makes the grammar read prism's functions as it reads predict_linear. It would take them for metrics. */
function grammar(functions: FunctionDoc[]) {
  const stock = promQLLanguage(LanguageType.PromQL);
  const tables = (stock.parser as unknown as KeywordTables).specializerSpecs;
  const keywords = tables.find((table) => table.external && !table.extend)!.external!;
  // The lowest bit of an entry is a flag, and the rest is the token.
  const functionToken = tables.find((table) => !table.external)!.get("predict_linear") >> 1;
  const names = new Set(functions.map((f) => f.name));
  return stock.configure({
    specializers: [{ from: keywords, to: (name, stack) => (names.has(name) ? functionToken : keywords(name, stack)) }],
  });
}

function functionCompletion({ name, usage, doc, example }: FunctionDoc): Completion {
  const info = `${usage}\n\n${doc.replaceAll("`", "")}\n\n${example}`;
  return snippetCompletion(`${name}(\${})`, { label: name, type: "function", detail: "prism", info, boost: 1 });
}

/** The stock completions, with prism's functions wherever the stock ones are offered. */
function completions(functions: FunctionDoc[]) {
  const stock = newCompleteStrategy({ remote: { url: root, lookbackInterval: 1000 * day, httpErrorHandler: () => {} } });
  const own = functions.map(functionCompletion);
  return async (context: CompletionContext): Promise<CompletionResult | null> => {
    const result = await stock.promQL(context);
    if (!result?.options.some((option) => option.label === "predict_linear")) return result;
    return { ...result, options: [...own, ...result.options] };
  };
}

/** Asks prism's own parser, so that the editor marks exactly what a query would fail on. */
async function problems(text: Text): Promise<Diagnostic[]> {
  const query = text.toString();
  if (query.trim() === "") return [];
  const failure = await ask("describe", { query }).then(
    () => undefined,
    (error: unknown) => error,
  );
  if (!(failure instanceof ApiError) || failure.status !== 400) return [];

  const [position, line, column] = failure.message.match(/^(\d+):(\d+): parse error: /) ?? [];
  if (!position) return [{ from: 0, to: text.length, severity: "error", message: failure.message }];
  const from = Math.min(offsetOf(text, Number(line), Number(column)), text.length - 1);
  const length = query.slice(from).match(/^\w+/)?.[0].length ?? 1;
  return [{ from, to: from + length, severity: "error", message: failure.message.slice(position.length) }];
}

/** The parser counts columns in bytes. */
function offsetOf(text: Text, lineNumber: number, column: number): number {
  const line = text.line(Math.min(lineNumber, text.lines));
  const before = new TextEncoder().encode(line.text).slice(0, column - 1);
  return line.from + new TextDecoder().decode(before).length;
}

export function promQL(functions: FunctionDoc[]): Extension {
  const language = grammar(functions);
  return [language, language.data.of({ autocomplete: completions(functions) }), linter((view) => problems(view.state.doc), { delay: 500 })];
}
