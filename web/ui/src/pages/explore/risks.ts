// What the forecast says about a threshold, for each series.
import { instant } from "../../api/query";
import { durationLiteral } from "../../lib/duration";
import { pinned, seriesKey } from "../../lib/promql";
import type { Threshold } from "../query/Threshold";
import type { Series, View } from "../query/view";

export interface Risk {
  series: Series;
  current?: number;
  /** Seconds until the chance of having reached the threshold is 10%, 50% and, downwards only, 90%. */
  early?: number;
  likely?: number;
  late?: number;
  /** These are known only upwards. */
  probability?: number;
  peak?: number;
  highPeak?: number;
}

export interface Risks {
  threshold: Threshold;
  now: number;
  horizon: number;
  /** The most urgent comes first. */
  risks: Risk[];
}

type Measure = Exclude<keyof Risk, "series">;

const mark = "__prism_measure__";

function queries(view: View, { value, direction }: Threshold): Partial<Record<Measure, string>> {
  const over = `${pinned(view.subject)}, ${durationLiteral(view.horizon)}`;
  const until = (level: number) => `prism_time_until_${direction}(${over}, ${value}, ${level})`;
  const either = { current: `prism_forecast(${pinned(view.subject)})`, early: until(0.1), likely: until(0.5) };
  if (direction === "below") return { ...either, late: until(0.9) };
  return {
    ...either,
    probability: `prism_burst_probability(${over}, ${value})`,
    peak: `prism_peak(${over})`,
    highPeak: `prism_peak(${over}, 0.9)`,
  };
}

/** Asks for all the measures in one query, each marked by a label. */
export async function loadRisks(view: View, threshold: Threshold, signal: AbortSignal): Promise<Risks> {
  const marked = Object.entries(queries(view, threshold)).map(
    ([measure, query]) => `label_replace(${query}, "${mark}", "${measure}", "", "")`,
  );
  const { data: samples } = await instant(marked.join(" or "), view.subject.now, signal);

  const byKey = new Map(view.series.map((series): [string, Risk] => [series.key, { series }]));
  for (const { labels, value } of samples.values()) {
    const { [mark]: measure, ...own } = labels;
    const risk = byKey.get(seriesKey(own));
    if (risk) risk[measure as Measure] = value;
  }
  return { threshold, now: view.subject.now, horizon: view.horizon, risks: [...byKey.values()].sort(byUrgency) };
}

function byUrgency(a: Risk, b: Risk): number {
  // Infinity less Infinity is NaN, which falls through like a tie.
  const sooner = (measure: Measure) => (a[measure] ?? Infinity) - (b[measure] ?? Infinity);
  return sooner("likely") || (b.probability ?? 0) - (a.probability ?? 0) || sooner("early") || 0;
}
