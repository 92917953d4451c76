// Unknown faces, grouped by person, to be confirmed as a member, named or dismissed.

import { get, path, post, refusal } from "../../server/api.js";
import { Live, nullIfGone } from "../../server/live.js";
import { warningsOf } from "../../server/words.js";
import { actions, button } from "../../ui/controls.js";
import { askDialog, confirmDanger, openLoaded } from "../../ui/dialog.js";
import { fillList, h, named } from "../../ui/dom.js";
import { counted, moment, shortId } from "../../ui/format.js";
import { card } from "../../ui/layout.js";
import { fetchedPicture, thumbnail } from "../../ui/thumbnail.js";
import { toast } from "../../ui/toast.js";
import { called, calledIn } from "../people/names.js";
import { WHAT_ELSE_GOES } from "../subjects/changes.js";
import { subjectNameField } from "../subjects/name-field.js";

const PAGE = 24;
const PICTURES_ON_A_TILE = 3;
export const UNDOING = `Undo erases each sample that the naming made, and ${WHAT_ELSE_GOES}.`;
const titleOf = (id) => `Visitor ${shortId(id)}`;
const addressOf = (page, id) => path`galleries/${page.gallery.name}/visitors/${id}`;

export async function visitorsCard(page, signal) {
  const address = path`galleries/${page.gallery.name}/visitors`;
  // One page at a time, since what is shown is read again every few seconds.
  const cursors = [];
  const read = async () => ({
    page: cursors.length,
    ...(await get(address, { query: { limit: PAGE, cursor: cursors.at(-1) }, signal })),
  });
  const visitors = await Live.of(read, signal);
  const list = h("ul.visitors");
  const done = h("div.stack.slot.namings");
  const none = h("p.muted", "No unknown face has been seen.");
  const turn = async (move) => {
    move();
    await visitors.refresh();
    list.querySelector("button")?.focus();
  };
  const newer = button("Newer", () => turn(() => cursors.pop()));
  const older = button("Older", () => turn(() => cursors.push(visitors.value.next)));
  visitors.watch(({ items, next, page: place }) => {
    fillList(list, items, (visitor) => tile(page, visitor, done));
    none.hidden = items.length > 0 || place > 0;
    newer.hidden = !place;
    older.hidden = !next;
  });
  return card("Visitors", done, none, list, actions(newer, older));
}

/** A link to one visitor. They are listed by when they first came, so one who is back may be many pages down. */
export function visitorLink(page, id) {
  const show = async (signal) => {
    const visitor = await Live.of(() => get(addressOf(page, id), { signal }).catch(nullIfGone), signal);
    const [list, done] = [h("ul.visitors"), h("div.stack.slot.namings")];
    const gone = h("p.muted", "They are no longer a visitor.");
    visitor.watch((now) => {
      fillList(list, now ? [now] : [], (one) => tile(page, one, done));
      gone.hidden = Boolean(now);
    });
    return [done, list, gone];
  };
  return h("button.link", { onclick: () => openLoaded(titleOf(id), show) }, titleOf(id));
}

/** A naming leaves its line in `done`. */
function tile(page, visitor, done) {
  const [title, address] = [titleOf(visitor.id), addressOf(page, visitor.id)];
  const enroll = (json) => enrollVisitor(page, address, json, done);
  const small = (label, action, look) =>
    button(label, action, { look: `${look}.small`, ariaLabel: `${label} ${title}` });
  const pictures = (count) => picturesOf(address, visitor.pictures.slice(0, count), title);
  const likely = visitor.suggestion;
  const shown = pictures(likely ? undefined : PICTURES_ON_A_TILE);
  const confirm = () => enroll({ subject: likely.subject, sample_id: likely.sample_id, pictures: shown.seen() });
  return h(
    "li.stack",
    likely ? sideBySide(page, shown.element, likely) : shown.element,
    h(
      "div",
      h("strong", title),
      h("p.hint", `${counted(visitor.sighting_count, "sighting")}, last ${moment(visitor.last_seen)}`),
    ),
    likely && h("p", "Is this ", called({ name: likely.subject, display_name: likely.display_name }), "?"),
    actions(
      likely && small("Yes, enrol", confirm, "primary"),
      small("Name", () => name(page, pictures(), enroll), "plain"),
      page.workspace.may("admin") && small("Dismiss", () => dismiss(page, address, pictures().element), "wary"),
    ),
  );
}

/** `seen()` gives the ids of those that have appeared. No other may be enrolled. */
function picturesOf(address, ids, title) {
  const frames = ids.map((id) => fetchedPicture(`${address}/pictures/${id}`, title));
  function seen() {
    const loaded = ids.filter((_, place) => frames[place].querySelector("img"));
    if (!loaded.length) throw refusal("No picture has appeared yet", "Wait until you can see the face.");
    return loaded;
  }
  return { element: h("div.actions.portraits", frames), seen };
}

function sideBySide(page, pictures, { subject, display_name: shown, sample_id: sample }) {
  const member = h("div.portraits", thumbnail(page.gallery, sample, shown ?? subject));
  return h("div.likeness", h("div", pictures, h("p.hint", "Seen")), h("div", member, h("p.hint", "Enrolled")));
}

function name(page, pictures, enroll) {
  const field = subjectNameField(page, "Subject’s name");
  const submit = async () => enroll({ subject: await field.confirmed(), pictures: pictures.seen() });
  return askDialog(
    { title: "Who is this?", verb: "Enrol", submit },
    pictures.element,
    field.element,
    h("p.hint", "These pictures are enrolled under that name, and the sightings become theirs."),
  );
}

/** Name a visitor, and leave a line in `done` from which an admin can undo that. */
async function enrollVisitor(page, address, json, done) {
  const { subject, samples } = await post(`${address}/enroll`, { json });
  const undo = async () => {
    await undoNaming(page.workspace, address);
    line.remove();
  };
  const said = () => [`Enrolled ${counted(samples.length, "picture")} for `, calledIn(page.gallery, subject), "."];
  const undoing = button("Undo", undo, { look: "plain.small", ariaLabel: `Undo the naming of ${subject}` });
  const line = h("div.spread", h("div", h("p", said()), h("p.hint", UNDOING)), undoing);
  if (page.workspace.may("admin")) done.prepend(line);
  done.scrollTo(0, 0);
  toast(said());
  for (const warning of new Set(samples.flatMap(warningsOf))) toast(warning, "bad");
}

export async function undoNaming(workspace, address) {
  await workspace.erasures.erase(`${address}/enroll`).catch((error) => {
    if (error.code !== "visitor_not_found") throw error;
    throw refusal("There is nothing to undo", "It was undone already, is too old, or its subject has changed since.");
  });
  toast("Undone. They are a visitor again.");
}

function dismiss(page, address, pictures) {
  return confirmDanger(
    { title: "Dismiss this visitor?", verb: "Erase the visitor", submit: () => page.workspace.erasures.erase(address) },
    pictures,
    h("p", "Their pictures and sightings are erased. If they come again, they are a new visitor."),
  );
}
