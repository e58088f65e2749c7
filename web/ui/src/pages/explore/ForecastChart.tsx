import { useMemo } from "preact/hooks";
import { Chart } from "../../chart/Chart";
import { Legend } from "../../chart/Legend";
import { seriesColour, usePalette } from "../../chart/palette";
import type { Picture } from "../../chart/plot";
import type { Grid } from "../../lib/grid";
import { setParams } from "../../lib/route";
import { bandLegend, bandsOf, formatWithBand, type Spread } from "../query/forecast";
import type { Threshold } from "../query/Threshold";
import type { Series, View } from "../query/view";
import { mostBands, type Outlook } from "./outlook";
import { ThresholdLine } from "./ThresholdLine";

interface Props {
  view: View;
  outlook: Outlook;
  spreads?: { grid: Grid; byKey: Map<string, Spread> };
  threshold: Threshold;
  onDrag: (value: number) => void;
  onDrop: (value: number) => void;
}

/** Selects a series, or lets go of the one that is selected. */
export function toggleSeries(view: View, series: Series) {
  setParams({ series: series.key === view.selected?.key ? undefined : series.key });
}

export function ForecastChart({ view, outlook, spreads, threshold, onDrag, onDrop }: Props) {
  const palette = usePalette();
  const selected = view.selected?.key;
  const colourOf = (series: Series) => seriesColour(palette, series.index);
  const few = outlook.lines.length <= mostBands;
  // The two loads end apart, and bands fit only the grid that they were asked for.
  const fits =
    spreads?.grid.start === outlook.grid.start && spreads.grid.end === outlook.grid.end && spreads.grid.step === outlook.grid.step;
  const byKey = fits && spreads.byKey.size > 0 ? spreads.byKey : undefined;

  // The selected line is drawn last, on top.
  const lines = useMemo(
    () => outlook.lines.toSorted((a, b) => Number(a.series.key === selected) - Number(b.series.key === selected)),
    [outlook, selected],
  );
  const picture = useMemo((): Picture => {
    const faded = (series: Series) => selected !== undefined && series.key !== selected;
    return {
      times: outlook.grid.times,
      origin: { time: outlook.now, label: "now" },
      strokes: lines.map(({ series, values }) => ({
        values,
        colour: colourOf(series),
        faded: faded(series),
        // Hairlines draw many times faster than wider ones.
        width: few || series.key === selected ? 1.5 : 1 / devicePixelRatio,
      })),
      bands: lines.flatMap(({ series }) => (faded(series) ? [] : bandsOf(byKey?.get(series.key), colourOf(series)))),
    };
  }, [lines, byKey, palette]);

  function readings(index: number, nearest: number) {
    return (few ? outlook.lines : [lines[nearest]!]).map(({ series, values }) => ({
      name: series.name,
      colour: colourOf(series),
      value: formatWithBand(values, byKey?.get(series.key), index),
    }));
  }

  const lead = view.selected ?? (lines.length === 1 ? lines[0]!.series : undefined);
  const legendColour = lead ? colourOf(lead) : palette.axis;
  const lineLegend =
    few && view.series.length > 1
      ? outlook.lines.map(({ series }) => ({ name: series.name, colour: colourOf(series) }))
      : [{ name: "Actual, then median forecast", colour: legendColour }];
  return (
    <>
      <Chart
        label={`History and forecast of ${view.subject.series}`}
        picture={picture}
        include={threshold.value}
        readings={readings}
        onPick={view.series.length > 1 ? (stroke) => toggleSeries(view, lines[stroke]!.series) : undefined}
        overlay={(frame) => <ThresholdLine frame={frame} value={threshold.value} onDrag={onDrag} onDrop={onDrop} />}
      />
      <div class="chart-foot">
        <Legend entries={[...lineLegend, ...(few || lead ? bandLegend(legendColour) : [])]} />
        <span class="hint">
          {few || lead ? "Drag the threshold to see the chance of reaching it." : "Select a series to see its bands."}
        </span>
      </div>
    </>
  );
}
