import type { Grid, Values } from "../lib/grid";
import { seriesKey } from "../lib/promql";
import { call } from "./client";
import type { Labels, Reply } from "./types";

type Point = [time: number, value: string];

type Result =
  | { resultType: "vector"; result: { metric: Labels; value?: Point }[] }
  | { resultType: "matrix"; result: { metric: Labels; values?: Point[] }[] }
  | { resultType: "scalar" | "string"; result: Point };

export interface Sample {
  labels: Labels;
  value: number;
}

export interface Line {
  labels: Labels;
  values: Values;
}

export function parseValue(text: string): number {
  return Number(text.replace("Inf", "Infinity"));
}

/** Evaluates a query at one time. The samples are keyed by `seriesKey`. */
export async function instant(query: string, time: number, signal: AbortSignal): Promise<Reply<Map<string, Sample>>> {
  const reply = await call<Result>("/api/v1/query", { query, time: String(time) }, signal);
  const samples = new Map<string, Sample>();
  for (const { metric, value } of reply.data.resultType === "vector" ? reply.data.result : []) {
    if (value) samples.set(seriesKey(metric), { labels: metric, value: parseValue(value[1]) });
  }
  return { ...reply, data: samples };
}

/** Evaluates a query at the grid's times from `start` to `end`. The lines span the whole grid, and are keyed by `seriesKey`. */
export async function range(
  query: string,
  grid: Grid,
  signal: AbortSignal,
  { start = grid.start, end = grid.end } = {},
): Promise<Reply<Map<string, Line>>> {
  const form = { query, start: String(start), end: String(end), step: String(grid.step) };
  const reply = await call<Result>("/api/v1/query_range", form, signal);
  const lines = new Map<string, Line>();
  for (const series of reply.data.resultType === "matrix" ? reply.data.result : []) {
    const values: Values = grid.times.map(() => null);
    for (const [time, text] of series.values ?? []) {
      const value = Number(text);
      if (Number.isFinite(value)) values[Math.round((time - grid.start) / grid.step)] = value;
    }
    lines.set(seriesKey(series.metric), { labels: series.metric, values });
  }
  return { ...reply, data: lines };
}
