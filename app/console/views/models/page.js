// The Models tab: training, a model's quality, and going back to an earlier one.

import { galleryLink, go } from "../../routes.js";
import { getAll, path, post, remove } from "../../server/api.js";
import { isUnfinished, latestJob } from "../../server/jobs.js";
import { actions, button, checkbox, disclosure, form, iconButton, submitButton } from "../../ui/controls.js";
import { askDialog, confirmDanger } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { moment, percent, stages, whole } from "../../ui/format.js";
import { card, table } from "../../ui/layout.js";
import { watchJob } from "../../ui/progress.js";
import { badge, emptyState } from "../../ui/states.js";
import { toast } from "../../ui/toast.js";
import { qualityReport } from "./quality.js";
import { methodChoices, recipeFrom, settingFields } from "./recipe-fields.js";

export async function modelsPage(page) {
  const { name, samples } = page.gallery;
  const [found, job] = await Promise.all([
    getAll(path`galleries/${name}/models`, { signal: page.signal }),
    latestJob(name, "train", page.signal),
  ]);
  const models = found.reverse();
  const asked = Number(page.route.query.get("version"));
  const shown = models.find((model) => model.version === asked) ?? models.find((model) => model.active) ?? models[0];
  const advice = samples ? "Press Train. Its quality report will show here." : "Enrol a subject first, then train.";
  const report = shown
    ? [qualityReport(page, shown), history(name, models, page.workspace)]
    : emptyState("layers", "No model yet", advice);
  return h("div.columns.aside-first", trainer(page, job), h("div.stack.roomy", report));
}

function trainer(page, latest) {
  const { name, kind } = page.gallery;
  const slot = h("div.slot");

  async function watch(job) {
    const { status, result } = await watchJob(slot, job, "Training", page.signal);
    if (status !== "succeeded") return;
    if (!job.automatic) toast(`Model ${result.version} is ready.`);
    go(galleryLink(name, "models", job.automatic ? {} : { version: result.version }));
  }

  const train = async (data) => {
    const json = { ...recipeFrom(data), activate: data.has("activate") };
    await watch(await post(path`galleries/${name}/train`, { json }));
  };
  if (latest && isUnfinished(latest)) watch(latest);
  return card(
    "Train a model",
    form(
      train,
      methodChoices(kind),
      disclosure(
        "Settings",
        settingFields(kind),
        checkbox("activate", "Serve it once it is trained", { checked: true }),
      ),
      actions(submitButton("Train")),
    ),
    slot,
    h("p.hint", "New samples count at once. A gallery that outgrows its model trains itself again."),
  );
}

function history(gallery, models, workspace) {
  const row = (model) => [
    [
      h("a", { href: galleryLink(gallery, "models", { version: model.version }) }, `Model ${model.version}`),
      h("p.hint", moment(model.created)),
    ],
    [stages(model.recipe), model.automatic && h("p.hint", "trained by itself")],
    whole(model.subjects),
    model.quality.measured ? percent(model.quality.rank1) : "–",
    actions(
      model.damaged && badge("damaged", "bad"),
      model.active
        ? badge("serving", "good")
        : button("Serve", () => activate(gallery, model, model !== models[0]), {
            look: "plain.small",
            ariaLabel: `Serve model ${model.version}`,
          }),
      workspace.may("admin") && iconButton("trash", `Delete model ${model.version}`, () => discard(gallery, model)),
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

async function discard(gallery, { version, active }) {
  const submit = () => remove(path`galleries/${gallery}/models/${version}`);
  const deleted = await confirmDanger(
    { title: `Delete model ${version}?`, verb: "Delete the model", submit },
    active
      ? "It is being served: the gallery will recognise nobody until you train or serve another."
      : "The samples stay.",
  );
  if (deleted) go(galleryLink(gallery, "models"));
}
