// One person's answers on one proposition, before they are sent. A sheet is plain data:
// { answers: { type key: answer }, note, isRaised }. A type with no answer on it is a no.

import { activeSeconds } from "./clock.js";
import { element, hint, settings } from "./dom.js";
import { editNote } from "./note.js";
import { post } from "./requests.js";
import { editSpans } from "./span-editor.js";
import { spanList } from "./text.js";

const PROPOSAL_TIMEOUT_MS = 4000;

export const types = Object.fromEntries(settings.types.map((type) => [type.key, type]));
export const isOneType = settings.types.length === 1;

export const blankSheet = () => ({ answers: {}, note: "", isRaised: false });

export const valueOn = (sheet, type) => sheet.answers[type]?.value ?? "no";

// Calls `then` once the value is on the sheet: at once, unless it is a yes that takes spans.
// `row` has the proposition's text, speaker and sheet; `address` names it to the server.
export function setValue(row, address, type, value, then) {
  const earlier = row.sheet.answers[type];
  const store = (answer) => {
    row.sheet.answers[type] = answer;
    then();
  };
  if (value !== "yes" || !types[type].has_spans) return store({ value, seconds: earlier?.seconds });
  const startedAt = activeSeconds();
  const proposal =
    settings.urls.proposal && !earlier?.spans?.length && proposalFor({ ...address, type });
  editSpans(row, earlier, proposal).then((spans) => {
    if (spans)
      store({ value, ...spans, seconds: (earlier?.seconds ?? 0) + activeSeconds() - startedAt });
  });
}

// Asked for only now, so that the page holds nothing of the machine's until the yes is given.
function proposalFor(address) {
  const reply = post(settings.urls.proposal, address, PROPOSAL_TIMEOUT_MS);
  return reply.then(({ spans }) => spans).catch(() => []);
}

// A note or a raise goes with the types that are not a plain no, or with all if each one is.
// An answer's `seconds` are those spent on its spans alone.
export function answersOn(sheet, typeKeys) {
  const flagged = typeKeys.filter((type) => valueOn(sheet, type) !== "no");
  return typeKeys.map((type) => ({
    type,
    value: "no",
    ...sheet.answers[type],
    ...(flagged.includes(type) || !flagged.length
      ? { note: sheet.note, is_raised: sheet.isRaised }
      : {}),
  }));
}

export const remarkKeys = (sheet, redraw) => ({
  m: () =>
    editNote(sheet.note, (note) => {
      sheet.note = note;
      redraw();
    }),
  r: () => {
    sheet.isRaised = !sheet.isRaised;
    redraw();
    hint(sheet.isRaised ? "This goes to the adjudicator with your answer. M adds a note." : "");
  },
});

export function remarks({ text, sheet }) {
  const withSpans = Object.values(sheet.answers).filter(({ spans }) => spans?.length);
  return [
    ...withSpans.map(({ spans, credibility }) => spanList(text, spans, credibility)),
    sheet.isRaised &&
      element("p", {}, element("span", { class: "badge warn" }, "Raised to the adjudicator")),
    sheet.note && element("p", { class: "remark-note", dir: "auto" }, sheet.note),
  ].filter(Boolean);
}
