// All that the page knows, in one object. `change` is the only way to alter it.

const HANDOVER = "curvtool-tab";

/** These outlive a reload. */
const kept = {
  imageId: "",
  /** For each image: the scale, and the [row, column] in the middle of the screen. */
  views: {},
  tool: "accept",
  /** The values of the controls of these ids. */
  controls: {
    "not-curve": false, polarity: "auto", eraser: 24, order: "rank",
    "show-mask": true, "show-strokes": true, contrast: 0, brightness: 0, local: false,
  },
  /** This tab's steps, for each image: `done` and `undone`. */
  histories: {},
};

export const state = {
  ...kept,
  ...takeHandover(),
  /** The server's last answers. */
  server: null,
  strip: [],
  /** "" while all is well, "silent" without answers, "replaced" if another start has the port. */
  link: "",
  /** Changes that are not yet saved, and those that are saved but not yet in the strokes' picture. */
  unsaved: [],
  settling: [],
  /** Why the server could not save, and whether the oldest change has waited too long. */
  saveFailure: "",
  isOverdue: false,
  notice: "",
  /** The width and the sensitivity while they differ from the server's. */
  sliders: {},
  /** The pointer's place on the screen, what it drags, and the branch that it points at. */
  pointer: null,
  drag: null,
  branch: null,
  spaceIsDown: false,
  /** The last click of the curve that is being followed. */
  anchor: null,
};

const listeners = [];
let isAnnounced = false;

export function change(values = {}) {
  Object.assign(state, values);
  if (isAnnounced) return;
  isAnnounced = true;
  queueMicrotask(() => {
    isAnnounced = false;
    for (const listener of listeners) listener();
  });
}

export const onChange = (listener) => listeners.push(listener);
export const setControls = (values) => change({ controls: { ...state.controls, ...values } });

/** The image that is shown, once the server has opened it. */
export function openImage() {
  const image = state.server?.image;
  return image?.id === state.imageId && image.shape ? image : null;
}

let noticeTimer;
export function notify(notice) {
  change({ notice });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => change({ notice: "" }), 7000);
}

// Stored only between two loads, or a duplicate of this tab would undo this one's strokes.
function takeHandover() {
  try {
    const values = JSON.parse(sessionStorage.getItem(HANDOVER));
    sessionStorage.removeItem(HANDOVER);
    return values;
  } catch {
    return null; // The browser allows no storage.
  }
}

addEventListener("pagehide", () => {
  sessionStorage.setItem(HANDOVER, JSON.stringify(Object.fromEntries(Object.keys(kept).map((key) => [key, state[key]]))));
});
