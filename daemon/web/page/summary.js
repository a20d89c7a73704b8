// What stands above the grid and the graph: root causes, notices, and the nodes counted by state.

import { html, part, redraw } from "./dom.js";
import { counted, digits, isoDate } from "./format.js";
import { choose, go } from "./route.js";
import { mark, stateName, statesByUrgency } from "./states.js";

/** @typedef {import("./model.js").Item} Item */

const mostListed = 50;

/** @param {Cause} cause */
function causeCard({ kind, title, reason, first_date: first, last_date: last, struck, retrying, blocked }) {
  const [node] = [...struck.names, ...retrying.names];
  const state = { failed: "failed", cancelled: "cancelled", paused: "held" }[kind] || "waiting";
  /** @type {(verb: string, tally: Tally, least: number) => import("./dom.js").Child} */
  const tag = (verb, { nodes }, least) =>
    nodes >= least && html("span", { class: "tag" }, `${verb} ${counted(nodes, "node")}`);
  return html(
    "button",
    { class: `cause ${state}`, "data-key": `${title} ${first}`, title: reason, click: () => choose(node, first) },
    mark(state),
    html("b", {}, title),
    html("span", { class: "quiet" }, first === last ? isoDate(first) : `${isoDate(first)} to ${isoDate(last)}`),
    html("span", { class: "reason" }, reason),
    // The title may name a single node itself.
    tag(kind === "failed" ? "fails" : "stops", struck, title.startsWith(`${node} `) ? 2 : 1),
    tag("retrying", retrying, 1),
    tag("blocks", blocked, 1),
  );
}

/**
 * @param {Cause[]} causes the widest first
 * @param {Notice[]} notices
 */
export function drawAttention(causes, notices) {
  const listed = causes.slice(0, mostListed);
  part("causes").hidden = causes.length === 0;
  part("cause-count").textContent = counted(causes.length, "root cause");
  part("rerun-failed").hidden = !causes.some(({ kind, struck }) => kind === "failed" && struck.nodes > 0);
  redraw(part("cause-list"), listed, () => listed.map(causeCard));
  redraw(part("notices"), notices, () =>
    notices
      .slice(0, mostListed)
      .map(({ node, message, hint }) =>
        html("p", {}, node && html("b", {}, `${node} `), message, " ", hint && html("code", {}, hint)),
      ),
  );
}

/**
 * @param {Item[]} items
 * @param {string} date
 * @param {string} chosen a state
 */
export function drawChips(items, date, chosen) {
  part("summary-date").textContent = isoDate(date);
  const counts = statesByUrgency
    .map((state) => ({ state, count: items.filter((item) => item.pressing.state === state).length }))
    .filter(({ state, count }) => count > 0 || state === chosen);
  redraw(part("chips"), [counts, chosen], () =>
    counts.map(({ state, count }) =>
      html(
        "button",
        {
          class: "chip",
          "data-key": state,
          "aria-pressed": String(state === chosen),
          click: () => go({ state: state === chosen ? "" : state }),
        },
        mark(state),
        html("b", {}, digits(count)),
        stateName(state),
      ),
    ),
  );
  const failed = counts.find(({ state }) => state === "failed");
  document.title = failed && failed.count > 0 ? `${failed.count} failed · daysync` : "daysync";
}
