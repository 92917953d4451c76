// What an import did, with a reason for each file that failed.

import { h, named } from "../../ui/dom.js";
import { whole } from "../../ui/format.js";
import { figures } from "../../ui/layout.js";
import { notice } from "../../ui/states.js";

const SEVERAL_FACES = "There are several faces. Drop this picture by itself, and you can choose one.";

export function importReport({
  enrolled,
  duplicates,
  skipped,
  failed = [],
  failed_count: failures,
  dry_run: rehearsal,
}) {
  const failure = ({ path, code, detail }) =>
    h("li", h("div", named(path), h("p.hint", code === "several_faces" ? SEVERAL_FACES : detail)));
  return h(
    "div.stack",
    rehearsal && notice("info", null, "This was a dry run, and changed nothing."),
    figures(
      ["Enrolled", whole(enrolled)],
      ["Already there", whole(duplicates)],
      ["Other files", whole(skipped)],
      ["Failed", whole(failures)],
    ),
    failed.length && h("ul.files", { tabIndex: 0, ariaLabel: "Files that failed" }, failed.map(failure)),
    failures > failed.length && h("p.hint", `These are the first ${whole(failed.length)} that failed.`),
    failures && h("p.hint", "Mend them and import it all again: what is already there is not doubled."),
  );
}
