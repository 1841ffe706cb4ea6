// Zoom and pan of the open image. A point of it is [row, column], with pixel centres on the integers.

import { change, openImage, state } from "./state.js";

const MAX_SCALE = 40;
// Regions start and end on this grid, so that a small pan needs no new picture.
const BLOCK = 256;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Viewport {
  /** The canvas's size, which is slow to ask for. */
  screen = [1, 1];

  constructor(canvas) {
    new ResizeObserver(() => {
      this.screen = [canvas.clientWidth, canvas.clientHeight];
      change();
    }).observe(canvas);
  }

  get shape() {
    return openImage()?.shape ?? [1, 1];
  }

  get whole() {
    const [height, width] = this.shape;
    const scale = Math.max(1e-4, 0.98 * Math.min(this.screen[0] / width, this.screen[1] / height));
    return { scale, middle: [(height - 1) / 2, (width - 1) / 2] };
  }

  get #now() {
    return state.views[state.imageId] ?? this.whole;
  }

  /** Screen pixels for each pixel of the image. */
  get scale() {
    return this.#now.scale;
  }

  showWhole() {
    change({ views: { ...state.views, [state.imageId]: null } });
  }

  /** Keeps the screen position (x, y) still. */
  zoom(factor, x = this.screen[0] / 2, y = this.screen[1] / 2) {
    const scale = clamp(this.scale * factor, this.whole.scale / 2, Math.max(MAX_SCALE, this.whole.scale));
    const [row, column] = this.toImage(x, y);
    this.#show(scale, [row - (y - this.screen[1] / 2) / scale, column - (x - this.screen[0] / 2) / scale]);
  }

  pan(right, down) {
    const { scale, middle } = this.#now;
    this.#show(scale, [middle[0] - down / scale, middle[1] - right / scale]);
  }

  /** Some of the image always stays on the screen. */
  #show(scale, point) {
    if (!openImage()) return;
    const room = (axis) => (this.screen[1 - axis] / 2 - 40) / scale;
    const middle = point.map((value, axis) => clamp(value, -room(axis), this.shape[axis] + room(axis)));
    change({ views: { ...state.views, [state.imageId]: { scale, middle } } });
  }

  contains(point) {
    return point.every((value, axis) => value >= -0.5 && value < this.shape[axis] - 0.5);
  }

  toImage(x, y) {
    const { scale, middle } = this.#now;
    return [middle[0] + (y - this.screen[1] / 2) / scale, middle[1] + (x - this.screen[0] / 2) / scale];
  }

  toScreen([row, column]) {
    const { scale, middle } = this.#now;
    return [this.screen[0] / 2 + (column - middle[1]) * scale, this.screen[1] / 2 + (row - middle[0]) * scale];
  }

  /** What is on the screen, in cells of a power of two pixels: at least `density` to a screen pixel. */
  region(density) {
    const step = 2 ** Math.max(0, Math.floor(-Math.log2(this.scale * density)));
    const [from, to] = [this.toImage(0, 0), this.toImage(...this.screen)];
    const [[top, height], [left, width]] = this.shape.map((side, axis) => {
      const cells = Math.ceil(side / step);
      const first = clamp(Math.floor(from[axis] / step / BLOCK) * BLOCK, 0, cells - 1);
      return [first, clamp(Math.ceil((to[axis] + 1) / step / BLOCK) * BLOCK, first + 1, cells) - first];
    });
    return { top, left, height, width, step };
  }

  /** The whole image, small. */
  overview() {
    const step = 2 ** Math.max(0, Math.ceil(Math.log2(Math.max(...this.shape) / 512)));
    const [height, width] = this.shape.map((side) => Math.ceil(side / step));
    return { top: 0, left: 0, height, width, step };
  }
}
