// All open questions of one proposition, on one screen.
// A number goes to its question, unless one is being asked: then it picks among that one's options.
// Those with no default are asked in turn, so that each costs one key.

import { button, byId, element, hint, keycap } from "./dom.js";
import { run } from "./keys.js";
import { askWhichIsUnsure, flipped, numbers, stateOf, typeOfKey, types, valueOn } from "./sheet.js";
import { nameOf, picker, widgetOf } from "./widgets/index.js";

const reading = document.querySelector("#stage .reading");
const unanswered = (card) => card.types.find((type) => !valueOn(card.sheet, type)) ?? null;

export class Questions {
  #page;
  #pickers = {};

  // `page` has set(card, type, value, then), draw(card) and save(card).
  constructor(page) {
    this.#page = page;
  }

  draw(card) {
    if (card.asking === undefined) card.asking = unanswered(card);
    const focused = document.activeElement.closest("#questions [aria-pressed]");
    const [type, value] = [focused?.closest(".question").dataset.type, focused?.dataset.value];
    byId("questions").replaceChildren(...card.types.map((key) => this.#row(card, types[key])));
    byId("questions").classList.toggle("is-asking", Boolean(card.asking));
    reading.classList.remove("is-pinned");
    this.#pickers[type]?.node.querySelector(`[data-value="${value}"]`)?.focus();
    this.#pickers[card.asking]?.focus();
  }

  press(name, card) {
    hint("");
    if (name !== "Enter" && this.#pickers[card.asking]?.press(name)) return true;
    if (card.asking && /^\d$/.test(name)) {
      hint(`${types[card.asking].name} has no option on ${name}. Esc goes to the other questions.`);
      return true;
    }
    const keymap = {
      Enter: () => this.#save(card),
      n: () => this.#save(card),
      y: () => this.#sayYes(card),
      u: askWhichIsUnsure,
      Escape: () => this.#ask(card, null),
    };
    if (run(keymap, name)) return true;
    const type = typeOfKey(name);
    if (!card.types.includes(type)) return false;
    const value = flipped(card.sheet, type, name);
    if (value === null) this.#ask(card, type);
    else this.#pick(card, type, value);
    return true;
  }

  #row(card, type) {
    const current = valueOn(card.sheet, type.key);
    const isAsked = card.asking === type.key;
    const options = (this.#pickers[type.key] = picker(type, {
      current,
      onPick: (value) => this.#pick(card, type.key, value),
      onLeave: () => this.#ask(card, null),
    }));
    // A long list is open only while it is asked.
    const closed = () =>
      element(
        "div",
        { class: "picker" },
        button(
          { "aria-pressed": Boolean(current) },
          () => this.#ask(card, type.key),
          element("bdi", {}, nameOf(type, current) || "Choose"),
          element("span", { "aria-hidden": "true" }, "▾"),
        ),
      );
    return element(
      "div",
      {
        class: `question is-${stateOf(type.key, current)}`,
        role: "group",
        "data-type": type.key,
        "aria-label": type.name,
        "aria-current": isAsked || undefined,
      },
      numbers[type.key] < 10 ? keycap(numbers[type.key]) : element("span"),
      element(
        "p",
        {},
        element("strong", { dir: "auto" }, type.name),
        element("span", { dir: "auto" }, type.question),
      ),
      options.isTyped && !isAsked ? closed() : options.node,
    );
  }

  #ask(card, type) {
    card.asking = type;
    this.#page.draw(card);
    // The text stays in sight above a question that is far down, unless it would fill the screen.
    if (type && reading.offsetHeight < innerHeight * 0.4) reading.classList.add("is-pinned");
    byId("questions").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }

  #pick(card, type, value) {
    hint("");
    // After Esc, numbers go on switching between yes and no until an option is picked again.
    const goesOn = card.asking === type || !widgetOf(types[type]).isToggle;
    this.#page.set(card, type, value, () =>
      goesOn ? this.#ask(card, unanswered(card)) : this.#page.draw(card),
    );
  }

  // A yes-no question that is alone on its screen takes Y as it takes N.
  #sayYes(card) {
    const [type, ...others] = card.types;
    if (others.length || !widgetOf(types[type]).isToggle)
      return hint("Press a question's number to answer it.");
    this.#page.set(card, type, "yes", () => this.#page.save(card));
  }

  #save(card) {
    const type = unanswered(card);
    card.asking = type;
    if (!type) return this.#page.save(card);
    this.#ask(card, type);
    hint(`${types[type].name} still needs an answer.`);
  }
}
