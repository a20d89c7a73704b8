// Prints what the page costs at 2,000 nodes, as CPU time of its main thread, which other load changes little.

import { Browser } from "./browser.mjs";
import { startCrowd } from "./crowd.mjs";
import { withProject } from "./project.mjs";

const browser = new Browser();
await withProject(async (project) => {
  await startCrowd(project);
  const page = await browser.newPage();
  await page.send("Performance.enable", { timeDomain: "threadTicks" });
  const used = async () =>
    (await page.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
  const measure = async (name, act) => {
    const before = await used();
    await act();
    await page.run(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
    console.log(`${name}: ${Math.round(((await used()) - before) * 1000)} ms`);
  };
  await page.visit(project.url);
  await page.type(project.token);
  await measure("load the grid", () => page.press("Enter").then(() => page.has("#grid-body .row")));
  await measure("show a change", () =>
    project.call("pause", { nodes: ["ods_0"] }).then(() => page.shows("#grid .tag", ["paused"])),
  );
  await measure("scroll to a new screen", () => page.run(() => document.getElementById("grid").scrollTo(0, 30000)));
  await measure("draw the graph", () => page.run(() => document.getElementById("show-graph").click()));
}).finally(() => browser.close());
