// What the server has not yet acknowledged, kept in the browser in the order it was made.
// Each entry has a storage key of its own, so that two tabs never overwrite each other.

export class Outbox {
  #prefix;
  #unstored = new Map();

  constructor(owner) {
    this.#prefix = `argumark:${owner}:`;
  }

  // The token lets the server store an entry once, however often it is sent.
  add(entry) {
    const token = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const order = (this.#all().at(-1)?.order ?? 0) + 1;
    this.#store({ ...entry, token, order });
  }

  waiting() {
    return this.#all().filter((entry) => !entry.refusal);
  }

  // These stay until their author has read why.
  refused() {
    return this.#all().filter((entry) => entry.refusal);
  }

  refuse(entry, refusal) {
    this.remove(entry);
    this.#store({ ...entry, refusal });
  }

  remove({ token }) {
    this.#unstored.delete(token);
    localStorage.removeItem(this.#prefix + token);
  }

  get survivesReload() {
    return this.#unstored.size === 0;
  }

  #store(entry) {
    try {
      localStorage.setItem(this.#prefix + entry.token, JSON.stringify(entry));
    } catch {
      // The browser's storage is full.
      this.#unstored.set(entry.token, entry);
    }
  }

  #all() {
    const stored = Object.keys(localStorage)
      .filter((key) => key.startsWith(this.#prefix))
      .map((key) => JSON.parse(localStorage.getItem(key)))
      .filter(Boolean);
    return [...stored, ...this.#unstored.values()].sort((a, b) => a.order - b.order);
  }
}
