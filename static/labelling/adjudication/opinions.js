// What the annotators, the machine and an earlier decision say of a disputed item.

import { element, keycap } from "../dom.js";
import { sliceOf } from "../text.js";
import { nameOf } from "../widgets/index.js";
import { spanList } from "../widgets/spans.js";

const MOST_APART = 3;

// An answer's spans and choice, in a form that can be compared.
export const detailsKey = ({ spans = [], choice = "" } = {}) =>
  JSON.stringify([spans.map(({ label, start, end }) => [start, end, label]).sort(), choice]);

// Each is an answer with the `people` who gave it. A few stay apart, and a crowd's equal answers
// are put together: along the scale if there is one, and else the most common first.
export function groupsOf({ answers, type }) {
  const groups = new Map();
  for (const [position, answer] of answers.entries()) {
    const key = answers.length > MOST_APART ? answer.value + detailsKey(answer) : position;
    if (!groups.has(key)) groups.set(key, { ...answer, people: [] });
    groups.get(key).people.push(answer);
  }
  const all = [...groups.values()];
  if (answers.length <= MOST_APART) return all;
  const place = ({ value }) => [...type.options.map(({ key }) => key), "unsure"].indexOf(value);
  return all.sort((a, b) =>
    type.ends.length ? place(a) - place(b) : b.people.length - a.people.length,
  );
}

// `chosen` is the position of the group whose spans a yes keeps.
export const opinionBoxes = (card, groups, chosen) => [
  ...groups.map((group, position) => groupBox(card, group, position, position === chosen)),
  ...(card.machine ? [machineBox(card)] : []),
  ...(card.advice ?? []).map((advice) => adviceBox(card, advice)),
  ...(card.decision ? [decisionBox(card)] : []),
];

const small = (...words) => element("p", { class: "opinion-detail" }, ...words);
const bar = (value) => element("progress", { value, "aria-hidden": "true" });
const raised = () => element("span", { class: "badge warn" }, "Raised");

export const remark = (words) =>
  words && element("p", { class: "remark-note", dir: "auto" }, words);

function box({ type, text }, name, { value, spans, choice }, ...more) {
  const tone = value === "unsure" ? "unsure" : value === type.default ? "default" : "positive";
  return element(
    "li",
    { class: `opinion is-${tone}` },
    element(
      "p",
      { class: "opinion-head" },
      element("bdi", {}, name),
      element("strong", { dir: "auto" }, nameOf(type, value)),
    ),
    (spans.length > 0 || choice) && spanList(type, text, { spans, choice }),
    ...more,
  );
}

function groupBox(card, group, position, isChosen) {
  const choose =
    group.spans.length > 0 &&
    element(
      "button",
      { type: "button", class: "small", "data-press": position + 1, "aria-pressed": isChosen },
      position < 9 && keycap(position + 1),
      isChosen ? "A yes keeps these spans" : "Use these spans",
    );
  const [given, all] = [group.people.length, card.answers.length];
  if (all > MOST_APART)
    return box(card, `${given} of ${all}`, group, bar(given / all), ...crowd(group.people), choose);
  const { name, note, detail, is_raised: isRaised } = group;
  const flag = isRaised && element("p", {}, raised());
  return box(card, name, group, remark(note), small(detail), flag, choose);
}

// Notes stay in sight, and the rest folds away.
function crowd(people) {
  const named = (name, ...more) => small(element("bdi", {}, name), " ", ...more);
  const names = people.flatMap(({ name }, at) => [at && ", ", element("bdi", {}, name)]);
  return [
    element(
      "details",
      { class: "opinion-detail" },
      element("summary", {}, ...names),
      ...people.map(({ name, detail }) => named(name, detail)),
    ),
    ...people
      .filter(({ note, is_raised }) => note || is_raised)
      .flatMap(({ name, note, is_raised }) => [named(name, is_raised && raised()), remark(note)]),
  ];
}

function machineBox(card) {
  const { value, probability, confidence, evidence, spans } = card.machine;
  const words = evidence.map(([start, end]) =>
    element("bdi", { class: "in-evidence" }, sliceOf(card.text, { start, end })),
  );
  const hasOption = confidence !== null;
  const positive = hasOption
    ? ["anything but ", element("bdi", {}, nameOf(card.type, card.type.default))]
    : ["yes"];
  return box(
    card,
    "Machine",
    { value, spans },
    hasOption && small(`Confidence: ${confidence.toFixed(2)}`),
    hasOption && bar(confidence),
    probability !== null && small("Probability of ", ...positive, `: ${probability.toFixed(2)}`),
    !hasOption && bar(probability),
    words.length > 0 &&
      small(
        value === "no" ? "Nearest to a yes: " : "Rests on ",
        ...words.flatMap((word) => [word, " "]),
      ),
  );
}

// An LLM's answer, or an imported machine's. Its reason is shown as text, whatever it holds.
function adviceBox(card, advice) {
  const { name, reason, probability, is_stated: isStated, guideline_version: version } = advice;
  const usual = card.type.default && element("bdi", {}, nameOf(card.type, card.type.default));
  const positive = card.type.default === "no" ? ["yes"] : ["anything but ", usual];
  const kind = isStated ? "Stated probability of " : "Probability of ";
  return box(
    card,
    `Machine: ${name}`,
    advice,
    remark(reason),
    probability !== null && usual && small(kind, ...positive, `: ${probability.toFixed(2)}`),
    small(`Not a person's answer · guideline version ${version}`),
  );
}

const decisionBox = (card) =>
  box(card, card.decision.name, card.decision.answer, remark(card.decision.answer.reason));
