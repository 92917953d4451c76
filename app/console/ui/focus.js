// Keeping the keyboard's place. A browser drops the focus when its element is removed, moved, hidden or disabled, and
// a page that follows the server does that at any time. The focus then goes to whatever is in that element's place.

const CONTROLS = "a[href], button, input, select, textarea, summary, [tabindex='0']";
const places = new WeakMap(); // For the body and for each dialog: where the focus last was.

const frontLayer = () => [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
const isUsable = (element) => element.checkVisibility() && !element.disabled;
const labelOf = ({ tagName, href, name, ariaLabel, textContent }) =>
  href ?? [tagName, name, ariaLabel ?? textContent].join();

export function keepFocus() {
  document.addEventListener("focusin", ({ target }) => remember(target));
  document.addEventListener("pointerdown", () => places.delete(frontLayer()));
  const changes = { subtree: true, childList: true, attributeFilter: ["hidden", "disabled", "open"] };
  new MutationObserver(restore).observe(document.body, changes);
}

function remember(element) {
  const layer = element.closest("dialog") ?? document.body;
  const trail = [];
  for (let child = element; child !== layer; child = child.parentElement) {
    trail.push({ parent: child.parentElement, index: [...child.parentElement.children].indexOf(child) });
  }
  // A spinner may stand in for a control, and hands the focus on when that comes back.
  const label = element.matches(CONTROLS) ? labelOf(element) : places.get(layer)?.label;
  places.set(layer, { element, label, trail });
}

function restore(changes) {
  const layer = frontLayer();
  const { activeElement: active } = document;
  if (active !== document.body && layer.contains(active) && isUsable(active)) return remember(active);
  const place = places.get(layer);
  if (!place) return;
  const wasMoved = changes.some(({ addedNodes }) => [...addedNodes].some((node) => node.contains(place.element)));
  const heir = isUsable(place.element) ? wasMoved && place.element : heirOf(place);
  if (!heir) return;
  if (!heir.matches(`${CONTROLS}, [tabindex]`)) {
    heir.tabIndex = -1;
    heir.addEventListener("blur", () => heir.removeAttribute("tabindex"), { once: true });
  }
  heir.focus({ preventScroll: true });
}

/** The same control drawn anew, or else the row or part in its place: never another row's button for another action. */
function heirOf({ label, trail }) {
  const { parent, index } = trail.find((step) => isUsable(step.parent)) ?? {};
  if (!parent) return null;
  const children = [...parent.children];
  const part = children.slice(index).find(isUsable) ?? children.findLast(isUsable) ?? parent;
  const twinsIn = (element) =>
    [element, ...element.querySelectorAll(CONTROLS)].filter((one) => labelOf(one) === label && isUsable(one));
  const twins = [twinsIn(part), twinsIn(parent)].find((found) => found.length === 1);
  return twins?.[0] ?? part;
}
