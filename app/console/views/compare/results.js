// An evaluation's table and plots.

import { getBlob, path } from "../../server/api.js";
import { button, disclosure, iconButton } from "../../ui/controls.js";
import { h, named, saveBlob, showBlob } from "../../ui/dom.js";
import { counted, percent, whole } from "../../ui/format.js";
import { card, cardHeader, table } from "../../ui/layout.js";
import { badge, loadInto, notice } from "../../ui/states.js";

const NAMES_SHOWN = 10;
const PLOTS = {
  cmc: "How often the right subject is among the first few candidates. Higher is better.",
  det: "Impostors accepted against rightful claims refused. Lower is better.",
  scores: "Scores of the right subjects and of the wrong ones. Less overlap is better.",
  dims: "Rank-1 against the number of dimensions. Higher is better.",
};

export function evaluationResults(jobId, evaluation, signal) {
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
  const download = async () => saveBlob(await getBlob(path`jobs/${jobId}/scores.csv`), "scores.csv");
  const names = leftOut.slice(0, NAMES_SHOWN).join(", ") + (leftOutCount > NAMES_SHOWN ? ", …" : "");
  const confused = results.filter((result) => result.confusions.length);
  const plots = Object.keys(PLOTS).filter((name) => swept || name !== "dims");
  return [
    card(
      cardHeader("Results", button("scores.csv", download, { look: "plain.small", symbol: "download" })),
      h("p.muted", `${counted(subjects, "subject")}, ${counted(probes, "probe")}, ${counted(splits, "split")}.`),
      ratesTable(results, swept),
      swept && h("p.hint", "The peak is the best of the sweep. It is chosen on the probes, so it flatters."),
      leftOutCount && notice("info", `${counted(leftOutCount, "subject")} left out, with too few samples`, names),
      copied &&
        notice("warn", null, `Probes that are also enrolled flatter every method, and there are ${whole(copied)}.`),
      confused.length && disclosure("Who was taken for whom", confused.map(confusions)),
    ),
    h(
      "div.plots",
      plots.map((name) => plot(jobId, name, signal)),
    ),
  ];
}

function ratesTable(results, swept) {
  const best = Math.max(...results.map((result) => result.rank1));
  const hasWinner = results.some((result) => result.rank1 < best);
  const open = results.some((result) => result.open_set);
  const columns = [
    ["Method", (result) => [h("strong", result.label), h("p.hint", methodLine(result.recipe))]],
    [
      "Rank-1",
      (result) => [
        h("b", percent(result.rank1)),
        ` ± ${percent(result.rank1_sd)} `,
        hasWinner && result.rank1 === best && badge("best", "good"),
      ],
    ],
    swept && ["Peak", (result) => [percent(result.rank1_peak), result.peak_dims && ` at ${result.peak_dims}`]],
    ["Equal error rate", (result) => percent(result.eer)],
    open && ["Named rightly", (result) => percent(result.open_set.named_right)],
    open && ["Strangers named", (result) => percent(result.open_set.strangers_named)],
  ].filter(Boolean);
  return table(
    columns.map(([heading]) => heading),
    results.map((result) => columns.map(([, cell]) => cell(result))),
  );
}

function methodLine({ method, projection }) {
  return method === "mnsmc" && projection === "none"
    ? "mnsmc, without its projection: that needs enough samples"
    : method;
}

function confusions(result) {
  const row = ({ subject, confused_with: other, count }) =>
    h("li", h("div", named(subject), " was taken for ", named(other)), badge(counted(count, "time")));
  return h("div", h("h3", result.label), h("ul.files", result.confusions.map(row)));
}

function plot(jobId, name, signal) {
  const figure = h("figure.card.plot");
  const build = async () => {
    const svg = await getBlob(path`jobs/${jobId}/plots/${name}.svg`, { signal });
    const save = iconButton("download", `Save ${name}.svg`, () => saveBlob(svg, `${name}.svg`));
    return [
      showBlob(h("img", { alt: `The ${name} plot` }), svg),
      h("figcaption.spread", h("p.hint", PLOTS[name]), save),
    ];
  };
  loadInto(figure, build, signal);
  return figure;
}
