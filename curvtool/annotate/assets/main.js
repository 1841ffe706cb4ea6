// Joins the parts. Events change the state, and each change of it redraws the page.

import { poll, refresh } from "./api.js";
import { listenToControls } from "./controls.js";
import { element } from "./dom.js";
import { listenToKeys } from "./keys.js";
import { openOutbox } from "./outbox.js";
import { showPanel, showSaving } from "./panel.js";
import { Scene } from "./scene.js";
import { onChange, state } from "./state.js";
import { showStrip } from "./strip.js";
import { listenToPointer } from "./tools.js";
import { Viewport } from "./viewport.js";

const canvas = element("canvas");
const view = new Viewport(canvas);
const scene = new Scene(canvas, view);
let hasBegun = false;

onChange(() => {
  showSaving();
  if (!state.server) return;
  if (!hasBegun) {
    hasBegun = true;
    openOutbox();
    listenToPointer(canvas, view);
    listenToControls(view);
    listenToKeys(view);
  }
  scene.update();
  showPanel(view);
  showStrip();
});
addEventListener("focus", refresh); // The browser slows the polling of a tab that is out of sight.
poll();
