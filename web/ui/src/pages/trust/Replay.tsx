import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Chart } from "../../chart/Chart";
import { Legend } from "../../chart/Legend";
import { usePalette } from "../../chart/palette";
import type { Picture } from "../../chart/plot";
import { Card, Empty } from "../../components/Card";
import { Figures, type Figure } from "../../components/Figures";
import { Loaded } from "../../components/Loaded";
import { day, durationLiteral, formatDuration, parseDuration } from "../../lib/duration";
import { formatPercent, formatTime, formatValue } from "../../lib/format";
import { gridAround, type Grid, type Values } from "../../lib/grid";
import { useResource, withExtra } from "../../lib/resource";
import { setParams } from "../../lib/route";
import { SeriesPicker, SpanField } from "../query/Controls";
import { bandLegend, bandsOf, formatWithBand, futureOf, loadQuantile, loadSpreads, type Spread } from "../query/forecast";
import { focusOf, type View } from "../query/view";

interface PastForecast {
  origin: number;
  /** Both are missing if the series did not exist at the origin. */
  median?: Values;
  spread?: Spread;
}

/** A forecast from an origin in the past, over what then happened. */
export function Replay({ view }: { view: View }) {
  const { now } = view.subject;
  const series = focusOf(view);
  const span = Math.max(view.range, view.horizon * (view.horizon <= 2 * day ? 5 : 2));
  const grid = useMemo(() => gridAround(now, span, 0, 1200), [now, span]);
  const [sliding, setSliding] = useState<number>();
  const stepsAgo = Math.round((parseDuration(view.params.get("ago")) ?? 2 * view.horizon) / grid.step);
  const origin = sliding ?? Math.max(now - Math.max(stepsAgo, 1) * grid.step, grid.start);

  // Each answer names the chart that it belongs to, since the two loads end apart.
  const chart = JSON.stringify([view.subject, span, series.key]);
  const actual = useResource([chart], async (signal) => {
    const lines = await loadQuantile({ view, grid, series }, 0.5, signal);
    return { chart, grid, values: lines.get(series.key)?.values };
  });
  async function loadPast(signal: AbortSignal) {
    const question = { view, grid, series, origin };
    const [medians, spreads] = await Promise.all([loadQuantile(question, 0.5, signal, futureOf(question)), loadSpreads(question, signal)]);
    return { chart, origin, median: medians.get(series.key)?.values, spread: spreads.get(series.key) };
  }
  const past = useResource([chart, origin, view.horizon], loadPast, 100);

  function release(time: number) {
    setParams({ ago: durationLiteral(now - time) });
    setSliding(undefined);
  }
  const slider = (
    <input
      class="origin-slider"
      type="range"
      aria-label="Origin"
      aria-valuetext={`${formatDuration(now - origin)} ago`}
      min={grid.start}
      max={now - grid.step}
      step={grid.step}
      value={origin}
      onInput={(event) => setSliding(event.currentTarget.valueAsNumber)}
      onChange={(event) => release(event.currentTarget.valueAsNumber)}
    />
  );
  const tools = (
    <>
      <SeriesPicker view={view} />
      <SpanField view={view} name="horizon" />
    </>
  );
  return (
    <Card title="Forecast against actual" hint="Move the origin. The forecast sees nothing that came after it." tools={tools}>
      <Loaded resource={withExtra(actual, past)} waiting="Forecasting…">
        {({ chart, grid, values }) =>
          values?.slice(0, -1).some((value) => value !== null) ? (
            <Comparison grid={grid} actual={values} past={past.data?.chart === chart ? past.data : undefined} slider={slider} />
          ) : (
            <Empty>This series is too young to compare with. Try a shorter horizon.</Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

interface ComparisonProps {
  grid: Grid;
  actual: Values;
  past?: PastForecast;
  slider: JSX.Element;
}

function Comparison({ grid, actual, past, slider }: ComparisonProps) {
  const palette = usePalette();
  const colour = palette.contrast;
  const picture = useMemo(
    (): Picture => ({
      times: grid.times,
      origin: past && { time: past.origin, label: "origin" },
      strokes: [...(past?.median ? [{ values: past.median, colour, width: 2 }] : []), { values: actual, colour: palette.ink, width: 1 }],
      bands: bandsOf(past?.spread, colour),
    }),
    [actual, past, palette],
  );

  function readings(index: number) {
    const seen = { name: "Actual", colour: palette.ink, value: formatValue(actual[index]) };
    if (typeof past?.median?.[index] !== "number") return [seen];
    return [seen, { name: "Forecast", colour, value: formatWithBand(past.median, past.spread, index) }];
  }

  return (
    <>
      <div class="with-slider">
        <Chart label="A past forecast beside the actual values" picture={picture} readings={readings} overlay={() => slider} />
      </div>
      <Legend entries={[{ name: "Actual", colour: palette.ink }, { name: "Median forecast", colour }, ...bandLegend(colour)]} />
      {past && <Figures figures={score(grid, actual, past)} />}
    </>
  );
}

function score(grid: Grid, actual: Values, { origin, median, spread }: PastForecast): Figure[] {
  const originFigure = { title: "Origin", value: `${formatDuration(grid.end - origin)} ago`, detail: formatTime(origin) };
  if (!median || !spread) return [originFigure, { title: "Forecast", value: "none", detail: "the series had no readings then" }];

  const scored = grid.times.flatMap((time, i) => (time > origin && actual[i] !== null && median[i] !== null ? [i] : []));
  const mean = (measure: (i: number) => number) =>
    scored.length > 0 ? scored.reduce((sum, i) => sum + measure(i), 0) / scored.length : undefined;
  return [
    originFigure,
    { title: "Error", value: formatValue(mean((i) => Math.abs(actual[i]! - median[i]!))), detail: "mean absolute, of this one forecast" },
    {
      title: "In the 80% band",
      value: formatPercent(mean((i) => Number(actual[i]! >= spread.q10[i]! && actual[i]! <= spread.q90[i]!))),
      detail: "of the actual values",
    },
  ];
}
