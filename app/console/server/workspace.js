// What every page shares: the key's rights, the galleries that it reaches, and the server's face networks.

import { get, getAll } from "./api.js";
import { Erasures } from "./erasures.js";
import { Live, watchPart } from "./live.js";

const ROLES = ["recognize", "enroll", "admin"];

/** A recognize key may not even read itself, but the refusal says what it is. */
export function readKey(options) {
  return get("whoami", options).catch((error) => {
    if (error.status !== 403 || !error.role) throw error;
    return { name: "Recognising only", role: error.role, galleries: error.galleries };
  });
}

/** A recognize key cannot read a gallery, so it knows only the names. */
async function readWorkspace(signal) {
  const key = await readKey({ signal });
  const galleries =
    key.role === "recognize" ? (key.galleries ?? []).map((name) => ({ name })) : await getAll("galleries", { signal });
  return { key, galleries: galleries.sort((a, b) => a.name.localeCompare(b.name)) };
}

export class Workspace {
  #live;

  /** The reports of this tab's uploads, which outlast a change of page: element → gallery name. */
  uploads = new Map();

  static async open(signal) {
    const [live, networks] = await Promise.all([Live.of(readWorkspace, signal), get("networks", { signal })]);
    return new Workspace(live, networks, signal);
  }

  constructor(live, networks, signal) {
    this.#live = live;
    this.networks = networks;
    this.erasures = new Erasures(signal);
  }

  get key() {
    return this.#live.value.key;
  }

  get galleries() {
    return this.#live.value.galleries;
  }

  /** Undefined for one that has been erased, or that the key does not reach. */
  gallery(name) {
    const anyName = this.key.role === "recognize" && this.key.galleries === null;
    return anyName ? { name } : this.galleries.find((gallery) => gallery.name === name);
  }

  may(role) {
    return ROLES.indexOf(this.key.role) >= ROLES.indexOf(role);
  }

  refresh() {
    return this.#live.refresh();
  }

  /** Call `render` with `pick()` now, and whenever that changes, until `signal` aborts. */
  watch(pick, render, signal) {
    watchPart(this.#live, pick, render, signal);
  }

  /**
   * Call `forget(name, lostSubjects)` when anybody has deleted something from a gallery, or the gallery itself,
   * and again when its traces have gone.
   */
  onErasure(forget, signal) {
    let before = this.galleries;
    this.#live.watch(() => {
      for (const old of before) {
        const now = this.gallery(old.name);
        const lostSubjects = !now || now.subjects < old.subjects;
        const lostSamples = now && (now.samples < old.samples || now.erasure_pending !== old.erasure_pending);
        if (lostSubjects || lostSamples) forget(old.name, lostSubjects);
      }
      before = this.galleries;
    }, signal);
  }
}
