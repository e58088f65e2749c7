import type { ComponentChildren } from "preact";
import { root } from "../../api/client";
import { instant, type Sample } from "../../api/query";
import { Card } from "../../components/Card";
import { DurationField, NumberField, Segmented, TextField } from "../../components/Fields";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { Snippet } from "../../components/Snippet";
import { durationLiteral, minute, parseDuration } from "../../lib/duration";
import { formatValue, parseNumber, plural } from "../../lib/format";
import { useResource } from "../../lib/resource";
import { setParams } from "../../lib/route";
import { useOutlook } from "../explore/outlook";
import { ThresholdFields, thresholdOf, type Threshold } from "../query/Threshold";
import type { View } from "../query/view";
import { grafanaPanel, mostPanelBands, panelQuery } from "./panel";
import { alertCondition, kedaTrigger, remoteReadConfig, ruleFile, scalingQuery, type AlertSettings } from "./rules";

interface Props {
  view: View;
  threshold: Threshold;
}

const kinds = { panel: "Grafana panel", alert: "Alert rule", keda: "KEDA trigger" };
const forms = { panel: PanelForm, alert: AlertForm, keda: KedaForm };

export function TakeAway({ view }: { view: View }) {
  // The lines give the same suggested threshold as on Explore.
  const outlook = useOutlook(view);
  const kind = (["alert", "keda"] as const).find((kind) => kind === view.params.get("as")) ?? "panel";
  const Form = forms[kind];
  return (
    <Card
      title="Take away"
      hint="Copy this view into the tools that you already run."
      tools={<Segmented label="Copy as" value={kind} options={kinds} onChange={(as) => setParams({ as })} />}
    >
      <Loaded resource={outlook}>
        {({ lines }) => (
          <Form
            view={view}
            threshold={thresholdOf(
              view,
              lines.map((line) => line.values),
            )}
          />
        )}
      </Loaded>
    </Card>
  );
}

function Layout({ children, snippets }: { children: ComponentChildren; snippets: Record<string, string> }) {
  return (
    <div class="take-away">
      <div class="stack">{children}</div>
      <div class="stack">
        {Object.entries(snippets).map(([name, text]) => (
          <Snippet key={name} name={name} text={text} />
        ))}
      </div>
    </div>
  );
}

/** Runs the query that will be copied, and says what it does now. */
function Trial({ view, query, outcome }: { view: View; query: string; outcome: (samples: Sample[]) => string }) {
  const trial = useResource([query, view.subject.now], (signal) => instant(query, view.subject.now, signal));
  return (
    <Loaded resource={trial} waiting="Trying the query…">
      {({ data }) => <Notice kind={data.size > 0 ? "success" : "info"}>{outcome([...data.values()])}</Notice>}
    </Loaded>
  );
}

/** Where other programs reach prism, which may not be where this browser does. */
function addressOf(view: View): string {
  return view.params.get("address")?.replace(/\/+$/, "") || root;
}

function AddressField({ view }: { view: View }) {
  return <TextField label="prism's address" value={addressOf(view)} onChange={(address) => setParams({ address })} />;
}

function PanelForm({ view, threshold }: Props) {
  const source = view.params.get("source") ?? "prism";
  return (
    <Layout snippets={{ "panel.json": grafanaPanel(view, threshold, source) }}>
      <div class="form">
        <ThresholdFields threshold={threshold} />
        <TextField label="Data source UID" value={source} onChange={(source) => setParams({ source })} />
      </div>
      <ol class="steps">
        <li>
          In Grafana, add a Prometheus data source with the URL <code>{addressOf(view)}</code>.
        </li>
        <li>Add a panel, open Inspect, then Panel JSON, and paste this over it. Pick that data source if Grafana asks.</li>
        <li>
          Set the dashboard's time range from <code>now-{grafanaSpan(view.range)}</code> to <code>now+{grafanaSpan(view.horizon)}</code>. A
          range that ends now shows no forecast.
        </li>
      </ol>
      {view.series.length > mostPanelBands && <Notice kind="info">With more than {mostPanelBands} series, the panel has no bands.</Notice>}
      <Trial view={view} query={panelQuery(view, 0.5)} outcome={(samples) => `The query returns ${samples.length} series.`} />
    </Layout>
  );
}

/** Grafana's relative times take one unit. */
function grafanaSpan(seconds: number): string {
  const literal = durationLiteral(seconds);
  return /^\d+[a-z]$/.test(literal) ? literal : `${Math.ceil(seconds / minute)}m`;
}

function AlertForm({ view, threshold }: Props) {
  const { params, subject } = view;
  const percent = parseNumber(params.get("chance")) ?? 70;
  const alert: AlertSettings = {
    name: params.get("name") ?? (threshold.direction === "above" ? "BurstAhead" : "RunningOut"),
    spelling: params.get("spelling") === "selector" ? "selector" : "function",
    threshold,
    window: parseDuration(params.get("window")) ?? view.horizon,
    probability: Number((percent / 100).toPrecision(12)),
  };
  const inPrometheus = alert.spelling === "selector";
  const snippets = {
    "rules.yml": ruleFile(subject, alert),
    ...(inPrometheus && { "prometheus.yml": remoteReadConfig(addressOf(view), alert) }),
  };
  const outcome = (firing: Sample[]) =>
    `The rule is valid. Its condition holds now for ${firing.length === 0 ? "none" : firing.length} of ${view.series.length} series.`;
  return (
    <Layout snippets={snippets}>
      <Segmented
        label="Where the rule runs"
        value={alert.spelling}
        options={{ function: "In prism", selector: "In Prometheus" }}
        onChange={(spelling) => setParams({ spelling })}
      />
      <div class="form">
        <TextField label="Alert name" value={alert.name} onChange={(name) => setParams({ name })} />
        <ThresholdFields threshold={threshold} />
        <DurationField label="Look ahead" value={alert.window} onChange={(seconds) => setParams({ window: durationLiteral(seconds) })} />
        <NumberField
          label="Chance, in %"
          value={percent}
          above={0}
          below={100}
          advice="Give a percentage between 0 and 100."
          onChange={(chance) => setParams({ chance: String(chance) })}
        />
        {inPrometheus && <AddressField view={view} />}
      </div>
      {inPrometheus ? (
        <p class="steps">
          Prometheus knows no prism functions, so this spells the forecast as a selector that it reads from prism. Add both parts and reload
          it. While prism is down the alert cannot fire, so alert on prism too.
        </p>
      ) : (
        <p class="steps">
          Start prism with <code>--rules.file=rules.yml</code> and <code>--alertmanager.url</code>. The rule then shows under Status.
        </p>
      )}
      <Trial view={view} query={alertCondition(subject, alert)} outcome={outcome} />
    </Layout>
  );
}

function KedaForm({ view, threshold }: Props) {
  const window = parseDuration(view.params.get("lead")) ?? 20 * minute;
  const capacity = parseNumber(view.params.get("capacity")) ?? (Number(Math.abs(threshold.value / 10).toPrecision(1)) || 1);
  const query = scalingQuery(view, window);
  const outcome = ([peak]: Sample[]) =>
    peak
      ? `The query returns ${formatValue(peak.value)} now, which asks for ${plural(Math.ceil(peak.value / capacity), "replica")}.`
      : "The query returns nothing now.";
  return (
    <Layout snippets={{ "scaledobject.yml": kedaTrigger(addressOf(view), query, capacity) }}>
      <div class="form">
        <NumberField
          label="Load per replica"
          value={capacity}
          above={0}
          advice="Give a number above 0."
          onChange={(load) => setParams({ capacity: String(load) })}
        />
        <DurationField label="Look ahead" value={window} onChange={(seconds) => setParams({ lead: durationLiteral(seconds) })} />
        <AddressField view={view} />
      </div>
      <p class="steps">
        Put this under a ScaledObject's <code>spec</code>. It scales for the peak that is 90% sure not to be passed, so look ahead a little
        longer than a replica takes to start. Keep a trigger on the current load beside it, for what nobody foresaw.
      </p>
      <Trial view={view} query={query} outcome={outcome} />
    </Layout>
  );
}
