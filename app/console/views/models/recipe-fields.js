// The fields of a recipe, for training and for comparing. What is left empty is fitted to the gallery.

import { choices, field, input, select } from "../../ui/controls.js";
import { h } from "../../ui/dom.js";

const METHODS = [
  { value: "auto", title: "Automatic", line: "The best settings for this kind and size of gallery." },
  { value: "mnsmc", title: "MNSMC", line: "A learned projection. It needs several samples of each subject." },
  { value: "nomr", title: "NOMR", line: "Learns nothing and resists harsh light. One picture each is enough." },
];
const WORDS = [
  ["representation", "Representation", ["pixels", "nom", "texture", "network"]],
  ["projection", "Projection", ["none", "pca", "lda", "mmc", "mnsmc", "mnsmc_ratio"]],
  ["classifier", "Classifier", ["nn", "lrc", "rrc", "src", "crc", "mean"]],
];
const NUMBERS = [
  ["pca_dims", "PCA dimensions"],
  ["dims", "Dimensions"],
  ["neighbors", "Neighbours (k)"],
  ["ridge", "Ridge (λ)", { step: "any", min: 0 }],
  ["rank", "NOM rank"],
  ["false_match_rate", "False match rate", { step: "any", min: 0, max: 1 }],
];
const UNSET = ["", "by method"];

export function methodChoices(kind) {
  return choices(
    "method",
    "Method",
    METHODS.filter(({ value }) => kind !== "vector" || value !== "nomr"),
    "auto",
  );
}

/** `rate` is the false match rate that holds if its field is left empty. */
export function settingFields({ gallery: { kind }, workspace }, rate = 0.01) {
  const usable = (value) => value !== "network" || (kind.startsWith("face") && workspace.networks.encoder);
  const word = ([name, label, values]) =>
    field(label, select(name, [UNSET, ...values.filter(usable).map((value) => [value, value])]));
  const placeholder = (name) => (name === "false_match_rate" ? String(rate) : "auto");
  const number = ([name, label, rules]) =>
    field(label, input(name, { type: "number", min: 1, placeholder: placeholder(name), ...rules }));
  const framing = [
    field(
      "Size",
      input("size", { pattern: "\\d+ *[x×,] *\\d+", placeholder: "auto", title: "Width x height, as 32x32" }),
    ),
    field("Equalise", select("equalize", [UNSET, ["true", "yes"], ["false", "no"]])),
  ];
  return h("div.fields", WORDS.map(word), kind !== "vector" && framing, NUMBERS.map(number));
}

export function recipeFrom(data) {
  const readers = [
    ...["method", ...WORDS.map(([name]) => name)].map((name) => [name, String]),
    ...NUMBERS.map(([name]) => [name, Number]),
    ["size", (text) => text.match(/\d+/g).map(Number)],
    ["equalize", (text) => text === "true"],
  ];
  return Object.fromEntries(
    readers.filter(([name]) => data.get(name)).map(([name, read]) => [name, read(data.get(name))]),
  );
}
