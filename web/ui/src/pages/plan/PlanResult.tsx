import { useMemo } from "preact/hooks";
import type { Estimate } from "../../api/advisor";
import type { Plan, SeriesPlan } from "../../api/plan";
import type { Subject } from "../../api/types";
import { Chart } from "../../chart/Chart";
import { Legend } from "../../chart/Legend";
import { seriesColour, usePalette } from "../../chart/palette";
import type { Picture } from "../../chart/plot";
import { Card } from "../../components/Card";
import { Field } from "../../components/Fields";
import { Figures, type Figure } from "../../components/Figures";
import { Notice } from "../../components/Notice";
import { Table, type Column } from "../../components/Table";
import { formatDuration } from "../../lib/duration";
import { formatDay, formatDollars, formatValue, sentence } from "../../lib/format";
import { gridOf } from "../../lib/grid";
import { seriesKey } from "../../lib/promql";
import { setParams } from "../../lib/route";
import { useOccasions } from "../query/calendar";

export function PlanResult({ plan, subject, params }: { plan: Plan; subject: Subject; params: URLSearchParams }) {
  const all = [plan.sum ?? [], plan.series ?? []].flat();
  const wanted = params.get("plan.series");
  const shown = wanted ? all.find(({ name }) => name === wanted) : all[0];
  const picker = (all.length > 1 || !shown) && (
    <Field label="Series">
      {(ties) => (
        <select {...ties} value={shown?.name} onChange={(event) => setParams({ "plan.series": event.currentTarget.value })}>
          {!shown && <option>Choose</option>}
          {all.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
    </Field>
  );
  if (!shown) {
    return (
      <Notice kind="warning" action={picker}>
        This link is about <code>{wanted}</code>, which the query no longer returns.
      </Notice>
    );
  }
  const columns = shown.display.columns.map((title, i): Column<string[]> => ({
    title: sentence(title).slice(0, -1),
    numeric: i > 0,
    alone: i === 0,
    cell: (row) => (i > 0 ? row[i] : <strong>{row[i]}</strong>),
  }));
  return (
    <>
      <Card title="Demand" hint="Under each figure is its 80% band." tools={picker}>
        <Figures figures={figuresOf(shown)} />
        <ul class="story">
          {shown.summary.map((text) => (
            <li>{text}</li>
          ))}
        </ul>
        <Demand plan={shown} subject={subject} isSum={shown === plan.sum} />
      </Card>
      <Card title="Period by period">
        <Table stacked label="Periods" columns={columns} rows={shown.display.rows} />
      </Card>
    </>
  );
}

function figuresOf({ whole, capacity, purchase }: SeriesPlan): Figure[] {
  // Three digits, as in the sentences beside them.
  function banded(title: string, estimate: Estimate, format: (value: number) => string = formatValue): Figure {
    const [low, value, high] = [estimate.low, estimate.value, estimate.high].map((figure) => format(Number(figure.toPrecision(3))));
    return { title, value: value!, detail: `${low} to ${high}` };
  }
  const date = (time: string) => formatDay(Date.parse(time) / 1000);
  return [
    banded("Peak", whole.peak),
    banded("GPU-hours", whole.gpu_hours),
    capacity && {
      title: "Capacity runs short",
      value: capacity.expected ? date(capacity.expected) : "not expected",
      detail: capacity.early ? `possibly from ${date(capacity.early)}` : "within the horizon",
      alarming: Boolean(capacity.expected),
    },
    purchase && { title: "GPUs to reserve", value: formatValue(purchase.reserved_gpus) },
    purchase && banded("Bill", purchase.bill, formatDollars),
    purchase && purchase.reserved_gpus > 0 && banded("Saving", purchase.saving, formatDollars),
  ].flatMap((figure) => figure || []);
}

function Demand({ plan, subject, isSum }: { plan: SeriesPlan; subject: Subject; isSum: boolean }) {
  const palette = usePalette();
  const { chart, capacity } = plan;
  const colour = seriesColour(palette, 0);
  const picture = useMemo((): Picture => {
    const origin = Date.parse(chart.origin) / 1000;
    const { times } = gridOf(origin, chart.step_seconds, chart.past.length - 1, chart.value.length);
    const future = (values: number[]) => [...chart.past.map(() => null), ...values];
    const limit = capacity ? [{ values: times.map(() => capacity.gpus), colour: palette.contrast, dashed: true }] : [];
    return {
      times,
      origin: { time: origin, label: "now" },
      strokes: [{ values: [...chart.past, ...chart.value], colour }, ...limit],
      bands: [{ low: future(chart.low), high: future(chart.high), colour, opacity: 0.2 }],
    };
  }, [plan, palette]);

  const { __name__: _, ...labels } = plan.metric;
  const form: Record<string, string> = isSum ? { query: subject.total } : { query: subject.argument, series: seriesKey(labels) };
  const occasions = useOccasions(form, picture.times[0]!, picture.times.at(-1)!);

  function readings(index: number) {
    const [value, low, high] = [picture.strokes[0]!.values, picture.bands[0]!.low, picture.bands[0]!.high].map((values) => values[index]);
    return [
      {
        name: "Highest demand",
        colour,
        value: formatValue(value) + (low === null ? "" : ` (${formatValue(low)} to ${formatValue(high)})`),
      },
    ];
  }
  const entries = [
    { name: `Highest demand in each ${formatDuration(chart.step_seconds)}`, colour },
    { name: "80% band", colour, opacity: 0.2 },
    ...(capacity ? [{ name: "Capacity", colour: palette.contrast }] : []),
  ];
  return (
    <>
      <Chart label={`Past and expected demand of ${plan.name}`} picture={picture} occasions={occasions.data} readings={readings} />
      <Legend entries={entries} />
    </>
  );
}
