// What the page knows, and how it keeps that fresh.

import { call, follow, messageOf, oneAtATime } from "./api.js";
import { joinItems } from "./model.js";
import { route } from "./route.js";

/**
 * @typedef {object} Snapshot
 * @property {Change} change the event that it was fetched for
 * @property {string} range
 * @property {DagNode[]} dag
 * @property {Grid} grid
 * @property {Map<string, import("./model.js").Item>} items
 * @property {Instance[]} failures the first few
 */

export const usualDays = 21;
const failuresShown = 3;

/**
 * @param {Change} change
 * @param {Snapshot | null} before
 * @returns {Promise<Snapshot>}
 */
async function fetchSnapshot(change, before) {
  const { to, days } = route();
  const range = `${to} ${days}`;
  if (before && before.change.revision === change.revision && before.range === range) return { ...before, change };
  const [grid, dag] = await Promise.all([
    call("grid", { to: to || null, days: days || usualDays }),
    before && before.change.configuration === change.configuration
      ? before.dag
      : call("dag").then(({ nodes }) => nodes),
  ]);
  const failed = grid.nodes.flatMap(({ node, unfinished }) =>
    unfinished && unfinished.state === "failed" ? [{ nodes: [node], date: unfinished.bizdate }] : [],
  );
  failed.sort((left, right) => right.date.localeCompare(left.date));
  const causes = await Promise.all(failed.slice(0, failuresShown).map((request) => call("why", request)));
  const failures = causes.map(({ instances }) => instances[0]).filter(({ state }) => state === "failed");
  return { change, range, dag, grid, items: joinItems(dag, grid), failures };
}

/**
 * Follows the daemon until the signal.
 * @param {AbortSignal} signal
 * @param {(snapshot: Snapshot) => void} fresh
 * @param {(cause: string) => void} stale
 */
export function keepFresh(signal, fresh, stale) {
  /** @type {Change | null} */
  let change = null;
  /** @type {Snapshot | null} */
  let snapshot = null;
  const update = oneAtATime(async () => {
    if (!change || signal.aborted) return;
    try {
      snapshot = await fetchSnapshot(change, snapshot);
      if (change && !signal.aborted) fresh(snapshot);
    } catch (error) {
      if (!signal.aborted) stale(messageOf(error));
    }
  });
  window.addEventListener("hashchange", update, { signal });
  follow(
    signal,
    (next) => {
      change = next;
      update();
    },
    (cause) => {
      change = null;
      stale(cause);
    },
  );
}
