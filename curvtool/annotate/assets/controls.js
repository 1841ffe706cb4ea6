// What the buttons, sliders and menus do.

import { act } from "./api.js";
import { element, resetMenu } from "./dom.js";
import { redo, undo } from "./history.js";
import { discard } from "./outbox.js";
import { SLIDERS } from "./panel.js";
import { change, setControls, state } from "./state.js";
import { cancel } from "./tools.js";

export function listenToControls(view) {
  const on = (id, name, handle) => element(id).addEventListener(name, (event) => handle(event.currentTarget));
  // In order, so that a run has the choices that were made just before it.
  let queue = Promise.resolve();
  const inTurn = (action, details) => (queue = queue.then(() => act(action, details)));

  async function run() {
    const size = element("pixel_size");
    if (await inTurn("choose", { ...state.sliders, pixel_size: size.value })) inTurn("run");
    else size.focus();
  }

  const clicks = {
    undo,
    redo,
    run,
    fit: () => inTurn("fit"),
    stop: () => inTurn("stop"),
    discard: () => confirm("Discard the changes that could not be saved?") && discard(),
    reset: () => setControls({ contrast: 0, brightness: 0, local: false }),
    "zoom-in": () => view.zoom(1.5),
    "zoom-out": () => view.zoom(1 / 1.5),
    whole: () => view.showWhole(),
  };
  for (const [id, click] of Object.entries(clicks)) {
    on(id, "click", (button) => button.getAttribute("aria-disabled") === "true" || click());
  }
  for (const button of document.querySelectorAll("[data-tool]")) {
    button.addEventListener("click", () => {
      cancel();
      change({ tool: button.dataset.tool });
    });
  }
  for (const [id, value] of Object.entries(state.controls)) {
    const property = { boolean: "checked", number: "valueAsNumber", string: "value" }[typeof value];
    on(id, "input", (control) => setControls({ [id]: control[property] }));
  }
  for (const id of SLIDERS) {
    on(id, "input", ({ valueAsNumber }) => {
      change({ sliders: { ...state.sliders, [id]: Number((2 ** valueAsNumber).toFixed(2)) } });
      setControls({ "show-mask": true });
    });
    on(id, "change", async () => {
      const { sliders } = state;
      await inTurn("choose", sliders);
      if (state.sliders === sliders) change({ sliders: {} });
    });
  }
  on("pixel_size", "change", ({ value }) => inTurn("choose", { pixel_size: value }));
  for (const id of ["channel", "stack"]) {
    on(id, "change", async ({ value }) => (await inTurn("choose", { [id]: value })) || resetMenu(id));
  }
  on("models", "change", async ({ value }) => {
    await inTurn("restore", { model: value });
    resetMenu("models");
  });
}
