// Changes of strokes wait here, in the browser's storage, until the server says that they are saved.
// So they outlive a lost connection, a full disk, a reload, and a new start of the server.
// All tabs share the outbox and send it in the same order. The server carries out each id once.

import { pause, refresh, request } from "./api.js";
import { change, notify, state } from "./state.js";

const RETRY_MILLISECONDS = 700;
const OVERDUE_MILLISECONDS = 2500;
/** Those that the browser's storage would not take. */
const inMemory = new Map();
let lastTime = 0;
let isSending = false;

const prefix = () => `curvtool-${state.server.id}-`;

function stored() {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix()));
    return keys.map((key) => JSON.parse(localStorage.getItem(key))).filter(Boolean);
  } catch {
    return [];
  }
}

function reread() {
  const unsaved = [...stored(), ...inMemory.values()].sort((a, b) => a.time - b.time);
  const isOverdue = unsaved.length > 0 && Date.now() - unsaved[0].time > OVERDUE_MILLISECONDS;
  change({ unsaved, isOverdue, saveFailure: unsaved.length ? state.saveFailure : "" });
}

function remove({ id }) {
  if (!inMemory.delete(id)) localStorage.removeItem(prefix() + id);
  reread();
}

/** Returns the change's id. */
export function post(action, details) {
  lastTime = Math.max(Date.now(), lastTime + 1);
  const entry = { ...details, action, id: crypto.randomUUID(), time: lastTime, image: state.imageId };
  try {
    localStorage.setItem(prefix() + entry.id, JSON.stringify(entry));
  } catch {
    inMemory.set(entry.id, entry);
  }
  send();
  return entry.id;
}

export function discard() {
  state.unsaved.forEach(remove);
}

async function send() {
  reread();
  if (isSending) return;
  isSending = true;
  while (state.unsaved.length) {
    // A change that fails holds up the later ones of its own image, and no others.
    const held = new Set();
    for (let entry; (entry = state.unsaved.find(({ image }) => !held.has(image))); ) {
      const { value, status, message } = await request(entry.action, { body: entry });
      if (value) {
        if (value.notice) notify(value.notice);
        change({ settling: [...state.settling, { ...entry, version: value.version }] });
        remove(entry);
        refresh();
      } else {
        held.add(entry.image);
        change({ saveFailure: status === 403 ? "" : message });
      }
    }
    if (held.size) await pause(RETRY_MILLISECONDS);
  }
  isSending = false;
}

/** Call it once the server has said which folder this is. */
export function openOutbox() {
  send();
  addEventListener("storage", send);
  setInterval(() => state.unsaved.length && send(), RETRY_MILLISECONDS);
  addEventListener("beforeunload", (event) => state.unsaved.length && event.preventDefault());
}
