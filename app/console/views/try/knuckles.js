// Which knuckles were cut out of a hand, and how each matched the best subject's.

import { h } from "../../ui/dom.js";

const FINGERS = { index: "Index", middle: "Middle", ring: "Ring", little: "Little" };
const JOINTS = { base: "base knuckle", middle: "middle knuckle" };

export function knucklesPart(knuckles, whose) {
  const figure = (finger, joint) => {
    const cut = knuckles.find((one) => one.finger === finger && one.joint === joint);
    const title = `${FINGERS[finger]} finger, ${JOINTS[joint]}`;
    if (!cut) return h("figure", h("figcaption", `${title}: not in view`));
    const share = Math.max(cut.similarity ?? 0, 0);
    return h(
      "figure",
      h("img", { src: cut.picture, alt: "" }),
      cut.similarity !== null && h("div.bar", { "--share": share }),
      h("figcaption", title, cut.similarity !== null && [": ", h("b", share.toFixed(2))]),
    );
  };
  const figures = Object.keys(FINGERS).flatMap((finger) => Object.keys(JOINTS).map((joint) => figure(finger, joint)));
  return h(
    "div.stack",
    h("div.explained.knuckles", figures),
    h("p.hint", "How like each is to the same knuckle of ", whose, ", up to 1. A stranger’s are near 0.15."),
  );
}
