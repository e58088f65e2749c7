import { seriesColour, usePalette } from "../../chart/palette";
import { Card } from "../../components/Card";
import { Figures, Meter, type Figure } from "../../components/Figures";
import { LabelChips, Swatch } from "../../components/Labels";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { Table, type Column } from "../../components/Table";
import { formatDuration } from "../../lib/duration";
import { formatPercent, formatTime, formatValue, missing } from "../../lib/format";
import { useResource } from "../../lib/resource";
import { addressOf } from "../../lib/route";
import type { Threshold } from "../query/Threshold";
import type { View } from "../query/view";
import { toggleSeries } from "./ForecastChart";
import { loadRisks, type Risk, type Risks } from "./risks";

/** Whether and when the series reach the threshold. */
export function Crossings({ view, threshold }: { view: View; threshold: Threshold }) {
  const risks = useResource([view.subject, view.horizon, threshold], (signal) => loadRisks(view, threshold, signal), 50);
  const leadOf = ({ risks }: Risks) => risks.find((risk) => risk.series.key === view.selected?.key) ?? risks[0]!;
  const several = view.series.length > 1;
  const alertLink = (
    <Link class="button" href={addressOf("take-away")}>
      Make a panel or an alert
    </Link>
  );
  return (
    <Card
      title={`${threshold.direction === "above" ? "Rising" : "Falling"} to ${formatValue(threshold.value, 15)}`}
      hint={
        several && risks.data && `${view.selected ? "Selected" : `Most urgent of ${view.series.length}`}: ${leadOf(risks.data).series.name}`
      }
      tools={alertLink}
    >
      <Loaded resource={risks}>
        {(data) => (
          <>
            <Figures figures={figuresOf(leadOf(data), data)} />
            {several && <RiskTable view={view} data={data} />}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function formatUntil(seconds: number | undefined, horizon: number): string {
  if (seconds === undefined) return missing;
  if (seconds === 0) return "now";
  return Number.isFinite(seconds) ? formatDuration(seconds) : `not in ${formatDuration(horizon)}`;
}

function figuresOf(risk: Risk, { threshold, now, horizon }: Risks): Figure[] {
  function timing(title: string, seconds: number | undefined, chance: string): Figure {
    const figure = { title, value: formatUntil(seconds, horizon) };
    if (seconds === 0) return { ...figure, detail: "it is there already" };
    if (seconds === undefined || seconds === Infinity) return { ...figure, detail: `the chance stays under ${chance}` };
    return { ...figure, detail: `${chance} chance by ${formatTime(now + seconds)}` };
  }
  const current = { title: "Now", value: formatValue(risk.current), detail: formatTime(now) };
  const likely = { ...timing("Time to reach", risk.likely, "50%"), alarming: Number.isFinite(risk.likely) };
  const early = timing("Early estimate", risk.early, "10%");
  if (threshold.direction === "below") return [current, likely, early, timing("Late estimate", risk.late, "90%")];
  return [
    current,
    {
      title: "Burst probability",
      value: formatPercent(risk.probability),
      detail: `within ${formatDuration(horizon)}`,
      alarming: likely.alarming,
    },
    likely,
    early,
    { title: "Expected peak", value: formatValue(risk.peak), detail: `90% sure to stay within ${formatValue(risk.highPeak)}` },
  ];
}

function RiskTable({ view, data }: { view: View; data: Risks }) {
  const palette = usePalette();
  const isSelected = ({ series }: Risk) => series.key === view.selected?.key;
  const name: Column<Risk> = {
    title: "Series",
    cell: (risk) => (
      <button
        type="button"
        class="series"
        aria-pressed={isSelected(risk)}
        title={risk.series.key}
        onClick={() => toggleSeries(view, risk.series)}
      >
        <Swatch colour={seriesColour(palette, risk.series.index)} />
        <LabelChips labels={risk.series.distinct} fallback={risk.series.key} />
      </button>
    ),
  };
  const value = (title: string, measure: "current" | "peak"): Column<Risk> => ({
    title,
    numeric: true,
    cell: (risk) => formatValue(risk[measure]),
  });
  const time = (title: string, measure: "early" | "likely" | "late"): Column<Risk> => ({
    title,
    numeric: true,
    cell: (risk) => <span class={risk[measure] === Infinity ? "muted" : undefined}>{formatUntil(risk[measure], data.horizon)}</span>,
  });
  const probability: Column<Risk> = {
    title: "Burst probability",
    numeric: true,
    cell: ({ probability = NaN }) => (
      <span class="metered">
        <Meter share={probability || 0} colour="var(--bad)" />
        {formatPercent(probability)}
      </span>
    ),
  };
  const times = [time("Time to reach", "likely"), time("Early estimate", "early")];
  const columns =
    data.threshold.direction === "above"
      ? [name, value("Now", "current"), probability, ...times, value("Expected peak", "peak")]
      : [name, value("Now", "current"), ...times, time("Late estimate", "late")];
  return (
    <Table label="Series by urgency" columns={columns} rows={data.risks} rowKey={(risk) => risk.series.key} highlighted={isSelected} />
  );
}
