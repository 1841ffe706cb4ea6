// The words and buttons around the canvas.

import { announce, element, enable, list, offer, write } from "./dom.js";
import { history } from "./history.js";
import { state } from "./state.js";

export const SLIDERS = ["width_scale", "sensitivity"];
const HINTS = {
  accept: "Click a green branch that is right, so that the model finds more like it. Drag to pan, scroll to zoom.",
  reject: "Click a green branch that is wrong, so that the model leaves out its like. Drag to pan, scroll to zoom.",
  follow: "Click a curve that the mask lacks, then click further along it. Drag to pan, scroll to zoom.",
  following: "Click further along the curve. Esc or a right click ends it.",
  draw: "Drag along the middle of a curve; rough is fine. Hold Space to pan, scroll to zoom.",
  erase: "Drag over your own strokes to erase them. To remove green, use Reject.",
  pan: "Drag to pan, scroll to zoom.",
};
const STACKS = { max: "Brightest of the stack", min: "Darkest of the stack", mean: "Mean of the stack", each: "Each plane by itself" };

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const duration = (seconds) => (seconds < 90 ? `${seconds} s` : `${Math.round(seconds / 60)} min`);

export function showPanel(view) {
  showTools(view);
  showImage(state.server);
  showModel(state.server);
  showResults(state.server);
}

export function showSaving() {
  const { unsaved, link, saveFailure, isOverdue } = state;
  const isLate = unsaved.length > 0 && Boolean(isOverdue || saveFailure || link);
  write("saved", isLate ? `${count(unsaved.length, "change")} not saved` : unsaved.length ? "Saving…" : "All saved");
  element("saved").classList.toggle("unsaved", isLate);

  let cause = saveFailure && `${saveFailure}.`;
  if (link === "replaced") cause = "curvtool annotate was started again. Open the new address that it printed.";
  else if (link || (isLate && !cause)) cause = "The program is not answering. If it has ended, run the same command again and open its new address.";
  const lead = isLate ? `Not saved yet: this browser holds ${count(unsaved.length, "change")} and keeps trying. ` : "";
  write("trouble-text", lead + cause);
  element("trouble").hidden = !cause;
  element("discard").hidden = !(isLate && saveFailure);
  announce("notice", state.notice);
}

function showTools(view) {
  for (const button of document.querySelectorAll("[data-tool]")) button.setAttribute("aria-pressed", button.dataset.tool === state.tool);
  for (const option of document.querySelectorAll("[data-for]")) option.hidden = !option.dataset.for.includes(state.tool);
  for (const [id, value] of Object.entries(state.controls)) {
    const property = typeof value === "boolean" ? "checked" : "value";
    if (String(element(id)[property]) !== String(value)) element(id)[property] = value;
  }
  enable("undo", history().done.length);
  enable("redo", history().undone.length);
  write("hint", HINTS[state.anchor ? "following" : state.tool]);
  write("whole", `${Math.round(100 * view.scale)}%`);
}

function showImage({ name, image, choices }) {
  document.title = `${image.name} · curvtool`;
  write("folder", name);
  write("name", image.name);
  write("size", image.shape ? `${image.shape[1]} × ${image.shape[0]} px` : "");
  const flags = image.flags?.length && `This image is unlike those that the model knows: ${image.flags.join("; ")}.`;
  announce("about-image", image.failure || image.refusal || (image.mask_failure && `There is no mask. ${image.mask_failure}`) || flags);
  announce("computing", image.id !== state.imageId ? "Opening…" : image.mask_is_current === false && "Finding curves…");

  const channels = image.channels.map((text, index) => [index + 1, `Channel ${index + 1} ${text}`]);
  const named = image.channels.findIndex((text) => text.toLowerCase() === String(choices.channel).toLowerCase());
  const whole = image.channel_needed ? (choices.channel ? [] : [["", "Choose a channel"]]) : [["", "All colours"]];
  offer("channel", channels.length ? [...whole, ...channels] : [], named + 1 || (choices.channel ?? ""));
  const stacks = image.stacks.map((value) => [value, STACKS[value]]);
  offer("stack", stacks.length && !choices.stack ? [["", "Choose for the stack"], ...stacks] : stacks, choices.stack ?? "");
}

function modelStatus({ work, models, model_refusal, found, warnings }) {
  const model = models.find(({ current }) => current);
  if (work.job === "run") return "Segmenting and measuring every image…";
  if (work.job) return work.will_run ? "Learning from your last strokes, then running on all images…" : "Learning from your strokes. You can go on working.";
  if (work.ending === "failed") return `That failed. ${work.failure}`;
  if (work.ending === "stopped") return "Stopped. Your strokes are kept, and the mask is that of the model named below.";
  if (work.ending === "no curves") return "Accept or draw one curve too. The model needs an example of what you do want.";
  if (model_refusal) return model_refusal;
  if (!model.time) return "The green mask is the general model's first guess. Accept, reject or add a few curves, and it learns yours.";
  const check = typeof found === "number" ? ` It finds ${Math.round(100 * found)}% of strokes that it was not shown.` : "";
  return `Fitted${model.images ? ` on ${count(model.images, "image")}` : ""}${warnings.length ? ", with a warning below" : ""}.${check}`;
}

function modelName({ time, images, name }) {
  if (!time) return "General model";
  const when = new Date(1000 * time).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit" });
  return [when, name, images && count(images, "image")].filter(Boolean).join(" · ");
}

function showModel(server) {
  const { work, models, choices } = server;
  write("status", modelStatus(server));
  element("status").classList.toggle("failed", !work.job && work.ending === "failed");
  element("progress").parentNode.classList.toggle("busy", Boolean(work.job));
  element("progress").value = work.fraction;
  write("time-left", work.seconds_left ? `about ${duration(work.seconds_left)} left` : "starting");
  list("warnings", server.warnings);
  enable("fit", server.drawn && !server.model_refusal && !work.job);
  enable("stop", work.job);
  offer("models", models.map((model) => [model.id, modelName(model)]), models.find(({ current }) => current).id);
  element("details").hidden = !work.log.length;
  write("log", work.log.join("\n"));
  for (const id of SLIDERS) {
    const value = state.sliders[id] ?? choices[id];
    if (!(id in state.sliders)) element(id).value = Math.log2(value);
    write(`${id}-value`, `${value.toFixed(2)}×`);
  }
}

function showResults({ results, work, choices, image }) {
  const size = element("pixel_size");
  size.placeholder = image.pixel_size ? `${image.pixel_size}, from the file` : "such as 6.5um";
  if (size.defaultValue !== choices.pixel_size) size.value = size.defaultValue = choices.pixel_size;
  write("run", state.strip.length === 1 ? "Run on this image" : `Run on all ${count(state.strip.length, "image")}`);
  enable("run", !work.will_run && !state.unsaved.length);
  element("results").hidden = !results.commands || work.will_run;
  if (!results.commands) return;
  write("results-state", results.is_old ? "These are from before your last changes." : `Saved in ${results.folder.split(/[\\/]/).at(-1)}`);
  element("results-state").title = results.folder;
  element("results-state").classList.toggle("old", results.is_old);
  list("run-warnings", results.warnings);
  write("commands", results.commands.join("\n\n"));
}
