import assert from "node:assert/strict";
import { test } from "node:test";
import { durationLiteral, formatDuration, parseDuration } from "../src/lib/duration";
import { formatPercent, formatValue, parseNumber } from "../src/lib/format";
import { gridAround } from "../src/lib/grid";

/** A seeded source of numbers from 0 to 1. */
function randoms(seed: number): () => number {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

test("numbers and durations read back as they were written", () => {
  const random = randoms(1);
  for (let i = 0; i < 2000; i++) {
    const value = Number(((random() - 0.5) * 10 ** Math.floor(50 * random() - 20)).toPrecision(6));
    assert.equal(parseNumber(formatValue(value, 15)), value);
    const seconds = 1 + Math.floor(10 ** (8 * random()));
    assert.equal(parseDuration(durationLiteral(seconds)), seconds);
  }
});

test("what people type is read, or refused as a whole", () => {
  assert.deepEqual(["20G", " 1.5 k ", "1K", "-3", "1e3", "0"].map(parseNumber), [2e10, 1500, 1000, -3, 1000, 0]);
  assert.deepEqual(["1d 12h", "1.5H", "2w"].map(parseDuration), [129600, 5400, 1209600]);
  for (const text of ["", "1,5", "5m", "NaN", "1) or (1", null]) assert.equal(parseNumber(text), undefined, String(text));
  for (const text of ["", "5", "0s", "-1h", "1h)", "1ms", null]) assert.equal(parseDuration(text), undefined, String(text));
});

test("rounding never claims too much", () => {
  assert.deepEqual([0, 0.001, 0.5, 0.999, 1].map(formatPercent), ["0%", "<1%", "50%", ">99%", "100%"]);
  assert.deepEqual(
    [9999.9, 999_999, Infinity].map((value) => formatValue(value)),
    ["10k", "1M", "Inf"],
  );
  assert.deepEqual([59.6, 3599.9, 86_399, 90_000].map(formatDuration), ["1m", "1h", "1d", "1d 1h"]);
});

test("a grid holds its origin and stays within the horizon", () => {
  const random = randoms(2);
  for (let i = 0; i < 500; i++) {
    const [origin, before, after] = [1_800_000_000 + i, Math.ceil(10 ** (9 * random())), Math.ceil(10 ** (7.5 * random()))];
    const { times, start, end } = gridAround(origin, before, after, 1200);
    assert(times.includes(origin) && times.length <= 1202 && start <= origin - before && end <= origin + after);
  }
});
