import { useMemo } from "preact/hooks";
import { instant, range, type Line, type Sample } from "../../api/query";
import { Chart } from "../../chart/Chart";
import { seriesColour, usePalette } from "../../chart/palette";
import { Card, Empty } from "../../components/Card";
import { LabelChips, Swatch } from "../../components/Labels";
import { Loaded } from "../../components/Loaded";
import { Annotations } from "../../components/Notice";
import { Table, type Column } from "../../components/Table";
import { formatValue } from "../../lib/format";
import { gridAround } from "../../lib/grid";
import { useResource } from "../../lib/resource";
import { listSeries, type Series, type View } from "../query/view";
import { mostLines } from "./outlook";

async function load(view: View, signal: AbortSignal) {
  const { now } = view.subject;
  // Each past step can be a forecast of its own, so there are few of them, and fewer for many series.
  const steps = Math.min(Math.max(8000 / view.series.length, 40), 400);
  const grid = gridAround(now, view.range, view.horizon, steps);
  const [lines, samples] = await Promise.all([range(view.query, now, grid, signal), instant(view.query, now, signal)]);
  const series = listSeries(new Map<string, Line | Sample>([...lines.data, ...samples.data]), "value");
  const warnings = lines.warnings?.filter((text) => !view.warnings?.some((shown) => cause(shown) === cause(text)));
  return { now, grid, series, warnings, lines: lines.data, samples: samples.data };
}

/** A warning without the name of the function that it came from. */
function cause(warning: string): string {
  return warning.replace(/^prism_\w+: /, "");
}

/** The result of a query that uses prism's functions itself, as Grafana or a rule would get it. */
export function AsWritten({ view }: { view: View }) {
  const result = useResource([view.subject, view.range, view.horizon], (signal) => load(view, signal));
  return (
    <Card title="Query result" hint="As a panel or a rule gets it.">
      <Loaded resource={result}>
        {(data) => (
          <>
            <Annotations of={data} />
            {data.series.length > 0 ? (
              <Result result={data} />
            ) : (
              <Empty>The query returns nothing in this range. As an alert, it would not have fired.</Empty>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Result({ result }: { result: Awaited<ReturnType<typeof load>> }) {
  const { now, grid, series, lines, samples } = result;
  const palette = usePalette();
  const picture = useMemo(() => {
    const strokes = series.slice(0, mostLines).map(({ key, index }) => ({
      values: lines.get(key)?.values ?? grid.times.map(() => null),
      colour: seriesColour(palette, index),
      width: series.length > 10 ? 1 / devicePixelRatio : undefined,
    }));
    return { times: grid.times, origin: { time: now, label: "now" }, strokes, bands: [] };
  }, [result, palette]);

  function readings(index: number, nearest: number) {
    const { colour, values } = picture.strokes[nearest]!;
    return [{ name: series[nearest]!.name, colour, value: formatValue(values[index]) }];
  }

  const columns: Column<Series>[] = [
    {
      title: "Series",
      cell: ({ index, distinct, key }) => (
        <span class="series">
          <Swatch colour={seriesColour(palette, index)} />
          <LabelChips labels={distinct} fallback={key} />
        </span>
      ),
    },
    { title: "Now", numeric: true, cell: ({ key }) => formatValue(samples.get(key)?.value), sortBy: ({ key }) => samples.get(key)?.value },
  ];
  return (
    <>
      <Chart short label="The query's result" picture={picture} readings={readings} />
      <Table label="The query's series" columns={columns} rows={series} />
    </>
  );
}
