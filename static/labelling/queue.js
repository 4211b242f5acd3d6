// Asking for an annotator's work, and saying why there is none.

import { byId, plural, settings } from "./dom.js";

// Someone who came through a study link, whose page leads on when their work is over.
export const isParticipant = Boolean(settings.urls.end);

let isStart = true;

export function askForWork(wantsCount) {
  const next = {
    queue: settings.queue,
    types: settings.types.map(({ key }) => key),
    is_start: isStart,
    wants_count: wantsCount,
  };
  isStart = false;
  return next;
}

export function explainEmpty({ held_by_others: held, is_paused: isPaused, is_over: isOver }) {
  if (isOver) return location.assign(settings.urls.end);
  byId("empty-paused").hidden = !isPaused;
  byId("empty-done").hidden = isPaused || held > 0;
  if (isParticipant) return;
  byId("empty-held").hidden = isPaused || !held;
  byId("held-count").textContent = `${plural(held, "item")} ${held === 1 ? "is" : "are"}`;
}
