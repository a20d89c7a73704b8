import { statesByUrgency } from "./states.js";

/**
 * @typedef {object} Item a node, with all that the page knows of it
 * @property {string} name
 * @property {DagNode} about
 * @property {GridRow} row
 * @property {Item[]} parents
 * @property {Item[]} children
 * @property {Dated} standing its state on the last date shown
 * @property {Dated} pressing that, or an unfinished instance of another date if it needs a look more
 */

/** @param {Dated} instance */
const urgency = ({ state }) => statesByUrgency.indexOf(state === "none" || state === "passed" ? "succeeded" : state);

/**
 * Parents come before their children.
 * @param {DagNode[]} dag
 * @param {Grid} grid
 */
export function joinItems(dag, grid) {
  const rows = new Map(grid.nodes.map((row) => [row.node, row]));
  const bizdate = summaryDate(grid);
  const column = grid.dates.indexOf(bizdate);
  /** @type {Map<string, Item>} */
  const items = new Map();
  for (const about of dag) {
    const row = rows.get(about.node);
    if (!row) continue; // a reload came between the two replies, and another event follows
    const standing = row.once || { bizdate, state: grid.legend[row.states[column]] || "none" };
    const pressing = row.unfinished && urgency(row.unfinished) < urgency(standing) ? row.unfinished : standing;
    const parents = about.parents.flatMap((index) => items.get(dag[index].node) || []);
    /** @type {Item} */
    const item = { name: about.node, about, row, parents, children: [], standing, pressing };
    for (const parent of parents) parent.children.push(item);
    items.set(item.name, item);
  }
  return items;
}

/**
 * The last date shown whose day has ended. A trial run for today should not hide last night.
 * @param {Grid} grid
 */
export const summaryDate = (grid) => grid.dates.filter((date) => date < grid.today).pop() || grid.dates[0];

/**
 * @param {Item[]} roots
 * @param {"parents" | "children"} direction
 * @returns {Set<Item>} with the roots
 */
export function reach(roots, direction) {
  const found = new Set(roots);
  for (const item of found) for (const next of item[direction]) found.add(next);
  return found;
}

/** @param {Item[]} roots */
export const lineageOf = (roots) => new Set([...reach(roots, "parents"), ...reach(roots, "children")]);

/**
 * Each word of the search must be in the node's name, kind or tables. A * stands for anything.
 * @param {Item[]} items
 * @param {import("./route.js").Route} route
 */
export function matching(items, { q, state }) {
  const words = q.toLowerCase().split(/[\s*]+/);
  return items.filter(({ about, pressing }) => {
    const text = `${about.node} ${about.kind} ${about.from} ${about.to}`.toLowerCase();
    return (!state || pressing.state === state) && words.every((word) => text.includes(word));
  });
}

const byName = new Intl.Collator("en", { numeric: true }).compare;

/**
 * @param {Item[]} items in run order
 * @param {string} order
 */
export function sorted(items, order) {
  if (order === "run") return items;
  if (order === "name") return [...items].sort((left, right) => byName(left.name, right.name));
  return [...items].sort((left, right) => urgency(left.pressing) - urgency(right.pressing));
}
