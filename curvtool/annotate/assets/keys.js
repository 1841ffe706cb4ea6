// Keyboard shortcuts. Most are the `data-key` of a control in index.html.

import { element } from "./dom.js";
import { change, setControls } from "./state.js";
import { turn } from "./strip.js";
import { cancel } from "./tools.js";

const ARROWS = { arrowleft: [1, 0], arrowright: [-1, 0], arrowup: [0, 1], arrowdown: [0, -1] };
const PAN_STEP = 80;

export function listenToKeys(view) {
  function resizeEraser(steps) {
    element("eraser").stepUp(steps);
    setControls({ eraser: element("eraser").valueAsNumber });
  }

  /** Whether the key has a meaning here. */
  function press(event) {
    const key = event.key.toLowerCase();
    if (event.target.type === "text") return false;
    // Someone who reached a control with Tab works it with these keys.
    const isOnControl = event.target !== document.body;
    if (event.ctrlKey || event.metaKey) {
      if (key !== "z" && key !== "y") return false;
      element(key === "y" || event.shiftKey ? "redo" : "undo").click();
    } else if (key === "escape") cancel();
    else if (key === "[" || key === "]") resizeEraser(key === "[" ? -1 : 1);
    else if (key === "pageup" || key === "pagedown") turn(key === "pageup" ? -1 : 1);
    else if (key === " " && !isOnControl) change({ spaceIsDown: true });
    else if (key in ARROWS && !isOnControl) view.pan(...ARROWS[key].map((sign) => sign * PAN_STEP));
    else {
      const control = !event.altKey && document.querySelector(`[data-key~="${CSS.escape(key)}"]`);
      if (!control || control.closest("[hidden]")) return false;
      control.click();
    }
    return true;
  }

  addEventListener("keydown", (event) => press(event) && event.preventDefault());
  addEventListener("keyup", (event) => event.key === " " && change({ spaceIsDown: false }));
  addEventListener("blur", () => change({ spaceIsDown: false }));
  // Otherwise Space would press the last button that was clicked. Half-typed text keeps its focus.
  element("canvas").addEventListener("pointerenter", () => document.activeElement.type === "text" || document.activeElement.blur());
}
