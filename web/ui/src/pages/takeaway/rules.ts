// An alert rule in either spelling, and a KEDA trigger.
import type { Subject } from "../../api/types";
import { durationLiteral } from "../../lib/duration";
import { formatValue } from "../../lib/format";
import { argument, quote } from "../../lib/promql";
import type { Threshold } from "../query/Threshold";
import type { View } from "../query/view";

export type Spelling = "function" | "selector";

export interface AlertSettings {
  name: string;
  spelling: Spelling;
  threshold: Threshold;
  window: number;
  probability: number;
}

/** Single quotes leave PromQL's own quotes and backslashes as they are. */
function yamlString(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

function functionOf({ threshold }: AlertSettings): string {
  return threshold.direction === "above" ? "burst_probability" : "time_until_below";
}

export function alertCondition(subject: Subject, alert: AlertSettings): string {
  const above = alert.threshold.direction === "above";
  const scalars = Object.entries({
    window: durationLiteral(alert.window),
    threshold: String(alert.threshold.value),
    ...(above ? {} : { quantile: String(alert.probability) }),
  });
  const matchers = [
    ["prism", functionOf(alert)],
    ...scalars.map(([name, value]) => [`prism_${name}`, value]),
    ["prism_query", argument(subject)],
  ];
  const call =
    alert.spelling === "function"
      ? `prism_${functionOf(alert)}(${argument(subject)}, ${scalars.map(([, value]) => value).join(", ")})`
      : `{${matchers.map(([name, value]) => `${name}=${quote(value)}`).join(", ")}}`;
  // The window is in seconds, since Prometheus 2 takes no duration as a number.
  return above ? `${call} > ${alert.probability}` : `${call} <= ${alert.window}`;
}

export function ruleFile(subject: Subject, alert: AlertSettings): string {
  const level = formatValue(alert.threshold.value, 15);
  // The summary is a template, so nothing that a user typed goes into it.
  const summary =
    alert.threshold.direction === "above"
      ? `{{ $value | humanizePercentage }} chance of reaching ${level} within ${durationLiteral(alert.window)}`
      : `Expected to fall to ${level} in {{ $value | humanizeDuration }}`;
  return `groups:
  - name: prism-forecasts
    rules:
      - alert: ${yamlString(alert.name)}
        expr: ${yamlString(alertCondition(subject, alert))}
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: ${yamlString(summary)}
`;
}

export function remoteReadConfig(address: string, alert: AlertSettings): string {
  return `remote_read:
  - name: prism-${functionOf(alert)}
    url: ${yamlString(`${address}/api/v1/read`)}
    read_recent: true
    required_matchers: {prism: ${functionOf(alert)}}
`;
}

/** KEDA takes one series, so any with labels are summed, now and as more appear. */
export function scalingQuery({ subject, series }: View, window: number): string {
  const labelled = series.some(({ labels }) => Object.keys(labels).length > 0);
  return `prism_peak(${argument(subject, labelled ? `sum(${subject.series})` : subject.series)}, ${durationLiteral(window)}, 0.9)`;
}

export function kedaTrigger(address: string, query: string, capacity: number): string {
  return `triggers:
  - type: prometheus
    name: forecast
    metadata:
      serverAddress: ${yamlString(address)}
      query: ${yamlString(query)}
      threshold: '${capacity}'
      # KEDA would otherwise read a missing forecast as 0, and scale down.
      ignoreNullValues: 'false'
      timeout: '10000'
`;
}
