import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Estimate, Ranking, Recommendation } from "../../api/advisor";
import { day, formatDuration, hour, minute } from "../../lib/duration";
import { formatDollars, formatMilliseconds } from "../../lib/format";

interface Props {
  measures: Measures;
  recommendations: Recommendation[];
  pointedRank?: number;
  onPoint: (rank?: number) => void;
}

const height = 360;
const margin = { top: 10, right: 24, bottom: 26, left: 60 };

const multiples = (powers: number[]) => powers.flatMap((power) => [1, 1.5, 2, 3, 5, 7].map((n) => n * 10 ** power));
const costTicks = multiples(Array.from({ length: 18 }, (_, i) => i - 5));
const runTicks = [
  ...[1, 2, 5, 10, 20, 30],
  ...[1, 2, 3, 5, 10, 15, 20, 30].map((n) => n * minute),
  ...[1, 2, 3, 6, 12].map((n) => n * hour),
  ...[1, 2, 4, 7, 14, 30, 100, 365, 1000, 10_000].map((n) => n * day),
];

/** What the two axes show. */
interface Measures {
  hint: string;
  time: (r: Recommendation) => Estimate;
  cost: (r: Recommendation) => Estimate;
  timeTicks: number[];
  formatTime: (seconds: number) => string;
  describe: (cost: string, time: string) => string;
}

const training: Measures = {
  hint: "The whole run",
  time: (r) => r.total_seconds,
  cost: (r) => r.total_cost_usd,
  timeTicks: runTicks,
  formatTime: formatDuration,
  describe: (cost, time) => `${cost} in ${time}`,
};

// At a given rate of requests, the whole job takes equally long everywhere.
const serving: Measures = {
  hint: "A million tokens' cost and the wait for one",
  time: (r) => r.token_seconds!,
  cost: (r) => r.usd_per_million_tokens!,
  timeTicks: multiples([-4, -3, -2, -1, 0, 1]),
  formatTime: formatMilliseconds,
  describe: (cost, time) => `${cost} a million tokens, ${time} each`,
};

export function measuresOf(ranking?: Ranking | null): Measures {
  return ranking?.job?.method === "serve" ? serving : training;
}

/** A logarithmic axis, since instances differ by factors. */
function axis(estimates: Estimate[], from: number, to: number, candidates: number[], leastGap: number) {
  const low = Math.min(...estimates.map((e) => e.low)) / 1.08;
  const high = Math.max(...estimates.map((e) => e.high)) * 1.08;
  const at = (value: number) => from + ((to - from) * Math.log(value / low)) / Math.log(high / low);
  const ticks: number[] = [];
  for (const tick of candidates.filter((tick) => tick >= low && tick <= high)) {
    if (ticks.length === 0 || Math.abs(at(tick) - at(ticks.at(-1)!)) >= leastGap) ticks.push(tick);
  }
  return { at, ticks };
}

interface Point {
  r: Recommendation;
  at: [number, number];
  /** Lower ranks that would lie under this one, as the same GPU at another cloud often does. */
  hidden: Recommendation[];
}

function gather(recommendations: Recommendation[], place: (r: Recommendation) => Point["at"]): Point[] {
  const points: Point[] = [];
  for (const r of recommendations) {
    const at = place(r);
    const covering = points.find((point) => Math.hypot(point.at[0] - at[0], point.at[1] - at[1]) < 10);
    if (covering) covering.hidden.push(r);
    else points.push({ r, at, hidden: [] });
  }
  return points;
}

/** Each instance's cost and time. The one that is pointed at, or else the best, shows its 80% ranges. */
export function CostPlot({ measures, recommendations, pointedRank, onPoint }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(600);
  useLayoutEffect(() => {
    const resizes = new ResizeObserver(() => setWidth(box.current?.clientWidth ?? 600));
    resizes.observe(box.current!);
    return () => resizes.disconnect();
  }, []);

  const [right, bottom] = [width - margin.right, height - margin.bottom];
  const x = axis(recommendations.map(measures.time), margin.left, right, measures.timeTicks, 60);
  const y = axis(recommendations.map(measures.cost), bottom, margin.top, costTicks, 36);
  const points = gather(recommendations, (r) => [x.at(measures.time(r).value), y.at(measures.cost(r).value)]);
  const lead = recommendations.find((r) => r.rank === pointedRank) ?? recommendations[0]!;
  const [time, cost] = [measures.time(lead), measures.cost(lead)];
  const summary = (r: Recommendation) =>
    `${r.rank}. ${r.cloud} ${r.instance}: ${measures.describe(formatDollars(measures.cost(r).value), measures.formatTime(measures.time(r).value))}.`;

  return (
    <div ref={box} class="cost-plot">
      <svg width={width} height={height} role="group" aria-label="Cost against time, on logarithmic axes">
        {x.ticks.map((tick) => (
          <g class="tick" transform={`translate(${x.at(tick)})`}>
            <line y1={margin.top} y2={bottom} />
            <text y={bottom + 18} text-anchor="middle">
              {measures.formatTime(tick)}
            </text>
          </g>
        ))}
        {y.ticks.map((tick) => (
          <g class="tick" transform={`translate(0 ${y.at(tick)})`}>
            <line x1={margin.left} x2={right} />
            <text x={margin.left - 8} y={4} text-anchor="end">
              {formatDollars(tick)}
            </text>
          </g>
        ))}
        <path
          class="ranges"
          d={`M${x.at(time.low)} ${y.at(cost.value)}H${x.at(time.high)}M${x.at(time.value)} ${y.at(cost.low)}V${y.at(cost.high)}`}
        />
        {points.toReversed().map(({ r, at, hidden }) => (
          <g
            key={r.rank}
            class={r === lead ? "point lead" : "point"}
            transform={`translate(${at.join(" ")})`}
            onPointerEnter={() => onPoint(r.rank)}
            onPointerLeave={() => onPoint(undefined)}
          >
            <title>{[r, ...hidden].map(summary).join("\n")}</title>
            <circle r={11} />
            <text y={4} text-anchor="middle">
              {r.rank}
            </text>
            {hidden.length > 0 && (
              <text class="tick" y={25} text-anchor="middle">
                and {hidden.map(({ rank }) => rank).join(", ")}
              </text>
            )}
          </g>
        ))}
      </svg>
      <p>
        <strong>{summary(lead)}</strong> <span class="hint">The cross spans its 80% ranges.</span>
      </p>
    </div>
  );
}
