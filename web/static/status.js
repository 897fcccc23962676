// Follows the server's work. It asks instead of holding a stream open, because a browser has only
// six connections to a host for all of its tabs, and thumbnails need them.

import * as api from "./api.js";
import { $, say } from "./dom.js";

const BUSY_MS = 2000;
const IDLE_MS = 5000;

/** Its events: `status` with each answer, and `library` when photos or tags may have changed. */
export const updates = new EventTarget();
export let latest;

let timer;
let asked = 0;

export async function refreshStatus(changed = false) {
  const mine = ++asked;
  clearTimeout(timer);
  try {
    const status = await api.status();
    const recovered = !$("#outage").hidden;
    changed ||=
      recovered || (latest && (latest.indexing.retagging || mark(latest) !== mark(status)));
    latest = status;
    say($("#outage"), "");
    updates.dispatchEvent(new Event("status"));
    if (changed) updates.dispatchEvent(new Event("library"));
  } catch (error) {
    say($("#outage"), error.message);
  }
  const busy = latest?.indexing.pending || latest?.indexing.retagging;
  if (mine === asked && !document.hidden)
    timer = setTimeout(refreshStatus, busy ? BUSY_MS : IDLE_MS);
}

export const libraryChanged = () => refreshStatus(true);

const mark = ({ done, indexing }) => `${done} ${indexing.folders.map(({ files }) => files)}`;

document.addEventListener("visibilitychange", () => document.hidden || libraryChanged());
