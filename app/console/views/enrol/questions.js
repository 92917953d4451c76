// What an import may have to ask: which part of a path is the name, and which columns of a roster matter.

import { actions, button, choices, field, form, select, submitButton } from "../../ui/controls.js";
import { fill, h } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { abandoned, notice } from "../../ui/states.js";

const NAMES_SHOWN = 4;
const PARTS = {
  top: "The first folder",
  leaf: "The last folder",
  path: "All the folders, joined",
  filename: "The file’s name",
  prefix: "The file’s name, without its number",
  stem: "The file’s whole name",
};

/** Show `content` in `body` until it is answered. Resolves with its fields' values. */
export function askInPlace(body, verb, ...content) {
  return new Promise((resolve, reject) => {
    const end = (settle, value) => {
      fill(body);
      settle(value);
    };
    const buttons = actions(
      submitButton(verb),
      button("Cancel", () => end(reject, abandoned())),
    );
    fill(
      body,
      form((data) => end(resolve, Object.fromEntries(data)), content, buttons),
    );
  });
}

/** The fields whose answers would get an import past `problem`, or nothing where no answer would. */
export function questionFor(problem, given) {
  if (problem.code === "ambiguous_layout" && problem.subject_counts) return layoutQuestion(problem);
  return problem.columns?.length && columnsQuestion(problem, given);
}

function layoutQuestion({ options, subject_counts: counts }) {
  const offered = Object.keys(PARTS).filter((part) => counts[part]);
  const choice = (part) => ({
    value: part,
    title: `${PARTS[part]}: ${counted(counts[part], "subject")}`,
    line: options[part].slice(0, NAMES_SHOWN).join(", ") + (counts[part] > NAMES_SHOWN ? ", …" : ""),
  });
  return [
    notice("info", null, "It is not plain whose each file is, so nothing has been enrolled yet."),
    choices("subject_from", "Which part of a path names the subject?", offered.map(choice)),
  ];
}

function columnsQuestion({ columns, detail }, given) {
  const column = (name, none, required) =>
    select(name, [["", none], ...columns.map((title) => [title, title])], { required, value: given[name] ?? "" });
  return [
    given.subject_column ? notice("warn", null, detail) : h("p", "Choose a column that is different for each person."),
    field("Which column names the subject?", column("subject_column", "Choose…", true)),
    field("Which column names their picture?", column("file_column", "None: pictures are named after the subject")),
  ];
}
