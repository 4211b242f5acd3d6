// Says plainly whether everything is saved and, if not, why and what to do.

import { byId, element, plural, settings } from "./dom.js";

// A server that has been silent for this long counts as not having saved.
const PATIENCE_MS = 3000;

const CAUSES = {
  offline: "The server cannot be reached. Trying again.",
  server: "The server could not take the request. Trying again.",
  "signed-out": "You are signed out, or no longer have this role.",
};

let impatience;
let drawnProblems;

export function showSaveState(outbox, trouble, dismiss) {
  const waiting = outbox.waiting().length;
  const refused = outbox.refused();
  const unsaved = `${plural(waiting + refused.length, "answer")} not saved`;
  clearTimeout(impatience);
  if (refused.length || (waiting && trouble)) showBadge("unsaved", unsaved);
  else if (!waiting) showBadge("saved", "All saved");
  else {
    showBadge("saving", "Saving…");
    impatience = setTimeout(showBadge, PATIENCE_MS, "unsaved", unsaved);
  }

  // Redrawing an alert makes a screen reader say it again.
  const problems = JSON.stringify([trouble, trouble && waiting > 0, refused]);
  if (problems === drawnProblems) return;
  drawnProblems = problems;
  byId("save-problems").replaceChildren(
    ...(trouble ? [troubleNotice(trouble, waiting, outbox.survivesReload)] : []),
    ...refused.map((entry) => refusalNotice(entry, dismiss)),
  );
}

function showBadge(state, text) {
  byId("save-state").dataset.state = state;
  byId("save-state").className = `badge ${state === "unsaved" ? "bad" : "good"}`;
  byId("save-state").textContent = text;
}

function troubleNotice(trouble, waiting, survivesReload) {
  const safety = survivesReload
    ? " Your answers are kept in this browser until they are saved."
    : " Keep this tab open: the browser's storage is full.";
  const back = encodeURIComponent(location.pathname + location.search);
  const signIn = element("a", { href: `${settings.urls.sign_in}?next=${back}` }, "Sign in again");
  const words = `${CAUSES[trouble]}${waiting ? safety : ""} `;
  return element("p", { class: "notice warning" }, words, trouble === "signed-out" && signIn);
}

function refusalNotice(entry, dismiss) {
  const button = element("button", { type: "button", class: "small" }, "Dismiss");
  button.addEventListener("click", () => dismiss(entry));
  const about = element("q", { dir: "auto" }, entry.about);
  return element(
    "p",
    { class: "notice error" },
    "Not saved: ",
    about,
    `. ${entry.refusal} `,
    button,
  );
}
