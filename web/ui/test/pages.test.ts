import assert from "node:assert/strict";
import { pageTitles } from "../src/lib/pages";
import { settle, visit } from "./harness";
import { assertShows, card, errorOf, figure, fill, html, originOf, paramOf, pools, rows, suite } from "./suite";

const demo = suite();

demo.test("Why shows the chosen series' story, components, shapes, periods and weights", async (page) => {
  // Kubernetes series often have a label named component, as prism_components' results do.
  const query = `label_replace(${pools}, "component", "api", "", "")`;
  await visit(page, demo.prism, "why", { query, series: '{cluster="synthetic", component="api", job="scheduler", pool="research"}' });
  await page.getByLabel("Series").selectOption({ label: `pool=${html}` });
  await settle(page);
  const now = await originOf(page);

  const area = (await page.locator(".hover").boundingBox())!;
  await page.mouse.move(area.x + area.width / 2, area.y + 10);
  const { result } = await demo.api("/api/v1/query", { query: `prism_components(${query}, 12h)`, time: now });
  const reading = (name: string) => page.locator(`.tooltip-name:text-is("${name}") + span`).innerText();
  for (const name of ["level", "daily"]) {
    assertShows(await reading(name), Number(result.find(({ metric }: any) => metric.pool === html && metric.component === name).value[1]));
  }
  assertShows(await reading("median"), (await demo.values(`prism_forecast(${query}, 12h)`, now)).get(html)!);

  const explained = (await demo.api("/prism/api/v1/explain", { query, time: now })).find(({ metric }: any) => metric.pool === html);
  assert(explained.story.length > 1);
  assert.deepEqual(
    await card(page, "In words").locator("li").allInnerTexts(),
    explained.story.map(({ text }: any) => text),
  );
  const lists: [string, string, number[]][] = [
    ["Learned shapes", "strong", explained.shapes.map((shape: any) => shape.share)],
    ["Periods", ".bar-value", explained.periods.map((period: any) => period.strength)],
    ["Weights", ".bar-value", explained.weights.map((weight: any) => weight.share)],
  ];
  for (const [title, selector, shares] of lists) {
    const shown = await card(page, title).locator(selector).allTextContents();
    assert(shown.length > 0 && shown.length === shares.length, title);
    shares.forEach((share, i) => assertShows(shown[i], share));
  }
  assert.match(await card(page, "Periods").innerText(), /Every 1d/);
});

demo.test("Trust moves the origin, and lists the backtest", async (page) => {
  await visit(page, demo.prism, "trust", { query: pools, ago: "2d" });
  assert.equal(await page.getByLabel("Series").locator("option:checked").innerText(), `pool=${html}`);
  const now = (await originOf(page)) + 2 * 86400;
  const slider = page.getByRole("slider", { name: "Origin" });
  const step = Number(await slider.getAttribute("step"));
  await slider.press("ArrowLeft");
  await settle(page);
  const origin = await originOf(page);
  assert.equal(origin, now - 2 * 86400 - step);
  assert.equal(await paramOf(page, "ago"), `2d${step / 60}m`);

  const backtest = (await demo.api("/prism/api/v1/backtest", { query: pools, time: now })).find(({ metric }: any) => metric.pool === html);
  const table = await rows(page, "Scores");
  assert.deepEqual(
    table.map(([method]) => method),
    ["prism", "seasonal naive", "predict_linear"],
  );
  table.forEach(([, ...cells], row) => {
    const { error, pinball, coverage, burst_recall, burst_precision } = backtest.scores[row];
    [error, pinball, coverage, burst_recall, burst_precision].forEach((value, i) => assertShows(cells[i], value));
  });
  await page.getByText(backtest.verdict).waitFor();
});

demo.test("Instances ranks the job in the form, with the I/O share beside it", async (page) => {
  async function assertRanking(form: Record<string, string>) {
    await settle(page);
    const { recommendations } = await demo.api("/prism/api/v1/recommend", form);
    const table = await rows(page, "Ranked instances");
    assert(table.length > 1 && table.length === recommendations.length);
    table.forEach((cells, i) => {
      const [, time, cost, price] = cells.map((cell) => cell.split("\n")[0]);
      assert.equal(cells[0]!.split("\n")[1], recommendations[i].instance);
      assertShows(price, recommendations[i].usd_per_hour);
      assertShows(time, recommendations[i].total_seconds.value);
      assertShows(cost, recommendations[i].total_cost_usd.value);
    });
    const plotted = (await page.locator(".point text").allTextContents()).join(" ").match(/\d+/g)!;
    assert.equal(plotted.length, table.length);
  }
  await visit(page, demo.prism, "instances");
  await assertRanking({ workload: "resnet50" });

  await fill(page, "Accelerators", "8");
  await settle(page);
  const share = await figure(page, "Waiting for storage");
  const workload = await page.getByLabel("Benchmark").locator("option:checked").innerText();
  assertShows(share, (await demo.api("/prism/api/v1/ioshare", { workload, accelerators: 8 })).io_share_pct.value / 100);
  await page.getByRole("button", { name: "Use in the ranking" }).click();
  await page.getByLabel("Workload").selectOption("your own");
  await page.getByLabel("Family").selectOption("transformer");
  await fill(page, "Parameters", "110M");
  await fill(page, "GFLOPs per sample", "212");
  await fill(page, "Samples per epoch", "1M");
  await fill(page, "Epochs", "30");
  await assertRanking({ family: "transformer", parameters: "110M", gflops: "212", samples: "1M", epochs: "30", "io-share": share });

  await fill(page, "Budget, $", "0.01");
  await page.getByText("No instance can run this job").waitFor();
  await fill(page, "Deadline", "<b>soon</b>");
  assert.match(await errorOf(page, "Deadline"), /<b>soon/);
});

demo.test("Instances ranks the tuning and the serving of a language model", async (page) => {
  async function assertBest(form: Record<string, string>, measure: string) {
    await settle(page);
    const [best] = (await demo.api("/prism/api/v1/recommend", form)).recommendations;
    const cells = (await rows(page, "Ranked instances"))[0]!;
    assert(cells[0]!.includes(best.instance) && cells.at(-1)!.toLowerCase().includes(best.setup.summary.toLowerCase()));
    assertShows(cells[1]!.split("\n")[0], best[measure].value);
    const caption = await page.locator(".cost-plot strong").innerText();
    for (const cell of cells.slice(1, 3)) assert(caption.includes(cell.split("\n")[0]!), `the plot shows what the table does: ${caption}`);
  }
  await visit(page, demo.prism, "instances");
  assert.equal(await page.getByLabel("Method").count(), 0);
  await page.getByLabel("Workload").selectOption("llama3-8b");
  await page.getByLabel("Method").selectOption("lora");
  await fill(page, "Tokens", "100M");
  await fill(page, "Sequence length", "4096");
  await assertBest({ workload: "llama3-8b", method: "lora", tokens: "100M", "sequence-length": "4096" }, "total_seconds");

  await page.getByLabel("Method").selectOption("serve");
  await fill(page, "Request rate", "300/min");
  await assertBest({ workload: "llama3-8b", method: "serve", tokens: "100M", rate: "300/min" }, "usd_per_million_tokens");

  const config = JSON.stringify({
    num_hidden_layers: 40,
    hidden_size: 5120,
    num_attention_heads: 32,
    intermediate_size: 14336,
    vocab_size: 131072,
  });
  await page.getByLabel("Workload").selectOption("a config.json");
  await page.getByLabel("config.json", { exact: true }).fill(config);
  await page.keyboard.press("Tab");
  await assertBest({ "model-config": config, method: "serve", tokens: "100M", rate: "300/min" }, "usd_per_million_tokens");
});

demo.test(
  "every page fits a narrow screen, keeps the query, and takes the theme",
  async (page) => {
    await visit(page, demo.prism, "", { query: pools });
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const dark = await background();
    for (const [path, title] of Object.entries(pageTitles).toReversed()) {
      await page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name: title }).press("Enter");
      await settle(page);
      assert.equal(await page.title(), `${title} · prism`);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, title);
      assert.equal(await page.getByRole("alert").count(), 0, title);
      assert.equal((await fetch(`${demo.prism.url}/prism/${path}`)).status, 200, "the server knows the page too");
    }
    assert.equal(await paramOf(page, "query"), pools);

    await page.getByRole("button", { name: "Switch to the light theme" }).click();
    await page.reload();
    await settle(page);
    assert.notEqual(await background(), dark);
  },
  { viewport: { width: 360, height: 740 }, colorScheme: "dark" },
);
