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
