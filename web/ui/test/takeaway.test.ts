// What is copied returns the figures that Explore showed, on the demo and in front of a real Prometheus.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe } from "node:test";
import type { Page } from "playwright-core";
import { parse } from "yaml";
import { day } from "../src/lib/duration";
import { binary, settle, visit } from "./harness";
import { scratchFolder, startPrometheus, type Prometheus } from "./programs";
import { assertShows, clipboard, copy, figure, fill, goTo, originOf, pools, rows, suite, type Suite } from "./suite";

const folder = scratchFolder();

const disks = 'min by (mountpoint) (node_filesystem_avail_bytes{mountpoint=~"/checkpoints|/datasets|/disk2[23]"})';
const views: Record<string, Record<string, string>> = {
  "one series": { query: "sum(gpus_allocated)" },
  "a selector with a history": { query: 'gpus_allocated{pool=~"tr\\\\w+"}[14d]', threshold: "16" },
  "HTML and quotes in a label": { query: `${pools} # a comment\n`, threshold: "14" },
  "a fall": { query: `prism_time_until_below(${disks}, 2d, 100e9)` },
  "a computed threshold": { query: "prism_burst_probability(sum(gpus_allocated), 2d, 0.8 * scalar(sum(gpus_total)))" },
};

/** What Explore shows. Both maps go by the series' names. */
interface Shown {
  now: number;
  /** The median a day ahead, and the edges of its band. */
  chart: Map<string, string[]>;
  /** The chance of reaching the threshold or, for a fall, the time until then. */
  risks: Map<string, string>;
  threshold?: string;
}

async function readExplore(page: Page): Promise<Shown> {
  const area = (await page.locator(".hover").first().boundingBox())!;
  await page.mouse.move(area.x + 0.75 * area.width, area.y + 4);
  await page.locator(".tooltip").waitFor();
  const lines = await page
    .locator(".tooltip div")
    .evaluateAll((all) => all.map(({ children }) => [children[1]!.textContent, children[2]!.textContent]));
  const chart = new Map(lines.map(([name, text]) => [name!, text!.split(/ \(| to |\)/)]));
  const table = chart.size > 1 ? await rows(page, "Series by urgency") : [[lines[0]![0]!, "", await figure(page, "Burst probability")]];
  const computed = (await page.getByText("Threshold now").count()) > 0;
  return {
    now: await originOf(page),
    chart,
    risks: new Map(table.map(([name, , risk]) => [name!, risk!])),
    threshold: computed ? await figure(page, "Threshold now") : undefined,
  };
}

/** Asserts that a query's result has just the series shown, with their values. */
function assertReturns(result: any[], shown: Map<string, string>) {
  assert.equal(result.length, shown.size);
  for (const [name, text] of shown) {
    const isNamed = ({ metric }: any) => shown.size === 1 || Object.entries(metric).some((pair) => pair.join("=") === name);
    const { value, values } = result.find(isNamed);
    assertShows(text, Number((value ?? values.at(-1))[1].replace("Inf", "Infinity")));
  }
}

async function save(page: Page, name: string): Promise<{ text: string; path: string }> {
  const [text, path] = [await copy(page, name), join(folder, name)];
  writeFileSync(path, text);
  await settle(page);
  return { text, path };
}

async function checkPanel(s: Suite, page: Page, { now, chart, threshold }: Shown) {
  const { targets, fieldConfig } = JSON.parse((await save(page, "panel.json")).text);
  const names: string[] = [];
  for (const [i, { expr, legendFormat }] of targets.slice(0, 3).entries()) {
    const span = { query: expr, start: now - day, end: now + day, step: "1h" };
    const { result } = await s.api("/api/v1/query_range", span);
    for (const { metric, values } of result) {
      assert.equal(values.at(-1)[0], span.end);
      names.push(legendFormat.replace(/\{\{(\w+)\}\}/g, (_: string, label: string) => metric[label]));
    }
    // The figures are those of the page's own moment. A band too narrow to show is its median.
    const then = await s.api("/prism/api/v1/query_range", { ...span, now });
    assertReturns(then.result, new Map([...chart].map(([name, texts]) => [name, texts[i] ?? texts[0]!])));
  }
  assert.equal(targets.length, threshold ? 4 : 3);
  if (threshold) assertShows(threshold, Number((await s.api("/api/v1/query", { query: targets[3].expr, time: now })).result[1]));

  // Grafana draws a band only where the overrides name series exactly.
  const { overrides } = fieldConfig;
  assert.deepEqual(overrides.map((override: any) => override.matcher.options).sort(), names.sort());
  const fills = overrides.flatMap((override: any) => override.properties.filter(({ id }: any) => id === "custom.fillBelowTo"));
  assert.deepEqual(
    fills.map(({ value }: any) => value).sort(),
    names.filter((name) => name.endsWith("(low)")),
  );
}

/** The selector spelling is run by Prometheus where there is one. */
async function checkRules(s: Suite, page: Page, { now, risks }: Shown, prometheus?: Prometheus) {
  async function checkRule(url: string) {
    const { text, path } = await save(page, "rules.yml");
    execFileSync(binary, ["check", "rules", path]);
    const [rule] = parse(text).groups[0].rules;
    assert.equal(rule.alert, "Soon");
    async function run(query: string): Promise<any[]> {
      const reply = await (await fetch(`${url}/api/v1/query?${new URLSearchParams({ query, time: String(now) })}`)).json();
      assert.equal(reply.status, "success", reply.error);
      return reply.data.result;
    }
    assertReturns(await run(rule.expr.replace(/ (> 0\.7|<= 2d|<= 172800)$/, "")), risks);
    return (await run(rule.expr)).map(({ value }) => Number(value[1])).sort();
  }
  await page.getByRole("button", { name: "Alert rule" }).click();
  await fill(page, "Alert name", "Soon");
  const firing = await checkRule(s.prism.url);

  await page.getByRole("button", { name: "In Prometheus" }).click();
  const config = await save(page, "prometheus.yml");
  execFileSync("promtool", ["check", "config", config.path]);
  assert.equal(parse(config.text).remote_read[0].url, `${s.prism.url}/api/v1/read`);
  await prometheus?.configure(parse(config.text), "groups: []");
  assert.deepEqual(await checkRule((prometheus ?? s.prism).url), firing, "the two spellings agree");
  execFileSync("promtool", ["check", "rules", join(folder, "rules.yml")]);
}

async function checkTrigger(s: Suite, page: Page, { now }: Shown) {
  await page.getByRole("button", { name: "KEDA trigger" }).click();
  await fill(page, "Load per replica", "4");
  const { metadata } = parse((await save(page, "scaledobject.yml")).text).triggers[0];
  assert.deepEqual([metadata.serverAddress, metadata.threshold], [s.prism.url, "4"]);
  const shown = (await page.locator(".notice.success").innerText()).match(/returns (\S+) now/)![1];
  assertShows(shown, await s.value(metadata.query, now));
}

function sharedTests(s: Suite, upstream?: () => Prometheus) {
  for (const [name, params] of Object.entries(views)) {
    s.test(
      `the panel, the rules and the trigger return what was shown for ${name}`,
      async (page) => {
        await visit(page, s.prism, "", { ...params, horizon: "2d", range: "2d" });
        const shown = await readExplore(page);
        await goTo(page, "Take away");
        await checkPanel(s, page, shown);
        await checkRules(s, page, shown, upstream?.());
        await checkTrigger(s, page, shown);
      },
      clipboard,
    );
  }
}

describe("in front of Prometheus", () => {
  let prometheus: Prometheus;
  after(() => prometheus?.stop());
  const s = suite(async () => {
    prometheus = await startPrometheus();
    return ["serve", `--upstream.url=${prometheus.url}`];
  });
  sharedTests(s, () => prometheus);
});

describe("on the demo", () => {
  const demo = suite();
  sharedTests(demo);

  demo.test(
    "a query that is a condition is copied with its offset and all that stands around the call",
    async (page) => {
      const queries = [
        "prism_forecast(gpus_allocated offset 1h, 0, 0.99) < gpus_allocated",
        "abs(prism_anomaly_score(gpus_allocated[1w])) > 5",
      ];
      for (const query of queries) {
        await visit(page, demo.prism, "take-away", { query, as: "alert" });
        assert.equal(parse(await copy(page, "rules.yml")).groups[0].rules[0].expr, query);
      }
    },
    clipboard,
  );

  demo.test(
    "copying works without the clipboard API, as over plain HTTP",
    async (page) => {
      await visit(page, demo.prism, "take-away", { as: "keda" });
      await page.evaluate(() => Object.defineProperty(navigator.clipboard, "writeText", { value: undefined }));
      assert.equal(
        parse((await save(page, "scaledobject.yml")).text).triggers[0].metadata.query,
        "prism_peak(sum(gpus_allocated), 20m, 0.9)",
      );
    },
    clipboard,
  );
});
