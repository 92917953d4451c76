// The way from an empty gallery to a first answer. It shows until the gallery has a model.

import { galleryLink, go } from "../routes.js";
import { path, post } from "../server/api.js";
import { button, linkButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { watchJob } from "../ui/progress.js";
import { toast } from "../ui/toast.js";

const STEPS = ["Make a gallery", "Enrol", "Train", "Try"];

export function steps(current) {
  const step = (title, place) =>
    h(
      place < current ? "li.done" : "li",
      { ariaCurrent: place === current ? "step" : undefined },
      h("span.step-number", place < current ? icon("check") : String(place + 1)),
      h("span.step-title", title),
    );
  return h("ol.steps", { ariaLabel: "Getting started" }, STEPS.map(step));
}

export function guide({ workspace, signal, gallery: { name, kind } }, tab) {
  const next = h("div.spread");
  const job = h("div.slot");
  const element = h("section.guide", next, job);
  const trainNow = button("Train now", train, { look: "primary" });

  async function train() {
    const ended = await watchJob(job, await post(path`galleries/${name}/train`), "Training", signal);
    if (ended.status !== "succeeded") return;
    toast(`Model ${ended.result.version} is ready. Now try it.`);
    go(galleryLink(name, "try"));
  }

  let shown;
  workspace.watch(() => {
    const { model, samples } = workspace.gallery(name);
    const current = samples ? 2 : 1;
    element.hidden = model !== null;
    if (current === shown) return;
    shown = current;
    const advice = kind === "face" ? "Type your name, then start the webcam." : "Add a few samples of each subject.";
    const enrol = tab === "enrol" ? h("p", advice) : linkButton("Enrol a subject", galleryLink(name, "enrol"));
    fill(next, steps(current), samples ? h("div.actions", h("p", "More can be enrolled later."), trainNow) : enrol);
  }, signal);
  return element;
}
