import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { day } from "../src/lib/duration";
import { settle, visit } from "./harness";
import { scratchFolder } from "./programs";
import { html, originOf, suite } from "./suite";

const folder = scratchFolder();
const start = Math.floor(Date.now() / 1000) + 2 * day;
const demo = suite(() => {
  const times = { start: new Date(1000 * start).toISOString(), end: new Date(1000 * (start + day)).toISOString() };
  writeFileSync(`${folder}/events.yml`, JSON.stringify({ events: [{ name: html, match: '{pool="research"}', factor: 2, ...times }] }));
  return ["demo", `--forecast.events=${folder}/events.yml`, "--forecast.holidays=US"];
});

demo.test("the chart marks the events of the series in focus, at their time", async (page) => {
  await visit(page, demo.prism, "", { query: "max by (pool) (gpus_allocated)", series: '{pool="research"}', range: "4d", horizon: "4d" });
  const [area, mark] = [(await page.locator(".hover").boundingBox())!, (await page.locator(".occasion.event").boundingBox())!];
  const daysAt = (x: number) => (8 * (x - area.x)) / area.width - 4;
  assert(Math.abs(daysAt(mark.x) - (start - (await originOf(page))) / day) < 0.03);
  assert(Math.abs(daysAt(mark.x + mark.width) - daysAt(mark.x) - 1) < 0.03);
  await page.mouse.move(mark.x + mark.width / 2, area.y + area.height / 3);
  assert.equal(await page.locator(".tooltip p", { hasText: html }).innerText(), `${html}, × 2`);

  await page.getByRole("button", { name: "pool=training" }).click();
  await settle(page);
  assert.equal(await page.locator(".occasion.event").count(), 0);
});

demo.test("Plan marks holidays for the sum as for one series", async (page) => {
  for (const series of ["sum", '{pool="training"}']) {
    await visit(page, demo.prism, "plan", { query: "max by (pool) (gpus_allocated)", "plan.horizon": "120d", "plan.series": series });
    await page.locator(".occasion.holiday").first().waitFor();
  }
});

demo.test("the chart marks holidays", async (page) => {
  // No four months pass without a holiday in the US.
  await visit(page, demo.prism, "", { range: "1d", horizon: "120d" });
  const now = await originOf(page);
  const [{ entries }] = await demo.api("/prism/api/v1/calendar", { query: "sum(gpus_allocated)", start: now, end: now + 120 * day });
  const names = await page.locator(".occasion.holiday").allInnerTexts();
  assert(entries.length > 0 && names.length >= entries.length);
  assert(entries.some(({ name }: any) => names.includes(name)));
});
