// Undo and redo, of this tab's own steps on this image.
// A step is a stroke's id, the place of Follow's anchor before and after, or both.

import { post } from "./outbox.js";
import { change, state } from "./state.js";

export const history = () => (state.histories[state.imageId] ??= { done: [], undone: [] });

/** `stroke` is null for the first click of a curve, which only sets the anchor. */
export function step(stroke, anchor = null) {
  const id = stroke && post(stroke.action, stroke);
  history().done.push({ id, before: state.anchor, after: anchor });
  history().undone = [];
  change({ anchor });
}

/** A first click that led to no stroke is no step once its curve has ended. */
export function endCurve() {
  if (history().done.at(-1)?.id === null) history().done.pop();
  change({ anchor: null });
}

function move(action, from, to, side) {
  const last = history()[from].pop();
  if (!last) return;
  history()[to].push(last);
  if (last.id) post(action, { of: last.id });
  // Outside Follow, a curve's first click is not seen, and so is passed over.
  if (state.tool === "follow") change({ anchor: last[side] });
  else if (!last.id) move(action, from, to, side);
}

export const undo = () => move("undo", "done", "undone", "before");
export const redo = () => move("redo", "undone", "done", "after");
