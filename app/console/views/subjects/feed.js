// The subjects that match a search, fetched only as far as somebody has scrolled.

import { get, path } from "../../server/api.js";

const SHORTEST_PAGE = 200;
const LONGEST_PAGE = 1000;

export class SubjectFeed {
  items = [];
  #cursor = "";
  #fetching = null;

  constructor(gallery, search, signal) {
    this.gallery = gallery;
    this.search = search;
    this.signal = signal;
  }

  get ended() {
    return this.#cursor === null;
  }

  /** The whole gallery's count is known beforehand, so its scroll bar is true from the start. */
  get length() {
    return this.ended || this.search ? this.items.length : Math.max(this.gallery.subjects, this.items.length);
  }

  lacks(count) {
    return !this.ended && this.items.length < count;
  }

  async reach(count) {
    while (this.lacks(count)) {
      await (this.#fetching ??= this.#extend(count - this.items.length).finally(() => (this.#fetching = null)));
    }
  }

  async #extend(wanted) {
    const limit = Math.min(Math.max(wanted, SHORTEST_PAGE), LONGEST_PAGE);
    const query = { search: this.search, cursor: this.#cursor, limit };
    const page = await get(path`galleries/${this.gallery.name}/subjects`, { query, signal: this.signal });
    this.items.push(...page.items);
    this.#cursor = page.next;
  }
}
