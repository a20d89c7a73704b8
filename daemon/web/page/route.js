// What the page shows is in its address, after the #, so it can be linked to and Back works.

const keys = /** @type {const} */ ([
  "view",
  "q",
  "state",
  "order",
  "days",
  "to",
  "lineage",
  "node",
  "date",
  "run",
  "tab",
]);

/** @typedef {Record<typeof keys[number], string>} Route an empty value is the default */

/** @returns {Route} */
export function route() {
  const written = new URLSearchParams(location.hash.slice(1));
  return /** @type {Route} */ (Object.fromEntries(keys.map((key) => [key, written.get(key) || ""])));
}

/**
 * @param {Partial<Route>} changes
 * @param {boolean} step whether Back undoes it
 */
export function go(changes, step = true) {
  const entries = Object.entries({ ...route(), ...changes }).filter(([, value]) => value);
  history[step ? "pushState" : "replaceState"](null, "", `#${new URLSearchParams(entries)}`);
  window.dispatchEvent(new Event("hashchange"));
}

/**
 * @param {string} node
 * @param {string} date
 */
export const choose = (node, date) => go({ node, date, run: "" });
