// Why a probe got its answer.

import { h } from "../../ui/dom.js";
import { precise } from "../../ui/format.js";
import { card } from "../../ui/layout.js";
import { calledIn } from "../people/names.js";
import { knucklesPart } from "./knuckles.js";

const SUBJECTS_SHOWN = 8;

export function explanationCard(gallery, { explanation }) {
  const { seen, reconstruction, reconstruction_kind: kind, errors, knuckles } = explanation;
  const who = (name) => calledIn(gallery, name);
  const [best] = errors;
  const shown = errors.slice(0, SUBJECTS_SHOWN).toSorted((a, b) => a.error - b.error);
  const caption =
    shown[0] === best
      ? "One bar much shorter than the rest is a sure match."
      : [
          "The best candidate, ",
          who(best.subject),
          ", does not leave the least: a score also weighs how alike strangers look to each subject, and any second matcher.",
        ];
  const largest = Math.max(...shown.map(({ error }) => error)) || 1;
  const picture = (src, ...caption) => src && h("figure", h("img", { src, alt: "" }), h("figcaption", caption));
  const rebuilt = kind === "nom" ? "Its nearest orthogonal matrix" : ["Rebuilt as ", who(best.subject)];
  const row = ({ subject, error }) =>
    h(
      subject === best.subject ? "li.named" : "li",
      who(subject),
      h("div.bar", { "--share": error / largest }),
      precise(error),
    );
  return card(
    "Explanation",
    h(
      "div.explanation",
      knuckles
        ? knucklesPart(knuckles, who(best.subject))
        : seen && h("div.explained", picture(seen, "What the model saw"), picture(reconstruction, rebuilt)),
      h(
        "div.stack",
        h("ol.errors", shown.map(row)),
        h("p.hint", "The error that each subject leaves, the least first. ", caption),
      ),
    ),
  );
}
