// The erasures that this tab has asked for. The server answers a deletion at once, and removes its traces afterwards.

import { get, remove } from "./api.js";
import { Live } from "./live.js";

const NAME = "nearspan.erasures";

export const forgetErasures = () => sessionStorage.removeItem(NAME);

/** Its value is their entries in the audit trail. Only their references are stored, so a reload loses none. */
export class Erasures extends Live {
  constructor(signal) {
    const entryOf = async (reference) =>
      this.value.find((entry) => entry.id === reference && !entry.erasure_pending) ??
      (await get("audit", { query: { reference }, signal })).items[0];
    const read = async () => (await Promise.all(references().map(entryOf))).filter(Boolean);
    super([], read, signal);
    this.poll();
  }

  async erase(address) {
    const reference = (await remove(address)).headers.get("Erasure-Reference");
    if (reference) keep([...references(), reference]);
  }

  dismissFinished() {
    const finished = this.value.filter((entry) => !entry.erasure_pending).map((entry) => entry.id);
    keep(references().filter((reference) => !finished.includes(reference)));
    return this.refresh();
  }
}

const references = () => JSON.parse(sessionStorage.getItem(NAME)) ?? [];
const keep = (all) => sessionStorage.setItem(NAME, JSON.stringify(all));
