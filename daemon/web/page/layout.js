// Places nodes so that each is to the right of its parents. Unconnected groups are packed side by side.

/** @typedef {import("./model.js").Item} Item */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {{width: number, height: number, places: Map<string, Point>}} Layout */

export const nodeSize = { width: 190, height: 34 };
const step = { x: 240, y: 46 };
const sweeps = 2;

/**
 * @param {Set<Item>} items in run order
 * @returns {Item[][]} each in run order
 */
function connectedGroups(items) {
  /** @type {Map<Item, Item[]>} */
  const groupOf = new Map();
  /** @type {Item[][]} */
  const groups = [];
  for (const item of items) {
    const group = groupOf.get(item) || [];
    if (group.push(item) > 1) continue;
    groups.push(group);
    const found = new Set([item]);
    for (const member of found) {
      groupOf.set(member, group);
      for (const next of [...member.parents, ...member.children]) if (items.has(next)) found.add(next);
    }
  }
  return groups;
}

/** @param {Item[]} group */
function layersOf(group) {
  /** @type {Map<Item, number>} */
  const depth = new Map();
  const depths = (/** @type {Item[]} */ items) =>
    items.flatMap((item) => (depth.has(item) ? [Number(depth.get(item))] : []));
  for (const item of group)
    depth.set(
      item,
      depths(item.parents).reduce((most, one) => Math.max(most, one + 1), 0),
    );
  /** @type {Item[][]} */
  const layers = [];
  for (const item of group) {
    // A source moves up to its first reader, which keeps edges short.
    const first = depths(item.children).reduce((least, one) => Math.min(least, one - 1), Infinity);
    const layer = depth.get(item) || (first === Infinity ? 0 : first);
    (layers[layer] = layers[layer] || []).push(item);
  }
  return layers;
}

/**
 * Sorts each layer by where its neighbours are, which undoes most crossings.
 * @param {Item[][]} layers
 */
function untangle(layers) {
  /** @type {Map<Item, number>} */
  const height = new Map();
  const measure = (/** @type {Item[]} */ layer) =>
    layer.forEach((item, row) => height.set(item, (row + 0.5) / layer.length));
  const sort = (/** @type {Item[]} */ layer, /** @type {"parents" | "children"} */ side) => {
    for (const item of layer) {
      const near = item[side].flatMap((other) => height.get(other) || []);
      if (near.length > 0) height.set(item, near.reduce((sum, one) => sum + one) / near.length);
    }
    measure(layer.sort((left, right) => Number(height.get(left)) - Number(height.get(right))));
  };
  layers.forEach(measure);
  for (let sweep = 0; sweep < sweeps; sweep++) {
    for (const layer of [...layers].reverse()) sort(layer, "children");
    for (const layer of layers) sort(layer, "parents");
  }
}

/**
 * A tall layer is folded into several columns, so that a whole group stays near the shape of a screen.
 * @param {Item[]} group
 * @returns {Layout}
 */
function layOutGroup(group) {
  const layers = layersOf(group);
  untangle(layers);
  const mostRows = Math.max(24, Math.ceil(Math.sqrt(group.length * 4)));
  const rowsOf = (/** @type {Item[]} */ layer) => Math.ceil(layer.length / Math.ceil(layer.length / mostRows));
  const height = layers.reduce((most, layer) => Math.max(most, rowsOf(layer)), 0) * step.y;
  const places = new Map();
  let width = 0;
  for (const layer of layers) {
    const rows = rowsOf(layer);
    const columns = Math.ceil(layer.length / rows);
    layer.forEach((item, index) =>
      places.set(item.name, {
        x: width + (index % columns) * step.x,
        y: (Math.floor(index / columns) + 0.5) * (height / rows) - step.y / 2,
      }),
    );
    width += (columns + Math.min(columns - 1, 2)) * step.x;
  }
  return { width, height: height + (group.length > 1 ? step.y / 2 : 0), places };
}

/**
 * @param {Set<Item>} items in run order
 * @returns {Layout}
 */
export function layOut(items) {
  const groups = connectedGroups(items)
    .map(layOutGroup)
    .sort((left, right) => right.height - left.height);
  const area = groups.reduce((sum, group) => sum + group.width * group.height, 0);
  const shelfWidth = groups.reduce((most, group) => Math.max(most, group.width), Math.sqrt(area * 1.8));
  /** @type {Layout} */
  const whole = { width: 0, height: 0, places: new Map() };
  let corner = { x: 0, y: 0 };
  for (const group of groups) {
    if (corner.x + group.width > shelfWidth) corner = { x: 0, y: whole.height };
    for (const [name, { x, y }] of group.places) whole.places.set(name, { x: corner.x + x, y: corner.y + y });
    corner.x += group.width;
    whole.width = Math.max(whole.width, corner.x - (step.x - nodeSize.width));
    whole.height = Math.max(whole.height, corner.y + group.height);
  }
  return whole;
}
