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
 * @property {Cause[]} causes
 */

export const usualDays = 21;

/**
 * @param {Change} change
 * @param {Snapshot | null} before
 * @returns {Promise<Snapshot>}
 */
async function fetchSnapshot(change, before) {
  const { to, days } = route();
  const range = `${to} ${days}`;
  if (before && before.change.revision === change.revision && before.range === range) return { ...before, change };
  const [grid, { causes }, dag] = await Promise.all([
    call("grid", { to: to || null, days: days || usualDays }),
    call("why"),
    before && before.change.configuration === change.configuration
      ? before.dag
      : call("dag").then(({ nodes }) => nodes),
  ]);
  return { change, range, dag, grid, items: joinItems(dag, grid), causes };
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
