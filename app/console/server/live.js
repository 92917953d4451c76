// The server's state, as the pages see it. A page keeps no copy: it watches a `Live`, and draws again when that changes.
//
// Everything that is watched is read again every few seconds, after each change that this tab makes, and when the tab
// comes back into view. So a page also shows what a job or another admin has done.

import { connection, Problem } from "./api.js";

const CALM_MS = 2000;
const BUSY_MS = 300;
const AFTER_CHANGE_MS = 30; // Changes that come together cost one reading.
const followed = new Set();
const failing = new Set();

/** Fires "change" when `stale` does: it is true while the server cannot be read. */
export const freshness = Object.assign(new EventTarget(), { stale: false });

export class Live extends EventTarget {
  #read;
  #signal;
  #isBusy;
  #version;
  #readAt;
  #text;
  #asked = 0;
  #answered = 0;
  #pending = 0;

  /**
   * `read(signal)` fetches the value, until `signal` aborts. While `isBusy(value)`, it is read more often. A value that
   * is costly to read can have a `version()`, taken from another Live: the clock skips it while that stays the same.
   */
  constructor(value, read, signal, { isBusy = () => false, version } = {}) {
    super();
    this.value = value;
    this.#text = JSON.stringify(value);
    this.#read = read;
    this.#signal = signal;
    this.#isBusy = isBusy;
    this.#version = version;
    if (!signal.aborted) followed.add(this);
    signal.addEventListener("abort", () => {
      followed.delete(this);
      setFailing(this, false);
    });
  }

  /** Resolves once there is a first value. Only that reading's failure is the caller's: later ones are tried again. */
  static async of(read, signal, options) {
    const live = new Live(undefined, read, signal, options);
    await live.refresh().catch((error) => {
      followed.delete(live);
      throw error;
    });
    signal.throwIfAborted();
    return live;
  }

  get busy() {
    return this.value !== undefined && this.#isBusy(this.value);
  }

  /** Call `render` with the value now, and after each change. */
  watch(render, signal = this.#signal) {
    this.addEventListener("change", () => render(this.value), { signal });
    render(this.value);
  }

  async refresh() {
    const turn = ++this.#asked;
    const version = this.#version?.();
    this.#pending++;
    const value = await this.#read(this.#signal).finally(() => this.#pending--);
    if (turn < this.#answered || this.#signal.aborted) return; // A slow answer must not undo a later one.
    this.#answered = turn;
    this.#readAt = version;
    setFailing(this, false);
    const text = JSON.stringify(value);
    if (text === this.#text) return;
    const wasBusy = this.busy;
    this.value = value;
    this.#text = text;
    this.dispatchEvent(new Event("change"));
    if (wasBusy && !this.busy) refreshSoon();
    for (const other of followed) if (other.#version) other.poll();
  }

  /** Refresh on the clock. A slow server is not asked again before it has answered. */
  async poll() {
    if (this.#pending || (this.#version && !this.busy && this.#version() === this.#readAt)) return;
    try {
      await this.refresh();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      setFailing(this, error.code === "unreachable" || error.status >= 500);
    }
  }
}

/** Call `render` with `pick()` now, and whenever a change of `live` makes that differ. */
export function watchPart(live, pick, render, signal) {
  let shown;
  live.watch(() => {
    const part = pick();
    const text = JSON.stringify([part]);
    if (text === shown) return;
    shown = text;
    render(part);
  }, signal);
}

/** For a reading of something that may be erased at any time. */
export function nullIfGone(error) {
  if (error.status !== 404) throw error;
  return null;
}

export function refreshAll() {
  return Promise.allSettled([...followed].map((live) => live.refresh()));
}

let soon;
function refreshSoon() {
  clearTimeout(soon);
  soon = setTimeout(refreshAll, AFTER_CHANGE_MS);
}

function setFailing(live, fails) {
  if (fails) failing.add(live);
  else failing.delete(live);
  const stale = failing.size > 0;
  if (stale === freshness.stale) return;
  freshness.stale = stale;
  freshness.dispatchEvent(new Event("change"));
}

setInterval(() => document.hidden || followed.forEach((live) => live.poll()), CALM_MS);
setInterval(() => followed.forEach((live) => live.busy && live.poll()), BUSY_MS);
connection.addEventListener("changed", refreshSoon);
document.addEventListener("visibilitychange", () => document.hidden || refreshSoon());
