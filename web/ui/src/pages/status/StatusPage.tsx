import { ask } from "../../api/client";
import type { About, Status } from "../../api/types";
import { Card } from "../../components/Card";
import { Bars, Figures } from "../../components/Figures";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { formatBytes, formatPercent, formatValue } from "../../lib/format";
import { useResource } from "../../lib/resource";
import { Rules, useRules } from "./Rules";

export function StatusPage({ about }: { about: About }) {
  const status = useResource([], (signal) => ask<Status>("status", undefined, signal));
  const rules = useRules();

  function refresh() {
    status.reload();
    rules.reload();
  }

  return (
    <>
      <div class="page-head">
        <span class="hint">
          {about.version && `prism ${about.version} · `} <a href="metrics">Metrics</a> · <a href="licences.txt">Library licences</a>
        </span>
        <button type="button" onClick={refresh}>
          Refresh
        </button>
      </div>
      <Loaded resource={status} waiting="Asking the upstream…">
        {({ data }) => (
          <div class="columns even">
            <Upstream upstream={data.upstream} synthetic={about.synthetic} />
            <Cache cache={data.cache} />
          </div>
        )}
      </Loaded>
      <Rules rules={rules} hasRuler={status.data?.data.ruler} />
    </>
  );
}

const methods = {
  "remote-read": { name: "Remote read", detail: "A selector's raw samples are streamed from /api/v1/read." },
  query: {
    name: "Range queries",
    detail: "A selector's raw samples come from paged queries, since remote read is unavailable or switched off.",
  },
};

function Upstream({ upstream, synthetic }: { upstream: Status["upstream"]; synthetic: boolean }) {
  const method = upstream.history && methods[upstream.history];
  const state = <span class={`badge ${upstream.error ? "bad" : "good"}`}>{upstream.error ? "failing" : "reachable"}</span>;
  return (
    <Card title="Upstream" hint={synthetic ? "The demo's synthetic cluster" : <code>{upstream.url}</code>} tools={state}>
      {upstream.error && <Notice kind="error">{upstream.error}</Notice>}
      {method && (
        <>
          <Figures
            figures={[
              { title: "History is read by", value: method.name },
              { title: "Answered in", value: `${formatValue(1000 * (upstream.seconds ?? 0), 2)} ms` },
            ]}
          />
          <p class="hint">{method.detail} The upstream evaluates an expression itself, and sends only the result.</p>
        </>
      )}
    </Card>
  );
}

function Cache({ cache }: { cache: Status["cache"] }) {
  const hits = cache.hits + cache.shared_hits;
  return (
    <Card title="Cache" hint={cache.shared ? "In this replica's memory, and shared through Valkey" : "In this replica's memory"}>
      <Figures
        figures={[
          { title: "Histories", value: String(cache.entries) },
          { title: "Hit rate", value: formatPercent(hits / (hits + cache.misses)) },
          { title: "Full reads", value: String(cache.misses) },
          { title: "Evictions", value: String(cache.evictions) },
        ]}
      />
      <Bars
        bars={[
          {
            name: "Memory",
            length: cache.bytes / cache.max_bytes,
            value: `${formatBytes(cache.bytes)} of ${formatBytes(cache.max_bytes)}`,
          },
        ]}
      />
    </Card>
  );
}
