// What the annotate, review and adjudicate pages share: one card on screen, the next ones
// loaded, the time that each took, and undo.

import { activeSeconds } from "./clock.js";
import { SyncClient } from "./sync-client.js";
import { byId, hint, plural, settings } from "./dom.js";
import { Cards } from "./cards.js";
import { noteNewScreen, run, takeKeys } from "./keys.js";
import { panelKeys, refreshGuidelines } from "./panels.js";
import { fragment } from "./requests.js";
import { interruptSpans } from "./span-editor.js";

// Keys that were typed while the stage was empty may still be arriving.
const GRACE_MS = 400;
const TOO_SOON = "That key was not counted: it came before this screen was ready.";
const NOTICE_MS = 20_000;
const POLL_MS = 5000;
const RENEW_MS = 30_000;
const RECOUNT_MS = 60_000;
const WATCH_MS = 15 * 60_000;

// Enough of a text to know it by, in whole words.
const opening = (text) => text.replace(/^(?=.{81})(.{40,80}(?=\s)|.{80}).+$/su, "$1…");

export class WorkScreen {
  cards = new Cards();
  syncClient;
  // Items still to do. Colleagues may take some, so it is an estimate.
  left = settings.left;
  #page;
  #shownAt = 0;
  #deafUntil = 0;
  #lastKeyOnNothing = -Infinity;
  #finished = 0;
  #poll;
  #notice;
  #askedAt = performance.now();
  #countedAt = performance.now();
  #isPaused = false;
  #isTakenBack = false;

  // `page` may name the `unit` that it counts in.
  // It has: ask(wantsCount), cardsOf(reply), sizeOf(card), draw(card), drawEmpty(reply),
  // press(name, card) and, if it has undo, undoEntry(card). follow(card, offered) hears news of
  // the card on screen, and addressOf(card) names it to the server. followTypes(types) hears the
  // questions as they are now, and if it names any as changed, redraw(card) is called.
  constructor(page) {
    this.#page = page;
    this.syncClient = new SyncClient({
      ask: () => (this.#isTakenBack ? null : page.ask(this.#isCountDue)),
      receive: (reply, unsentKeys) => this.#receive(reply, unsentKeys),
      refused: (entry, refusal) => this.#uncount(entry, refusal),
      shutOut: () => this.#stop(),
    });
    if (settings.urls.status) {
      setInterval(() => this.#isReading && this.#checkStatus(), POLL_MS);
      document.addEventListener("visibilitychange", () => this.#checkStatus());
    }
    document.querySelector(".modes [aria-current]")?.scrollIntoView({ block: "nearest" });
    takeKeys((name) => this.#press(name));
    for (const sign of ["keydown", "pointermove", "wheel"]) {
      addEventListener(sign, () => this.#keepLeases(), { passive: true });
    }
  }

  // Active seconds on the current card, over all the times that it was shown.
  get seconds() {
    return this.cards.current.seconds + activeSeconds() - this.#shownAt;
  }

  finish(entry, { isSkip = false } = {}) {
    const card = Object.assign(this.cards.current, { seconds: this.seconds, isSkip });
    this.cards.advance();
    this.#count(card, 1);
    this.show();
    card.token = this.#send(entry, card);
  }

  // `slot` tells the drafts of one card apart.
  keepDraft(card, slot, entry) {
    this.syncClient.keepDraft({ ...entry, card: card.key, slot: `${card.key}:${slot}` });
  }

  show() {
    const card = this.cards.current;
    this.#shownAt = activeSeconds();
    noteNewScreen();
    byId("stage").hidden = !card;
    byId("stage").dataset.key = card?.key ?? "";
    byId("loading").hidden = Boolean(card);
    byId("empty").hidden = true;
    this.#drawTally();
    hint("");
    if (!card) return;
    card.seconds ??= 0;
    this.#page.draw(card);
    // On a phone the buttons lie a screen below the text, which must not go unseen.
    if (scrollY) byId("text")?.scrollIntoView({ block: "nearest" });
  }

  #count(card, sign) {
    const items = card.isSkip ? 0 : sign * this.#page.sizeOf(card);
    this.#finished += items;
    this.left -= items;
  }

  // Colleagues, admins and other tabs change what is left, and this page hears of none of it.
  get #isCountDue() {
    return performance.now() - this.#countedAt > RECOUNT_MS;
  }

  #uncount({ token }, { insist }) {
    this.#countedAt = -Infinity;
    this.syncClient.sync();
    const card = this.cards.forget(token);
    if (card) this.#finished -= insist?.answers?.length ?? this.#page.sizeOf(card);
    this.#drawTally();
  }

  #stop() {
    interruptSpans();
    this.cards.loaded = [];
    this.show();
    byId("loading").hidden = true;
  }

  get #isReading() {
    const quiet = performance.now() - this.#askedAt;
    return quiet >= POLL_MS && quiet <= WATCH_MS;
  }

  // Someone who is reading sends nothing, and would learn only after answering that it is in vain.
  async #checkStatus() {
    const card = this.cards.current;
    if (document.hidden || !card) return;
    const status = await fragment(settings.urls.status, this.#page.addressOf?.(card)).then(
      JSON.parse,
      (trouble) => ({ isShutOut: trouble.message === "shut-out" }),
    );
    if (status.is_paused || status.isShutOut) return this.syncClient.sync();
    if (!status.is_taken_back || card !== this.cards.current) return;
    // Other work is not swapped in, where a key that was meant for this card could land on it.
    this.#isTakenBack = true;
    this.#stop();
    byId("taken-back").hidden = false;
  }

  #drawTally() {
    const left = this.cards.current && this.left > 0 && `${plural(this.left, this.#page.unit ?? "item")} left`;
    byId("tally").textContent = [this.#finished && `${this.#finished} done`, left]
      .filter(Boolean)
      .join(" · ");
  }

  // Someone who reads for long keeps their items, and a page that is left alone lets them go.
  #keepLeases() {
    if (performance.now() - this.#askedAt > RENEW_MS) this.#send(null);
  }

  #send(entry, card) {
    this.#askedAt = performance.now();
    if (!entry) return this.syncClient.sync();
    return this.syncClient.send({ ...entry, key: card.key, about: opening(card.text) });
  }

  #press(name) {
    // Esc closes a panel first, and only then what the page has open.
    const hasPanel = document.querySelector(".work-panel:not([hidden])");
    if (name === "Escape" && this.cards.current && !hasPanel)
      this.#page.press(name, this.cards.current);
    if (run({ ...panelKeys, z: () => this.#undo() }, name)) return true;
    if (!this.cards.current || performance.now() < this.#deafUntil) {
      if (name.length > 1 && name !== "Enter") return false;
      this.#lastKeyOnNothing = performance.now();
      if (this.cards.current || !byId("loading").hidden) hint(TOO_SOON);
      return false;
    }
    return this.#page.press(name, this.cards.current);
  }

  #undo() {
    if (!this.#page.undoEntry || this.#isPaused || this.#isTakenBack) return;
    if (this.cards.current) this.cards.current.seconds = this.seconds;
    this.#shownAt = activeSeconds();
    const card = this.cards.takeBack();
    if (!card) return hint("There is nothing to undo since this page was opened.");
    this.#count(card, -1);
    this.#deafUntil = 0;
    this.show();
    hint(card.isSkip ? "Back at the one you skipped." : "Undone. Answer it again.");
    if (!card.isSkip) (card.undoTokens ??= []).push(this.#send(this.#page.undoEntry(card), card));
  }

  #receive(reply, unsentKeys) {
    if (this.#isTakenBack) return;
    this.#isPaused = Boolean(reply.is_paused);
    if (this.#isPaused) this.#stop();
    this.#followTypes(reply.types);
    const wasEmpty = !this.cards.current;
    const offered = this.#page.cardsOf(reply);
    if (!offered) return;
    this.cards.reconcile(offered, unsentKeys);
    const news = !wasEmpty && offered.find(({ key }) => key === this.cards.current.key);
    if (news && !byId("work").hidden) this.#page.follow?.(this.cards.current, news);
    // A count that misses an answer given meanwhile is asked for again along with that answer.
    if ("left" in reply && !unsentKeys.size)
      [this.left, this.#countedAt] = [reply.left, performance.now()];
    else if ("left" in reply) this.#countedAt = -Infinity;
    this.#drawTally();
    if (reply.guideline_versions) refreshGuidelines(reply.guideline_versions);
    clearTimeout(this.#poll);
    if (wasEmpty && this.cards.current) {
      const isTyping = performance.now() - this.#lastKeyOnNothing < GRACE_MS;
      if (isTyping) this.#deafUntil = performance.now() + GRACE_MS;
      this.show();
      if (isTyping) hint(TOO_SOON);
    } else if (wasEmpty && !unsentKeys.size) {
      this.#showEmpty(reply);
    }
  }

  #followTypes(types) {
    // What is being typed stays. The next reply brings the questions again.
    if (document.activeElement.matches("input") && document.activeElement.value) return;
    const changed = this.#page.followTypes?.(types) ?? [];
    if (!changed.length || !this.cards.current) return;
    // A key that is on its way was meant for the options as they were.
    this.#deafUntil = performance.now() + GRACE_MS;
    noteNewScreen();
    this.#page.redraw(this.cards.current);
    byId("changed-names").textContent = changed.join(", ");
    byId("question-changed").hidden = false;
    clearTimeout(this.#notice);
    this.#notice = setTimeout(() => (byId("question-changed").hidden = true), NOTICE_MS);
  }

  #showEmpty(reply) {
    this.#countedAt = -Infinity;
    byId("loading").hidden = true;
    byId("empty").hidden = false;
    byId("undo-last")?.toggleAttribute("hidden", !this.cards.canTakeBack || this.#isPaused);
    this.#page.drawEmpty(reply);
    this.#poll = setTimeout(() => document.hidden || this.syncClient.sync(), POLL_MS);
  }
}
