// What a roster says of people: which columns hold their names and last days, who has joined, and who has left.

import { nullIfGone } from "../../server/live.js";
import { actions, button, disclosure, field, select } from "../../ui/controls.js";
import { confirmDanger } from "../../ui/dialog.js";
import { fill, h } from "../../ui/dom.js";
import { counted, whole } from "../../ui/format.js";
import { notice } from "../../ui/states.js";
import { called } from "./names.js";
import { retire, RETIRING } from "./record.js";

const NO_NAMES = "-";

/** Fields for the form that confirms a preview. `rosterOptions` turns their values into the import's options. */
export function rosterChoices(page, { roster }, given) {
  if (!roster) return null;
  const column = (name, none, value = "") =>
    select(name, [["", none], ...roster.columns.map((title) => [title, title])], { value });
  const { name_columns: chosen, lapsing_count: lapsing } = roster;
  const parts = Array.from({ length: Math.max(chosen.length, 2) }, (_, place) =>
    field(place ? "Followed by" : "Column of names", column(`name_part_${place}`, "None", chosen[place])),
  );
  const lastDays = field(
    "Column of last days",
    column("expires_column", "None", given.expires_column),
    "After their day a person is retired, which erases their samples.",
  );
  const lapse = "Their last days have passed, so their samples are erased for good. They are listed below.";
  return [
    parts,
    h("input", { type: "hidden", name: "proposed_names", value: JSON.stringify(chosen) }),
    h("p.hint", "People are greeted by these. The choice is remembered for the next roster."),
    page.workspace.may("admin") && h("div.corrections", lastDays),
    lapsing && notice("warn", `Importing retires ${counted(lapsing, "subject")} at once`, lapse),
  ];
}

/** A proposal that was left as it is makes no choice, and so is not remembered. */
export function rosterOptions({ proposed_names: proposed, ...answers }) {
  const parts = Object.entries(answers).filter(([name]) => name.startsWith("name_part_"));
  const columns = parts.map(([, title]) => title).filter(Boolean);
  const options = Object.fromEntries(Object.entries(answers).filter(([name]) => !name.startsWith("name_part_")));
  const isChosen = parts.length && JSON.stringify(columns) !== proposed;
  return isChosen ? { ...options, name_column: columns.length ? columns : [NO_NAMES] } : options;
}

/** The joiners and the leavers. After a real import, an admin is offered to retire the leavers. */
export function rosterPeople(page, { roster, dry_run: rehearsal }) {
  const { joined = [], left = [], lapsing = [] } = roster;
  const offer = h("div.slot");
  const ask = async () => {
    const count = await retireLeavers(page, left);
    if (count) fill(offer, notice("good", null, `Retired ${counted(count, "leaver")}.`));
  };
  if (left.length && !rehearsal && page.workspace.may("admin")) {
    fill(offer, actions(button(`Retire ${counted(left.length, "leaver")}…`, ask, { look: "wary" })));
  }
  return [
    people("Past their last day", lapsing, roster.lapsing_count),
    people("Joined", joined, roster.joined_count),
    people("No longer on the roster", left, roster.left_count),
    offer,
  ];
}

const list = (title, entries) =>
  h(
    "ul.files",
    { tabIndex: 0, ariaLabel: title },
    entries.map((person) => h("li", h("div", called(person)))),
  );

function people(title, entries, count) {
  if (!entries.length) return null;
  const cut = count > entries.length && h("p.hint", `These are the first ${whole(entries.length)}.`);
  return Object.assign(disclosure(`${title} (${whole(count)})`, list(title, entries), cut), { open: true });
}

function retireLeavers(page, leavers) {
  async function submit() {
    for (const { name } of leavers) await retire(page, name).catch(nullIfGone);
    return leavers.length;
  }
  return confirmDanger(
    { title: `Retire ${counted(leavers.length, "leaver")}?`, verb: "Retire them", submit },
    list("Leavers", leavers),
    h("p", "This erases their samples for good. If the roster was of only one department, cancel."),
    h("p.muted", RETIRING),
  );
}
