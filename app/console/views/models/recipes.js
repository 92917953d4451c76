// The recipes that have a name, and a name for any other.

const classic = (projection, classifier) => ({ method: "mnsmc", projection, classifier });

export const NAMED_RECIPES = [
  { title: "Automatic", recipe: { method: "auto" } },
  { title: "MNSMC", recipe: { method: "mnsmc" } },
  { title: "NOMR", recipe: { method: "nomr" }, needsPictures: true },
  { title: "Eigenfaces (PCA)", recipe: classic("pca", "nn") },
  { title: "Fisherfaces (LDA)", recipe: classic("lda", "nn") },
  { title: "Sparse coding (SRC)", recipe: classic("pca", "src") },
  { title: "Collaborative coding (CRC)", recipe: classic("pca", "crc") },
];
const STAGES = ["representation", "projection", "classifier"];
const DEFAULTS = { false_match_rate: 0.01 };

/** A recipe as a job's request has it, without what was left to the method. */
export function asAsked(recipe) {
  const chosen = Object.entries(recipe).filter(([name, value]) => value !== null && value !== DEFAULTS[name]);
  return { method: "auto", ...Object.fromEntries(chosen) };
}

/** The title of a recipe as it was asked for. `method` is only a preset, so it does not name a recipe that overrides it. */
export function recipeTitle(stored) {
  const asked = asAsked(stored);
  const sameStages = ({ recipe }) => ["method", ...STAGES].every((name) => recipe[name] === asked[name]);
  const overrides = STAGES.filter((stage) => asked[stage]).map((stage) => `${stage} ${asked[stage]}`);
  const title = NAMED_RECIPES.find(sameStages)?.title ?? `Custom: ${overrides.join(", ")}`;
  const settings = Object.entries(asked).filter(([name]) => !["method", ...STAGES].includes(name));
  return [title, ...settings.map(([name, value]) => `${name} ${[value].flat().join("×")}`)].join(", ");
}

/** The titles of an evaluation's recipes: those that it was given, or else their own. */
export const recipeTitles = ({ recipes, names }) =>
  recipes.map((recipe, place) => names?.[place] ?? recipeTitle(recipe));
