// Retakes the README's picture of the demo.
import { launchBrowser, openTab, startPrism, visit } from "./harness";

const [browser, prism] = await Promise.all([launchBrowser(), startPrism(["demo"])]);
try {
  const { page } = await openTab(browser, prism, { viewport: { width: 1200, height: 720 } });
  await visit(page, prism, "", { range: "2d" });
  await page.screenshot({ path: "../../docs/images/explore.png", fullPage: true });
} finally {
  await Promise.all([browser.close(), prism.stop()]);
}
