// What an import may have to ask: which part of a path is the name, and how to read a roster.

import { plainly } from "../../server/words.js";
import { actions, button, checkbox, choices, field, form, select, submitButton } from "../../ui/controls.js";
import { fill, h, named, reveal } from "../../ui/dom.js";
import { counted } from "../../ui/format.js";
import { abandoned, notice } from "../../ui/states.js";
import { calledIn } from "../people/names.js";
import { rosterChoices, rosterOptions } from "../people/roster.js";

const NAMES_SHOWN = 4;
const SAME_AS = "same as/"; // No name has a slash.
const LEFT_OUT = ["erased_before", "retired"];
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

/**
 * Show `content` in `body` until it is answered. Resolves with its form's `data`, and whether that was only `corrected`:
 * a change within `.corrections` asks to see its effect first.
 */
export function askInPlace(body, verb, ...content) {
  return new Promise((resolve, reject) => {
    const end = (settle, value) => {
      const report = body.closest(".report");
      if (body.contains(document.activeElement)) report.focus({ preventScroll: true });
      fill(body);
      reveal(report); // Or an earlier report would take the place of a long question.
      settle(value);
    };
    const buttons = actions(
      submitButton(verb),
      button("Cancel", () => end(reject, abandoned())),
    );
    const question = form((data) => end(resolve, { data, corrected }), content, buttons);
    let corrected = false;
    question.addEventListener("change", ({ target }) => {
      if (!target.closest(".corrections")) return;
      corrected = true;
      fill(buttons.firstChild, "Show the result");
    });
    fill(body, question);
    // The question lies before the button that led to it, where Tab would not come.
    if (!document.querySelector("input:focus, dialog[open]")) body.closest(".report").focus({ preventScroll: true });
    reveal(question.querySelector(".notice, p"));
  });
}

/** An import's options after a form has been answered. */
export function withAnswer(options, data) {
  const answered = { ...options, same_as: { ...options.same_as } };
  for (const [name, value] of Object.entries(rosterOptions(Object.fromEntries(data)))) {
    if (name.startsWith(SAME_AS)) answered.same_as[name.slice(SAME_AS.length)] = value;
    else answered[name] = value || undefined;
  }
  if (data.has("readmit")) answered.readmit = true;
  return answered;
}

/** The fields with which a wrong preview or dry run is put right. */
export function corrections(page, result, given, { hasLayout }) {
  const parts = [["", "Whatever the layout suggests"], ...Object.entries(PARTS)];
  const layout = select("subject_from", parts, { value: given.subject_from ?? "" });
  const leavers = result.warnings.some(({ code }) => LEFT_OUT.includes(code));
  const fields = h(
    "div.stack.corrections.slot",
    hasLayout && field("Names come from", layout, "Change it if a folder is a department, and not one subject."),
    leavers && checkbox("readmit", "Bring back those who were erased or retired"),
  );
  return [fields, rosterChoices(page, result, given)];
}

/** Whether an import stopped only to ask something. */
export function askedBack({ subject_counts: layouts, columns, undecoded_line: line, similar }) {
  return Boolean(layouts || columns?.length || line || similar);
}

/** The fields whose answers would get an import past `problem`, or nothing where no answer would. */
export async function questionFor(gallery, problem, given, roster) {
  if (!askedBack(problem)) return null;
  if (problem.undecoded_line) return encodingQuestion(problem.undecoded_line, await roster.arrayBuffer());
  if (problem.similar) return nearMissQuestion(gallery, problem.similar);
  return problem.subject_counts ? layoutQuestion(problem) : columnsQuestion(problem, given);
}

function nearMissQuestion(gallery, similar) {
  const question = ([name, others]) =>
    choices(
      SAME_AS + name,
      ["Who is “", named(name), "”?"],
      [
        ...others.map((other) => ({
          value: other,
          title: ["The same as ", calledIn(gallery, other)],
          line: "They get these files.",
        })),
        { value: name, title: "Somebody else", line: "A new subject is made." },
      ],
    );
  const questions = h("div.stack", Object.entries(similar).map(question));
  const acceptAll = () =>
    questions.querySelectorAll("fieldset label:first-of-type input").forEach((yes) => yes.click());
  const isPlain = questions.children.length > 1 && Object.values(similar).every((others) => others.length === 1);
  return [
    notice("warn", null, "Some names are very like other subjects’, so nothing has been enrolled yet."),
    isPlain && h("div", actions(button("They are all the same people", acceptAll, { look: "plain.small" }))),
    questions,
  ];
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
      ? notice("warn", null, plainly(detail))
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
