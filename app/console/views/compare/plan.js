// What to compare, and how.

import { refusal } from "../../server/api.js";
import { actions, button, checkbox, disclosure, field, input, select } from "../../ui/controls.js";
import { askDialog } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { methodChoices, recipeFrom, settingFields } from "../models/recipe-fields.js";
import { asAsked, NAMED_RECIPES, recipeTitle, recipeTitles } from "../models/recipes.js";

const USUAL = { recipes: NAMED_RECIPES.slice(0, 3).map(({ recipe }) => recipe), repeats: 3, dims: [] };
const LONGEST_RECIPE_NAME = 80;

/** `asked` is an earlier job's request, which fills the form in. */
export function planFields(page, asked) {
  const { name, kind } = page.gallery;
  const plan = asked ?? USUAL;
  const recipes = h("fieldset.checks", h("legend.label", "Methods"), recipeBoxes(kind, asked));
  const peers = page.workspace.galleries.filter((other) => other.kind === kind && other.name !== name);
  const galleryChoice = (control, own, value) =>
    select(control, [["", own], ...peers.map((peer) => [peer.name, `The gallery ${peer.name}`])], {
      value: value ?? "",
    });
  const number = (control, value, rules) => input(control, { type: "number", value: value || "", ...rules });
  const splits = h(
    "fieldset.fields",
    field(
      "Train on",
      number("train_per_subject", plan.train_per_subject, { min: 1, placeholder: "half" }),
      "samples of each",
    ),
    field("Repeats", number("repeats", plan.repeats, { min: 1, max: 100, required: true })),
  );
  const probes = galleryChoice("probes", "Random splits of this gallery", plan.probe_gallery);
  probes.onchange = () => (splits.hidden = splits.disabled = Boolean(probes.value));
  probes.onchange();
  const sweep = {
    value: plan.dims.join(", "),
    pattern: "[\\d ,]*",
    placeholder: "20, 60, 100",
    title: "Whole numbers",
  };
  const noise = Number((plan.salt_and_pepper * 100).toPrecision(6));
  const more = disclosure(
    "More",
    field("Dimensions to sweep", input("dims", sweep)),
    kind !== "vector" &&
      field(
        "Salt and pepper, in % of pixels",
        number("noise", noise, { min: 0, max: 100, step: "any", placeholder: "0" }),
      ),
    field("Learn the projection on", galleryChoice("learn_from", "The training samples", plan.learn_from)),
    field("Seed", number("seed", plan.seed, { min: 0, placeholder: "0" })),
  );
  more.open = Boolean(plan.dims.length || noise || plan.learn_from || plan.seed);
  const add = button("Add a recipe", () => addRecipe(page, recipes), { look: "plain.small", symbol: "plus" });
  return [recipes, h("div", actions(add)), field("Test on", probes), splits, more];
}

function recipeBoxes(kind, asked) {
  const offered = NAMED_RECIPES.filter(({ needsPictures }) => kind !== "vector" || !needsPictures);
  const ticked = recipeTitles(asked ?? USUAL);
  const own = (asked?.recipes ?? []).map((recipe, place) => ({ title: ticked[place], recipe: asAsked(recipe) }));
  const isSame = (a, b) => a.title === b.title && recipeTitle(a.recipe) === recipeTitle(b.recipe);
  const added = own.filter((one) => !offered.some((named) => isSame(named, one)));
  const isTicked = (one) => (asked ? own.some((other) => isSame(one, other)) : ticked.includes(one.title));
  return [...offered, ...added].map((one) => recipeBox(one.title, one.recipe, isTicked(one)));
}

/** A recipe that has taken a well-known method's name must not pass for it. */
function recipeBox(given, recipe, checked) {
  const isImpostor = NAMED_RECIPES.some(({ title }) => title === given) && recipeTitle(recipe) !== given;
  const title = isImpostor ? `${given} (your own)` : given;
  const value = JSON.stringify({ ...recipe, name: title.length <= LONGEST_RECIPE_NAME ? title : undefined });
  return checkbox("recipe", title, { value, checked });
}

async function addRecipe(page, recipes) {
  const submit = (data) => ({ title: data.get("title").trim(), recipe: recipeFrom(data) });
  const added = await askDialog(
    { title: "Add a recipe", verb: "Add", submit },
    field("Its name in the plots", input("title", { maxLength: LONGEST_RECIPE_NAME, placeholder: "by its settings" })),
    methodChoices(page.gallery.kind),
    settingFields(page),
  );
  if (added) recipes.append(recipeBox(added.title || recipeTitle(added.recipe), added.recipe, true));
}

export function requestFrom(data) {
  if (!data.has("recipe")) throw refusal("No method is ticked", "Tick one or more.");
  const number = (name) => (data.get(name) ? Number(data.get(name)) : undefined);
  const protocol = data.get("probes")
    ? { type: "probes", gallery: data.get("probes") }
    : { type: "random", train_per_subject: number("train_per_subject"), repeats: number("repeats") };
  return {
    recipes: data.getAll("recipe").map((text) => JSON.parse(text)),
    protocol: { ...protocol, seed: number("seed") },
    dims: data.get("dims").match(/\d+/g)?.map(Number),
    salt_and_pepper: number("noise") && number("noise") / 100,
    learn_from: data.get("learn_from") || undefined,
  };
}
