// A Grafana time series panel with the forecast and its 80% band.
import { argument } from "../../lib/promql";
import type { Threshold } from "../query/Threshold";
import type { View } from "../query/view";

/** Grafana ties a band to the exact names of its two edges, so each series needs an override. */
export const mostPanelBands = 20;

const colours = ["blue", "green", "orange", "purple", "yellow", "red"];

export function panelQuery(view: View, level: number): string {
  // The braces keep Grafana's ad hoc filters from mangling the call.
  return `prism_forecast{}(${argument(view.subject)}, 0, ${level})`;
}

export function grafanaPanel(view: View, threshold: Threshold, sourceUID: string): string {
  const names = [...new Set(view.series.flatMap((series) => Object.keys(series.distinct)))];
  const legend = (valueOf: (label: string) => string) => names.map(valueOf).join(" ") || "forecast";
  const target = (refId: string, level: number, suffix: string) => ({
    refId,
    expr: panelQuery(view, level),
    legendFormat: legend((label) => `{{${label}}}`) + suffix,
    editorMode: "code",
    range: true,
  });
  const banded = view.series.length <= mostPanelBands;
  const edges = banded ? [target("low", 0.1, " (low)"), target("high", 0.9, " (high)")] : [];
  const bands = view.series.flatMap(({ labels, index }) =>
    bandOverrides(
      legend((label) => labels[label] ?? ""),
      colours[index % colours.length]!,
    ),
  );
  const [under, over] = threshold.direction === "above" ? ["transparent", "red"] : ["red", "transparent"];

  const panel = {
    type: "timeseries",
    title: `Forecast of ${view.subject.series}`,
    gridPos: { x: 0, y: 0, w: 24, h: 9 },
    interval: "5m",
    datasource: { type: "prometheus", uid: sourceUID },
    targets: [target("median", 0.5, ""), ...edges],
    fieldConfig: {
      defaults: {
        custom: { lineWidth: 2, showPoints: "never", thresholdsStyle: { mode: "dashed" } },
        thresholds: {
          mode: "absolute",
          steps: [
            { color: under, value: null },
            { color: over, value: threshold.value },
          ],
        },
      },
      overrides: banded ? bands : [],
    },
  };
  return `${JSON.stringify(panel, null, 2)}\n`;
}

function bandOverrides(name: string, fixedColor: string) {
  const override = (options: string, ...properties: { id: string; value: unknown }[]) => ({
    matcher: { id: "byName", options },
    properties,
  });
  const colour = { id: "color", value: { mode: "fixed", fixedColor } };
  const edge = [
    colour,
    { id: "custom.lineWidth", value: 0 },
    { id: "custom.hideFrom", value: { legend: true, tooltip: false, viz: false } },
  ];
  return [
    override(name, colour),
    override(`${name} (low)`, ...edge),
    override(`${name} (high)`, ...edge, { id: "custom.fillBelowTo", value: `${name} (low)` }, { id: "custom.fillOpacity", value: 20 }),
  ];
}
