// A model's quality report, in plain words.

import { galleryLink } from "../../routes.js";
import { plainly } from "../../server/words.js";
import { disclosure, linkButton } from "../../ui/controls.js";
import { h, named } from "../../ui/dom.js";
import { counted, matchers, percent, score, stages, whole } from "../../ui/format.js";
import { card, cardHeader, figures, pairs } from "../../ui/layout.js";
import { badge, notice } from "../../ui/states.js";
import { thumbnail } from "../../ui/thumbnail.js";
import { calledIn } from "../people/names.js";
import { openSubject } from "../subjects/detail.js";

export function qualityReport(page, { version, recipe, threshold, subjects, samples, quality, active }) {
  const subject = (name) => h("button.link", { onclick: () => openSubject(page, name) }, calledIn(page.gallery, name));
  const suspect = (row) =>
    h(
      "li",
      thumbnail(page.gallery, row.sample),
      h("div", "Filed under ", subject(row.subject), ", but looks like ", subject(row.looks_like)),
    );
  const confusion = (row) =>
    h(
      "li",
      h("div", subject(row.subject), " was taken for ", subject(row.confused_with)),
      badge(counted(row.count, "time")),
    );
  const { measured, confusions, suspects, near_copies: copies } = quality;
  const tryIt = active
    ? linkButton("Try it", galleryLink(page.gallery.name, "try"), { look: "plain.small" })
    : badge("not being served");
  return card(
    cardHeader(`Quality of model ${version}`, tryIt),
    h("p.muted", `${stages(recipe)}, trained on ${counted(samples, "sample")} of ${counted(subjects, "subject")}.`),
    page.gallery.kind.startsWith("face") && h("p.muted", networksLine(recipe, page.workspace.networks)),
    figures(
      measured && [
        "Rank-1",
        percent(quality.rank1),
        `of ${whole(quality.probes)} held-out samples had the right subject first`,
      ],
      measured && ["Called unknown", percent(quality.rejected), "of them scored under the threshold"],
      [
        "Threshold",
        score(threshold),
        `${quality.calibrated ? "calibrated" : "estimated"} so that at most about ${percent(recipe.false_match_rate)} of strangers get a name`,
      ],
    ),
    quality.note && notice("info", null, plainly(quality.note)),
    copies && notice("info", null, `Near-copies, counted once: ${whole(copies)}. Samples from another day teach more.`),
    measured && !confusions.length && notice("good", null, "No subject was taken for another."),
    suspects.length && h("div", h("h3", "Samples that may be misfiled"), h("ul.files", suspects.map(suspect))),
    confusions.length && h("div", h("h3", "Subjects that get confused"), h("ul.files", confusions.map(confusion))),
    confusions.length && h("p.hint", "Press a name to erase a wrong sample, merge two entries, or add more samples."),
    disclosure("The whole recipe", recipeList(recipe)),
  );
}

function networksLine(recipe, { fingerprint, detector, encoder }) {
  if (!recipe.networks) return "It uses no face network.";
  if (recipe.networks !== fingerprint)
    return "It was trained with other face networks than this server has, so it cannot be served.";
  if ([recipe, recipe.fused_with].some((matcher) => matcher?.representation === "network"))
    return `It compares faces by ${matchers(recipe)}. Its networks are ${detector.name} and ${encoder.name}.`;
  return `${detector.name} finds and aligns its faces. They are not compared by a network, as they are with the method Automatic.`;
}

function recipeList(recipe) {
  const text = (value) => (value.constructor === Object ? stages(value) : [value].flat().join(" × "));
  const settled = Object.entries(recipe).filter(([, value]) => value !== null);
  return pairs(settled.map(([name, value]) => [name, named(text(value))]));
}
