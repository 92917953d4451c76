// The Try tab: a picture, the webcam or a vector on one side, and the answer on the other.

import { boxedPicture, boxElements } from "../../capture/boxes.js";
import { acceptDrops, dropZone, picker, PICTURES } from "../../capture/drop-zone.js";
import { parseVectors, vectorsField } from "../../capture/vectors.js";
import { Webcam } from "../../capture/webcam.js";
import { pause } from "../../server/api.js";
import { actions, button, checkbox, disclosure, field, form, select, submitButton } from "../../ui/controls.js";
import { fill, h } from "../../ui/dom.js";
import { card } from "../../ui/layout.js";
import { emptyState } from "../../ui/states.js";
import { networksNotice } from "../networks.js";
import { AnswerPanel, marksOf } from "./answer.js";
import { classify, LIVENESS, RATES } from "./asking.js";
import { Still } from "./still.js";

const BETWEEN_FRAMES_MS = 250;
const AFTER_FAILURE_MS = 2000;
const SOURCE = "console";

export function tryPage(page) {
  const element = h("div");
  const nobody = emptyState("face", "There is nobody to recognise yet", "Enrol a subject, then come back.");
  let showing;
  page.watch(
    ({ samples }) => samples === 0,
    (isEmpty) => {
      showing?.abort();
      showing = new AbortController();
      fill(element, isEmpty ? nobody : workbench(page, AbortSignal.any([showing.signal, page.signal])));
    },
  );
  return element;
}

function workbench(page, shown) {
  const { kind } = page.gallery;
  const trusted = page.workspace.may("enroll");
  const panel = new AnswerPanel(page);
  const webcam = new Webcam(kind, shown);
  const rate = select("rate", RATES, { onchange: askAgain });
  const liveness = select("liveness", LIVENESS, { onchange: askAgain });
  const recording = checkbox("record", `Record the webcam’s answers as sightings, at “${SOURCE}”`);
  const source = h("div.stack");
  let asking;
  let still;

  function supersede() {
    asking?.abort();
    asking = new AbortController();
    return AbortSignal.any([asking.signal, shown]);
  }

  function askAgain() {
    return still?.ask({ false_match_rate: rate.value, explain: trusted, liveness: liveness.value }, supersede());
  }

  function ask(probe, picture) {
    still = new Still(page, panel, probe, picture);
    return askAgain();
  }

  async function take([picked]) {
    if (!picked) return;
    webcam.stop();
    still = null;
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
    panel.reveal();
    for (let wait = 0; ; await pause(wait, signal)) {
      wait = BETWEEN_FRAMES_MS;
      if (document.hidden) continue;
      try {
        const probe = { file: await webcam.frame("webcam.jpg") };
        // The record of who came must not fill with guesses.
        const query = recording.control.checked ? { source: SOURCE } : { false_match_rate: rate.value };
        query.liveness = liveness.value || "check";
        const answer = await classify(page.gallery, probe, query, signal);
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
      live && page.gallery.keep_sightings_days && recording,
    );
    if (live) live.focus({ preventScroll: true });
  }

  webcam.addEventListener("change", () => {
    const signal = supersede();
    still = null;
    recording.control.checked = rate.disabled = false;
    showSources();
    if (webcam.running) watchWebcam(signal);
    else panel.invite();
  });
  recording.addEventListener("change", () => {
    rate.disabled = recording.control.checked;
    rate.value = "";
  });
  page.watch(({ revision }) => revision, askAgain, shown);
  page.workspace.onErasure((name) => name === page.gallery.name && still?.forgetErased(), shown);

  const askVector = (data) => ask({ vector: parseVectors(data.get("vectors")).flat() });
  const vectorForm = form(askVector, vectorsField("One vector"), actions(submitButton("Classify")));
  // Where the answer lies under the picture, nothing else may come between them.
  const checks = kind === "face" && page.workspace.networks.liveness && field("Liveness", liveness);
  const strictness = (trusted || checks) && h("div.stack", trusted && field("Threshold", rate), checks);
  const isStacked = matchMedia("(width < 1080px)").matches;
  if (strictness && isStacked) panel.element.append(strictness);
  const layout = (probe) =>
    h("div.stack.roomy", networksNotice(page), h("div.columns.level", probe, panel.element), panel.explanation);
  if (kind === "vector") return layout(card(null, vectorForm, !isStacked && strictness));

  showSources();
  const paste = ({ clipboardData }) => take([...clipboardData.files].map((file) => ({ file })));
  addEventListener("paste", paste, { signal: shown });
  // A recognize key is not told the gallery's kind.
  const probeCard = card(
    null,
    source,
    !isStacked && strictness,
    !kind && disclosure("Is it a gallery of vectors?", vectorForm),
  );
  return acceptDrops(layout(probeCard), take);
}
