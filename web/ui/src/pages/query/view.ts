// What the pages about one query have in common: its series, and the settings in the address.
import { ask } from "../../api/client";
import { range } from "../../api/query";
import type { Labels, Reply, Subject } from "../../api/types";
import { day, parseDuration } from "../../lib/duration";
import { gridOf } from "../../lib/grid";
import { pinned } from "../../lib/promql";

export interface Series {
  /** Its place in the list, which gives its colour. */
  index: number;
  key: string;
  labels: Labels;
  /** The labels that tell it from the others. */
  distinct: Labels;
  name: string;
}

/** A query that has been read, with the series that are live now. */
export interface Found extends Omit<Reply<unknown>, "data"> {
  query: string;
  subject: Subject;
  series: Series[];
  /** The seconds forecast after now. */
  horizon: number;
}

export interface View extends Found {
  params: URLSearchParams;
  /** The seconds shown before now. */
  range: number;
  selected?: Series;
}

/** A query that calls a function sets the horizon, unless the address does. */
function horizonOf(subject: Subject, params: URLSearchParams): number {
  const { window, ahead = 0 } = subject.arguments;
  return parseDuration(params.get("horizon")) ?? Math.round(window ?? Math.max(ahead, day));
}

function rangeOf(horizon: number, params: URLSearchParams): number {
  return parseDuration(params.get("range")) ?? Math.min(3 * horizon, Math.max(horizon, 28 * day));
}

export async function find(query: string, params: URLSearchParams, signal: AbortSignal): Promise<Found> {
  const { data: subject } = await ask<Subject>("describe", { query }, signal);
  const horizon = horizonOf(subject, params);
  // A few points over the whole view make prism read and cache its history just once.
  const stepsBefore = Math.min(Math.ceil(rangeOf(horizon, params) / horizon), 100);
  const grid = gridOf(subject.now, horizon, stepsBefore, 1);
  const { data: lines, warnings, infos } = await range(`prism_forecast(${pinned(subject)})`, grid, signal);
  const live = new Map([...lines].filter(([, { values }]) => values.at(-1) !== null));
  return { query, subject, horizon, series: listSeries(live, subject.series), warnings, infos };
}

/** Sorts series by name, and names each by the labels in which they differ. */
export function listSeries(byKey: Map<string, { labels: Labels }>, fallbackName: string): Series[] {
  const all = [...byKey.values()].map(({ labels }) => labels);
  const shared = Object.entries(all[0] ?? {}).filter(([name, value]) => all.length > 1 && all.every((other) => other[name] === value));
  const sharedNames = new Set(shared.map(([name]) => name));
  const byName = new Intl.Collator("en", { numeric: true });
  return [...byKey]
    .map(([key, { labels }]) => {
      const pairs = Object.entries(labels).filter(([name]) => !sharedNames.has(name));
      const name = pairs.map((pair) => pair.join("=")).join(", ") || fallbackName;
      return { key, labels, distinct: Object.fromEntries(pairs), name };
    })
    .sort((a, b) => byName.compare(a.name, b.name))
    .map((series, index) => ({ ...series, index }));
}

export function viewOf(found: Found, params: URLSearchParams): View {
  const selected = found.series.find(({ key }) => key === params.get("series"));
  return { ...found, params, range: rangeOf(found.horizon, params), selected };
}

/** The series that a page about just one of them shows. */
export function focusOf(view: View): Series {
  return view.selected ?? view.series[0]!;
}

/** The form for prism's endpoints that look at the series in focus. */
export function inspectionForm(view: View): Record<string, string> {
  return { query: pinned(view.subject), time: String(view.subject.now), horizon: String(view.horizon), series: focusOf(view).key };
}
