/** @typedef {import("./layout.js").Point} Point */

const margin = 28;

/** Pans and zooms a picture inside an element, by dragging and with the wheel. */
export class Camera {
  /**
   * @param {Element} view
   * @param {() => void} moved
   * @param {(point: Point) => void} clicked with the point of the picture
   */
  constructor(view, moved, clicked) {
    this.view = view;
    this.moved = moved;
    this.x = 0;
    this.y = 0;
    this.scale = 1;
    this.smallestScale = 1;
    /** @type {Point | null} */
    this.grip = null;
    this.dragged = false;
    const surface = /** @type {HTMLElement} */ (view);
    surface.addEventListener("pointerdown", (event) => {
      this.grip = event.button === 0 ? this.pointer(event) : null;
      this.dragged = false;
      view.setPointerCapture(event.pointerId);
    });
    surface.addEventListener("pointermove", (event) => this.drag(this.pointer(event)));
    surface.addEventListener("pointerup", () => {
      if (this.grip && !this.dragged) clicked(this.inPicture(this.grip));
      this.grip = null;
    });
    surface.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        this.zoom(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 500)), this.pointer(event));
      },
      { passive: false },
    );
  }

  /** @param {MouseEvent} event */
  pointer(event) {
    const { left, top } = this.view.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  /** @param {Point} point of the view */
  inPicture(point) {
    return { x: (point.x - this.x) / this.scale, y: (point.y - this.y) / this.scale };
  }

  /** The part of the picture that is in sight. */
  bounds() {
    const first = this.inPicture({ x: 0, y: 0 });
    const last = this.inPicture({ x: this.view.clientWidth, y: this.view.clientHeight });
    return { left: first.x, top: first.y, right: last.x, bottom: last.y };
  }

  /** @param {Point} point */
  drag(point) {
    if (!this.grip || (!this.dragged && Math.hypot(point.x - this.grip.x, point.y - this.grip.y) < 4)) return;
    this.x += point.x - this.grip.x;
    this.y += point.y - this.grip.y;
    this.grip = point;
    this.dragged = true;
    this.moved();
  }

  /**
   * @param {Point} point of the picture
   * @param {number} scale
   * @param {Point} at where in the view to put it
   */
  show(point, scale, at = this.middle()) {
    this.scale = scale;
    this.x = at.x - point.x * scale;
    this.y = at.y - point.y * scale;
    this.moved();
  }

  middle() {
    return { x: this.view.clientWidth / 2, y: this.view.clientHeight / 2 };
  }

  /** @param {number} factor */
  zoom(factor, at = this.middle()) {
    this.show(this.inPicture(at), Math.min(Math.max(this.scale * factor, this.smallestScale), 2), at);
  }

  /** @param {{width: number, height: number}} picture */
  fit({ width, height }) {
    const room = (/** @type {number} */ size) => Math.max(size - 2 * margin, 1);
    const scale = Math.min(room(this.view.clientWidth) / width, room(this.view.clientHeight) / height, 1);
    this.smallestScale = scale / 2;
    this.show({ x: width / 2, y: height / 2 }, scale);
  }
}
