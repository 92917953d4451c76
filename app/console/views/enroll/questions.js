// What an import may have to ask: which part of a path is the name, and how to read a roster.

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
const ENCODINGS = {
  "windows-1252": "Western European",
  "windows-1250": "Central European",
  "windows-1251": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  macintosh: "Western European, from a Mac",
  gb18030: "Chinese",
  shift_jis: "Japanese",
};
const LETTERS_SHOWN = 80;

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

/** Whether an import stopped only to ask something. */
export function askedBack({ subject_counts: layouts, columns, undecoded_line: line }) {
  return Boolean(layouts || columns?.length || line);
}

/** The fields whose answers would get an import past `problem`, or nothing where no answer would. */
export async function questionFor(problem, given, roster) {
  if (!askedBack(problem)) return null;
  if (problem.undecoded_line) return encodingQuestion(problem.undecoded_line, await roster.arrayBuffer());
  return problem.subject_counts ? layoutQuestion(problem) : columnsQuestion(problem, given);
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
    given.subject_column
      ? notice("warn", null, detail.replace(/(subject|file)_column/g, "$1 column"))
      : h("p", "Choose a column that is different for each person."),
    field("Which column names the subject?", column("subject_column", "Choose…", true)),
    field("Which column names their picture?", column("file_column", "None: pictures are named after the subject")),
  ];
}

/** A file does not say which older encoding it is in, but its reader can tell by one line. */
function encodingQuestion(line, bytes) {
  const choice = ([value, language]) => ({
    value,
    title: new TextDecoder(value).decode(bytes).split("\n")[line - 1].slice(0, LETTERS_SHOWN),
    line: language,
  });
  return [
    notice("info", null, "The roster is not in UTF-8. If no line below is right, save it as .xlsx and give it again."),
    choices("roster_encoding", `Which of these is line ${line}, spelt rightly?`, Object.entries(ENCODINGS).map(choice)),
  ];
}
