// What stands above the grid and the graph: failures, notices, and the nodes counted by state.

import { html, part, redraw } from "./dom.js";
import { counted, digits, isoDate } from "./format.js";
import { reach } from "./model.js";
import { choose, go } from "./route.js";
import { mark, stateName, statesByUrgency } from "./states.js";

/** @typedef {import("./model.js").Item} Item */

/**
 * @param {Map<string, Item>} items
 * @param {Instance[]} failures the first few
 * @param {Notice[]} notices
 */
export function drawAttention(items, failures, notices) {
  const cards = failures.map((failure) => {
    const item = items.get(failure.node);
    const below = item ? [...reach(item.children, "children")] : [];
    return { failure, blocked: below.filter(({ row }) => row.unfinished && row.unfinished.state === "waiting").length };
  });
  redraw(part("attention"), [cards, notices], () => [
    ...cards.map(({ failure: { node, bizdate, reason }, blocked }) =>
      html(
        "button",
        { class: "alarm", "data-key": `${node} ${bizdate}`, title: reason, click: () => choose(node, bizdate) },
        mark("failed"),
        html("b", {}, node),
        html("span", { class: "quiet" }, isoDate(bizdate)),
        html("span", { class: "reason" }, reason),
        blocked > 0 && html("span", { class: "tag" }, `holds back ${counted(blocked, "node")}`),
      ),
    ),
    notices.length > 0 &&
      html(
        "div",
        { class: "notices" },
        ...notices
          .slice(0, 50)
          .map(({ node, message, hint }) =>
            html("p", {}, node && html("b", {}, `${node} `), message, " ", hint && html("code", {}, hint)),
          ),
      ),
  ]);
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
