// Building elements. Strings only ever become text nodes, so nobody's name can become markup.

/** `h("a.button.quiet", { href, onclick }, "text", child)`. The properties are optional, and falsy children vanish. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.classList.add(...classes);
  fill(element, rest);
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const signatures = new WeakMap();

/**
 * Make `parent` show `items`. An item whose `signature` is unchanged keeps its element, and with it its picture, the
 * focus and a click that is half done.
 */
export function fillList(parent, items, build, signature = (item) => item) {
  const old = new Map([...parent.children].map((child) => [signatures.get(child), child]));
  const wanted = items.map((item) => {
    const text = JSON.stringify(signature(item));
    const element = old.get(text) ?? build(item);
    old.delete(text);
    signatures.set(element, text);
    return element;
  });
  const kept = new Set(wanted);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  wanted.forEach((element, place) => {
    if (parent.children[place] !== element) parent.insertBefore(element, parent.children[place] ?? null);
  });
}

/** On a narrow screen an outcome lies under what caused it, and may be out of sight. */
export function reveal(element) {
  if (element?.hasChildNodes()) element.scrollIntoView({ block: "nearest" });
}

/** A user's text, isolated so that a right-to-left name cannot reorder the sentence around it. */
export const named = (text) => h("bdi.name", text);

/** An image of a blob, whose memory goes with the element. */
export function showBlob(image, blob) {
  image.src = URL.createObjectURL(blob);
  const release = () => URL.revokeObjectURL(image.src);
  image.addEventListener("load", release);
  image.addEventListener("error", release);
  return image;
}

export function saveBlob(blob, filename) {
  const link = h("a", { href: URL.createObjectURL(blob), download: filename });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href));
}
