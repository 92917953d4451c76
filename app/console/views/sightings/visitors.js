// Unknown faces, grouped by person, to be named or dismissed.

import { getFirst, path, post } from "../../server/api.js";
import { Live } from "../../server/live.js";
import { actions, button } from "../../ui/controls.js";
import { askDialog, confirmDanger } from "../../ui/dialog.js";
import { fillList, h, named } from "../../ui/dom.js";
import { counted, moment, shortId } from "../../ui/format.js";
import { card } from "../../ui/layout.js";
import { fetchedPicture } from "../../ui/thumbnail.js";
import { toast } from "../../ui/toast.js";
import { subjectNameField } from "../subjects/name-field.js";

const PAGE = 12;
const PICTURES_ON_A_TILE = 3;

export async function visitorsCard(page, signal) {
  const address = path`galleries/${page.gallery.name}/visitors`;
  let wanted = PAGE;
  const visitors = await Live.of(() => getFirst(wanted, address, { signal }), signal);
  const list = h("ul.visitors");
  const none = h("p.muted", "No unknown face has been seen.");
  const extend = () => {
    wanted += PAGE;
    return visitors.refresh();
  };
  const showMore = actions(button("Show more", extend));
  visitors.watch(({ items, more }) => {
    fillList(list, items, (visitor) => tile(page, `${address}/${visitor.id}`, visitor));
    none.hidden = items.length > 0;
    showMore.hidden = !more;
  });
  return card("Visitors", none, list, showMore);
}

function tile(page, address, visitor) {
  const title = `Visitor ${shortId(visitor.id)}`;
  const pictures = (count) =>
    h(
      "div.actions.portraits",
      visitor.pictures.slice(0, count).map((id) => fetchedPicture(`${address}/pictures/${id}`, title)),
    );
  const small = (label, action, look) =>
    button(label, action, { look: `${look}.small`, ariaLabel: `${label} ${title}` });
  return h(
    "li.stack",
    pictures(PICTURES_ON_A_TILE),
    h(
      "div",
      h("strong", title),
      h("p.hint", `${counted(visitor.sighting_count, "sighting")}, last ${moment(visitor.last_seen)}`),
    ),
    actions(
      small("Name", () => name(page, address, pictures()), "plain"),
      page.workspace.may("admin") && small("Dismiss", () => dismiss(page, address, pictures()), "wary"),
    ),
  );
}

async function name(page, address, pictures) {
  const field = subjectNameField(page, "Subject’s name");
  const submit = async () => post(`${address}/enroll`, { json: { subject: await field.confirmed() } });
  const enrolled = await askDialog(
    { title: "Who is this?", verb: "Enrol", submit },
    pictures,
    field.element,
    h("p.hint", "All these pictures are enrolled under that name, and the sightings become theirs."),
  );
  if (!enrolled) return;
  toast([`Enrolled ${counted(enrolled.samples.length, "picture")} for `, named(enrolled.subject), "."]);
  for (const warning of new Set(enrolled.samples.flatMap((sample) => sample.warnings))) toast(warning, "bad");
}

function dismiss(page, address, pictures) {
  return confirmDanger(
    { title: "Dismiss this visitor?", verb: "Erase the visitor", submit: () => page.workspace.erasures.erase(address) },
    pictures,
    h("p", "Their pictures and sightings are erased. If they come again, they are a new visitor."),
  );
}
