// Draws all that follows from the latest snapshot and the route, and turns the controls into routes.

import { rerunFailed } from "./actions.js";
import { messageOf } from "./api.js";
import { usualDays } from "./data.js";
import { field, part, toast } from "./dom.js";
import { addDays, counted, digits } from "./format.js";
import { drawGraph } from "./graph.js";
import { drawGrid } from "./grid.js";
import { lineageOf, matching, sorted, summaryDate } from "./model.js";
import { closePanel, drawPanel } from "./panel.js";
import { go, route } from "./route.js";
import { badge, statesByUrgency } from "./states.js";
import { drawAttention, drawChips } from "./summary.js";

/** @type {import("./data.js").Snapshot | null} */
let snapshot = null;

/** @param {import("./route.js").Route} shown */
function drawControls({ view, q, order, days, to, lineage }) {
  const graph = view === "graph";
  part("grid").hidden = graph;
  part("graph-view").hidden = !graph;
  part("show-grid").setAttribute("aria-pressed", String(!graph));
  part("show-graph").setAttribute("aria-pressed", String(graph));
  part("order").hidden = graph;
  part("days").hidden = graph;
  part("whole-graph").hidden = !lineage;
  if (field("search").value !== q) field("search").value = q;
  field("order").value = order;
  field("days").value = days;
  field("latest").disabled = !to;
  field("later").disabled = !to;
}

function draw() {
  if (!snapshot) return;
  const { change, grid, items, causes } = snapshot;
  const shown = route();
  const all = [...items.values()];
  drawControls(shown);
  drawPanel(items.get(shown.node), change.revision);
  drawAttention(causes, grid.notices);
  drawChips(all, summaryDate(grid), shown.state);
  let found = matching(all, shown);
  if (shown.view === "graph") {
    const root = items.get(shown.lineage);
    const related = lineageOf(root ? [root] : found);
    found = all.filter((item) => related.has(item));
    drawGraph(new Set(found), change.configuration);
  } else {
    drawGrid(sorted(found, shown.order), grid, change.running);
  }
  part("shown").textContent =
    (found.length < all.length ? `${digits(found.length)} of ` : "") + counted(all.length, "node");
  part("nothing").hidden = found.length > 0;
  part("nothing").textContent = all.length > 0 ? "No node matches." : "The configuration has no nodes yet.";
}

/** @param {import("./data.js").Snapshot} latest */
export function show(latest) {
  snapshot = latest;
  draw();
}

/** @param {number} direction */
function turnDates(direction) {
  if (!snapshot) return;
  const { dates, today } = snapshot.grid;
  const { to, days, view } = route();
  const next = addDays(to || dates[dates.length - 1], direction * (view === "graph" ? 1 : Number(days) || usualDays));
  go({ to: next >= addDays(today, -1) ? "" : next });
}

const focusView = () => part(route().view === "graph" ? "graph" : "grid").focus();

/** @type {Record<string, () => void>} */
const buttons = {
  "show-grid": () => go({ view: "", lineage: "" }),
  "show-graph": () => go({ view: "graph" }),
  "whole-graph": () => go({ lineage: "" }),
  "rerun-failed": () => rerunFailed().catch((error) => toast(messageOf(error))),
  earlier: () => turnDates(-1),
  later: () => turnDates(1),
  latest: () => go({ to: "" }),
};
for (const [id, act] of Object.entries(buttons)) part(id).addEventListener("click", act);
for (const id of ["order", "days"]) part(id).addEventListener("change", () => go({ [id]: field(id).value }));
part("search").addEventListener("input", () => go({ q: field("search").value, lineage: "" }, false));
part("search").addEventListener("keydown", ({ key }) => (key === "Enter" || key === "ArrowDown") && focusView());
part("legend").append(...statesByUrgency.slice(0, -1).reverse().map(badge));

document.addEventListener("keydown", (event) => {
  if (event.target instanceof HTMLInputElement || part("confirm").hasAttribute("open")) return;
  if (event.key === "/") {
    event.preventDefault();
    field("search").select();
    part("search").focus();
  } else if (event.key === "Escape" && route().node) {
    closePanel();
    focusView();
  }
});
window.addEventListener("hashchange", draw);
