// Talking to the server, and keeping `state.server` fresh.

import { change, notify, state } from "./state.js";

// In milliseconds: when a request is given up, and when silence is worth telling.
const TIMEOUT = 15_000;
const SILENCE = 5000;
const POLL = { busy: 250, idle: 1000 };

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Resolves to `{ value }`, or to `{ status, message }`, where status 0 means no answer. */
export async function request(path, { body, as = "json" } = {}) {
  try {
    const options = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(path, { ...options, signal: AbortSignal.timeout(TIMEOUT) });
    if (response.ok) return { value: await response[as]() };
    return { status: response.status, message: await response.text() };
  } catch {
    return { status: 0, message: "" };
  }
}

/** For all but strokes, which go through the outbox. Resolves to whether it was carried out. */
export async function act(action, details = {}) {
  const { value, message } = await request(action, { body: details });
  if (!value) notify(message || "curvtool did not answer. Try again.");
  await refresh();
  return Boolean(value);
}

let [asked, answered] = [0, 0];
let [stripVersion, stripTime] = [null, -Infinity];
let silence = null;

export async function refresh() {
  const [number, imageId] = [++asked, state.imageId];
  silence ??= setTimeout(() => change({ link: state.link || "silent" }), SILENCE);
  const { value: server, status } = await request(`state?image=${imageId}`);
  if (status === 403) change({ link: "replaced" });
  if (!server) return;
  clearTimeout(silence);
  silence = null;
  if (number < answered || imageId !== state.imageId) return;
  answered = number;
  change({ server, link: "", imageId: server.image.id });
  // A long strip changes with every image that the server judges, and is too long to fetch so often.
  if (server.strip_version !== stripVersion && performance.now() > stripTime + 2 * state.strip.length) {
    stripTime = performance.now();
    const { value: strip } = await request("strip");
    if (strip) stripVersion = server.strip_version;
    if (strip) change({ strip });
  }
}

export async function poll() {
  for (;;) {
    await refresh();
    const { server, link } = state;
    const isBusy = !link && (!server || server.work.job || server.image.mask_is_current === false);
    await pause(isBusy ? POLL.busy : POLL.idle);
  }
}
