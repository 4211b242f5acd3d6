// Carries the outbox to the server, one request at a time, until it is empty.

import { settings } from "./dom.js";
import { Outbox } from "./outbox.js";
import { post, Trouble } from "./requests.js";
import { showSaveState } from "./save-state.js";

const BATCH = 20;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 5000;

export class Courier {
  #outbox = new Outbox(`${settings.owner}:${settings.outbox}`);
  #ask;
  #receive;
  #isBusy = false;
  #isDue = false;
  #trouble = null;
  #retry;
  #retryMs = FIRST_RETRY_MS;
  // The cards that the reply on its way cannot know the latest about.
  #unsentKeys = new Set();

  // `ask()` says what to load along with each save; `receive(reply, unsentKeys)` gets it.
  constructor(ask = () => null, receive = () => {}) {
    this.#ask = ask;
    this.#receive = receive;
    addEventListener("online", () => this.sync());
    addEventListener("storage", () => this.#show());
    addEventListener(
      "beforeunload",
      (event) => this.#outbox.survivesReload || event.preventDefault(),
    );
    document.addEventListener("visibilitychange", () => document.hidden || this.sync());
  }

  get isEmpty() {
    return this.#outbox.waiting().length === 0;
  }

  get hasRefusals() {
    return this.#outbox.refused().length > 0;
  }

  send(entry) {
    this.#outbox.add(entry);
    this.#unsentKeys.add(entry.key);
    this.sync();
  }

  async sync() {
    this.#show();
    this.#isDue = true;
    if (this.#isBusy) return;
    this.#isBusy = true;
    clearTimeout(this.#retry);
    try {
      while (this.#isDue || !this.isEmpty) await this.#exchange();
    } catch (error) {
      this.#trouble = error instanceof Trouble ? error.message : "offline";
      this.#retry = setTimeout(() => this.sync(), this.#retryMs);
      this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
    }
    this.#isBusy = false;
    this.#show();
  }

  async #exchange() {
    this.#isDue = false;
    const waiting = this.#outbox.waiting();
    const entries = waiting.slice(0, BATCH);
    const next = this.#ask();
    this.#unsentKeys = new Set(waiting.slice(BATCH).map((entry) => entry.key));
    if (entries.length || next)
      this.#settle(
        entries,
        await post(settings.urls.sync, { owner: settings.owner, entries, next }),
      );
    this.#trouble = null;
    this.#retryMs = FIRST_RETRY_MS;
  }

  #settle(entries, reply) {
    for (const entry of entries) {
      const refusal = reply.refused.find(({ token }) => token === entry.token);
      if (refusal) this.#outbox.refuse(entry, refusal.message);
      else this.#outbox.remove(entry);
    }
    this.#receive(reply, this.#unsentKeys);
  }

  #show() {
    showSaveState(this.#outbox, this.#trouble, (entry) => {
      this.#outbox.remove(entry);
      this.#show();
    });
  }
}
