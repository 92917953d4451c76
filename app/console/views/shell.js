// The frame around every page: the galleries, the admin's pages, and the key in use.

import { AUDIT, currentRoute, galleryLink, HOME, KEYS, PICTURES_PAGE } from "../routes.js";
import { button, iconButton } from "../ui/controls.js";
import { fill, h, named } from "../ui/dom.js";
import { whole } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { switchTheme } from "../ui/theme.js";
import { newGallery } from "./new-gallery.js";
import { statusBar } from "./status-bar.js";

export function brand() {
  return h("a.brand", { href: HOME }, h("img", { src: "console/logo.svg", alt: "" }), "nearspan");
}

export function shell(workspace, signal, signOut) {
  const main = h("main.page", { tabIndex: -1 });
  const links = h("nav", { ariaLabel: "Main" });
  const menu = iconButton("menu", "Menu", () => showMenu(menu.ariaExpanded !== "true"));
  const showMenu = (open) => (menu.ariaExpanded = String(open));
  const render = () => fill(links, navigation(workspace));
  workspace.watch(() => workspace.galleries.map(({ name, subjects }) => [name, subjects]), render, signal);
  addEventListener("hashchange", render, { signal });
  addEventListener("hashchange", () => showMenu(false), { signal });
  showMenu(false);

  const account = h(
    "div.account",
    h("div", named(workspace.key.name), h("small", `${workspace.key.role} key`)),
    iconButton("theme", "Switch between light and dark", switchTheme),
    iconButton("leave", "Forget the key", signOut),
  );
  const skip = button("Skip to the content", () => main.focus(), { look: "primary.skip" });
  const sidebar = h("aside.sidebar", h("div.spread", brand(), menu), links, account);
  return { main, element: h("div.shell", skip, sidebar, h("div", statusBar(workspace, signal), main)) };
}

function navigation(workspace) {
  const route = currentRoute();
  const link = (href, symbol, label, current, count) =>
    h("a.nav-link", { href, ariaCurrent: current ? "true" : undefined }, icon(symbol), h("span", label), count);
  const galleryEntry = ({ name, kind = "face", subjects }) =>
    link(galleryLink(name), kind, name, route.gallery === name, subjects > 0 && h("small", whole(subjects)));
  const admin = workspace.may("admin");
  return [
    link(HOME, "grid", "Overview", route.section === ""),
    link(PICTURES_PAGE, "image", "Without a gallery", route.section === "pictures"),
    h("h2", "Galleries"),
    workspace.galleries.map(galleryEntry),
    admin && h("button.nav-link", { onclick: newGallery }, icon("plus"), h("span", "New gallery")),
    h("h2", "Server"),
    admin && link(KEYS, "key", "Keys", route.section === "keys"),
    admin && link(AUDIT, "clock", "Audit trail", route.section === "audit"),
    link("docs", "book", "API reference"),
  ];
}
