// The DAG. From near, the nodes in sight are drawn with their names. From far, all of one state are a single path.

import { Camera } from "./camera.js";
import { part, redraw, svg } from "./dom.js";
import { layOut, nodeSize } from "./layout.js";
import { lineageOf } from "./model.js";
import { choose, route } from "./route.js";
import { shapes, stateName, statesByUrgency } from "./states.js";

/** @typedef {import("./model.js").Item} Item */
/** @typedef {import("./layout.js").Point} Point */

const { width, height } = nodeSize;
const legibleScale = 0.42;
const view = part("graph");
const world = part("graph-world");
const layers = { edges: svg("g"), nodes: svg("g") };
world.append(layers.edges, layers.nodes);

/** @type {Set<Item>} */
let items = new Set();
let layout = layOut(items);
let layoutKey = "";
let cursor = "";
let untouched = true; // then it stays fitted when the view changes size
let frame = 0;

const camera = new Camera(
  view,
  () => {
    untouched = false;
    frame = frame || requestAnimationFrame(paint);
  },
  clickAt,
);

/** @param {Item} item */
const placeOf = (item) => /** @type {Point} */ (layout.places.get(item.name));
/** @param {Item} item */
const middleOf = (item) => ({ x: placeOf(item).x + width / 2, y: placeOf(item).y + height / 2 });
/** @param {string} name */
const itemNamed = (name) => [...items].find((item) => item.name === name);

/**
 * @param {Iterable<Item>} children
 * @param {Set<Item>} parents
 */
function edgePath(children, parents) {
  return [...children]
    .flatMap((child) =>
      child.parents
        .filter((parent) => parents.has(parent))
        .map((parent) => {
          const from = { x: placeOf(parent).x + width, y: Math.round(middleOf(parent).y) };
          const to = { x: placeOf(child).x, y: Math.round(middleOf(child).y) };
          const bend = (from.x + to.x) / 2;
          return `M${from.x} ${from.y}C${bend} ${from.y} ${bend} ${to.y} ${to.x - 7} ${to.y}h7m-5-3l5 3-5 3`;
        }),
    )
    .join("");
}

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/**
 * Names differ most at their ends, so the middle goes.
 * @param {string} name
 */
function shortened(name) {
  ruler.font = `13px ${getComputedStyle(view).fontFamily}`;
  const letters = [...name];
  let text = name;
  for (let kept = 14; kept > 1 && ruler.measureText(text).width > width - 44; kept--) {
    text = `${letters.slice(0, kept).join("")}…${letters.slice(-kept).join("")}`;
  }
  return text;
}

/**
 * @param {Item} item
 * @param {string} chosen
 */
function nodeShape(item, chosen) {
  const {
    name,
    pressing: { state },
  } = item;
  const label = `${name}: ${stateName(state)}`;
  return svg(
    "g",
    {
      id: name === cursor && "graph-cursor",
      class: `node ${state}${name === chosen ? " chosen" : ""}`,
      transform: `translate(${placeOf(item).x} ${placeOf(item).y})`,
      role: "button",
      "data-node": name,
    },
    svg("title", {}, label),
    svg("rect", { class: "box", width, height, rx: 7 }),
    svg("rect", { class: "tile", x: 7, y: 7, width: 20, height: 20, rx: 5 }),
    svg("path", { d: shapes[state], transform: "translate(9 9)" }),
    svg("text", { x: 35, y: 21.5 }, shortened(name)),
  );
}

// Failures keep their size and shape, so that they can be found from any distance.
function distantShapes() {
  const all = [...items];
  const box = (/** @type {Item} */ item) => `M${placeOf(item).x} ${placeOf(item).y}h${width}v${height}h-${width}z`;
  return [
    ...statesByUrgency.map((state) =>
      svg("path", {
        class: `blocks ${state}`,
        d: all
          .filter((item) => item.pressing.state === state)
          .map(box)
          .join(""),
      }),
    ),
    ...all
      .filter((item) => item.pressing.state === "failed")
      .slice(0, 200)
      .map((item) =>
        svg(
          "g",
          { class: "beacon failed", transform: `translate(${middleOf(item).x} ${middleOf(item).y})` },
          svg("g", {}, svg("circle", { cx: 8, cy: 8, r: 9 }), svg("path", { d: shapes.failed })),
        ),
      ),
  ];
}

function paint() {
  frame = 0;
  const chosen = route().node;
  const far = camera.scale < legibleScale;
  const { left, top, right, bottom } = camera.bounds();
  const shown = [...items].filter((item) => {
    const { x, y } = placeOf(item);
    return far || (x + width > left && x < right && y + height > top && y < bottom);
  });
  world.setAttribute("transform", `translate(${camera.x} ${camera.y}) scale(${camera.scale})`);
  if (far) layers.nodes.style.setProperty("--unzoom", String(1 / camera.scale));
  view.classList.toggle("far", far);
  redraw(layers.edges, [layoutKey, chosen], () => {
    const item = itemNamed(chosen);
    const lineage = new Set([...lineageOf(item ? [item] : [])].filter((other) => items.has(other)));
    return [
      svg("path", { class: items.size > 300 ? "edges many" : "edges", d: edgePath(items, items) }),
      svg("path", { class: "edges lineage", d: edgePath(lineage, lineage) }),
    ];
  });
  redraw(layers.nodes, [layoutKey, far, chosen, cursor, shown.map((item) => item.name + item.pressing.state)], () =>
    far ? distantShapes() : shown.map((item) => nodeShape(item, chosen)),
  );
  view.setAttribute("aria-activedescendant", !far && cursor ? "graph-cursor" : "");
}

function fit() {
  camera.fit(layout);
  untouched = true;
}

/**
 * @param {Set<Item>} shown in run order
 * @param {string} configuration changes when the edges may have
 */
export function drawGraph(shown, configuration) {
  items = shown;
  const key = configuration + [...items].map((item) => item.name).join(" ");
  if (key !== layoutKey) {
    layoutKey = key;
    layout = layOut(items);
    fit();
  }
  paint();
}

/** @param {Point} point */
function clickAt(point) {
  const item = [...items].find(
    (one) => Math.abs(middleOf(one).x - point.x) <= width / 2 && Math.abs(middleOf(one).y - point.y) <= height / 2,
  );
  if (camera.scale < legibleScale) {
    camera.show(point, 0.8);
  } else if (item) {
    cursor = item.name;
    choose(item.name, item.pressing.bizdate);
  }
}

/**
 * Left and right follow an edge if there is one. Otherwise it is the nearest node that way.
 * @param {Item} from
 * @param {Point} way
 */
function neighbour(from, way) {
  const linked = (way.x < 0 ? from.parents : from.children).filter((item) => way.x !== 0 && items.has(item));
  let nearest = { item: from, distance: Infinity };
  for (const item of linked.length > 0 ? linked : items) {
    const x = placeOf(item).x - placeOf(from).x;
    const y = placeOf(item).y - placeOf(from).y;
    const ahead = x * way.x + y * way.y;
    const distance = ahead + 4 * Math.abs(x * way.y + y * way.x);
    if (ahead > 0 && distance < nearest.distance) nearest = { item, distance };
  }
  return nearest.item;
}

/** @param {Point} way */
function moveCursor(way) {
  const from = itemNamed(cursor);
  const all = [...items];
  const start = itemNamed(route().node) || all.find((item) => item.pressing.state === "failed") || all[0];
  const item = from ? neighbour(from, way) : start;
  if (!item) return;
  cursor = item.name;
  keepInSight(item);
  paint();
}

/** @param {Item} item */
function keepInSight(item) {
  const { left, top, right, bottom } = camera.bounds();
  const { x, y } = placeOf(item);
  if (camera.scale < legibleScale) camera.show(middleOf(item), 0.8);
  else if (x < left || x + width > right || y < top || y + height > bottom) camera.show(middleOf(item), camera.scale);
}

/** @type {Record<string, () => void>} */
const keys = {
  ArrowLeft: () => moveCursor({ x: -1, y: 0 }),
  ArrowRight: () => moveCursor({ x: 1, y: 0 }),
  ArrowUp: () => moveCursor({ x: 0, y: -1 }),
  ArrowDown: () => moveCursor({ x: 0, y: 1 }),
  "+": () => camera.zoom(1.4),
  "=": () => camera.zoom(1.4),
  "-": () => camera.zoom(1 / 1.4),
  0: fit,
  Enter: () => {
    const item = itemNamed(cursor);
    if (item) choose(item.name, item.pressing.bizdate);
  },
};

view.addEventListener("keydown", (event) => {
  if (!(event.key in keys) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  keys[event.key]();
});
part("zoom-in").addEventListener("click", keys["+"]);
part("zoom-out").addEventListener("click", keys["-"]);
part("zoom-fit").addEventListener("click", fit);

new ResizeObserver(() => {
  const chosen = itemNamed(route().node);
  if (view.clientWidth === 0) return;
  if (untouched) fit();
  else if (chosen) keepInSight(chosen);
  paint();
}).observe(part("graph-view"));
