// What to call a subject: their display name, with the name that the gallery knows them by.

import { get, path } from "../../server/api.js";
import { fill, h, named } from "../../ui/dom.js";
import { whenInView } from "../../ui/in-view.js";

export function called({ name, display_name: shown }) {
  return shown && shown !== name ? [named(shown), " (", named(name), ")"] : named(name);
}

/** The subjects whose name or display name is `name`, or differs from it only in case, accents and such. */
export async function subjectsLike(gallery, name, signal) {
  return (await get(path`galleries/${gallery.name}/subjects`, { query: { like: name }, signal })).items;
}

/** As `called`, where the server has given only the name. That shows alone until the rest has been looked up. */
export function calledIn(gallery, name) {
  const element = h("span", named(name));
  return whenInView(element, async (signal) => {
    const subject = (await subjectsLike(gallery, name, signal)).find((one) => one.name === name);
    if (subject?.display_name) fill(element, called(subject));
  });
}
