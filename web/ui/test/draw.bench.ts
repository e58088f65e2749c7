// Times how long Explore takes to draw 200 series once their reply has arrived, how soon a fresh demo shows a forecast, and how long other questions take.
import assert from "node:assert/strict";
import { availableParallelism } from "node:os";
import type { Page } from "playwright-core";
import { launchBrowser, openTab, settle, startPrism, visit } from "./harness";

const seriesCount = 200;
const runs = 5;
const targetMs = 1000;

/** Three metrics of 64 GPUs, and one of eight. All are noisy, which makes for the most drawing. */
const query = ["GPU_UTIL", "GPU_TEMP", "POWER_USAGE", 'GPU_UTIL{gpu="0"}']
  .map((metric, i) => `label_replace(max by (UUID) (DCGM_FI_DEV_${metric}), "part", "${i}", "", "")`)
  .join(" or ");

/** Each is asked of one series and of all 200, or of a small job and a large one. */
const questions: [path: string, params: Record<string, string>][] = [
  ...["sum(gpus_allocated)", query].flatMap((series): [string, Record<string, string>][] => [
    ["", { query: `prism_average(${series}, 7d)` }],
    ["", { query: `prism_trough(${series}, 1d)` }],
    ["", { query: `prism_time_until_spent(${series}, 7d, 1e7)` }],
    ["", { query: `prism_time_until_quietest(${series}, 7d, 2h)` }],
    ["", { query: `prism_anomaly_score(${series})` }],
    ["plan", { query: series }],
  ]),
  ["instances", { workload: "resnet50" }],
  ["instances", { workload: "llama3-70b", method: "full", tokens: "10B" }],
];

/** Runs in the page. Resolves, once a frame with that many lines is out, to its time since the last byte of the lines' reply, the largest. */
function watchForLines(count: number) {
  const drawn = new Promise<{ ms: number; bytes: number }>((resolve) => {
    new MutationObserver((_, observer) => {
      if (!document.querySelector(`[data-lines="${count}"]`)) return;
      observer.disconnect();
      requestAnimationFrame(() =>
        setTimeout(() => {
          // Reading a pixel makes the browser finish any drawing that it has put off.
          document.querySelector("canvas")!.getContext("2d")!.getImageData(0, 0, 1, 1);
          const replies = performance.getEntriesByType("resource") as PerformanceResourceTiming[];
          const reply = replies.reduce((a, b) => (b.decodedBodySize > a.decodedBodySize ? b : a));
          resolve({ ms: performance.now() - reply.responseEnd, bytes: reply.decodedBodySize });
        }),
      );
    }).observe(document, { subtree: true, attributes: true, childList: true });
  });
  Object.assign(window, { drawn });
}

async function timeDrawing(page: Page, address: string): Promise<{ ms: number; bytes: number }> {
  await page.addInitScript(watchForLines, seriesCount);
  await page.goto(address);
  await settle(page);
  await page.locator(`[data-lines="${seriesCount}"]`).waitFor();
  return page.evaluate("window.drawn");
}

const browser = await launchBrowser();
const started = performance.now();
const prism = await startPrism(["demo"]);
try {
  const { page } = await openTab(browser, prism);
  await page.goto(`${prism.url}/prism/`);
  await settle(page);
  console.log(`Chromium ${browser.version()} without a GPU, ${availableParallelism()} cores`);
  console.log(`From starting prism demo to a drawn forecast: ${Math.round(performance.now() - started)} ms`);

  for (const deviceScaleFactor of [1, 2]) {
    const results = [];
    for (let run = 0; run < runs; run++) {
      const { page } = await openTab(browser, prism, { deviceScaleFactor });
      results.push(await timeDrawing(page, `${prism.url}/prism/?${new URLSearchParams({ query })}`));
      await page.close();
    }
    const times = results.map(({ ms }) => Math.round(ms)).sort((a, b) => a - b);
    const median = times[runs >> 1]!;
    const size = `${(results[0]!.bytes / 1e6).toFixed(1)} MB of JSON`;
    console.log(
      `${seriesCount} series (${size}) at pixel ratio ${deviceScaleFactor}: median ${median} ms, slowest of ${runs} ${times.at(-1)} ms; target ${targetMs} ms`,
    );
    if (median >= targetMs) process.exitCode = 1;
  }

  for (const [path, params] of questions) {
    const { page } = await openTab(browser, prism);
    const opened = performance.now();
    await visit(page, prism, path, params);
    const ms = Math.round(performance.now() - opened);
    assert.deepEqual(await page.getByRole("alert").allInnerTexts(), []);
    console.log(`/prism/${path} ${Object.values(params).join(" ").replace(query, "200 series")}: ${ms} ms`);
    await page.close();
  }
} finally {
  await Promise.all([browser.close(), prism.stop()]);
}
