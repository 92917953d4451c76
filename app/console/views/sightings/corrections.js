// An admin's corrections: adding a sighting that was missed, and changing or removing one that is wrong.

import { patch, path, post, remove } from "../../server/api.js";
import { actions, button, field, input, select } from "../../ui/controls.js";
import { askDialog, confirmDanger } from "../../ui/dialog.js";
import { h, named } from "../../ui/dom.js";
import { moment } from "../../ui/format.js";
import { subjectNameField } from "../subjects/name-field.js";
import { dateText, daysAfter } from "./local-days.js";

export const DIRECTIONS = { in: "In", out: "Out" };
const LONGEST_NOTE = 500;
const RECORDED = "It goes into the audit trail, and the day is marked as corrected.";

function detailFields(direction, note) {
  return [
    field("Direction", select("direction", [["", "None"], ...Object.entries(DIRECTIONS)], { value: direction ?? "" })),
    field("Note", input("note", { maxLength: LONGEST_NOTE, value: note ?? "" })),
  ];
}

const details = (data) => ({ direction: data.get("direction") || null, note: data.get("note") || null });

/** `day` is a row of attendance. It suggests who, which date and which way, but never the time. */
export function addSighting(page, day) {
  const who = subjectNameField(page, "Who", day?.subject);
  const lacking = Object.keys(DIRECTIONS).find((direction) => day?.flags.includes(`missing_${direction}`));
  const submit = async (data) => {
    const when = new Date(`${data.get("date")}T${data.get("time")}`).toISOString();
    const json = { subject: await who.confirmed(), first_seen: when, ...details(data) };
    return post(path`galleries/${page.gallery.name}/sightings`, { json });
  };
  const date = input("date", { type: "date", required: true, value: day?.date ?? dateText(new Date()) });
  const time = input("time", { type: "time", required: true });
  let suggested = date.value;
  const suggest = () => {
    if (!day || !time.value || date.value !== suggested) return;
    date.value = suggested = dateOfPunch(day, time.value, time.form.elements.direction.value);
  };
  return askDialog(
    { title: "Add a sighting", verb: "Add", submit },
    who.element,
    field("Date", date),
    h("div.stack", { oninput: suggest }, field("Time", time), detailFields(lacking)),
    h("p.hint", RECORDED),
  );
}

/** A night's missing Out falls on the morning after its In, and its missing In on the evening before its Out. */
function dateOfPunch({ date, flags, first_seen: first, last_seen: last }, time, direction) {
  if (!flags.includes(`missing_${direction}`)) return date;
  const [known, step] = direction === "out" ? [new Date(first ?? last), 1] : [new Date(last), -1];
  const same = dateText(known);
  return (new Date(`${same}T${time}`) - known) * step > 0 ? same : daysAfter(same, step);
}

export function correctSighting(page, sighting) {
  const address = path`galleries/${page.gallery.name}/sightings/${sighting.id}`;
  const which = () => h("p", `${moment(sighting.first_seen)}, at `, named(sighting.source), ".");
  const who = subjectNameField(page, "Who it was", sighting.subject);
  const submit = async (data) => {
    // Only what was changed here is sent, so that another admin's correction stays.
    const given = Object.entries({ subject: await who.confirmed(), ...details(data) });
    const changed = given.filter(([name, value]) => value !== sighting[name]);
    if (changed.length) await patch(address, { json: Object.fromEntries(changed) });
  };
  const takeAway = async () => {
    const asked = { title: "Remove this sighting?", verb: "Remove the sighting", submit: () => remove(address) };
    if (await confirmDanger(asked, which(), h("p", RECORDED))) who.element.closest("dialog").close();
  };
  return askDialog(
    { title: "Correct a sighting", verb: "Save", submit },
    h("div.spread", which(), actions(button("Remove…", takeAway, { look: "plain.small" }))),
    who.element,
    detailFields(sighting.direction, sighting.note),
    h("p.hint", RECORDED),
  );
}
