// What to compare, and how.

import { Problem } from "../../server/api.js";
import { button, checkbox, disclosure, field, input, select } from "../../ui/controls.js";
import { askDialog } from "../../ui/dialog.js";
import { h } from "../../ui/dom.js";
import { methodChoices, recipeFrom, settingFields } from "../models/recipe-fields.js";

const classic = (projection, classifier) => ({ method: "mnsmc", projection, classifier });
const RECIPES = [
  { title: "Automatic", recipe: { method: "auto" }, checked: true },
  { title: "MNSMC", recipe: { method: "mnsmc" }, checked: true },
  { title: "NOMR", recipe: { method: "nomr" }, checked: true, needsPictures: true },
  { title: "Eigenfaces (PCA)", recipe: classic("pca", "nn") },
  { title: "Fisherfaces (LDA)", recipe: classic("lda", "nn") },
  { title: "Sparse coding (SRC)", recipe: classic("pca", "src") },
  { title: "Collaborative coding (CRC)", recipe: classic("pca", "crc") },
];

const recipeBox = ({ title, recipe, checked }) => checkbox("recipe", title, { value: JSON.stringify(recipe), checked });

export function planFields({ gallery: { name, kind }, workspace }) {
  const pictures = kind !== "vector";
  const offered = RECIPES.filter(({ needsPictures }) => pictures || !needsPictures);
  const recipes = h("fieldset.checks", h("legend.label", "Methods"), offered.map(recipeBox));
  const peers = workspace.galleries.filter((other) => other.kind === kind && other.name !== name);
  const sources = [
    ["", "Random splits of this gallery"],
    ...peers.map((peer) => [peer.name, `The gallery ${peer.name}`]),
  ];
  const splits = h(
    "fieldset.fields",
    field("Train on", input("train_per_subject", { type: "number", min: 1, placeholder: "half" }), "samples of each"),
    field("Repeats", input("repeats", { type: "number", min: 1, max: 100, value: 3, required: true })),
  );
  const probes = select("probes", sources, {
    onchange: () => (splits.hidden = splits.disabled = Boolean(probes.value)),
  });
  return [
    recipes,
    h(
      "div.actions",
      button("Add a recipe", () => addRecipe(kind, recipes), { look: "plain.small", symbol: "plus" }),
    ),
    field("Test on", probes),
    splits,
    disclosure(
      "More",
      field(
        "Dimensions to sweep",
        input("dims", { pattern: "[\\d ,]*", placeholder: "20, 60, 100", title: "Whole numbers" }),
      ),
      pictures &&
        field(
          "Salt and pepper, in % of pixels",
          input("noise", { type: "number", min: 0, max: 100, placeholder: "0" }),
        ),
      field("Seed", input("seed", { type: "number", min: 0, placeholder: "0" })),
    ),
  ];
}

async function addRecipe(kind, recipes) {
  const recipe = await askDialog(
    { title: "Add a recipe", verb: "Add", submit: recipeFrom },
    methodChoices(kind),
    settingFields(kind),
  );
  if (!recipe) return;
  const title = Object.entries(recipe)
    .map(([name, value]) => `${name} ${value}`)
    .join(", ");
  recipes.append(recipeBox({ title, recipe, checked: true }));
}

export function requestFrom(data) {
  if (!data.has("recipe")) {
    throw new Problem({ code: "invalid_request", title: "No method is ticked", detail: "Tick one or more." });
  }
  const number = (name) => (data.get(name) ? Number(data.get(name)) : undefined);
  const protocol = data.get("probes")
    ? { type: "probes", gallery: data.get("probes") }
    : { type: "random", train_per_subject: number("train_per_subject"), repeats: number("repeats") };
  return {
    recipes: data.getAll("recipe").map((text) => JSON.parse(text)),
    protocol: { ...protocol, seed: number("seed") },
    dims: data.get("dims").match(/\d+/g)?.map(Number),
    salt_and_pepper: number("noise") && number("noise") / 100,
  };
}
