// What the pointer does: accept, reject, follow, draw, erase and pan.

import { request } from "./api.js";
import { endCurve, step } from "./history.js";
import { change, notify, openImage, setControls, state } from "./state.js";

// In screen pixels: how far a click may miss its curve, and how far it may slip and stay a click.
const SNAP = 5;
const PICK_SNAP = 10;
const SLIP = 12;

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const isPicking = (tool) => tool === "accept" || tool === "reject";
export const isBrush = (tool) => tool === "draw" || tool === "erase";

/** The kind of stroke that the tool makes. */
export function kind() {
  const isNot = isPicking(state.tool) ? state.tool === "reject" : state.controls["not-curve"];
  return isNot ? "not_curves" : "curves";
}

/** Drops the stroke under way, and ends the curve that is being followed. */
export function cancel() {
  change({ drag: null, branch: null });
  endCurve();
}

export function listenToPointer(canvas, view) {
  const place = (event) => [event.offsetX, event.offsetY];
  let isAsking = false;

  function press(event) {
    if (state.drag || !openImage()) return;
    canvas.setPointerCapture(event.pointerId);
    const [from, tool] = [place(event), event.button !== 0 || state.spaceIsDown ? "pan" : state.tool];
    const stroke = { action: tool, kind: kind(), points: [view.toImage(...from)], width: state.controls.eraser / view.scale };
    change({ pointer: from, drag: { id: event.pointerId, tool, stroke, from, moved: false } });
  }

  function move(event) {
    const [{ drag }, pointer] = [state, place(event)];
    if (drag && drag.id !== event.pointerId) return;
    if (!drag) findBranch();
    else if (isBrush(drag.tool)) {
      // The browser joins quick movements into one event, which would cut corners.
      for (const part of [...(event.getCoalescedEvents?.() ?? []), event]) drag.stroke.points.push(view.toImage(...place(part)));
    } else if ((drag.moved ||= distance(pointer, drag.from) > SLIP)) {
      view.pan(pointer[0] - drag.from[0], pointer[1] - drag.from[1]);
      drag.from = pointer;
    }
    change({ pointer });
  }

  function release(event) {
    const { drag } = state;
    if (drag?.id !== event.pointerId) return;
    change({ drag: null });
    if (drag.moved || !openImage()) return;
    if (drag.tool === "pan") return void (event.button === 2 && endCurve());
    if (openImage().refusal) return notify("This image's strokes cannot be changed.");
    setControls({ "show-strokes": true });
    if (isBrush(drag.tool)) step(drag.stroke);
    else if (drag.tool === "follow") follow(drag.stroke.points[0]);
    else pick(drag.stroke.points[0]);
  }

  function follow(point) {
    const { anchor } = state;
    if (!view.contains(point) || (anchor && distance(anchor, point) * view.scale <= SNAP)) return endCurve();
    const snap = Math.max(2, SNAP / view.scale);
    step(anchor && { action: "follow", kind: kind(), points: [anchor, point], polarity: state.controls.polarity, snap }, point);
  }

  /** The branch that was lit is the one that is taken, even if the mask has changed since. */
  function pick(point) {
    if (!view.contains(point)) return;
    const isLit = state.branch?.points.length && distance(state.branch.point, point) * view.scale <= 2;
    const stroke = isLit ? { action: "draw", points: state.branch.points } : { action: "pick", points: [point] };
    step({ ...stroke, kind: kind(), snap: PICK_SNAP / view.scale });
    change({ branch: null });
  }

  /** One question at a time, always about where the pointer is now. */
  async function findBranch() {
    if (isAsking) return;
    isAsking = true;
    await null;
    const isWanted = () => state.pointer && isPicking(state.tool) && openImage()?.mask_version;
    for (let asked; isWanted() && asked !== state.pointer; ) {
      const [point, image] = [view.toImage(...(asked = state.pointer)), state.imageId];
      const query = new URLSearchParams({ image, row: point[0], column: point[1], snap: PICK_SNAP / view.scale });
      const { value: points } = await request(`branch?${query}`);
      change({ branch: points && isWanted() && image === state.imageId ? { point, points } : null });
    }
    isAsking = false;
  }

  function zoom(event) {
    event.preventDefault();
    // A pinch on a touchpad arrives with Ctrl, in small steps.
    const amount = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
    view.zoom(Math.exp(-Math.max(-200, Math.min(200, amount)) / 500), ...place(event));
  }

  const handlers = {
    pointerdown: press,
    pointermove: move,
    pointerup: release,
    pointercancel: () => change({ drag: null }),
    pointerleave: () => change({ pointer: null, branch: null }),
    contextmenu: (event) => event.preventDefault(),
    wheel: zoom,
  };
  for (const [name, handle] of Object.entries(handlers)) canvas.addEventListener(name, handle, { passive: false });
}
