import { useState } from "preact/hooks";
import type { Estimate, Ranking, Recommendation, RecommendOptions } from "../../api/advisor";
import { ask } from "../../api/client";
import { Card, Empty } from "../../components/Card";
import { Loaded } from "../../components/Loaded";
import { Table, type Column } from "../../components/Table";
import { formatDuration } from "../../lib/duration";
import { formatDollars, formatPercent, plural } from "../../lib/format";
import { useResource } from "../../lib/resource";
import { CostPlot } from "./CostPlot";
import { IOShare } from "./IOShare";
import { JobForm, jobRequest } from "./JobForm";

export function InstancesPage({ params }: { params: URLSearchParams }) {
  const options = useResource([], (signal) => ask<RecommendOptions>("recommend/options", undefined, signal));
  return <Loaded resource={options}>{({ data }) => <Instances params={params} options={data} />}</Loaded>;
}

function Instances({ params, options }: { params: URLSearchParams; options: RecommendOptions }) {
  const request = jobRequest(params, options);
  const ranking = useResource([String(request)], async (signal) =>
    request ? (await ask<Ranking>("recommend", request, signal)).data : null,
  );
  const [pointedRank, setPointedRank] = useState<number>();

  function plot(data: Ranking | null) {
    if (!data) return <Empty>Describe the workload: its family, parameters, GFLOPs and samples.</Empty>;
    if (!data.recommendations?.length) return <Empty>No instance can run this job within its limits. The reasons are below.</Empty>;
    return <CostPlot recommendations={data.recommendations} pointedRank={pointedRank} onPoint={setPointedRank} />;
  }

  return (
    <>
      <JobForm params={params} options={options} />
      <div class="columns">
        <Card title="Cost against time" hint="The whole run on each instance, by rank. Lower left is better.">
          <Loaded resource={ranking}>{plot}</Loaded>
        </Card>
        <IOShare params={params} />
      </div>
      {ranking.data && <Ranked ranking={ranking.data} pointedRank={pointedRank} />}
    </>
  );
}

function estimate(title: string, of: (r: Recommendation) => Estimate, format: (value: number) => string): Column<Recommendation> {
  return {
    title,
    numeric: true,
    cell: (r) => (
      <div class="lines">
        <span>{format(of(r).value)}</span>
        <span class="hint">
          {format(of(r).low)} to {format(of(r).high)}
        </span>
      </div>
    ),
  };
}

const columns: Column<Recommendation>[] = [
  { title: "Rank", cell: (r) => <span class={r.rank === 1 ? "rank first" : "rank"}>{r.rank}</span> },
  {
    title: "Instance",
    cell: (r) => (
      <div class="lines unbroken">
        <strong>{r.instance}</strong>
        <span class="hint">
          {r.cloud} · {r.gpu_count} × {r.gpu}
        </span>
      </div>
    ),
  },
  {
    title: "Per hour",
    numeric: true,
    cell: (r) => <span title={`${r.region}, as of ${r.price_date}`}>{formatDollars(r.usd_per_hour)}</span>,
  },
  estimate("Time", (r) => r.total_seconds, formatDuration),
  estimate("Cost", (r) => r.total_cost_usd, formatDollars),
  estimate(
    "GPU utilisation",
    (r) => r.utilisation_pct,
    (percent) => formatPercent(percent / 100),
  ),
  { title: "Why", cell: (r) => <div class="reason hint">{r.reason}</div> },
];

const exclusionColumns: Column<NonNullable<Ranking["excluded"]>[number]>[] = [
  { title: "Instance", cell: ({ cloud, instance }) => `${cloud} ${instance}` },
  { title: "Why not", cell: ({ reason }) => reason },
];

function Ranked({ ranking, pointedRank }: { ranking: Ranking; pointedRank?: number }) {
  const { workload, precision, epochs, recommendations, excluded, notes } = ranking;
  return (
    <Card title="Ranking" hint={`${workload.name} in ${precision}, for ${plural(epochs, "epoch")}. Under each estimate is its 80% range.`}>
      {recommendations?.length ? (
        <Table label="Ranked instances" columns={columns} rows={recommendations} highlighted={(r) => r.rank === pointedRank} />
      ) : null}
      {notes?.map((note) => (
        <p class="hint">{note}</p>
      ))}
      {excluded?.length ? (
        <details open={!recommendations?.length}>
          <summary>{plural(excluded.length, "instance")} left out</summary>
          <Table label="Instances left out" columns={exclusionColumns} rows={excluded} />
        </details>
      ) : null}
    </Card>
  );
}
