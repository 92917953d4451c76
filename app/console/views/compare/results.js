// An evaluation's table and plots.

import { getBlob, path } from "../../server/api.js";
import { actions, button, disclosure } from "../../ui/controls.js";
import { h, named, saveBlob, showBlob } from "../../ui/dom.js";
import { counted, moment, percent, stages, whole } from "../../ui/format.js";
import { card, cardHeader, table } from "../../ui/layout.js";
import { badge, loadInto, notice } from "../../ui/states.js";
import { recipeTitles } from "../models/recipes.js";
import { calledIn } from "../people/names.js";

const NAMES_SHOWN = 10;
const SIGNIFICANT = 0.05;
const PLOTS = {
  cmc: "How often the right subject is among the first few candidates. Higher is better.",
  det: "Impostors accepted against rightful claims refused. Lower is better.",
  scores: "Scores of the right subjects and of the wrong ones. Less overlap is better.",
  dims: "Rank-1 against the number of dimensions. Higher is better.",
};

export function evaluationResults({ id: jobId, gallery, request, result: evaluation, created }, signal) {
  const {
    results,
    subjects,
    probes,
    splits,
    left_out: leftOut,
    left_out_count: leftOutCount,
    copied_probes: copied,
  } = evaluation;
  const swept = results.some((result) => result.by_dims.length > 1);
  const titles = request ? recipeTitles(request) : results.map((result) => result.label);
  const titled = results.map((result, place) => ({ ...result, title: titles[place] }));
  const names = leftOut.slice(0, NAMES_SHOWN).join(", ") + (leftOutCount > NAMES_SHOWN ? ", …" : "");
  const confused = titled.filter((result) => result.confusions.length);
  const confusionsOf = (result) => confusions({ name: gallery }, result);
  const plots = Object.keys(PLOTS).filter((name) => swept || name !== "dims");
  return [
    card(
      cardHeader("Results", download(evaluation.scores), download(evaluation.comparisons)),
      h("p.muted", `${counted(subjects, "subject")}, ${counted(probes, "probe")}, ${counted(splits, "split")}.`),
      request && h("p.muted", conditions(request, evaluation), ` Run ${moment(created)}.`),
      ratesTable(titled, swept),
      evaluation.paired_tests?.filter((test) => test.difference).map((test) => pairedTest(test, titled)),
      swept && h("p.hint", "The peak is the best of the sweep. It is chosen on the probes, so it flatters."),
      leftOutCount && notice("info", `${counted(leftOutCount, "subject")} left out, with too few samples`, names),
      evaluation.learned_from?.shared_subjects &&
        notice(
          "warn",
          null,
          `The projections saw ${counted(evaluation.learned_from.shared_subjects, "subject")} whom the probes have too.`,
        ),
      copied &&
        notice("warn", null, `Probes that are also enrolled flatter every method, and there are ${whole(copied)}.`),
      confused.length && disclosure("Who was taken for whom", confused.map(confusionsOf)),
    ),
    h(
      "div.plots",
      plots.map((name) => plot(jobId, name, evaluation.curves?.[name], signal)),
    ),
  ];
}

/** `address` is as the API gives it, from the server's root. */
function download(address, label, filename = address?.split("/").at(-1)) {
  if (!address) return null;
  const save = async () => saveBlob(await getBlob(address.replace("/v1/", "")), filename);
  return button(label ?? filename, save, { look: "plain.small", symbol: "download" });
}

function conditions({ probe_gallery: probeGallery, salt_and_pepper: noise, learn_from: learnedOn, seed }, evaluation) {
  const size = evaluation.train_per_subject;
  return [
    size ? `Trained on ${counted(size, "sample")} of each.` : `Tested on ${probeGallery ?? "another gallery"}.`,
    learnedOn && `Projections learned on ${learnedOn}.`,
    noise && `Salt and pepper on ${percent(noise)} of each probe’s pixels.`,
    `Seed ${seed}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function ratesTable(results, swept) {
  const best = Math.max(...results.map((result) => result.rank1));
  const hasWinner = results.some((result) => result.rank1 < best);
  const open = results.some((result) => result.open_set);
  const columns = [
    ["Method", (result) => [h("strong", named(result.title)), h("p.hint", methodLine(result.recipe))]],
    [
      "Rank-1",
      (result) => [
        h("b", percent(result.rank1)),
        result.rank1_by_split.length > 1 ? ` ± ${percent(result.rank1_sd)} ` : " ",
        hasWinner && result.rank1 === best && badge("best", "good"),
        interval(result.intervals?.rank1),
      ],
    ],
    swept && ["Peak", (result) => [percent(result.rank1_peak), result.peak_dims && ` at ${result.peak_dims}`]],
    ["Equal error rate", (result) => [percent(result.eer), interval(result.intervals?.eer)]],
    open && ["Named rightly", (result) => percent(result.open_set.named_right)],
    open && ["Strangers named", (result) => percent(result.open_set.strangers_named)],
  ].filter(Boolean);
  return table(
    columns.map(([heading]) => heading),
    results.map((result) => columns.map(([, cell]) => cell(result))),
  );
}

function interval(span) {
  return span && h("p.hint", `95% interval: ${percent(span.low)} to ${percent(span.high)}`);
}

function pairedTest({ first, second, difference, p_value: p }, results) {
  const [ahead, behind] = difference < 0 ? [second, first] : [first, second];
  const lead = ` by ${(100 * Math.abs(difference)).toFixed(1)} points (p = ${p.toPrecision(2)})`;
  const verdict = p < SIGNIFICANT ? "." : ", which may be chance.";
  return h("p.hint", named(results[ahead].title), " leads ", named(results[behind].title), lead, verdict);
}

function methodLine(recipe) {
  const bare = recipe.method === "mnsmc" && recipe.projection === "none";
  return stages(recipe) + (bare ? ", with no projection" : "");
}

function confusions(gallery, result) {
  const who = (name) => calledIn(gallery, name);
  const row = ({ subject, confused_with: other, count }) =>
    h("li", h("div", who(subject), " was taken for ", who(other)), badge(counted(count, "time")));
  const list = h("ul.files", { tabIndex: 0, ariaLabel: result.title }, result.confusions.map(row));
  return h("div", h("h3", named(result.title)), list);
}

function plot(jobId, name, points, signal) {
  const figure = h("figure.card.plot");
  const query = { width: matchMedia("(width < 600px)").matches ? "narrow" : undefined };
  const build = async () => {
    const svg = await getBlob(path`jobs/${jobId}/plots/${name}.svg`, { query, signal });
    const save = button("SVG", () => saveBlob(svg, `${name}.svg`), { look: "plain.small", symbol: "download" });
    return [
      showBlob(h("img", { alt: `The ${name} plot` }), svg),
      h(
        "figcaption.stack",
        h("p.hint", PLOTS[name]),
        actions(save, download(points, "Its points", `${name}-plot.csv`)),
      ),
    ];
  };
  loadInto(figure, build, signal);
  return figure;
}
