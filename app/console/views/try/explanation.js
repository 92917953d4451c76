// Why a probe got its answer.

import { get, path } from "../../server/api.js";
import { fill, h } from "../../ui/dom.js";
import { matchers, precise } from "../../ui/format.js";
import { whenInView } from "../../ui/in-view.js";
import { card } from "../../ui/layout.js";
import { calledIn } from "../people/names.js";
import { knucklesPart } from "./knuckles.js";

const SUBJECTS_SHOWN = 8;

/** `result` is one of `answer`'s. */
export function explanationCard(gallery, answer, { explanation, candidates }) {
  if (!explanation) {
    const explained = answer.results.filter((result) => result.explanation).length;
    const line = `Only ${explained} faces of one picture are explained. To see this one’s, cut it out and try again.`;
    return explained && candidates.length && card("Explanation", h("p.muted", line));
  }
  const { seen, reconstruction, reconstruction_kind: kind, errors, knuckles } = explanation;
  const who = (name) => calledIn(gallery, name);
  const [best] = errors;
  const shown = errors.slice(0, SUBJECTS_SHOWN).toSorted((a, b) => a.error - b.error);
  const caption =
    shown[0] === best
      ? "The more the first bar stands out, the surer the match."
      : [
          "The best candidate, ",
          who(best.subject),
          ", does not leave the least: a score also weighs how alike strangers look to each subject.",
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
    seen && methodLine(gallery, answer.model, !knuckles && kind === "subject"),
    h(
      "div.explanation",
      knuckles
        ? knucklesPart(knuckles, who(best.subject))
        : seen && h("div.explained", picture(seen, "What was compared"), picture(reconstruction, rebuilt)),
      h(
        "div.stack",
        h("ol.errors", shown.map(row)),
        h("p.hint", "The error that each subject leaves, the least first. ", caption),
      ),
    ),
  );
}

function methodLine(gallery, version, isRebuilt) {
  const method = h("span");
  const aside = isRebuilt && "The rebuilt picture is a mixture of that subject’s pictures, and has no part in the score.";
  return whenInView(h("p.muted", method, aside), async (signal) => {
    const { recipe } = await get(path`galleries/${gallery.name}/models/${version}`, { signal });
    fill(method, `Compared by ${matchers(recipe)}. `, recipe.fused_with && "The bars show only the first. ");
  });
}
