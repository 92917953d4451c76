// The way from an empty gallery to a first answer. It shows until the gallery has a model.

import { galleryLink } from "../routes.js";
import { linkButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

const STEPS = ["Make a gallery", "Enrol", "Try"];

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

export function guide(page, tab) {
  const { name, kind } = page.gallery;
  const element = h("section.guide.spread");
  const advice = kind === "face" ? "Type your name, then start the webcam." : "Add a few samples of each subject.";
  const enroll = tab === "enroll" ? h("p", advice) : linkButton("Enrol a subject", galleryLink(name, "enroll"));
  const tryIt = h("div.actions", h("p", "More can be enrolled later."), linkButton("Try it", galleryLink(name, "try")));
  page.watch(
    ({ model, samples }) => [model !== null, samples > 0],
    ([trained, filled]) => {
      element.hidden = trained || (filled && tab === "try");
      fill(element, steps(filled ? 2 : 1), filled ? tryIt : enroll);
    },
  );
  return element;
}
