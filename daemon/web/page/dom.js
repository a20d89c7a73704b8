// All text enters the page through these, as text nodes or attribute values, and never as markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes a function listens for the event of that name
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} id */
export const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const field = (id) => /** @type {HTMLInputElement} */ (part(id));

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/**
 * Refills an element, unless it was last drawn from the same data, so that a live update spares the reader's
 * selection. The focus stays on the child with the same `data-key`.
 * @param {Element} element
 * @param {unknown} data
 * @param {() => Child[]} make
 */
export function redraw(element, data, make) {
  const signature = JSON.stringify(data);
  if (drawn.get(element) === signature) return;
  drawn.set(element, signature);
  const focused = element.contains(document.activeElement) && document.activeElement;
  element.replaceChildren();
  build(element, {}, make());
  if (!focused) return;
  const key = CSS.escape(focused.getAttribute("data-key") || "");
  const heir = element.querySelector(`[data-key="${key}"]`) || element.closest("[tabindex]");
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

let toastTimer = 0;

/** @param {string} message */
export function toast(message) {
  part("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => part("toast").replaceChildren(), 6000);
}
