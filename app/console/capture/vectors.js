// Vectors, typed or pasted.

import { refusal } from "../server/api.js";
import { field } from "../ui/controls.js";
import { h } from "../ui/dom.js";

export function vectorsField(label) {
  const area = h("textarea", { name: "vectors", rows: 6, required: true, placeholder: "[0.12, -0.4, 0.33]" });
  return field(label, area, "Numbers between commas or spaces: a vector to a line, or JSON.");
}

export function parseVectors(text) {
  const rows = text.split(text.includes("]") ? "]" : "\n").map((row) => row.match(/[^\s,[]+/g));
  return rows.filter(Boolean).map((row) => row.map(parseNumber));
}

function parseNumber(word) {
  if (Number.isFinite(Number(word))) return Number(word);
  const detail = `“${word.slice(0, 40)}” is not a number. Give only numbers, with a point for decimals.`;
  throw refusal("That is not a vector", detail);
}
