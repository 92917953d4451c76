// What every page shares: the key's rights, and the galleries that it reaches.

import { get, getAll, path } from "./api.js";

const ROLES = ["recognize", "enroll", "admin"];

/** A recognize key may not even read itself, but the refusal says what it is. */
export function readKey(options) {
  return get("whoami", options).catch((error) => {
    if (error.status !== 403 || !error.role) throw error;
    return { name: "Recognising only", role: error.role, galleries: error.galleries };
  });
}

/** Fires "change" whenever a gallery has been read again. */
export class Workspace extends EventTarget {
  #galleries = new Map();

  /** Reports of uploads that go on, or have ended unseen, while other pages show: element → gallery name. */
  uploads = new Map();

  constructor(key) {
    super();
    this.key = key;
  }

  get galleries() {
    return [...this.#galleries.values()].sort((a, b) => a.name.localeCompare(b.name));
  }

  gallery(name) {
    return this.#galleries.get(name);
  }

  may(role) {
    return ROLES.indexOf(this.key.role) >= ROLES.indexOf(role);
  }

  /** A recognize key cannot read a gallery, so it knows only the names. */
  async refreshAll(signal) {
    const found = this.may("enroll")
      ? await getAll("galleries", { signal })
      : (this.key.galleries ?? []).map((name) => ({ name }));
    this.#galleries = new Map(found.map((gallery) => [gallery.name, gallery]));
    this.dispatchEvent(new Event("change"));
  }

  async refresh(name, signal) {
    this.#galleries.set(name, this.may("enroll") ? await get(path`galleries/${name}`, { signal }) : { name });
    this.dispatchEvent(new Event("change"));
  }

  /** Call `render` now, and after each change until `signal` aborts. */
  watch(render, signal) {
    render();
    this.addEventListener("change", render, { signal });
  }
}
