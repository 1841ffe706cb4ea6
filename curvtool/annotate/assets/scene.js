// The canvas: which pictures it needs, and painting them with what the tools show.

import { history } from "./history.js";
import { Layer } from "./layer.js";
import { change, openImage, state } from "./state.js";
import { isBrush, kind } from "./tools.js";

const COLOURS = { curves: "#1ea0ff", not_curves: "#ff46dc" };

export class Scene {
  // The overview lies under the image, where a pan uncovers what has not arrived yet.
  #layers = { overview: new Layer("image"), image: new Layer("image"), mask: new Layer("mask"), strokes: new Layer("strokes") };
  #frame = null;

  constructor(canvas, view) {
    Object.assign(this, { canvas, view, context: canvas.getContext("2d") });
  }

  update() {
    const [{ view }, layers, open] = [this, this.#layers, openImage()];
    const { contrast, brightness, local } = state.controls;
    const { channel, stack, width_scale, sensitivity } = { ...state.server.choices, ...state.sliders };
    const [image, region] = [state.imageId, view.region(devicePixelRatio)];
    const look = { image, contrast, brightness, local, channel, stack };
    layers.overview.show(open && { ...view.overview(), ...look });
    layers.image.show(open && { ...region, ...look });
    layers.mask.show(open?.mask_version && { ...region, image, width_scale, sensitivity, version: open.mask_version });
    // Coarser than the screen, so that lines of one pixel stay visible however far out the view is.
    layers.strokes.show(open && { ...view.region(0.5), image, version: open.strokes_version });

    const shown = layers.strokes.picture;
    const settling = state.settling.filter((entry) => entry.image === image && !(shown?.image === image && shown.version >= entry.version));
    if (settling.length < state.settling.length) change({ settling });
    this.canvas.setAttribute("aria-busy", true);
    this.#frame ??= requestAnimationFrame(() => this.#paint());
  }

  #paint() {
    const [{ canvas, context, view }, layers] = [this, this.#layers];
    this.#frame = null;
    const [width, height] = view.screen.map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, ...view.screen);
    canvas.setAttribute("aria-busy", !openImage() || !Object.values(layers).every((layer) => layer.isCurrent));
    if (!openImage()) return;
    layers.overview.paint(context, view);
    layers.image.paint(context, view);
    if (state.controls["show-mask"]) {
      layers.mask.paint(context, view, { opacity: 0.55 });
      for (const place of openImage().places) this.#ring(view.toScreen(place), 18, "#0000", "#ffcf5c", [4, 4]);
    }
    if (state.controls["show-strokes"]) layers.strokes.paint(context, view, { spread: 0.6 });
    this.#paintTools();
  }

  #paintTools() {
    const { drag, anchor, pointer, branch } = state;
    const tool = drag?.tool ?? (state.spaceIsDown ? "pan" : state.tool);
    const cursor = drag?.moved ? "grabbing" : tool === "pan" ? "grab" : branch?.points.length ? "pointer" : "crosshair";
    this.canvas.style.cursor = cursor;
    const undone = new Set(history().undone.map(({ id }) => id));
    const isShown = (entry) => entry.image === state.imageId && entry.points && !undone.has(entry.id);
    for (const entry of state.settling.filter(isShown)) this.#line(entry, entry.action === "follow");
    // Dashes tell a stroke that is not saved from one that is.
    for (const entry of state.unsaved.filter(isShown)) this.#line(entry, true);
    if (isBrush(drag?.tool)) this.#line(drag.stroke);
    if (branch && !drag?.moved) {
      this.#line({ points: branch.points, colour: "#fff", thickness: 5 });
      this.#line({ points: branch.points, kind: kind(), thickness: 3 });
    }
    if (anchor && pointer) this.#line({ kind: kind(), points: [anchor, this.view.toImage(...pointer)] }, true);
    if (anchor) this.#ring(this.view.toScreen(anchor), 4, COLOURS[kind()]);
    if (tool === "erase" && pointer) this.#ring(pointer, state.controls.eraser / 2, "#fff2");
  }

  #line({ action, kind, points, width, colour = COLOURS[kind], thickness = 2 }, isDashed = false) {
    const [{ context, view }, erases] = [this, action === "erase"];
    if (action === "pick") return this.#ring(view.toScreen(points[0]), 7, "#0000", colour, [3, 3]);
    context.lineCap = context.lineJoin = "round";
    context.strokeStyle = erases ? "#fff5" : colour;
    context.lineWidth = erases ? width * view.scale : thickness;
    context.setLineDash(isDashed && !erases ? [3, 6] : []);
    context.beginPath();
    for (const point of points) context.lineTo(...view.toScreen(point));
    context.stroke();
  }

  #ring([x, y], radius, fillStyle, strokeStyle = "#fff", dashes = []) {
    const context = Object.assign(this.context, { fillStyle, strokeStyle, lineWidth: 1.5 });
    context.setLineDash(dashes);
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }
}
