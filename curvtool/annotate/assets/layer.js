// A region of the image, the mask or the strokes, as the server draws it.

import { pause, request } from "./api.js";
import { change, state } from "./state.js";

const RETRY_MILLISECONDS = 700;

export class Layer {
  /** The query of the picture that is there, and its `bitmap`. */
  picture = null;
  #wanted = null;
  #isLoading = false;

  constructor(name) {
    this.name = name;
  }

  /** The last picture stays until the new one is there. Those asked for in between are never fetched. */
  show(query) {
    this.#wanted = query && { ...query, key: new URLSearchParams(query).toString() };
    if (!this.#isLoading) this.#load();
  }

  get isCurrent() {
    return !this.#wanted || this.#wanted.key === this.picture?.key;
  }

  async #load() {
    this.#isLoading = true;
    while (!this.isCurrent) {
      const wanted = this.#wanted;
      const { value } = await request(`layers/${this.name}?${wanted.key}`, { as: "blob" });
      const bitmap = value && (await createImageBitmap(value).catch(() => null));
      if (bitmap) {
        this.picture?.bitmap.close();
        this.picture = { ...wanted, bitmap };
        change();
      } else await pause(RETRY_MILLISECONDS);
    }
    this.#isLoading = false;
  }

  /** `spread` thickens thin lines by that many pixels of the screen, on each side. */
  paint(context, view, { opacity = 1, spread = 0 } = {}) {
    if (!this.#wanted || this.picture?.image !== state.imageId) return;
    const { bitmap, top, left, step } = this.picture;
    const cell = step * view.scale;
    context.save();
    context.beginPath();
    context.rect(...view.toScreen([-0.5, -0.5]), view.shape[1] * view.scale, view.shape[0] * view.scale);
    context.clip();
    context.globalAlpha = opacity;
    context.imageSmoothingEnabled = view.scale < 6;
    const [x, y] = view.toScreen([top * step - 0.5, left * step - 0.5]);
    for (const [right, down] of spread ? [[-1, 0], [1, 0], [0, -1], [0, 1]] : [[0, 0]]) {
      context.drawImage(bitmap, x + right * spread, y + down * spread, bitmap.width * cell, bitmap.height * cell);
    }
    context.restore();
  }
}
