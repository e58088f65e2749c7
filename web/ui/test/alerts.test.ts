// Copied rules, pasted into one file, go through their whole life in a real Prometheus and in prism's ruler.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { parse } from "yaml";
import { visit } from "./harness";
import { eventually, scratchFolder, startPrometheus, type Prometheus } from "./programs";
import { clipboard, copy, suite } from "./suite";

const ruleFile = `${scratchFolder()}/rules.yml`;
let prometheus: Prometheus;
after(() => prometheus?.stop());
const s = suite(async () => {
  prometheus = await startPrometheus();
  writeFileSync(ruleFile, "groups: []");
  return ["serve", `--upstream.url=${prometheus.url}`, `--rules.file=${ruleFile}`, "--rules.evaluation-interval=1s"];
});

/** The queue's depth is 10, and each of these holds when it is 30. */
const views: Record<string, Record<string, string>> = {
  Rise: { query: "queue_depth", threshold: "25", horizon: "5m" },
  SameRiseSooner: { query: "queue_depth", threshold: "25", horizon: "2m" },
  Fall: { query: "40 - queue_depth", threshold: "15", direction: "below", horizon: "5m" },
  Computed: { query: "prism_time_until_above(queue_depth, 1h, 0.25 * scalar(queue_limit)) < 2m" },
  Peak: { query: "prism_peak(queue_depth, 5m) > 5^2 and queue_limit" },
  Trough: { query: "prism_trough(40 - queue_depth, 5m) < 15" },
  Present: { query: "prism_forecast(queue_depth) > 25" },
  Anomaly: { query: "abs(prism_anomaly_score(queue_depth)) > 8" },
  // Seconds of load hardly move a total or the quietest time, so the depth is what these are held against.
  Average: { query: "prism_average(queue_limit / 5, 5m) < scalar(queue_depth)" },
  Spent: { query: "prism_time_until_spent(queue_limit, 1h, 1000 * (40 - scalar(queue_depth))) < 3m" },
  Quietest: { query: "prism_time_until_quietest(queue_limit, 1h, 5m) < 1h and queue_depth > 25" },
};

s.test(
  "each copied rule is pending, fires and resolves, once",
  async (page) => {
    const files = { function: "groups:\n", selector: "groups:\n" };
    const reads = new Map<string, object>();
    for (const [name, params] of Object.entries(views)) {
      for (const spelling of ["function", "selector"] as const) {
        await visit(page, s.prism, "take-away", { ...params, name: `${name}_${spelling}`, spelling, as: "alert", for: "4s" });
        files[spelling] += (await copy(page, "rules.yml")).replace("groups:\n", "");
      }
      for (const entry of parse(await copy(page, "prometheus.yml")).remote_read) reads.set(entry.name, entry);
    }
    await page.goto("about:blank");
    await prometheus.configure({ remote_read: [...reads.values()] }, files.selector);
    writeFileSync(ruleFile, files.function);
    assert((await fetch(`${s.prism.url}/-/reload`, { method: "POST" })).ok);

    // prism lists Prometheus's rules and then its own.
    const count = 2 * Object.keys(views).length;
    async function reach(state: string) {
      let lagging: string[] = [];
      async function reached() {
        const rules = (await s.api("/api/v1/rules")).groups.flatMap((group: any) => group.rules);
        assert.deepEqual(
          rules.flatMap((rule: any) => rule.lastError ?? []),
          [],
        );
        lagging = rules.flatMap((rule: any) => (rule.health === "ok" && rule.state === state ? [] : `${rule.state}: ${rule.query}`));
        return rules.length === count && lagging.length === 0;
      }
      await eventually(() => `these are not ${state}:\n${lagging.join("\n")}`, reached, 240);
    }
    await reach("inactive");
    prometheus.live.depth = 30;
    await reach("firing");
    // A rule that matched its own ALERTS would fail by now.
    await setTimeout(3000);
    prometheus.live.depth = 10;
    await reach("inactive");

    // This has the ALERTS of both, which evaluate at their own moments.
    const { result } = await s.api("/api/v1/query", { query: "ALERTS[20m]" });
    for (const name of Object.keys(views).flatMap((view) => [`${view}_function`, `${view}_selector`])) {
      const states = result
        .filter(({ metric }: any) => metric.alertname === name)
        .flatMap(({ metric, values }: any) => values.map(([time]: number[]) => [time, metric.alertstate]))
        .sort(([a]: number[], [b]: number[]) => a! - b!)
        .map(([, state]: string[]) => state);
      assert.match(states.join(" "), /^(pending )+firing( firing)*$/, name);
    }
    assert.doesNotMatch(await (await fetch(`${prometheus.url}/metrics`)).text(), /^prometheus_rule_evaluation_failures_total\{.*\} [1-9]/m);
  },
  clipboard,
);
