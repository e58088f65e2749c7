import { seriesColour, usePalette } from "../../chart/palette";
import { Card } from "../../components/Card";
import { Figures, Meter, type Figure } from "../../components/Figures";
import { LabelChips, Swatch } from "../../components/Labels";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { Table, type Column } from "../../components/Table";
import { formatDuration } from "../../lib/duration";
import { formatChance, formatPercent, formatQuantity, formatTime, missing } from "../../lib/format";
import { addressOf } from "../../lib/route";
import type { Risk, Risks } from "../query/risks";
import { formatThreshold, levelFor } from "../query/threshold";
import { asked, type View } from "../query/view";
import { toggleSeries } from "./ForecastChart";

/** Whether and when the series reach the threshold. */
export function Crossings({ view }: { view: View }) {
  const { threshold, risks } = view;
  const alertLink = (
    <Link class="button" href={addressOf("take-away")}>
      Make a panel or an alert
    </Link>
  );
  return (
    <Card
      title={`${threshold.direction === "above" ? "Rising" : "Falling"} to ${formatThreshold(threshold, view.subject.unit)}`}
      hint={risks.data && headline(view, risks.data)}
      tools={alertLink}
    >
      <Loaded resource={risks}>
        {(data) => (
          <>
            <Figures figures={figuresOf(view, data)} />
            {view.series.length > 1 && <RiskTable view={view} data={data} />}
          </>
        )}
      </Loaded>
    </Card>
  );
}

/** The time that the question is about. */
function deadlineOf(view: View, { horizon }: Risks): number {
  return Math.min(asked(view, view.params, "within") ?? horizon, horizon);
}

function headline(view: View, data: Risks): string {
  const deadline = deadlineOf(view, data);
  const count = data.risks.filter(({ likely = Infinity }) => likely <= deadline).length;
  const soon = `to get there within ${formatDuration(deadline)}`;
  if (view.series.length === 1) return `It is ${count === 0 ? "not " : ""}expected ${soon}.`;
  const role = view.selected ? "Selected" : count === 0 ? "Nearest" : "Most urgent";
  return `${count || "None"} of ${view.series.length} ${count > 1 ? "are" : "is"} expected ${soon}. ${role}: ${view.focus.name}`;
}

function formatUntil(seconds: number | undefined, horizon: number): string {
  if (seconds === undefined) return missing;
  if (seconds === 0) return "now";
  return Number.isFinite(seconds) ? formatDuration(seconds) : `not in ${formatDuration(horizon)}`;
}

const extremeTitles = { above: "Expected peak", below: "Expected low" };

function figuresOf(view: View, data: Risks): Figure[] {
  const { threshold, levels, now, horizon } = data;
  const risk: Risk = data.risks.find(({ series }) => series.key === view.focus.key) ?? { series: view.focus };
  const quantity = (value?: number) => formatQuantity(value, view.subject.unit);
  function timing(title: string, seconds: number | undefined, level: number): Figure {
    const figure = { title, value: formatUntil(seconds, horizon) };
    if (seconds === undefined) return figure;
    if (seconds === 0) return { ...figure, detail: "it is there already" };
    if (seconds === Infinity) return { ...figure, detail: `the chance stays under ${formatChance(level)}` };
    return { ...figure, detail: `${formatChance(level)} chance by ${formatTime(now + seconds)}` };
  }
  const alarming = (risk.likely ?? Infinity) <= deadlineOf(view, data);
  const above = threshold.direction === "above";
  const sure = `${formatChance(above ? levels.quantile : 1 - levels.quantile)} sure to stay ${above ? "within" : "at or over"}`;
  return [
    { title: "Now", value: quantity(risk.current), detail: formatTime(now) },
    threshold.varies && { title: "Threshold now", value: quantity(levelFor(threshold, risk.series.labels)) },
    above && { title: "Burst probability", value: formatPercent(risk.probability), detail: `within ${formatDuration(horizon)}`, alarming },
    { ...timing("Time to reach", risk.likely, 0.5), alarming },
    timing("Early estimate", risk.early, levels.early),
    levels.late && timing("Late estimate", risk.late, levels.late),
    { title: extremeTitles[threshold.direction], value: quantity(risk.extreme), detail: `${sure} ${quantity(risk.farExtreme)}` },
  ].flatMap((figure) => figure || []);
}

function RiskTable({ view, data }: { view: View; data: Risks }) {
  const palette = usePalette();
  const { threshold, levels } = data;
  const name: Column<Risk> = {
    title: "Series",
    alone: true,
    sortBy: ({ series }) => series.index,
    cell: ({ series }) => (
      <button
        type="button"
        class="series"
        aria-pressed={series.key === view.selected?.key}
        title={series.key}
        onClick={() => toggleSeries(view, series)}
      >
        <Swatch colour={seriesColour(palette, series.index)} />
        <LabelChips labels={series.distinct} fallback={series.key} />
      </button>
    ),
  };
  const value = (title: string, of: (risk: Risk) => number | undefined): Column<Risk> => ({
    title,
    numeric: true,
    sortBy: of,
    cell: (risk) => formatQuantity(of(risk), view.subject.unit),
  });
  const time = (title: string, measure: "early" | "likely" | "late"): Column<Risk> => ({
    title,
    numeric: true,
    sortBy: (risk) => risk[measure],
    cell: (risk) => <span class={risk[measure] === Infinity ? "muted" : undefined}>{formatUntil(risk[measure], data.horizon)}</span>,
  });
  const probability: Column<Risk> = {
    title: "Burst probability",
    numeric: true,
    sortBy: (risk) => risk.probability,
    cell: ({ probability = NaN }) => (
      <span class="metered">
        <Meter share={probability || 0} colour="var(--bad)" />
        {formatPercent(probability)}
      </span>
    ),
  };
  const columns = [
    name,
    value("Now", (risk) => risk.current),
    threshold.value === undefined && value("Threshold", ({ series }) => levelFor(threshold, series.labels)),
    threshold.direction === "above" && probability,
    time("Time to reach", "likely"),
    time("Early estimate", "early"),
    levels.late && time("Late estimate", "late"),
    value(extremeTitles[threshold.direction], (risk) => risk.extreme),
  ].flatMap((column) => column || []);
  return (
    <Table
      stacked
      label="Series by urgency"
      columns={columns}
      rows={data.risks}
      rowKey={({ series }) => series.key}
      highlighted={({ series }) => series.key === view.focus.key}
    />
  );
}
