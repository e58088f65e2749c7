import { NumberField, Segmented } from "../../components/Fields";
import { parseNumber } from "../../lib/format";
import { extent, fineness, snap, type Values } from "../../lib/grid";
import { setParams } from "../../lib/route";
import type { View } from "./view";

export interface Threshold {
  value: number;
  direction: "above" | "below";
}

/** The threshold in the address, or else in the query, or else a round value near the edge of the lines. */
export function thresholdOf({ params, subject }: View, lines: Values[]): Threshold {
  const written = subject.function === "prism_time_until_below" ? "below" : "above";
  const direction = (params.get("direction") ?? written) === "below" ? "below" : "above";
  const value =
    parseNumber(params.get("threshold")) ?? subject.arguments.threshold ?? suggestion(lines, direction === "above" ? 0.85 : 0.15);
  return { value, direction };
}

function suggestion(lines: Values[], height: number): number {
  const [low, high] = extent(lines) ?? [0, 0];
  // A flat line would sit on its own threshold.
  const margin = high > low ? 0 : Math.abs(high) / 4 || 1;
  const span = high - low + 2 * margin;
  return snap(low - margin + height * span, 5 * fineness(span, 30));
}

export function setThreshold(value: number) {
  setParams({ threshold: String(value) });
}

export function ThresholdFields({ threshold }: { threshold: Threshold }) {
  return (
    <span class="joined">
      <NumberField label="Threshold" value={threshold.value} advice="Give a number, such as 0.9 or 20G." onChange={setThreshold} />
      <Segmented
        label="Direction"
        value={threshold.direction}
        options={{ above: "Above", below: "Below" }}
        onChange={(direction) => setParams({ direction })}
      />
    </span>
  );
}
