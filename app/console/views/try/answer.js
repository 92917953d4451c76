// The answer to a probe: the verdict, and the candidates against the threshold.

import { fill, h, named } from "../../ui/dom.js";
import { score } from "../../ui/format.js";
import { emptyState, loading, notice, problemNotice, verdict } from "../../ui/states.js";
import { thumbnail } from "../../ui/thumbnail.js";
import { displayName, metadataList } from "../subjects/metadata.js";
import { explanationCard } from "./explanation.js";

const SCALE_MARGIN = 0.08;
const UNANSWERED = {
  no_face_found: ["No face found", "Face the camera, in even light, and come a little closer."],
  face_too_small: ["Too small to judge", "Come closer, or use a larger picture."],
};
const ADVICE = {
  not_trained: "Somebody has to be enrolled first. That needs an enroll or admin key.",
  gallery_not_found: "Check its name with whoever gave you the key.",
};

/** The boxes of an answer. Given `choose`, each of several is a button. */
export function marksOf({ results, lenient }, chosen, choose) {
  return results
    .filter((result) => result.box)
    .map((result) => ({
      box: result.box,
      label: labelOf(result, lenient),
      tone: result.subject === null || lenient ? "warn" : "good",
      chosen: String(result === chosen),
      choose: choose && results.length > 1 && (() => choose(result)),
    }));
}

function labelOf({ subject, metadata, error, live }, lenient) {
  if (live === false) return "Not live";
  if (error) return error.code === "face_too_small" ? "Too small" : "Cannot judge";
  if (subject === null) return "Unknown";
  return (displayName(metadata) ?? subject) + (lenient ? "?" : "");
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
    this.#show(problem.code in ADVICE ? notice("bad", problem.title, ADVICE[problem.code]) : problemNotice(problem));
  }

  showLive(answer) {
    const more = this.#page.workspace.may("enroll") && "Take this picture to see the explanation, or to enrol it.";
    this.#show(this.#outcome(answer, answer.results[0]), more && h("p.hint", more));
  }

  showStill(answer, result, { action, note }) {
    const faces = answer.results.length;
    this.#show(
      this.#outcome(answer, result, action, note),
      faces > 1 && h("p.hint", `There are ${faces} faces. Press another box to see its candidates.`),
    );
    fill(this.explanation, result.explanation && explanationCard(result));
  }

  /** On a narrow screen the answer lies under the picture. */
  reveal() {
    this.#body.firstElementChild.scrollIntoView({ block: "nearest" });
  }

  #show(...content) {
    fill(this.#body, content);
    fill(this.explanation);
    // The webcam answers several times a second, and only a change is worth saying aloud.
    const said = this.#body.querySelector(".verdict h2")?.textContent ?? "";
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
          h("div.spread", named(candidate.subject), h("b", score(candidate.score))),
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

function verdictOf({ subject, metadata, candidates: [best], error, live }, lenient) {
  if (error?.code === "not_live")
    return ["warn", "question", live === false ? "Not live" : "Cannot tell whether this is live", error.detail];
  if (error) return ["neutral", "search", ...(UNANSWERED[error.code] ?? [error.title, error.detail])];
  if (!best) return ["neutral", "question", "Unknown", "The gallery has nobody to compare with. Enrol somebody."];
  if (subject === null) return ["warn", "question", "Unknown", "No score reaches the threshold"];
  const greeting = displayName(metadata);
  const facts = [greeting && [named(subject), " · "], `score ${score(best.score)}`];
  const name = named(greeting ?? subject);
  if (lenient)
    return ["warn", "question", [name, "?"], ["Only a guess: strangers are named at this threshold · ", facts]];
  return ["good", "check", name, [live ? "Recognised, and live · " : "Recognised · ", facts]];
}
