// One probe that stays on the page: its answer, the face that is chosen, and what has been enrolled from it.

import { button } from "../../ui/controls.js";
import { isAbort } from "../../ui/states.js";
import { sampleExists } from "../subjects/changes.js";
import { marksOf } from "./answer.js";
import { classify, resultAt } from "./asking.js";
import { leadingResult } from "./crowd.js";
import { enrolledNotice, enrollProbe } from "./enrolling.js";

export class Still {
  #page;
  #panel;
  #probe;
  #picture;
  #answer;
  #chosenBox;
  #enrolled = new Map(); // By the face's box.

  /** `picture` is where its boxes go, if it has any. */
  constructor(page, panel, probe, picture) {
    this.#page = page;
    this.#panel = panel;
    this.#probe = probe;
    this.#picture = picture;
  }

  /** It may be asked again, at another threshold or after the gallery has changed. The chosen face stays chosen. */
  async ask(query, signal) {
    const isFirst = !this.#answer;
    if (isFirst) this.#panel.wait();
    try {
      this.#answer = await classify(this.#page.gallery, this.#probe, query, signal);
      this.#show();
    } catch (error) {
      if (isAbort(error)) return;
      this.#picture?.mark([]);
      this.#panel.fail(error);
    }
    if (isFirst) this.#panel.reveal();
  }

  /** After an erasure, the page must not go on naming whoever was enrolled from it, and is gone. */
  async forgetErased() {
    for (const [box, { subject, sample }] of [...this.#enrolled]) {
      if (await sampleExists(this.#page, subject, sample.id)) continue;
      this.#enrolled.delete(box);
      if (this.#picture?.element.isConnected ?? true) this.#show();
    }
  }

  #show(
    chosen = this.#chosenBox ? resultAt(this.#answer.results, this.#chosenBox) : leadingResult(this.#answer.results),
  ) {
    this.#chosenBox = chosen.box;
    const marks = marksOf(this.#answer, chosen, (other) => this.#show(other));
    this.#picture?.mark(marks);
    const enrolled = this.#enrolled.get(String(chosen.box));
    const undone = () => {
      this.#enrolled.delete(String(chosen.box));
      this.#show();
    };
    const mayEnroll = this.#page.workspace.may("enroll") && !chosen.error && !enrolled;
    this.#panel.showStill(this.#answer, chosen, {
      marks,
      action: mayEnroll && button("Enrol it…", () => this.#enroll(chosen), { symbol: "plus" }),
      note: enrolled && enrolledNotice(this.#page, enrolled, undone),
    });
  }

  async #enroll({ box, subject }) {
    const enrolled = await enrollProbe(this.#page, this.#probe, box, this.#answer.lenient ? null : subject);
    if (!enrolled) return;
    this.#enrolled.set(String(box), enrolled);
    this.#show();
  }
}
