// Nodes by dates. Only the rows in sight are in the document.

import { html, part, redraw } from "./dom.js";
import { digits, isoDate, midnight, monthName } from "./format.js";
import { choose, route } from "./route.js";
import { mark, stateName } from "./states.js";

/** @typedef {import("./model.js").Item} Item */

const rowHeight = 30;
const spareRows = 6;
const view = part("grid");
const body = part("grid-body");

/** @type {Item[]} */
let items = [];
/** @type {Pick<Grid, "dates" | "legend">} */
let grid = { dates: [], legend: {} };
/** @type {Map<string, number | null>} */
let rowsSoFar = new Map();
/** @type {Map<string, HTMLElement>} */
let inSight = new Map();
// By name, so that it stays with its node when the order changes.
let cursor = { node: "", date: "" };

/** @param {string} date */
const dayClass = (date) => (midnight(date).getUTCDay() === 1 ? "day monday" : "day");

/**
 * @param {Item} item
 * @param {string} chosenDate
 * @param {string} cursorDate
 */
function cellsOf({ name, row }, chosenDate, cursorDate) {
  const { unfinished, once, recurrence } = row;
  const outOfSight = unfinished && !grid.dates.includes(unfinished.bizdate) && unfinished;
  return [
    html(
      "div",
      { class: "name", role: "rowheader", title: name },
      html("span", {}, name),
      recurrence !== "normal" && html("span", { class: "tag" }, recurrence),
      once && html("span", { class: "tag" }, "once"),
      outOfSight && html("span", { class: "tag" }, `${outOfSight.state} ${isoDate(outOfSight.bizdate)}`),
    ),
    html("div", { class: "kind", role: "gridcell" }, row.kind),
    ...grid.dates.map((date, column) => {
      const state = grid.legend[row.states[column]] || "none";
      const label = `${name} ${isoDate(date)}: ${stateName(state)}`;
      return html(
        "div",
        {
          id: date === cursorDate && "grid-cursor",
          class: dayClass(date),
          role: "gridcell",
          title: label,
          "aria-selected": date === chosenDate,
          "data-date": date,
        },
        mark(state),
      );
    }),
    html("div", { class: "rows", role: "gridcell" }, digits(rowsSoFar.get(name) || row.rows)),
  ];
}

function drawRows() {
  const { node, date } = route();
  const first = Math.max(Math.floor(view.scrollTop / rowHeight) - spareRows, 0);
  const end = Math.min(first + Math.ceil(view.clientHeight / rowHeight) + 2 * spareRows, items.length);
  const before = inSight;
  inSight = new Map();
  for (let index = first; index < end; index++) {
    const item = items[index];
    const element = before.get(item.name) || html("div", { class: "row", role: "row", "data-node": item.name });
    const chosenDate = item.name === node ? date : "";
    const cursorDate = item.name === cursor.node ? cursor.date : "";
    redraw(element, [item.row, rowsSoFar.get(item.name), grid.dates, chosenDate, cursorDate], () =>
      cellsOf(item, chosenDate, cursorDate),
    );
    element.classList.toggle("chosen", item.name === node);
    element.setAttribute("aria-rowindex", String(index + 2));
    element.style.top = `${index * rowHeight}px`;
    inSight.set(item.name, element);
  }
  for (const [name, element] of before) if (!inSight.has(name)) element.remove();
  [...inSight.values()].forEach((element, place) => {
    if (body.children[place] !== element) body.insertBefore(element, body.children[place] || null);
  });
  // Set anew each time, as the element with that id is another.
  view.setAttribute("aria-activedescendant", inSight.has(cursor.node) ? "grid-cursor" : "");
}

function drawHead() {
  redraw(part("grid-head"), grid.dates, () => [
    html("div", { class: "name", role: "columnheader" }, "Node"),
    html("div", { class: "kind", role: "columnheader" }, "Kind"),
    ...grid.dates.map((date, column) => {
      const opensMonth = date.endsWith("01") || (column === 0 && !grid.dates[1]?.endsWith("01"));
      return html(
        "div",
        { class: dayClass(date), role: "columnheader", title: isoDate(date) },
        html("small", {}, opensMonth && monthName(date)),
        String(Number(date.slice(6))),
      );
    }),
    html("div", { class: "rows", role: "columnheader" }, "Rows"),
  ]);
}

/**
 * @param {Item[]} shown
 * @param {Grid} latest
 * @param {Run[]} running
 */
export function drawGrid(shown, latest, running) {
  const newDates = latest.dates.length !== grid.dates.length;
  items = shown;
  grid = latest;
  rowsSoFar = new Map(running.map((run) => [run.node, run.rows]));
  view.style.setProperty("--days", String(grid.dates.length));
  view.setAttribute("aria-rowcount", String(items.length + 1));
  body.style.height = `${items.length * rowHeight}px`;
  drawHead();
  drawRows();
  if (newDates) view.scrollLeft = view.scrollWidth;
}

/**
 * @param {number} down
 * @param {number} right
 */
function moveCursor(down, right) {
  if (items.length === 0) return;
  const within = (/** @type {number} */ index, /** @type {number} */ size) => Math.min(Math.max(index, 0), size - 1);
  const row = items.findIndex((item) => item.name === cursor.node);
  const column = grid.dates.includes(cursor.date) ? grid.dates.indexOf(cursor.date) : grid.dates.length - 1;
  const index = within(row < 0 ? Math.ceil(view.scrollTop / rowHeight) : row + down, items.length);
  cursor = { node: items[index].name, date: grid.dates[within(column + right, grid.dates.length)] };
  const lowest = (index + 1) * rowHeight - (view.clientHeight - part("grid-head").offsetHeight);
  view.scrollTop = Math.min(Math.max(view.scrollTop, lowest), index * rowHeight);
  drawRows();
  part("grid-cursor").scrollIntoView({ block: "nearest", inline: "nearest" });
}

view.addEventListener("keydown", (event) => {
  const page = Math.floor(view.clientHeight / rowHeight) - 2;
  /** @type {Record<string, [number, number]>} */
  const moves = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
    PageUp: [-page, 0],
    PageDown: [page, 0],
    Home: event.ctrlKey ? [-Infinity, 0] : [0, -Infinity],
    End: event.ctrlKey ? [Infinity, 0] : [0, Infinity],
  };
  if (event.altKey || event.metaKey) return;
  if (event.key in moves) moveCursor(...moves[event.key]);
  else if ((event.key === "Enter" || event.key === " ") && inSight.has(cursor.node)) choose(cursor.node, cursor.date);
  else return;
  event.preventDefault();
});

view.addEventListener("focus", () => view.matches(":focus-visible") && moveCursor(0, 0));

body.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  const row = target.closest("[data-node]");
  const cell = target.closest("[data-date]");
  const item = row && items.find(({ name }) => name === row.getAttribute("data-node"));
  if (!item) return;
  cursor = { node: item.name, date: (cell && cell.getAttribute("data-date")) || item.pressing.bizdate };
  choose(cursor.node, cursor.date);
});

// The newest dates are on the right, so that edge stays put when the panel takes room.
let fromRight = 0;
view.addEventListener("scroll", () => {
  fromRight = view.scrollWidth - view.clientWidth - view.scrollLeft;
  drawRows();
});
new ResizeObserver(() => {
  view.scrollLeft = view.scrollWidth - view.clientWidth - fromRight;
  drawRows();
}).observe(view);
