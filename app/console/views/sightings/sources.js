// Which cameras and kiosks are online. It takes no room until one has been heard from.

import { getAll, path, remove } from "../../server/api.js";
import { Live } from "../../server/live.js";
import { button, disclosure } from "../../ui/controls.js";
import { confirmDanger } from "../../ui/dialog.js";
import { fill, fillList, h, named } from "../../ui/dom.js";
import { moment, whole } from "../../ui/format.js";
import { card, table, tableRow } from "../../ui/layout.js";
import { badge } from "../../ui/states.js";

const HEADINGS = ["Camera or kiosk", "State", "Last heard", ""];
const TONES = { offline: "bad", online: "good", quiet: undefined };
const stateOf = ({ online, heartbeats }) => (online ? "online" : heartbeats ? "offline" : "quiet");

/** One line of counts that opens the list, so that many cameras do not push attendance out of sight. */
export async function sourcesCard({ gallery, workspace }, signal) {
  const address = path`galleries/${gallery.name}/sources`;
  const sources = await Live.of(() => getAll(address, { signal }), signal);
  const row = (source) =>
    tableRow(HEADINGS, [
      h("strong", named(source.name)),
      badge(stateOf(source), TONES[stateOf(source)]),
      moment(source.last_heard),
      workspace.may("admin") &&
        !source.online &&
        button("Forget", () => forget(address, source), { look: "quiet.small", ariaLabel: `Forget ${source.name}` }),
    ]);
  const [counts, grid] = [h("span"), table(HEADINGS, [])];
  const element = card(null, disclosure(["Cameras and kiosks", counts], grid));
  sources.watch((all) => {
    const count = ([state, tone]) => {
      const { length } = all.filter((source) => stateOf(source) === state);
      return length && [" ", badge(`${whole(length)} ${state}`, tone)];
    };
    element.hidden = !all.length;
    fill(counts, Object.entries(TONES).map(count));
    fillList(grid.tBodies[0], all, row);
  });
  return element;
}

function forget(address, { name }) {
  return confirmDanger(
    { title: ["Forget ", named(name), "?"], verb: "Forget it", submit: () => remove(`${address}?name=${encodeURIComponent(name)}`) },
    h("p", "It leaves this list and the metrics until it is heard again. Its sightings stay."),
  );
}
