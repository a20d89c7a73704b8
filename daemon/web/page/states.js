import { html, svg } from "./dom.js";

/**
 * Each state has a shape of its own, on a square of 16, as well as a colour. Those that most need a look come first.
 * @type {Record<string, string>}
 */
export const shapes = {
  failed: "M4.5 4.5l7 7m0-7l-7 7",
  running: "M5.5 4v8l6.5-4z",
  cancelled: "M4.5 4.5h7v7h-7z",
  held: "M5.8 4.5v7m4.4-7v7",
  waiting: "M8 3a5 5 0 1 0 .01 0M8 5.8V8l1.6 1",
  skipped: "M4.5 8h7",
  kept: "M4.5 6h7m-7 4h7",
  passed: "M4 5l3 3-3 3m5-6l3 3-3 3",
  succeeded: "M4 8.5l2.8 2.7L12 5.2",
  none: "M8 8h.01",
};

export const statesByUrgency = Object.keys(shapes);

/** @param {string} state */
export const isOpen = (state) => ["waiting", "held", "running"].includes(state);

/** @param {string} state */
export const stateName = (state) => (state === "none" ? "not run" : state);

/**
 * @param {string} state of an instance or a run
 */
export function mark(state) {
  const known = state in shapes ? state : "waiting";
  return svg(
    "svg",
    { class: `mark ${known}`, viewBox: "0 0 16 16", "aria-hidden": true },
    svg("path", { d: shapes[known] }),
  );
}

/** @param {string} state */
export const badge = (state) => html("span", { class: "badge" }, mark(state), stateName(state));
