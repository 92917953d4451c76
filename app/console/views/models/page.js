// The Models tab: training, a model's quality, and going back to an earlier one.

import { galleryLink, go } from "../../routes.js";
import { getAll, path, post, remove } from "../../server/api.js";
import { isUnfinished } from "../../server/jobs.js";
import { Live, watchPart } from "../../server/live.js";
import { actions, button, checkbox, disclosure, form, iconButton, submitButton } from "../../ui/controls.js";
import { askDialog, confirmDanger } from "../../ui/dialog.js";
import { fill, h, reveal } from "../../ui/dom.js";
import { moment, percent, stages, whole } from "../../ui/format.js";
import { card, table } from "../../ui/layout.js";
import { watchJob } from "../../ui/progress.js";
import { badge, emptyState, notice } from "../../ui/states.js";
import { toast } from "../../ui/toast.js";
import { networksNotice } from "../networks.js";
import { qualityReport } from "./quality.js";
import { methodChoices, recipeFrom, settingFields } from "./recipe-fields.js";

/** A gallery's models, newest first. */
export function liveModels({ gallery, signal }) {
  return Live.of(async () => (await getAll(path`galleries/${gallery.name}/models`, { signal })).reverse(), signal);
}

export async function modelsPage(page) {
  const models = await liveModels(page);
  const asked = Number(page.route.query.get("version"));
  const report = h("div.stack.roomy");
  const render = () => fill(report, modelReports(page, models.value, asked));
  models.watch(render);
  page.watch(({ samples }) => samples > 0, render);
  // On a narrow screen, a model's report comes before the form.
  const columns = `div.columns.aside-first${models.value.length ? ".aside-last" : ""}`;
  return [networksNotice(page), h(columns, trainer(page, report), report)];
}

function modelReports(page, models, asked) {
  const shown = asked ? models.find((model) => model.version === asked) : (models.find((m) => m.active) ?? models[0]);
  const advice = page.gallery.samples
    ? "One is trained when the gallery is first asked. Press Train to see its quality report now."
    : "Enrol a subject first.";
  const gone = "It was deleted, or went with an erasure or a retraining.";
  return [
    shown && qualityReport(page, shown),
    !shown && (asked ? notice("info", `Model ${asked} is gone`, gone) : emptyState("layers", "No model yet", advice)),
    models.length && history(page, models),
  ];
}

function trainer(page, report) {
  const { name, kind } = page.gallery;
  const progress = h("div.slot");
  const retraining = h("div");
  const own = new Set();

  async function train(data) {
    const json = { ...recipeFrom(data), activate: data.has("activate") };
    const job = await post(path`galleries/${name}/train`, { json });
    own.add(job.id);
    const { status, result } = await watchJob(progress, job, "Training", page.signal);
    if (status !== "succeeded") return;
    toast(`Model ${result.version} is ready.`);
    location.hash = galleryLink(name, "models", result.active ? {} : { version: result.version });
    reveal(report.querySelector("h2"));
  }

  const running = () => page.jobs.value.findLast((job) => job.type === "train" && isUnfinished(job));
  const follow = (id) => id && !own.has(id) && watchJob(progress, running(), "Training", page.signal);
  watchPart(page.jobs, () => running()?.id, follow);
  page.watch(
    ({ retraining_suspended: suspended, model }) => suspended && model,
    (pinned) => fill(retraining, retrainingNote(pinned)),
  );
  return card(
    "Train a model",
    form(
      train,
      methodChoices(kind),
      disclosure(
        "Settings",
        settingFields(page, page.gallery.false_match_rate),
        checkbox("activate", "Serve it once it is trained", { checked: true }),
      ),
      actions(submitButton("Train")),
    ),
    progress,
    retraining,
  );
}

function retrainingNote(pinned) {
  if (!pinned) return h("p.hint", "New samples count at once. A gallery that outgrows its model trains itself again.");
  const advice = `Model ${pinned} was chosen over a newer one. New samples still count at once. Train to resume.`;
  return notice("warn", "Automatic retraining is suspended", advice);
}

function history({ gallery: { name }, workspace }, models) {
  const row = (model) => [
    [
      h("a", { href: galleryLink(name, "models", { version: model.version }) }, `Model ${model.version}`),
      h("p.hint", moment(model.created)),
    ],
    [stages(model.recipe), model.automatic && h("p.hint", "trained by itself")],
    whole(model.subjects),
    model.quality.measured ? percent(model.quality.rank1) : "–",
    actions(
      model.damaged && badge("damaged", "bad"),
      model.active
        ? badge("serving", "good")
        : button("Serve", () => activate(name, model, model !== models[0]), {
            look: "plain.small",
            ariaLabel: `Serve model ${model.version}`,
          }),
      workspace.may("admin") && iconButton("trash", `Delete model ${model.version}`, () => discard(name, model)),
    ),
  ];
  return card("All models", table(["Model", "Recipe", "Subjects", "Rank-1", ""], models.map(row)));
}

async function activate(gallery, { version }, isOlder) {
  const submit = () => post(path`galleries/${gallery}/models/${version}/activate`);
  const served = await askDialog(
    { title: `Serve model ${version}?`, verb: "Serve it", submit },
    h("p", "It answers from the next request on, for all the present subjects."),
    isOlder && h("p", "Going back also suspends automatic retraining, until you next train."),
  );
  if (served) go(galleryLink(gallery, "models"));
}

function discard(gallery, { version, active }) {
  const submit = () => remove(path`galleries/${gallery}/models/${version}`);
  const next = "It is being served. Unless you serve another, the next request trains an automatic one.";
  return confirmDanger(
    { title: `Delete model ${version}?`, verb: "Delete the model", submit },
    h("p", active ? next : "The samples stay."),
  );
}
