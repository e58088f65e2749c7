import { useMemo } from "preact/hooks";
import { range } from "../../api/query";
import { Chart } from "../../chart/Chart";
import { seriesColour, usePalette, type Palette } from "../../chart/palette";
import type { Band, Picture } from "../../chart/plot";
import { Card, Empty } from "../../components/Card";
import { Swatch } from "../../components/Labels";
import { Loaded } from "../../components/Loaded";
import { formatQuantity } from "../../lib/format";
import { extent, fineness, gridAround, snap, type Values } from "../../lib/grid";
import { displace, only, seriesKey } from "../../lib/promql";
import { useResource } from "../../lib/resource";
import { SeriesPicker } from "../query/QuestionBar";
import type { View } from "../query/view";

const meanings = {
  level: "where it sits",
  trend: "a steady drift",
  daily: "the time of day",
  weekly: "the day of the week",
  cycle: "another rhythm",
  dictionary: "the kinds of day",
  yearly: "the time of year",
  calendar: "holidays and events",
  residual: "all the rest",
};

export const componentNames = Object.keys(meanings);

interface Part {
  name: string;
  meaning: string;
  /** Its place among the components, which gives its colour. */
  index: number;
  values: Values;
}

interface Split {
  unit: string;
  times: number[];
  /** The level comes first. Other parts that are zero throughout are left out. */
  parts: Part[];
}

async function loadSplit(view: View, signal: AbortSignal): Promise<Split> {
  const labels = displace(view.focus.labels, "component");
  const grid = gridAround(view.subject.now, 0, view.horizon, 600);
  const { data: lines } = await range(only(`prism_components(${view.subject.argument})`, labels), view.subject.now, grid, signal);
  const parts = Object.entries(meanings).flatMap(([name, meaning], index) => {
    const values = lines.get(seriesKey({ ...labels, component: name }))?.values;
    return values && (index === 0 || values.some(Boolean)) ? [{ name, meaning, index, values }] : [];
  });
  return { unit: view.subject.unit, times: grid.times, parts };
}

export function Components({ view }: { view: View }) {
  const split = useResource([view.subject, view.horizon, view.focus.key], (signal) => loadSplit(view, signal));
  return (
    <Card
      title="Components"
      hint="The median forecast is the level, plus the parts stacked above it, less those below."
      tools={<SeriesPicker view={view} />}
    >
      <Loaded resource={split}>
        {(data) => (data.parts.length > 0 ? <Stack split={data} /> : <Empty>This series has no forecast.</Empty>)}
      </Loaded>
    </Card>
  );
}

function stacked({ unit, times, parts }: Split, palette: Palette): Picture {
  const level = parts[0]!.values;
  const bands: Band[] = [];
  for (const side of [Math.max, Math.min]) {
    let edge = level;
    for (const { index, values } of parts.slice(1)) {
      const next = edge.map((base, i) => (base === null ? null : base + side(values[i] ?? 0, 0)));
      bands.push({ low: edge, high: next, colour: seriesColour(palette, index), opacity: 0.6 });
      edge = next;
    }
  }
  const median = level.map((base, i) => (base === null ? null : parts.reduce((sum, part) => sum + (part.values[i] ?? 0), 0)));
  const strokes = [
    { values: median, colour: palette.ink, width: 2 },
    { values: level, colour: seriesColour(palette, 0), dashed: true },
  ];
  return { unit, times, bands, strokes, origin: { time: times[0]!, label: "now" } };
}

function Stack({ split }: { split: Split }) {
  const palette = usePalette();
  const picture = useMemo(() => stacked(split, palette), [split, palette]);
  const rows = [
    { name: "median", meaning: "the sum of the parts", colour: palette.ink, values: picture.strokes[0]!.values },
    ...split.parts.map((part) => ({ ...part, colour: seriesColour(palette, part.index) })),
  ];
  // Digits far below the median's own movement are noise.
  const [low, high] = extent([rows[0]!.values]) ?? [0, 0];
  const notch = fineness(high - low || Math.abs(high) || 1, 100);
  const spanOf = (values: Values) =>
    [...new Set(extent([values])?.map((value) => formatQuantity(snap(value, notch), split.unit)))].join(" to ");
  const visible = rows.filter(({ values }, i) => i < 2 || values.some((value) => snap(value ?? 0, notch)));
  const readings = (index: number) =>
    rows.map(({ name, colour, values }) => ({ name, colour, value: formatQuantity(values[index], split.unit) }));
  return (
    <>
      <Chart label="The median forecast, split into its components" picture={picture} readings={readings} />
      <dl class="parts">
        {visible.map(({ name, meaning, colour, values }) => (
          <div key={name}>
            <dt>
              <Swatch colour={colour} />
              {name}
            </dt>
            <dd>{spanOf(values)}</dd>
            <dd class="hint">{meaning}</dd>
          </div>
        ))}
      </dl>
    </>
  );
}
