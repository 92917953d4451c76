// The answer to a probe: the verdict, and the candidates against the threshold.

import { numbered } from "../../capture/boxes.js";
import { worded } from "../../server/words.js";
import { fill, h, named, reveal } from "../../ui/dom.js";
import { score } from "../../ui/format.js";
import { emptyState, loading, problemNotice, verdict } from "../../ui/states.js";
import { thumbnail } from "../../ui/thumbnail.js";
import { soughtIn } from "../kinds.js";
import { metadataList } from "../subjects/metadata.js";
import { crowdList, leadingResult } from "./crowd.js";
import { explanationCard } from "./explanation.js";

const SCALE_MARGIN = 0.08;

/** The boxes of an answer. Given `choose`, each of several is a button. */
export function marksOf({ results, lenient }, chosen, choose) {
  const mark = (result) => ({
    box: result.box,
    label: labelOf(result, lenient),
    isNamed: result.subject !== null,
    tone: result.subject === null || lenient ? "warn" : "good",
    chosen: String(result === chosen),
    choose: choose && results.length > 1 && (() => choose(result)),
  });
  return numbered(results.filter((result) => result.box).map(mark));
}

function labelOf({ subject, display_name: greeting, error, live }, lenient) {
  if (live === false) return "Not live";
  if (error) return error.code === "face_too_small" ? "Too small" : "Cannot judge";
  if (subject === null) return "Unknown";
  return (greeting ?? subject) + (lenient ? "?" : "");
}

export class AnswerPanel {
  #page;
  #announcer = h("p.unseen", { role: "status" });
  #body = h("div.stack.answer-body");
  #thumbnails = new Map();

  element = h("section.card.answer", { ariaLabel: "Answer" }, this.#announcer, this.#body);
  explanation = h("div.slot");

  constructor(page) {
    this.#page = page;
    this.invite();
  }

  invite() {
    const how = this.#page.gallery.kind === "vector" ? "Paste a vector" : "Start the webcam or choose a picture";
    this.#show(emptyState("question", "Who is it?", `${how}. The best candidates and their scores will show here.`));
  }

  wait() {
    this.#show(loading("Looking…"));
  }

  fail(problem) {
    this.#show(problemNotice(problem));
  }

  showLive(answer) {
    const more = this.#page.workspace.may("enroll") && "Take this picture to see the explanation, or to enrol it.";
    const crowd = crowdList(marksOf(answer), answer.lenient, soughtIn(this.#page.gallery));
    this.#show(crowd, this.#outcome(answer, leadingResult(answer.results)), more && h("p.hint", more));
  }

  showStill(answer, result, { marks, action, note }) {
    const scrolled = this.#body.querySelector(".crowd ul")?.scrollTop;
    this.#show(
      crowdList(marks, answer.lenient, soughtIn(this.#page.gallery)),
      this.#outcome(answer, result, action, note),
    );
    this.#body.querySelector(".crowd ul")?.scrollTo(0, scrolled);
    fill(this.explanation, explanationCard(this.#page.gallery, answer, result));
  }

  /** On a narrow screen the answer lies under the picture. */
  reveal() {
    reveal(this.#body.querySelector(".verdict") ?? this.#body.firstElementChild);
  }

  #show(...content) {
    fill(this.#body, content);
    fill(this.explanation);
    // The webcam answers several times a second, and only a change is worth saying aloud.
    const said = [...this.#body.querySelectorAll(":is(.crowd, .verdict) h2")]
      .map((line) => line.textContent)
      .join(". ");
    if (said !== this.#announcer.textContent) this.#announcer.textContent = said;
  }

  #outcome(answer, result, action, note) {
    return [
      verdict(...verdictOf(result, answer.lenient), action),
      note,
      metadataList(result.metadata),
      result.candidates.length && this.#candidates(result, answer),
    ];
  }

  #candidates({ candidates, subject }, { threshold, model, lenient }) {
    const scores = candidates.map((candidate) => candidate.score);
    // "Always name the best" has a threshold far below every score, which would flatten the bars.
    const low = Math.min(0, ...scores);
    const high = Math.max(threshold, ...scores);
    const place = (value) => ((Math.max(value, low) - low) / (high - low || 1)) * (1 - 2 * SCALE_MARGIN) + SCALE_MARGIN;
    const before = this.#thumbnails;
    // Kept from one webcam frame to the next, so that they neither flicker nor are fetched again.
    this.#thumbnails = new Map(candidates.map(({ sample_id: id }) => [id, before.get(id) ?? this.#thumbnail(id)]));
    const row = (candidate) =>
      h(
        candidate.subject === subject && !lenient ? "li.named" : "li",
        this.#thumbnails.get(candidate.sample_id),
        h(
          "div",
          h("div.spread", named(candidate.display_name ?? candidate.subject), h("b", score(candidate.score))),
          h("div.bar.gauged", { "--share": place(candidate.score) }),
        ),
      );
    return [
      h(
        "div.spread",
        h("h3", "Candidates"),
        h("span.threshold-key", `${thresholdText(threshold, low)} · model ${model}`),
      ),
      h("ol.candidates", { "--threshold": place(threshold) }, candidates.map(row)),
    ];
  }

  #thumbnail(id) {
    return this.#page.workspace.may("enroll") && thumbnail(this.#page.gallery, id, "The nearest sample");
  }
}

const thresholdText = (threshold, low) => (threshold < low ? "threshold below all" : `threshold ${score(threshold)}`);

function verdictOf({ subject, display_name: greeting, candidates: [best], error, live }, lenient) {
  if (error?.code === "not_live")
    return ["warn", "question", live === false ? "Not live" : "Cannot tell whether this is live", error.detail];
  if (error) return ["neutral", "search", ...Object.values(worded(error))];
  if (!best) return ["neutral", "question", "Unknown", "The gallery has nobody to compare with. Enrol somebody."];
  if (subject === null) return ["warn", "question", "Unknown", "No score reaches the threshold"];
  const facts = [greeting && [named(subject), " · "], `score ${score(best.score)}`];
  const name = named(greeting ?? subject);
  if (lenient)
    return ["warn", "question", [name, "?"], ["Only a guess: strangers are named at this threshold · ", facts]];
  return ["good", "check", name, [live ? "Recognised, and live · " : "Recognised · ", facts]];
}
