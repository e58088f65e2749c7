import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { settle, visit } from "./harness";
import { assertShows, figure, fill, html, originOf, paramOf, pools, rows, suite } from "./suite";

const demo = suite();
const total = "sum(gpus_allocated)";

async function assertFigures(page: Page, series: string, window: string, threshold: number) {
  const now = await originOf(page);
  const expected = {
    Now: series,
    "Burst probability": `prism_burst_probability(${series}, ${window}, ${threshold})`,
    "Time to reach": `prism_time_until_above(${series}, ${window}, ${threshold})`,
    "Early estimate": `prism_time_until_above(${series}, ${window}, ${threshold}, 0.1)`,
    "Expected peak": `prism_peak(${series}, ${window})`,
  };
  for (const [title, query] of Object.entries(expected)) assertShows(await figure(page, title), await demo.value(query, now));
}

async function thresholdOf(page: Page): Promise<number> {
  return Number(await page.getByLabel("Threshold", { exact: true }).inputValue());
}

demo.test("the demo's root opens on a forecast", async (page) => {
  await page.goto(`${demo.prism.url}/`);
  await settle(page);
  assert.equal(page.url().split("?")[0], `${demo.prism.url}/prism/`);
  assert.equal(await page.getByRole("textbox", { name: "Query" }).innerText(), total);
  await assertFigures(page, total, "1d", await thresholdOf(page));
});

demo.test("the totals, the quietest stretch and the anomaly score are the functions'", async (page) => {
  const chat = 'sum(rate(requests_total{service="chat"}[5m]))';
  for (const [query, factor] of [
    [total, 24],
    [chat, 86400],
  ] as const) {
    await visit(page, demo.prism, "", { query, length: "3h" });
    const now = await originOf(page);
    const average = await demo.value(`prism_average(${query}, 1d)`, now);
    assertShows(await figure(page, "Average"), average);
    assertShows(await figure(page, "Total"), factor * average);
    assertShows(
      (await figure(page, "Quietest 3h")).replace("in ", ""),
      await demo.value(`prism_time_until_quietest(${query}, 1d, 3h)`, now),
    );
    assert(Math.abs(Number(await figure(page, "Anomaly score")) - (await demo.value(`prism_anomaly_score(${query})`, now))) <= 0.05);
  }
});

demo.test("a view reads its history from the upstream once", async (page) => {
  const fullReads = async () => (await demo.api("/prism/api/v1/status")).cache.misses;
  const before = await fullReads();
  await visit(page, demo.prism, "", { query: "max(gpus_pending)" });
  assert.equal(await fullReads(), before + 1);
});

demo.test("the chart reads out actual values before now, and the median and band after it", async (page) => {
  await visit(page, demo.prism, "", { range: "1d", horizon: "1d" });
  const now = await originOf(page);
  const area = (await page.locator(".hover").boundingBox())!;
  async function readAt(share: number) {
    await page.mouse.move(area.x + share * area.width, area.y + area.height - 4);
    return (await page.locator(".tooltip div > :last-child").innerText()).match(/-?[\d.]+/g)!;
  }
  const [actual, ...noBand] = await readAt(0.25);
  assertShows(actual, await demo.value(total, now - 12 * 3600));
  assert.deepEqual(noBand, []);

  const forecast = await readAt(0.75);
  for (const [i, level] of [0.5, 0.1, 0.9].entries())
    assertShows(forecast[i], await demo.value(`prism_forecast(${total}, 12h, ${level})`, now));
});

demo.test("the chart follows the window's height", async (page) => {
  await visit(page, demo.prism, "");
  await page.setViewportSize({ width: 1280, height: 500 });
  await settle(page);
  const [chart, area] = [(await page.locator(".chart").boundingBox())!, (await page.locator(".hover").boundingBox())!];
  assert(area.y + area.height < chart.y + chart.height);
});

demo.test("the threshold follows the pointer and the keys, and the address keeps it", async (page) => {
  await visit(page, demo.prism, "", { threshold: "58" });
  const line = page.getByRole("slider", { name: "Threshold line" });
  const [low, high] = [Number(await line.getAttribute("aria-valuemin")), Number(await line.getAttribute("aria-valuemax"))];
  const [box, area] = [(await line.boundingBox())!, (await page.locator(".hover").boundingBox())!];
  await page.mouse.move(box.x + 200, box.y + 8);
  await page.mouse.down();
  await page.mouse.move(box.x + 200, box.y + 8 + (13 * area.height) / (high - low), { steps: 5 });
  await settle(page);
  const dragged = await thresholdOf(page);
  assert.equal(Math.round(dragged), 45);
  await assertFigures(page, total, "1d", dragged);
  await page.mouse.up();
  assert.equal(await paramOf(page, "threshold"), String(dragged));

  await line.press("ArrowUp");
  assert.equal(await paramOf(page, "threshold"), "46");
  await page.getByRole("button", { name: "Horizon: shorter" }).click();
  await page.reload();
  await settle(page);
  await assertFigures(page, total, "12h", 46);
});

demo.test("several series are ranked, one can be selected, and HTML in a label stays text", async (page) => {
  await visit(page, demo.prism, "", { query: pools, threshold: "25" });
  const now = await originOf(page);
  const probabilities = await demo.values(`prism_burst_probability(${pools}, 1d, 25)`, now);
  const times = await demo.values(`prism_time_until_above(${pools}, 1d, 25)`, now);
  const table = await rows(page, "Series by urgency");
  assert.equal(table.length, 3);
  assert.equal(table[0]![0], `pool=${html}`, "only this pool has 25 GPUs");
  for (const [name, , probability, time] of table) {
    assertShows(probability, probabilities.get(name!.slice("pool=".length))!);
    assertShows(time, times.get(name!.slice("pool=".length))!);
  }
  await page.locator(".hover").press("ArrowLeft");
  assert((await page.locator(".tooltip").innerText()).includes(html));

  await page.getByRole("button", { name: "pool=research" }).click();
  await settle(page);
  await assertFigures(page, 'gpus_allocated{pool="research"}', "1d", 25);
});

demo.test("an example falls to a threshold, and Back returns from it", async (page) => {
  await visit(page, demo.prism, "");
  await page.getByRole("link", { name: "Disks running out" }).click();
  await settle(page);
  const soonest = await demo.value(`min(prism_time_until_below(${await paramOf(page, "query")}, 3d, 0))`, await originOf(page));
  assert(Number.isFinite(soonest));
  assertShows(await figure(page, "Time to reach"), soonest);

  await page.goBack();
  await settle(page);
  assert.equal(await page.getByRole("textbox", { name: "Query" }).innerText(), total);
  await assertFigures(page, total, "1d", await thresholdOf(page));
});

demo.test("a threshold that is a vector gives each series its own", async (page) => {
  const call = "prism_burst_probability(gpus_allocated, 1d, 0.8 * gpus_total)";
  await visit(page, demo.prism, "", { query: call });
  const now = await originOf(page);
  const [limits, probabilities] = [await demo.values("0.8 * gpus_total", now), await demo.values(call, now)];
  const table = await rows(page, "Series by urgency");
  assert.equal(table.length, 3);
  for (const [name, , limit, probability] of table) {
    assertShows(limit, limits.get(name!.slice("pool=".length))!);
    assertShows(probability, probabilities.get(name!.slice("pool=".length))!);
  }
});

demo.test("a query with a prism call shows its own result, and lends its window and threshold", async (page) => {
  const query = `100 * prism_burst_probability(${total}[14d:], 6h, 40)`;
  await visit(page, demo.prism, "", { query });
  assertShows((await rows(page, "The query's series"))[0]![1], await demo.value(query, await originOf(page)));
  assert.equal(await thresholdOf(page), 40);
  assertShows(await figure(page, "Expected peak"), await demo.value(`prism_peak(${total}[14d:], 6h)`, await originOf(page)));
});

demo.test("warnings, errors and an empty result are shown as text", async (page) => {
  await visit(page, demo.prism, "", { query: `(${pools} unless gpus_total)[2h:]` });
  assert.match(await page.locator(".notice.warning").innerText(), /history.*<img src=x/);

  await visit(page, demo.prism, "", { query: 'gpus_total "<b>x</b>"' });
  assert.match(await page.getByRole("alert").innerText(), /parse error: .*<b>x<\/b>/);

  await visit(page, demo.prism, "", { query: "no_such_metric" });
  await page.getByText("Nothing to forecast").waitFor();
});

demo.test("a refused horizon and a lost connection can be recovered from", async (page) => {
  await visit(page, demo.prism, "");
  await fill(page, "Horizon", "2y");
  assert.match(await page.getByRole("alert").innerText(), /--query.max-horizon/);

  await page.route("**/query_range", (route) => route.abort());
  await fill(page, "Horizon", "");
  await page.getByText("prism did not answer").waitFor();
  await page.unroute("**/query_range");
  await page.getByRole("button", { name: "Try again" }).click();
  await settle(page);
  await assertFigures(page, total, "1d", await thresholdOf(page));
});
