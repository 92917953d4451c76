// Which cameras and kiosks are online. It takes no room until one has been heard from.

import { path, remove } from "../../server/api.js";
import { button } from "../../ui/controls.js";
import { confirmDanger } from "../../ui/dialog.js";
import { h, named } from "../../ui/dom.js";
import { moment } from "../../ui/format.js";
import { pagedTable } from "../../ui/paged-table.js";
import { badge } from "../../ui/states.js";

export function sourcesTable({ gallery, workspace }, signal) {
  const address = path`galleries/${gallery.name}/sources`;
  const row = (source) => [
    h("strong", named(source.name)),
    state(source),
    moment(source.last_heard),
    workspace.may("admin") &&
      !source.online &&
      button("Forget", () => forget(address, source), { look: "quiet.small", ariaLabel: `Forget ${source.name}` }),
  ];
  return pagedTable({ address, signal, headings: ["Camera or kiosk", "State", "Last heard", ""], row, empty: h("div") });
}

function state({ online, heartbeats }) {
  if (online) return badge("online", "good");
  return heartbeats ? badge("offline", "bad") : badge("quiet");
}

function forget(address, { name }) {
  return confirmDanger(
    { title: ["Forget ", named(name), "?"], verb: "Forget it", submit: () => remove(`${address}?name=${encodeURIComponent(name)}`) },
    h("p", "It leaves this list and the metrics until it is heard again. Its sightings stay."),
  );
}
