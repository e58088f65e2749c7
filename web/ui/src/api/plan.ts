// The reply of the capacity plan. Its times are in RFC 3339.
import type { Estimate } from "./advisor";
import type { Labels } from "./types";

export interface Period {
  mean: Estimate;
  peak: Estimate;
  gpu_hours: Estimate;
}

export interface SeriesPlan {
  name: string;
  /** The sum's is empty. */
  metric: Labels;
  summary: string[];
  whole: Period;
  /** A time is null if it is beyond the horizon. */
  capacity?: { gpus: number; early: string | null; expected: string | null };
  purchase?: { reserved_gpus: number; bill: Estimate; saving: Estimate };
  /** The past ends at the origin, and the others start one step after it. */
  chart: { origin: string; step_seconds: number; past: (number | null)[]; low: number[]; value: number[]; high: number[] };
  display: { columns: string[]; rows: string[][] };
}

export interface Plan {
  notes: string[] | null;
  series: SeriesPlan[] | null;
  /** It comes with two series or more. */
  sum?: SeriesPlan;
}
