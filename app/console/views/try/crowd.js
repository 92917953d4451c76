// Who was found in a picture of several faces.

import { h } from "../../ui/dom.js";
import { badge } from "../../ui/states.js";

/** The face to show first: the most prominent of those who are named, or else of all. */
export const leadingResult = (results) => results.find((result) => result.subject !== null) ?? results[0];

/** A headline, and a list with the named faces first. `marks` are the picture's boxes, whose numbers it shares. */
export function crowdList(marks, lenient, noun) {
  if (marks.length < 2) return null;
  const known = marks.filter((mark) => mark.isNamed);
  const entry = ({ short, label, tone, chosen, choose }) => {
    const content = [badge(short, tone), " ", h("bdi", label)];
    if (!choose) return h("li", content);
    return h("li", h("button.button.plain.small", { type: "button", onclick: choose, ariaPressed: chosen }, content));
  };
  const headline = `${known.length || "None"} of ${marks.length} ${noun}s ${lenient ? "guessed" : "recognised"}`;
  const ordered = [...known, ...marks.filter((mark) => !mark.isNamed)];
  return h("div.stack.crowd", h("h2", headline), h("ul", { ariaLabel: "Who was found" }, ordered.map(entry)));
}
