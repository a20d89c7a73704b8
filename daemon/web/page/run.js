// One run's log and receipts.

import { call, messageOf } from "./api.js";
import { html, part, redraw } from "./dom.js";
import { digits, wallClock } from "./format.js";
import { go } from "./route.js";

// A browser is slow to lay out much more.
const mostShown = 200000;

/** @typedef {{log: string, file: string, truncated: boolean, problem?: string}} Log */

/** @type {{key: string, log: Log} | null} */
let ended = null;

/**
 * @param {Run} run
 * @returns {Promise<Log>}
 */
export async function fetchLog(run) {
  const key = `${run.run} ${run.state}`;
  if (ended && ended.key === key) return ended.log;
  try {
    const log = await call("logs", { run: run.run });
    if (run.state !== "running") ended = { key, log };
    return log;
  } catch (error) {
    return { log: "", file: "", truncated: false, problem: messageOf(error) };
  }
}

/** @param {Log} log */
function logView({ log, file, truncated, problem }) {
  if (problem) return [html("p", { class: "quiet" }, problem)];
  return [
    (truncated || log.length > mostShown) &&
      html("p", { class: "quiet" }, "Only the end is shown. The rest is in ", html("code", {}, file)),
    html("pre", { id: "log", tabindex: 0, "data-key": "log", "aria-label": "The log" }, log.slice(-mostShown)),
  ];
}

/** @param {Receipt} receipt */
function receiptView(receipt) {
  const flags = /** @type {const} */ (["history", "provisional", "late", "forced"]).filter((flag) => receipt[flag]);
  const facts = [
    ["Action", [receipt.action, ...flags].join(", ")],
    ["Table", [receipt.schema, receipt.table].filter(Boolean).join(".")],
    ["Partition", receipt.partition.map((pair) => pair.join("=")).join("/")],
    ["Rows", digits(receipt.rows)],
    ...Object.entries(receipt.counts).map(([name, count]) => [name.replace(/_/g, " "), digits(count)]),
    ["Read at", wallClock(receipt.read_at)],
    ["Published at", wallClock(receipt.published_at)],
    ["Job hash", receipt.job_hash],
  ];
  return html(
    "div",
    { class: "receipt" },
    html(
      "dl",
      {},
      ...facts.filter(([, value]) => value).flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
    ),
    receipt.sql && html("pre", {}, receipt.sql),
  );
}

/**
 * @param {Run | undefined} run
 * @param {Log | undefined} log none to show the receipts
 */
export function drawRun(run, log) {
  const before = document.getElementById("log");
  const scrolledUp = before && before.scrollHeight - before.scrollTop - before.clientHeight > 20;
  const place = before && scrolledUp && run && before.dataset.run === String(run.run) ? before.scrollTop : 1e9;
  redraw(
    part("panel-run"),
    run ? [run.run, run.state, log && [log.log.length, log.log.slice(-200), log.problem]] : null,
    () => {
      if (!run) return [];
      const tab = (/** @type {string} */ name, /** @type {string} */ value, /** @type {boolean} */ chosen) =>
        html(
          "button",
          { "data-key": name, "aria-pressed": String(chosen), click: () => go({ tab: value }, false) },
          name,
        );
      const receipts = (run.receipts || []).map(receiptView);
      if (receipts.length === 0)
        receipts.push(html("div", { class: "quiet" }, "This run has published nothing, so it has no receipt."));
      return [
        html(
          "div",
          { class: "tabs" },
          tab("Log", "", Boolean(log)),
          tab("Receipt", "receipt", !log),
          html("span", { class: "quiet" }, `run ${run.run}`),
        ),
        ...(log ? logView(log) : receipts),
      ];
    },
  );
  const after = document.getElementById("log");
  if (!after || after === before || !run) return;
  after.dataset.run = String(run.run);
  after.scrollTop = place;
}
