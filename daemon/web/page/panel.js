// The chosen node and date: its state and cause, its actions, plots and runs.

import * as actions from "./actions.js";
import { call, messageOf, oneAtATime } from "./api.js";
import { html, part, redraw, toast } from "./dom.js";
import { digits, duration, isoDate, wallClock } from "./format.js";
import { plot } from "./plot.js";
import { choose, go, route } from "./route.js";
import { drawRun, fetchLog } from "./run.js";
import { badge, isOpen } from "./states.js";

/** @typedef {import("./model.js").Item} Item */

const panel = part("panel");
const logPause = 1000;

/** @type {Item | undefined} */
let chosen;
let logTimer = 0;
let wanted = "";

export const closePanel = () => go({ node: "", date: "", run: "" });

/** @param {Item} item */
function drawHead({ name, about, row }) {
  const flow = [about.from, about.to].filter(Boolean).join(" → ");
  redraw(part("panel-head"), [about, row.recurrence], () => [
    html("h2", {}, name, row.recurrence !== "normal" && html("span", { class: "tag" }, row.recurrence)),
    html("button", { class: "plain", "data-key": "close", "aria-label": "Close", click: closePanel }, "✕"),
    html("p", { class: "quiet" }, [about.kind, flow, about.schedule].filter(Boolean).join("  ·  ")),
  ]);
}

/**
 * @param {Item} item
 * @param {string} date
 * @param {boolean} open
 */
function drawActions(item, date, open) {
  /** @type {(label: string, act: (item: Item, date: string) => Promise<void>, key?: string) => HTMLElement} */
  const button = (label, act, key = label) =>
    html(
      "button",
      {
        "data-key": key,
        class: key === "Rerun" && "primary",
        click: () => chosen && act(chosen, date).catch((error) => toast(messageOf(error))),
      },
      label,
    );
  redraw(part("panel-actions"), [item.name, item.row.recurrence, date, open], () => [
    button("Rerun", actions.rerun),
    item.row.recurrence === "normal" ? button("Pause", actions.pause) : button("Resume", actions.resume, "Pause"),
    open && button("Cancel", actions.cancel),
    html(
      "button",
      { "data-key": "Lineage", click: () => go({ view: "graph", lineage: item.name, q: "", state: "" }) },
      "Lineage",
    ),
  ]);
}

/**
 * @param {string} label
 * @param {string} advice words, or a command
 */
const adviceLine = (label, advice) =>
  html(
    "p",
    { class: "hint" },
    html("span", { class: "quiet" }, `${label}: `),
    advice.startsWith("daysync ") ? html("code", {}, advice) : advice,
  );

/**
 * @param {Replies["why"]} why its instances lead from the chosen one to the cause
 * @param {boolean} exists
 */
function drawWhy({ instances: chain, causes }, exists) {
  const { hint } = chain[chain.length - 1];
  const mends = new Set(causes.map(({ mend }) => mend).filter((mend) => mend && mend !== hint));
  redraw(part("panel-why"), [chain, [...mends], exists], () => [
    html(
      "ol",
      { class: "chain" },
      ...chain.map(({ node, bizdate, state, reason, late, provisional }, link) =>
        html(
          "li",
          {},
          html(
            "div",
            {},
            badge(link === 0 && !exists ? "none" : state),
            link > 0 &&
              html(
                "button",
                { class: "link", "data-key": `${node} ${bizdate}`, click: () => choose(node, bizdate) },
                node,
              ),
            html("span", { class: "quiet" }, isoDate(bizdate)),
            late && html("span", { class: "tag" }, "late"),
            provisional && html("span", { class: "tag" }, "provisional"),
          ),
          reason !== state && html("p", {}, reason),
        ),
      ),
    ),
    // The page has the log itself.
    hint && !hint.startsWith("daysync logs ") && adviceLine("What to do", hint),
    ...[...mends].map((mend) => adviceLine("To go on", mend)),
  ]);
}

/**
 * @param {Run[]} runs
 * @param {Run | undefined} shown
 */
function drawRuns(runs, shown) {
  const heads = ["Run", "Outcome", "Started", "Took", "Rows", "By"];
  redraw(part("panel-runs"), [runs, shown], () => [
    runs.length > 0 &&
      html(
        "table",
        {},
        html("thead", {}, html("tr", {}, ...heads.map((head) => html("th", {}, head)))),
        html(
          "tbody",
          {},
          ...runs.map((run) =>
            html(
              "tr",
              { class: run === shown && "chosen", title: run.reason, click: () => go({ run: String(run.run) }, false) },
              html(
                "td",
                {},
                html(
                  "button",
                  { class: "link", "data-key": run.run, "aria-pressed": String(run === shown) },
                  String(run.run),
                ),
              ),
              html("td", {}, badge(run.state)),
              ...[wallClock(run.started_at), duration(run.seconds), digits(run.rows), run.trigger].map((text) =>
                html("td", {}, text),
              ),
            ),
          ),
        ),
      ),
  ]);
}

/** @param {Item} item */
async function load(item) {
  const asked = wanted;
  const { run: runNumber, tab } = route();
  const nodes = [item.name];
  const date = item.row.once ? item.row.once.bizdate : route().date || item.pressing.bizdate;
  const [why, grid, { runs }, all] = await Promise.all([
    call("why", { nodes, date }),
    call("grid", { nodes, date, days: 1 }),
    call("history", { nodes, date }),
    call("history", { nodes, limit: 200 }),
  ]);
  const run = runs.find((one) => String(one.run) === runNumber) || runs[0];
  const log = run && tab !== "receipt" ? await fetchLog(run) : undefined;
  if (asked !== wanted) return;
  const exists = grid.nodes[0].states !== ".";
  drawActions(item, date, exists && isOpen(why.instances[0].state));
  drawWhy(why, exists);
  redraw(part("panel-plots"), [all.runs.map((one) => [one.run, one.state]), date], () => [
    plot("Rows", all.runs, (one) => one.rows, digits, date),
    plot("Duration", all.runs, (one) => one.seconds, duration, date),
  ]);
  drawRuns(runs, run);
  drawRun(run, log);
  // A command's output makes no event.
  if (runs.some((one) => one.state === "running")) logTimer = setTimeout(() => document.hidden || refresh(), logPause);
}

const refresh = oneAtATime(async () => {
  clearTimeout(logTimer);
  if (!chosen) return;
  const asked = wanted;
  await load(chosen).catch((error) => {
    if (asked === wanted)
      redraw(part("panel-why"), messageOf(error), () => [html("p", { class: "error" }, messageOf(error))]);
  });
});

let drawnFor = "";

/**
 * @param {Item | undefined} item none to close it
 * @param {string} revision
 */
export function drawPanel(item, revision) {
  const { date, run, tab } = route();
  const instance = item ? `${item.name} ${date}` : "";
  // Buttons that act on the last choice must not stand under the name of this one.
  if (instance !== wanted) {
    const stale =
      item && chosen && item.name === chosen.name ? ["actions"] : ["actions", "why", "plots", "runs", "run"];
    for (const name of stale) redraw(part(`panel-${name}`), null, () => []);
  }
  wanted = instance;
  chosen = item;
  panel.hidden = !item;
  if (item) drawHead(item);
  const state = JSON.stringify([instance, run, tab, revision]);
  if (state !== drawnFor) refresh();
  drawnFor = state;
}
