import { day, hour, minute } from "./duration";

/** One value for each time of a grid. Null is a gap. */
export type Values = (number | null)[];

export interface Grid {
  start: number;
  end: number;
  step: number;
  times: number[];
}

// The coarse steps do not divide a day. If they did, they would always miss a burst that comes at the same hour.
const steps = [...[1, 5, 15, 30], ...[1, 2, 5, 10, 15, 30].map((n) => n * minute), ...[1, 2.5, 5, 7, 11, 17].map((n) => n * hour)];

/** A grid of at most about `points` times, one of which is the origin, so that past and future meet there. */
export function gridAround(origin: number, before: number, after: number, points: number): Grid {
  const finest = (before + after) / points;
  const step = steps.find((step) => step >= finest) ?? Math.ceil(finest / day) * day + hour;
  return gridOf(origin, step, Math.ceil(before / step), Math.floor(after / step));
}

export function gridOf(origin: number, step: number, stepsBefore: number, stepsAfter: number): Grid {
  const start = origin - stepsBefore * step;
  const times = Array.from({ length: stepsBefore + stepsAfter + 1 }, (_, i) => start + i * step);
  return { start, end: origin + stepsAfter * step, step, times };
}

/** The lowest and highest value, or undefined if there is none. */
export function extent(all: Iterable<Values>): [low: number, high: number] | undefined {
  let [low, high] = [Infinity, -Infinity];
  for (const values of all) {
    for (const value of values) {
      if (value === null) continue;
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  return low <= high ? [low, high] : undefined;
}

/** The largest power of ten that cuts a span into at least `parts`. */
export function fineness(span: number, parts: number): number {
  return 10 ** Math.floor(Math.log10(span / parts));
}

/** Rounds to a multiple of `unit`, without the stray digits of binary fractions. */
export function snap(value: number, unit: number): number {
  return Number((Math.round(value / unit) * unit).toPrecision(14));
}
