// The adjudicator's page: one disputed item, with every answer and the machine's opinion.

import { Desk } from "./desk.js";
import { byId, element, keycap, plural, settings } from "./dom.js";
import { positionOf, run } from "./keys.js";
import { editNote } from "./note.js";
import { followContext, showOnlyGuideline } from "./panels.js";
import { editSpans } from "./span-editor.js";
import { paint, sliceOf, spanList } from "./text.js";

// Sorting a long queue costs more than a save, so more are asked for only when few are left.
const REFILL_AT = 5;
const MAX_PASSED = 500;
const WORDS = { yes: "Yes", no: "No", unsure: "Unsure" };

// Items that would otherwise be offered again: skipped ones, and decided ones when looking back.
const passed = new Set();

const desk = new Desk({
  ask: () => {
    if (desk.hand.cards.length > REFILL_AT) return null;
    return { filters: settings.filters, passed: [...passed].slice(-MAX_PASSED) };
  },
  cardsOf: ({ cards }) => cards?.filter(({ item }) => !passed.has(item)),
  sizeOf: () => 1,
  drawEmpty,
  // Undoing a change of mind brings the earlier decision back.
  undoEntry: (card) => ({
    kind: "decision",
    ...seen(card),
    ...(card.decision?.verdict ?? { value: "withdrawn" }),
  }),
  draw,
  press,
});

const seen = (card) => ({
  item: card.item,
  last_judgment_id: card.last_judgment_id,
  may_overrule: Boolean(card.decision),
});

function draw(card) {
  passed.delete(card.item);
  card.chosen ??= card.decision?.verdict.spans.length
    ? -1
    : card.answers.findIndex(({ spans }) => spans.length);
  byId("question").textContent = card.type.question;
  byId("type-name").textContent = card.type.name;
  byId("cause").textContent = card.cause;
  byId("speaker").textContent = card.speaker;
  byId("edit-spans").hidden = !card.type.has_spans;
  paint(
    byId("text"),
    card.text,
    card.machine?.evidence.map(([start, end]) => ({ label: "evidence", start, end })) ?? [],
  );
  byId("opinions").replaceChildren(
    ...card.answers.map((answer, position) => answerBox(card, answer, position)),
    ...(card.machine ? [machineBox(card)] : []),
    ...(card.decision ? [box(card, card.decision.name, card.decision.verdict)] : []),
  );
  byId("remarks").replaceChildren(
    card.reason ? element("p", { class: "remark-note", dir: "auto" }, card.reason) : "",
  );
  showOnlyGuideline(card.type.key);
  followContext({ item: card.item });
}

function box(card, name, { value, spans, credibility, note, reason }, ...more) {
  return element(
    "li",
    { class: `opinion is-${value}` },
    element(
      "p",
      { class: "opinion-head" },
      element("bdi", {}, name),
      element("strong", {}, WORDS[value]),
    ),
    (spans.length > 0 || credibility) && spanList(card.text, spans, credibility),
    (note || reason) && element("p", { class: "remark-note", dir: "auto" }, note || reason),
    ...more,
  );
}

function answerBox(card, answer, position) {
  const isChosen = position === card.chosen;
  const choose = {
    type: "button",
    class: "small",
    "data-press": position + 1,
    "aria-pressed": isChosen,
  };
  return box(
    card,
    answer.name,
    answer,
    element("p", { class: "opinion-detail" }, answer.detail),
    answer.is_raised && element("p", {}, element("span", { class: "badge warn" }, "Raised")),
    answer.spans.length > 0 &&
      element(
        "button",
        choose,
        keycap(position + 1),
        isChosen ? "A yes keeps these spans" : "Use these spans",
      ),
  );
}

function machineBox(card) {
  const { value, probability, evidence, spans } = card.machine;
  const words = evidence.map(([start, end]) =>
    element("bdi", { class: "in-evidence" }, sliceOf(card.text, { start, end })),
  );
  return box(
    card,
    "Machine",
    { value, spans },
    element("p", { class: "opinion-detail" }, `Probability of yes: ${probability.toFixed(2)}`),
    element("progress", { value: probability, "aria-hidden": "true" }),
    words.length > 0 &&
      element(
        "p",
        { class: "opinion-detail" },
        value === "no" ? "Nearest to a yes: " : "Rests on ",
        ...words.flatMap((word) => [word, " "]),
      ),
  );
}

function press(name, card) {
  if (card.answers[positionOf(name)]?.spans.length) {
    card.chosen = positionOf(name);
    draw(card);
    return true;
  }
  const keymap = {
    // A yes that nobody has marked spans for needs them first.
    y: () =>
      card.type.has_spans && !chosenSpans(card)
        ? editThenDecide(card)
        : decide(card, "yes", chosenSpans(card)),
    n: () => decide(card, "no"),
    e: () => card.type.has_spans && editThenDecide(card),
    s: () => {
      passed.add(card.item);
      desk.finish(null, { isSkip: true });
    },
    m: () =>
      editNote(card.reason, (reason) => {
        card.reason = reason;
        draw(card);
      }),
  };
  return run(keymap, name);
}

function chosenSpans(card) {
  const { spans, credibility } = card.answers[card.chosen] ?? card.decision?.verdict ?? {};
  return spans?.length ? { spans, credibility } : null;
}

async function editThenDecide(card) {
  const earlier = chosenSpans(card);
  const edited = await editSpans(
    card,
    earlier,
    !earlier && Promise.resolve(card.machine?.spans ?? []),
  );
  if (edited) decide(card, "yes", { spans: edited.spans, credibility: edited.credibility });
}

function decide(card, value, spans) {
  if (settings.offers_decided) passed.add(card.item);
  desk.finish({
    kind: "decision",
    ...seen(card),
    value,
    ...spans,
    reason: card.reason ?? "",
    seconds: desk.seconds,
  });
}

function drawEmpty({ own }) {
  const skipped = settings.offers_decided ? 0 : passed.size;
  byId("empty-own").hidden = !own;
  byId("own-count").textContent = `${plural(own, "item")} ${own === 1 ? "is" : "are"}`;
  byId("empty-skipped").hidden = !skipped;
}

desk.courier.sync();
