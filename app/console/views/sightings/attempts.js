// Refused attempts: photos that were held up, faces whose liveness could not be told, and claims that failed.

import { path } from "../../server/api.js";
import { h, named } from "../../ui/dom.js";
import { moment } from "../../ui/format.js";
import { card } from "../../ui/layout.js";
import { pagedTable } from "../../ui/paged-table.js";
import { emptyState } from "../../ui/states.js";
import { called } from "../people/names.js";

const CAUSES = {
  picture: "A photo or a screen",
  enrolled_photo: "An enrolled photo, shown again",
  grey: "Could not tell: no colour",
  small: "Could not tell: too far",
  close: "Could not tell: too close",
  blurred: "Could not tell: blurred",
  unchecked: "Could not tell: not a whole photo",
  no_match: "Not who they claimed to be",
};

export async function attemptsCard({ gallery }, signal) {
  const who = (name, display_name) => (name ? h("strong", called({ name, display_name })) : h("span.muted", "–"));
  const row = ({ cause, subject, claimed, source, last_seen: when, ...names }) => [
    CAUSES[cause] ?? cause,
    who(subject, names.display_name),
    who(claimed, names.claimed_display_name),
    named(source),
    moment(when),
  ];
  const address = path`galleries/${gallery.name}/attempts`;
  const headings = ["Why", "Face of", "Claimed", "Where", "When"];
  const empty = emptyState("check", "Nobody has been refused", "A photo held up to a camera would be listed here.");
  return card(
    "Refused attempts",
    h("p.hint", "These are never attendance. A photo says whose face was shown, and not who held it."),
    await pagedTable({ address, signal, headings, row, empty }),
  );
}
