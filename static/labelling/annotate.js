// The annotate page: one proposition, with one question or all of its open ones.

import { WorkScreen } from "./screen.js";
import { byId, detailsOf, hint, settings } from "./dom.js";
import { run } from "./keys.js";
import { followContext, shownVersions } from "./panels.js";
import { Questions } from "./questions.js";
import { askForWork, explainEmpty, isParticipant } from "./queue.js";
import {
  answersOn,
  changedDrafts,
  followDrafts,
  followTypes,
  forgetUnsure,
  isOneType,
  remarkKeys,
  remarks,
  setValue,
  sheetOf,
  types,
} from "./sheet.js";
import { picker } from "./widgets/index.js";

const questions = isOneType ? oneQuestion() : new Questions({ set, draw, save });
const addressOf = (card) => ({ assignment: card.items[0].assignment });
const itemOf = (card, type) => card.items.find((item) => item.type === type);

function asRow(card) {
  const drafts = card.items.flatMap(({ type, draft }) => (draft ? [[type, draft]] : []));
  return { ...card, types: card.items.map(({ type }) => type), drafts: Object.fromEntries(drafts) };
}

const inQueue = {
  ask: askForWork,
  addressOf,
  follow: (card, offered) => followDrafts(card, offered) && draw(card),
  followTypes,
  redraw: draw,
  drawEmpty: explainEmpty,
  undoEntry,
};

function undoEntry({ items, isMarked, token: replaces }) {
  const assignments = items.map(({ assignment }) => assignment);
  if (isMarked) return { kind: "unmark", assignments, replaces };
  const answers = assignments.map((assignment) => ({ assignment, value: "withdrawn", replaces }));
  return { kind: "answer", answers };
}

// An earlier answer that is being changed comes with the page, and nothing follows it.
const inRevision = { ask: () => null, drawEmpty: returnToHistory };
const revised = settings.revision && asRow(settings.revision);
const revisionKey = `revision:${settings.owner}:${settings.revision?.items[0].replaces}`;

const workScreen = new WorkScreen({
  ...(settings.revision ? inRevision : inQueue),
  cardsOf: (reply) => reply.cards?.map(asRow) ?? [],
  // A participant's quota is in texts.
  unit: isParticipant ? "text" : "item",
  sizeOf: (card) => (isParticipant ? 1 : card.items.length),
  draw,
  press,
});

function draw(card) {
  card.sheet ??= sheetOf(card);
  forgetUnsure();
  byId("details").replaceChildren(...detailsOf(card));
  byId("speaker").textContent = card.speaker;
  byId("text").textContent = card.text;
  byId("remarks").replaceChildren(...remarks(card));
  byId("raise").setAttribute("aria-pressed", card.sheet.isRaised);
  followContext(addressOf(card));
  questions.draw(card);
}

// An option saves and goes on.
function oneQuestion() {
  const { key } = settings.types[0];
  const answer = (card, value) => set(card, key, value, save);
  let options;
  return {
    draw(card) {
      const current = card.sheet.answers[key]?.value;
      options = picker(types[key], { current, onPick: (value) => answer(card, value) });
      byId("asked").textContent = types[key].question;
      // Someone who goes by Tab keeps their place.
      const focused = document.activeElement.closest("#options [aria-pressed]")?.dataset.value;
      byId("options").replaceChildren(options.node);
      options.node.querySelector(`[data-value="${focused}"]`)?.focus();
      options.focus();
    },
    press(name, card) {
      // N for an option that is called no must never store another one.
      const no = types[key].options.find((option) => option.name.toLowerCase() === "no");
      if (name !== "n" || !types[key].default) return options.press(name);
      answer(card, no?.key ?? types[key].default);
      return true;
    },
  };
}

function keep(card) {
  // An answer that stands has no draft on the server.
  if (settings.revision) return sessionStorage.setItem(revisionKey, JSON.stringify(card.sheet));
  for (const [type, draft] of changedDrafts(card))
    workScreen.keepDraft(card, type, {
      kind: "draft",
      assignment: itemOf(card, type).assignment,
      draft,
    });
}

function set(card, type, value, then) {
  const { assignment } = itemOf(card, type);
  setValue(card, { assignment }, type, value, { keep: () => keep(card), then: () => then(card) });
}

function press(name, card) {
  const shared = {
    ...remarkKeys(card, () => {
      keep(card);
      draw(card);
    }),
    ...(settings.revision ? {} : { s: () => skip(card) }),
    ...(settings.revision || isParticipant ? {} : { x: () => mark(card) }),
  };
  return run(shared, name) || questions.press(name, card);
}

// The text is read once, so its types share that time. Time on spans goes to their own type.
function save(card) {
  const answers = answersOn(card.sheet, card.types);
  const onSpans = answers.reduce((sum, { seconds }) => sum + (seconds ?? 0), 0);
  const share = Math.max(workScreen.seconds - onSpans, 0) / answers.length;
  const versions = shownVersions();
  // An undo brings back what was saved, even if the default has changed since.
  for (const { type, value } of answers) card.sheet.answers[type] ??= { value };
  card.isEdited = true;
  card.isMarked = false;
  sessionStorage.removeItem(revisionKey);
  workScreen.finish({
    kind: "answer",
    answers: answers.map(({ type, seconds, ...answer }) => ({
      ...answer,
      assignment: itemOf(card, type).assignment,
      replaces: itemOf(card, type).replaces ?? "",
      seconds: share + (seconds ?? 0),
      guideline_version: versions[type],
    })),
  });
}

function mark(card) {
  card.isMarked = true;
  workScreen.finish({ kind: "mark", ...addressOf(card), note: card.sheet.note });
  hint("Marked as not a proposition. Z undoes that.");
}

function skip(card) {
  workScreen.finish(
    { kind: "skip", assignments: card.items.map(({ assignment }) => assignment) },
    { isSkip: true },
  );
}

function returnToHistory({ is_paused: isPaused }) {
  if (workScreen.syncClient.hasRefused(revised.token) || isPaused) return;
  byId("empty").hidden = true;
  location.assign(settings.urls.history);
}

if (settings.revision) {
  revised.sheet = JSON.parse(sessionStorage.getItem(revisionKey));
  workScreen.cards.loaded = [revised];
  workScreen.show();
}
workScreen.syncClient.sync();
