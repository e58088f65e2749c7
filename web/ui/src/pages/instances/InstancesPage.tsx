import { useState } from "preact/hooks";
import type { Estimate, Ranking, Recommendation, RecommendOptions } from "../../api/advisor";
import { ask } from "../../api/client";
import { Card, Empty, Section, Uncorrected } from "../../components/Card";
import { Loaded } from "../../components/Loaded";
import { Table, type Column } from "../../components/Table";
import { formatDuration } from "../../lib/duration";
import { formatDollars, formatMilliseconds, formatPercent, formatValue, plural, sentence } from "../../lib/format";
import { faultOf } from "../../lib/labels";
import { useResource } from "../../lib/resource";
import { CostPlot, measuresOf } from "./CostPlot";
import { IOShare } from "./IOShare";
import { JobForm, jobRequest, shownParameters } from "./JobForm";

export function InstancesPage({ params }: { params: URLSearchParams }) {
  const options = useResource([], (signal) => ask<RecommendOptions>("recommend/options", undefined, signal));
  return <Loaded resource={options}>{({ data }) => <Instances params={params} options={data} />}</Loaded>;
}

function Instances({ params, options }: { params: URLSearchParams; options: RecommendOptions }) {
  const request = jobRequest(params, options);
  const ranking = useResource([String(request)], async (signal) =>
    typeof request === "string" ? null : (await ask<Ranking>("recommend", request, signal)).data,
  );
  const shown = shownParameters(params, options);
  const readsStorage = shown.some(({ name }) => name === "io-share");
  const fault = faultOf(ranking.error, [...shown, { name: "calibrate" }]);
  const [pointedRank, setPointedRank] = useState<number>();
  const measures = measuresOf(ranking.data);

  function plot(data: Ranking | null) {
    if (!data) return <Empty>{typeof request === "string" ? request : "Ranking…"}</Empty>;
    if (!data.recommendations?.length) return <Empty>No instance can run this job within its limits. The reasons are below.</Empty>;
    return <CostPlot measures={measures} recommendations={data.recommendations} pointedRank={pointedRank} onPoint={setPointedRank} />;
  }

  return (
    <>
      <JobForm params={params} options={options} fault={fault} />
      <div class={readsStorage ? "columns" : "stack"}>
        <Card title="Cost against time" hint={`${measures.hint} on each instance, by rank. Lower left is better.`}>
          {fault ? <Uncorrected /> : <Loaded resource={ranking}>{plot}</Loaded>}
        </Card>
        {readsStorage && <IOShare params={params} />}
      </div>
      {ranking.data && <Loaded resource={ranking}>{(data) => <Ranked ranking={data!} pointedRank={pointedRank} />}</Loaded>}
    </>
  );
}

type Measure = "total_seconds" | "total_cost_usd" | "utilisation_pct" | "tokens_per_second" | "usd_per_million_tokens" | "token_seconds";

function estimate(title: string, measure: Measure, format: (value: number) => string): Column<Recommendation> {
  const cell = ({ low, value, high }: Estimate) => (
    <div class="lines">
      <span>{format(value)}</span>
      <span class="hint">
        {format(low)} to {format(high)}
      </span>
    </div>
  );
  return { title, numeric: true, sortBy: (r) => r[measure]?.value, cell: (r) => r[measure] && cell(r[measure]) };
}

const instanceColumn: Column<Recommendation> = {
  title: "Instance",
  alone: true,
  sortBy: (r) => r.rank,
  cell: (r) => (
    <div class="ranked">
      <span class={r.rank === 1 ? "rank first" : "rank"}>{r.rank}</span>
      <div class="lines unbroken">
        <strong>
          {r.nodes > 1 && `${r.nodes} × `}
          {r.instance}
        </strong>
        <span class="hint">
          {r.cloud} · {r.gpu_count} × {r.gpu}
        </span>
      </div>
    </div>
  ),
};

const priceColumn: Column<Recommendation> = {
  title: "Per hour",
  numeric: true,
  sortBy: (r) => r.usd_per_hour,
  cell: (r) => (
    <div class="lines">
      <span>
        {formatDollars(r.usd_per_hour)}
        {r.spot && " spot"}
      </span>
      <span class="hint">
        {r.region}, {r.price_date}
      </span>
    </div>
  ),
};

const whyColumn: Column<Recommendation> = {
  title: "Why",
  alone: true,
  cell: (r) => (
    <div class="lines reason">
      {r.setup && <span>{sentence(r.setup.summary)}</span>}
      <span class="hint">{sentence(r.reason)}</span>
    </div>
  ),
};

function columnsFor({ job }: Ranking): Column<Recommendation>[] {
  const speed = estimate("Tokens a second", "tokens_per_second", (tokens) => formatValue(tokens, 3));
  const serving = [
    estimate("Per million tokens", "usd_per_million_tokens", formatDollars),
    estimate("Wait per token", "token_seconds", formatMilliseconds),
    priceColumn,
    speed,
  ];
  const training = [
    estimate("Time", "total_seconds", formatDuration),
    estimate("Cost", "total_cost_usd", formatDollars),
    priceColumn,
    job ? speed : estimate("GPU utilisation", "utilisation_pct", (percent) => formatPercent(percent / 100)),
  ];
  return [instanceColumn, ...(job?.method === "serve" ? serving : training), whyColumn];
}

const exclusionColumns: Column<NonNullable<Ranking["excluded"]>[number]>[] = [
  { title: "Instance", cell: ({ cloud, instance }) => `${cloud} ${instance}` },
  { title: "Why not", cell: ({ reason }) => reason },
];

function Ranked({ ranking, pointedRank }: { ranking: Ranking; pointedRank?: number }) {
  const { workload, precision, epochs, job, recommendations, excluded, notes } = ranking;
  const work = job?.method === "serve" ? "served" : `for ${plural(epochs, "epoch")}`;
  return (
    <Card title="Ranking" hint={`${workload.name} in ${precision}, ${work}. Under each estimate is its 80% range.`}>
      {recommendations?.length ? (
        <Table
          stacked
          label="Ranked instances"
          columns={columnsFor(ranking)}
          rows={recommendations}
          highlighted={(r) => r.rank === pointedRank}
        />
      ) : null}
      {notes?.map((note) => (
        <p class="hint">{note}</p>
      ))}
      {excluded?.length ? (
        <Section title={`${plural(excluded.length, "instance")} left out`} needed={!recommendations?.length}>
          <Table label="Instances left out" columns={exclusionColumns} rows={excluded} />
        </Section>
      ) : null}
    </Card>
  );
}
