// The pages keep the user's question, on the demo and in front of a real Prometheus.
import assert from "node:assert/strict";
import { after, describe } from "node:test";
import type { Page } from "playwright-core";
import { parse } from "yaml";
import { settle, visit } from "./harness";
import { startPrometheus, type Prometheus } from "./programs";
import {
  assertShows,
  card,
  clipboard,
  copy,
  errorOf,
  field,
  figure,
  fill,
  goTo,
  originOf,
  paramOf,
  rows,
  submit,
  suite,
  type Suite,
} from "./suite";

const total = "sum(gpus_allocated)";
const disks = "min by (mountpoint) (node_filesystem_avail_bytes)";
const zone = "--forecast.timezone=Pacific/Auckland";

async function questionOf(page: Page): Promise<string[]> {
  await settle(page);
  const direction = page.getByRole("group", { name: "Direction" }).getByRole("button", { pressed: true });
  return Promise.all([field(page, "Horizon").inputValue(), field(page, "Threshold").inputValue(), direction.innerText()]);
}

async function copiedRule(page: Page, place = "In prism") {
  await page.getByRole("button", { name: "Alert rule" }).click();
  await page.getByRole("button", { name: place }).click();
  return parse(await copy(page, "rules.yml")).groups[0].rules[0];
}

/** Asserts that Why and Trust are about the series that Explore's figures are. */
async function assertFocus(page: Page, name: string) {
  assert(
    (
      await card(page, /^(Rising|Falling) to/)
        .locator(".card-title")
        .innerText()
    ).endsWith(`: ${name}`),
  );
  assert.equal(await card(page, "Forecast").locator(".legend li", { hasText: name }).count(), 1);
  for (const title of ["Why", "Trust"]) {
    await goTo(page, title);
    assert.equal(await field(page, "Series").locator("option:checked").innerText(), name);
  }
}

/** `shards` is a query of over 500 series at 10, of which shard 333 is at 90. */
function sharedTests(s: Suite, shards: string) {
  s.test(
    "a call's computed threshold and its comparison reach every page and snippet",
    async (page) => {
      await visit(page, s.prism, "", { query: total, horizon: "3h", threshold: "7" });
      await submit(page, `prism_time_until_below(${disks}, 14d, 5 * 1024^3) < 2d`);
      assert.deepEqual(await questionOf(page), ["14d", "5Gi", "Below"]);
      assert.match(await card(page, "Falling to 5 GiB").innerText(), /expected to get there within 2d/);
      assertShows(
        await figure(page, "Time to reach"),
        await s.value(`min(prism_time_until_below(${disks}, 14d, 5 * 2^30))`, await originOf(page)),
      );
      await goTo(page, "Take away");
      assert.equal(JSON.parse(await copy(page, "panel.json")).fieldConfig.defaults.thresholds.steps[1].value, 5 * 2 ** 30);
      assert.equal((await copiedRule(page)).expr, `prism_time_until_below(${disks}, 2w, 5 * 1024 ^ 3, 0.5) < 2d`);
      assert.match((await copiedRule(page, "In Prometheus")).expr, /forecast\{.*prism_threshold="5368709120".*\}\) < 172800$/);

      const call = `prism_burst_probability(${total}, 6h, 0.9 * scalar(sum(gpus_total)))`;
      await goTo(page, "Explore");
      await submit(page, `${call} > 0.3 unless vector(1) == 0`);
      const now = await originOf(page);
      assert.deepEqual(await questionOf(page), ["6h", "0.9 * scalar(sum(gpus_total))", "Above"]);
      assertShows(await figure(page, "Threshold now"), await s.value("0.9 * sum(gpus_total)", now));
      assertShows(await figure(page, "Burst probability"), await s.value(call, now));
      assert.match(await page.locator('dt:text-is("Early estimate") ~ .hint').innerText(), /30%|already/);
      await goTo(page, "Take away");
      assert.equal((await copiedRule(page)).expr, `${call} > 0.3 unless vector(1) == 0`);
      await fill(page, "Chance", "45%");
      assert.equal((await copiedRule(page)).expr, `${call} > 0.45 unless vector(1) == 0`);
    },
    clipboard,
  );

  s.test(
    "a call's window and quantile reach the trigger, whose query returns the figure shown",
    async (page) => {
      await visit(page, s.prism, "", { query: `ceil(prism_peak(${total}, 5m, 0.95) / 4)` });
      const [now, detail] = [await originOf(page), await page.locator('dt:text-is("Expected peak") ~ .hint').innerText()];
      await goTo(page, "Take away");
      const rule = await copiedRule(page);
      assert.deepEqual([rule.expr, rule.for], [`prism_peak(${total}, 5m, 0.95) > ${await paramOf(page, "threshold")}`, "1m"]);
      await page.getByRole("button", { name: "KEDA trigger" }).click();
      const { query } = parse(await copy(page, "scaledobject.yml")).triggers[0].metadata;
      assert.equal(query, `prism_peak(${total}, 5m, 0.95)`);
      assertShows(detail.replace("95% sure to stay within ", ""), await s.value(query, now));
    },
    clipboard,
  );

  s.test("an edit keeps the question, and a suggested threshold stays put and is in the link", async (page) => {
    await visit(page, s.prism, "", { query: 'gpus_allocated{pool="research"}' });
    const [, suggested] = await questionOf(page);
    assert.equal(await paramOf(page, "threshold"), suggested);
    await fill(page, "Horizon", "2h");
    assert.deepEqual(await questionOf(page), ["2h", suggested, "Above"]);

    await fill(page, "Threshold", "1G");
    await page.getByRole("button", { name: "Below" }).click();
    await submit(page, 'gpus_allocated{pool="training"');
    await submit(page, 'gpus_allocated{pool="training"}');
    assert.deepEqual(await questionOf(page), ["2h", "1G", "Below"]);

    await submit(page, 'prism_burst_probability(gpus_allocated{pool="training"}, 1h, 20)');
    await fill(page, "Threshold", "9");
    await page.getByText("take the place of the query's threshold of 20").waitFor();
    await page.getByRole("button", { name: "Follow the query" }).click();
    assert.deepEqual(await questionOf(page), ["1h", "20", "Above"]);
  });

  s.test("with no disk full in time the nearest is named everywhere, and the table sorts", async (page) => {
    await visit(page, s.prism, "", { query: disks, threshold: "0", direction: "below", horizon: "1h" });
    assert.match(await card(page, "Falling to 0 B").innerText(), /None of \d+ is expected to get there within 1h\. Nearest/);
    const { result } = await s.api("/api/v1/query", {
      query: `bottomk(1, prism_trough(${disks}, 1h) / ${disks})`,
      time: await originOf(page),
    });
    const sizes = async () =>
      (await rows(page, "Series by urgency")).map(([, now]) => parseFloat(now!) * (now!.endsWith(" TB") ? 1000 : 1));
    assert.match((await rows(page, "Series by urgency"))[0]![1]!, /^[\d.]+ [GT]B$/);
    for (const sign of [1, -1]) {
      await page.getByRole("group", { name: "Series by urgency" }).getByRole("button", { name: "Now" }).click();
      assert.deepEqual(
        await sizes(),
        (await sizes()).sort((a, b) => sign * (a - b)),
      );
    }
    await assertFocus(page, `mountpoint=${result[0].metric.mountpoint}`);
  });

  s.test("History changes what is learned from, and a vanished series is not replaced", async (page) => {
    await visit(page, s.prism, "why", { query: total });
    await fill(page, "History", "5d");
    await card(page, "Periods")
      .getByText(/rhythms in 5d/)
      .waitFor();
    await goTo(page, "Take away");
    assert.match(await page.locator("pre").innerText(), /\(sum\(gpus_allocated\)\)\[5d:\]/);

    await visit(page, s.prism, "trust", { query: "gpus_allocated", series: '{pool="gone"}' });
    await page.getByText("which the query no longer returns").waitFor();
    assert.equal(await page.locator(".chart").count(), 0);
    await page.getByRole("button", { name: "Show the live series" }).click();
    await page.locator(".chart").waitFor();
  });

  s.test("Trust shows the server's score of the forecast that it draws", async (page) => {
    const query = `(${total})[14d:1h]`;
    await visit(page, s.prism, "trust", { query, ago: "2d" });
    const origin = await originOf(page);
    const [{ origins, scores }] = await s.api("/prism/api/v1/backtest", { query, origin, time: origin + 2 * 86400 });
    assert.equal(origins, 1);
    assertShows(await figure(page, "Error"), scores[0].error);
    assertShows(await figure(page, "In the 80% band"), scores[0].coverage);
  });

  s.test(
    "what is typed is read as meant, or refused beside its field",
    async (page) => {
      await visit(page, s.prism, "take-away", { query: "gpus_allocated / gpus_total", as: "alert" });
      // Each is copied straight from the field, without Enter.
      const typed = [
        ["Threshold", "20Gi", ", 21474836480)"],
        ["Threshold", "50,000", ", 50000)"],
        ["Threshold", "90%", ", 0.9)"],
        ["Look ahead", "1.5d", ", 1d12h,"],
        ["Look ahead", "2d 12h", ", 2d12h,"],
      ] as const;
      for (const [label, text, expected] of typed) {
        await field(page, label).fill(text);
        assert((await copy(page, "rules.yml")).includes(expected), text);
      }
      await page.getByRole("button", { name: "In Prometheus" }).click();
      const refused = [
        ["Look ahead", "1M", /minutes as 1m/],
        ["Horizon", "soon", /Give a duration/],
        ["Threshold", "1,5", /with a point/],
        ["Chance", "0.7", /70%/],
        ["prism's address", "prism:9097", /http:\/\//],
      ] as const;
      for (const [label, text, advice] of refused) {
        await fill(page, label, text);
        assert.match(await errorOf(page, label), advice);
        assert.equal(await page.getByRole("button", { name: /^Copy / }).count(), 0, "the old value could be copied");
        await fill(page, label, "");
        await settle(page);
      }
      await visit(page, s.prism, "", { query: total, threshold: "90%" });
      assert.match(await errorOf(page, "Threshold"), /not a share/);
    },
    clipboard,
  );

  s.test("Why counts weekdays in prism's time zone", async (page) => {
    await visit(page, s.prism, "why", { query: total });
    const [{ shapes }] = await s.api("/prism/api/v1/explain", { query: total, time: await originOf(page) });
    const weekday = new Intl.DateTimeFormat("en", { weekday: "long", timeZone: "Pacific/Auckland" });
    assert(shapes.length > 0);
    for (const [i, { days }] of shapes.entries()) {
      const shown = await page
        .locator(".weekdays")
        .nth(i)
        .locator(".seen")
        .evaluateAll((all: HTMLElement[]) => all.map(({ title }) => title));
      assert.deepEqual(
        new Set(shown.map((title) => title.match(/\w+day/)![0])),
        new Set(days.map((day: number) => weekday.format(1000 * day))),
      );
    }
  });

  s.test("Instances drops a calibration with its job, and uses the share of what was just typed", async (page) => {
    const firstTime = async () => (await settle(page), (await rows(page, "Ranked instances"))[0]![1]!.split("\n")[0]);
    const expectedTime = async (form: Record<string, string>) =>
      (await s.api("/prism/api/v1/recommend", form)).recommendations[0].total_seconds.value;
    const calibration = { "calibrate.gpu": "V100", "calibrate.throughput": "90" };
    await visit(page, s.prism, "instances", calibration);
    assertShows(await firstTime(), await expectedTime({ workload: "resnet50", ...calibration }));
    const workload = (await s.api("/prism/api/v1/recommend/options")).workloads.find(({ name }: any) => name !== "resnet50").name;
    await field(page, "Workload").selectOption(workload);
    await fill(page, "Samples per epoch", "5,000,000");
    await fill(page, "Deadline", "10d 12h");
    assertShows(await firstTime(), await expectedTime({ workload, samples: "5000000", deadline: "252h" }));
    assert(await field(page, "Throughput").isVisible(), "the section closed by itself");
    await fill(page, "Deadline", "1M");
    assert.match(await errorOf(page, "Deadline"), /1M|1m/);

    const benchmarks = (await s.api("/prism/api/v1/ioshare/options")).workloads;
    const { name } = benchmarks.find((w: any) => w.settings.some((setting: any) => setting.choices?.includes("npy")));
    const accelerators = 8;
    await field(page, "Benchmark").selectOption({ label: name });
    await page.getByText("More settings").click();
    await field(page, "Format").selectOption({ label: "npy" });
    await settle(page);
    const before = await figure(page, "Waiting for storage");
    await field(page, "Accelerators").fill(String(accelerators));
    await page.getByRole("button", { name: "Use in the ranking" }).click();
    await settle(page);
    const { io_share_pct } = await s.api("/prism/api/v1/ioshare", { workload: name, accelerators, "setting.format": "npy" });
    assertShows(await field(page, "I/O share").and(page.locator("input")).inputValue(), io_share_pct.value / 100);
    assert.notEqual(await paramOf(page, "io-share"), before);
  });

  s.test(
    "on a phone the ranking shows time, cost and the price's date",
    async (page) => {
      await visit(page, s.prism, "instances");
      const [best] = (await s.api("/prism/api/v1/recommend", { workload: "resnet50" })).recommendations;
      const cell = (title: string) => page.locator(`td[data-title="${title}"]`).first();
      assert((await cell("Per hour").innerText()).includes(best.price_date));
      for (const title of ["Time", "Cost", "Per hour"]) {
        const { x, width } = (await cell(title).boundingBox())!;
        assert(x + width <= 390, title);
      }
    },
    { viewport: { width: 390, height: 740 } },
  );

  s.test("the editor completes functions and metrics, and marks only real errors", async (page) => {
    await visit(page, s.prism, "", { query: "" });
    async function complete(typed: string, offered: string) {
      await page.keyboard.type(typed);
      await page.getByRole("option", { name: offered }).click();
    }
    await complete("prism_pe", "prism_peak");
    await page.keyboard.type("gpus_allo");
    await page.getByRole("option", { name: "gpus_allocated" }).waitFor();
    await page.keyboard.press("Tab");
    await complete("{poo", "pool");
    await page.keyboard.type('="research"}');
    const editor = page.getByRole("textbox", { name: "Query" });
    assert.equal(await editor.innerText(), 'prism_peak(gpus_allocated{pool="research"})');

    const marks = page.locator(".cm-lintRange-error");
    await marks.first().waitFor();
    const linted = page.waitForResponse((reply) => reply.url().endsWith("/describe") && reply.ok());
    await page.keyboard.type(", 2h");
    await linted;
    await marks.first().waitFor({ state: "detached" });
    await page.keyboard.press("Enter");
    await card(page, "Query result").waitFor();
    assert.equal(await paramOf(page, "query"), 'prism_peak(gpus_allocated{pool="research"}, 2h)');
  });

  s.test("an error offers only what can help", async (page) => {
    await visit(page, s.prism, "", { query: `${total} +`, history: "5d" });
    assert.match(await page.getByRole("alert").innerText(), /parse error/);
    assert.deepEqual(await page.getByRole("alert").getByRole("button").allInnerTexts(), []);
    await page.route("**/query_range", (route) => route.abort());
    await submit(page, total);
    assert.deepEqual(await page.getByRole("alert").getByRole("button").allInnerTexts(), ["Try again"]);
  });

  s.test(
    "two rules of one name are copied as two groups",
    async (page) => {
      await visit(page, s.prism, "take-away", { query: total, as: "alert", threshold: "30" });
      const group = async () => parse(await copy(page, "rules.yml")).groups[0];
      const first = await group();
      await fill(page, "Threshold", "40");
      const second = await group();
      assert.equal(first.rules[0].alert, second.rules[0].alert);
      assert.notEqual(first.name, second.name);
    },
    clipboard,
  );

  s.test(
    "on a phone the series' table shows every figure, and sorts",
    async (page) => {
      await visit(page, s.prism, "", { query: "gpus_allocated" });
      const table = page.getByRole("group", { name: "Series by urgency" });
      assert(await table.evaluate(({ scrollWidth, clientWidth }) => scrollWidth <= clientWidth));
      await table.getByRole("button", { name: "Series" }).click();
      assert.deepEqual(
        (await rows(page, "Series by urgency")).map(([name]) => name),
        ["pool=inference", "pool=research", "pool=training"],
      );
    },
    { viewport: { width: 390, height: 740 } },
  );

  s.test("beyond 500 series the chart shows the one that the figures do", async (page) => {
    await visit(page, s.prism, "", { query: shards, threshold: "50", horizon: "30m" });
    assert.equal(await figure(page, "Now"), "90");
    await page.locator(".hover").press("ArrowLeft");
    assert.match(await page.locator(".tooltip").innerText(), /shard=333\s+90/);
    await assertFocus(page, "shard=333");
  });
}

describe("on the demo", () => {
  const copies = [..."abcdefgh"].map((copy) => `label_replace(0 * DCGM_FI_DEV_GPU_UTIL + 10, "shard", "${copy}$1", "UUID", "(.*)")`);
  const shards = `max by (shard) (${copies.join(" or ")} or label_replace(vector(90), "shard", "333", "", ""))[3h:]`;
  sharedTests(
    suite(() => ["demo", zone]),
    shards,
  );
});

describe("in front of Prometheus", () => {
  let prometheus: Prometheus;
  after(() => prometheus?.stop());
  const s = suite(async () => {
    prometheus = await startPrometheus();
    return ["serve", `--upstream.url=${prometheus.url}`, zone];
  });
  sharedTests(s, "shard_load[3h]");

  s.test("the working days of New Zealand are Monday to Friday", async (page) => {
    await visit(page, s.prism, "why", { query: total });
    assert.equal((await page.locator(".weekdays").first().locator(".seen").allInnerTexts()).join(""), "MTWTF");
  });

  s.test("the nearest of 40 disks is the one that fills fastest", async (page) => {
    await visit(page, s.prism, "", { query: "node_filesystem_avail_bytes", threshold: "0", direction: "below" });
    await page.getByText("None of 40 is expected to get there within 1d. Nearest: mountpoint=/disk23").waitFor();
  });

  s.test("Trust scores an hourly series on its readings, and not on values held between them", async (page) => {
    await visit(page, s.prism, "trust", { query: "hourly_jobs", ago: "2d" });
    const origin = await originOf(page);
    async function hourly(query: string): Promise<number[]> {
      const { result } = await s.api("/api/v1/query_range", {
        query,
        start: (Math.floor(origin / 3600) + 1) * 3600,
        end: origin + 86400,
        step: 3600,
      });
      return result[0].values.map(([, value]: string[]) => Number(value));
    }
    const quantile = (level: number) => hourly(`prism_forecast(hourly_jobs @ ${origin}, 0, ${level})`);
    const [actual, low, median, high] = await Promise.all([hourly("hourly_jobs"), quantile(0.1), quantile(0.5), quantile(0.9)]);
    assert.equal(actual.length, 24);
    assertShows(await figure(page, "Error"), actual.reduce((sum, value, i) => sum + Math.abs(value - median[i]!), 0) / 24);
    const slack = (i: number) => 1e-3 * (high[i]! - low[i]!);
    assertShows(
      await figure(page, "In the 80% band"),
      actual.filter((v, i) => v >= low[i]! - slack(i) && v <= high[i]! + slack(i)).length / 24,
    );
  });
});
