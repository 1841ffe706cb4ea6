// The strip of the folder's images.

import { refresh } from "./api.js";
import { element } from "./dom.js";
import { change, state } from "./state.js";
import { cancel } from "./tools.js";

const strip = element("strip");
let tiles = new Map();
let shown = [];

// A thumbnail is fetched only when it comes into view, so that a long strip opens at once.
const watcher = new IntersectionObserver((sightings) => {
  for (const { target, isIntersecting } of sightings) {
    if (isIntersecting) target.firstChild.src ||= target.dataset.picture;
  }
}, { root: strip, rootMargin: "120px" });

function open(imageId) {
  cancel();
  change({ imageId });
  refresh();
}

/** Opens the image that lies `steps` further down. */
export function turn(steps) {
  const tile = strip.children[[...strip.children].findIndex(({ dataset }) => dataset.id === state.imageId) + steps];
  tile?.scrollIntoView({ block: "nearest" });
  tile?.click();
}

/** Names in one folder differ at their start or at their end. */
const shortened = (name) => (name.length > 19 ? `${name.slice(0, 8)}…${name.slice(-9)}` : name);

function newTile({ id, name }, picture) {
  const tile = Object.assign(document.createElement("button"), { className: "tile", onclick: () => open(id) });
  const image = Object.assign(document.createElement("img"), { alt: "" });
  tile.append(image, Object.assign(document.createElement("span"), { textContent: shortened(name) }));
  Object.assign(tile.dataset, { id, picture });
  watcher.observe(tile);
  return tile;
}

export function showStrip() {
  const { channel, stack } = state.server.choices;
  // Nothing may move from under the pointer.
  const mayMove = !strip.matches(":hover");
  const basis = [state.strip, state.imageId, state.controls.order, channel, stack, mayMove];
  if (basis.every((value, index) => value === shown[index])) return;
  shown = basis;

  const entries = [...state.strip];
  if (state.controls.order === "rank") entries.sort((a, b) => a.rank - b.rank);
  const before = tiles;
  tiles = new Map(entries.map((entry) => {
    const picture = `layers/thumbnail?${new URLSearchParams({ image: entry.id, channel, stack })}`;
    const tile = before.get(picture) ?? newTile(entry, picture);
    tile.title = [entry.name, entry.drawn && "has strokes", entry.problem].filter(Boolean).join("\n");
    tile.setAttribute("aria-current", entry.id === state.imageId);
    tile.classList.toggle("drawn", entry.drawn);
    tile.classList.toggle("problem", Boolean(entry.problem));
    return [picture, tile];
  }));
  const [wanted, present, focused] = [[...tiles.values()], [...strip.children], document.activeElement];
  const hasOthers = wanted.length !== present.length || wanted.some((tile) => !tile.isConnected);
  if (hasOthers || (mayMove && wanted.some((tile, index) => tile !== present[index]))) {
    strip.replaceChildren(...wanted);
    focused.focus({ preventScroll: true });
  }
}
