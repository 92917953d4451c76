// The Try tab: a picture, the webcam or a vector on one side, and the answer on the other.

import { boxedPicture, boxElements } from "../../capture/boxes.js";
import { acceptDrops, dropZone, picker, PICTURES } from "../../capture/drop-zone.js";
import { parseVectors, vectorsField } from "../../capture/vectors.js";
import { Webcam } from "../../capture/webcam.js";
import { pause } from "../../server/api.js";
import { actions, button, disclosure, field, form, select, submitButton } from "../../ui/controls.js";
import { fill, h } from "../../ui/dom.js";
import { card } from "../../ui/layout.js";
import { emptyState, isAbort } from "../../ui/states.js";
import { AnswerPanel, marksOf } from "./answer.js";
import { classify } from "./probe.js";

const BETWEEN_FRAMES_MS = 250;
const AFTER_FAILURE_MS = 2000;
const RATES = [
  ["", "As the model was trained"],
  ["0.001", "Strict: 1 stranger in 1,000 is named"],
  ["0.01", "Usual: 1 stranger in 100 is named"],
  ["0.1", "Lenient: 1 stranger in 10 is named"],
  ["1", "Always name the best candidate"],
];

export function tryPage(page) {
  const { kind, model, samples } = page.gallery;
  if (model === null) {
    const advice = samples
      ? "Press “Train now” above. It takes a moment."
      : "Enrol a subject and train, then come back.";
    return emptyState("face", "There is no model to try yet", advice);
  }
  const trusted = page.workspace.may("enroll");
  const panel = new AnswerPanel(page);
  const webcam = new Webcam(kind, page.signal);
  const rate = select("rate", RATES, { onchange: () => again?.() });
  const source = h("div.stack");
  let asking;
  let again;

  function supersede() {
    asking?.abort();
    asking = new AbortController();
    return AbortSignal.any([asking.signal, page.signal]);
  }

  /** Answer one probe in full. `picture` is where its boxes go. */
  async function ask(probe, picture) {
    const signal = supersede();
    again = () => ask(probe, picture);
    panel.wait();
    try {
      const answer = await classify(page.gallery, probe, { false_match_rate: rate.value, explain: trusted }, signal);
      const choose = (chosen) => {
        const refocus = picture?.element.contains(document.activeElement);
        picture?.mark(marksOf(answer, chosen, choose));
        if (refocus) picture.element.querySelector("[aria-pressed=true]")?.focus();
        panel.showStill(answer, chosen, probe, again);
      };
      choose(answer.results[0]);
    } catch (error) {
      if (!isAbort(error)) panel.fail(error);
    }
  }

  async function take([picked]) {
    if (!picked) return;
    webcam.stop();
    const signal = supersede();
    const picture = await boxedPicture(picked.file);
    signal.throwIfAborted();
    const resume = button("Use the webcam", startWebcam, { symbol: "camera" });
    fill(source, picture.element, actions(choosePicture("Choose another picture"), resume));
    source.querySelector(".actions button").focus({ preventScroll: true });
    await ask({ file: picked.file }, picture);
  }

  function startWebcam() {
    showSources();
    return webcam.start();
  }

  async function watchWebcam(signal) {
    panel.wait();
    for (let wait = 0; ; await pause(wait, signal)) {
      wait = BETWEEN_FRAMES_MS;
      if (document.hidden) continue;
      try {
        const probe = { file: await webcam.frame("webcam.jpg") };
        const answer = await classify(page.gallery, probe, { false_match_rate: rate.value }, signal);
        fill(webcam.overlay, boxElements(marksOf(answer), webcam.size, webcam.mirrored));
        panel.showLive(answer);
      } catch (error) {
        signal.throwIfAborted();
        fill(webcam.overlay);
        panel.fail(error);
        wait = AFTER_FAILURE_MS;
      }
    }
  }

  const choosePicture = (label) => picker(label, take, { accept: PICTURES, symbol: "image" });

  function showSources() {
    const freeze = async () => take([{ file: await webcam.frame("webcam.jpg") }]);
    const live = webcam.running && button("Take this picture", freeze, { look: "primary", symbol: "camera" });
    const files = choosePicture("Choose a picture");
    fill(
      source,
      webcam.element,
      live ? actions(live, files) : dropZone("Or drop a picture here", "You can paste one too.", files),
    );
    if (live) live.focus({ preventScroll: true });
  }

  webcam.addEventListener("change", () => {
    const signal = supersede();
    again = null;
    showSources();
    if (webcam.running) watchWebcam(signal);
    else panel.invite();
  });
  const askVector = (data) => ask({ vector: parseVectors(data.get("vectors")).flat() });
  const vectorForm = form(askVector, vectorsField("One vector"), actions(submitButton("Classify")));
  const strictness = trusted && field("Threshold", rate);
  const layout = (probe) => h("div.stack.roomy", h("div.columns.level", probe, panel.element), panel.explanation);
  if (kind === "vector") return layout(card(null, vectorForm, strictness));

  showSources();
  const paste = ({ clipboardData }) => take([...clipboardData.files].map((file) => ({ file })));
  addEventListener("paste", paste, { signal: page.signal });
  // A recognize key is not told the gallery's kind.
  const probeCard = card(null, source, strictness, !kind && disclosure("Is it a gallery of vectors?", vectorForm));
  return acceptDrops(layout(probeCard), take);
}
