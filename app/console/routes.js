// The console's addresses. They live in the fragment, so the server needs to know only one page.

export const HOME = "#/";
export const PICTURES_PAGE = "#/pictures";
export const KEYS = "#/keys";
export const AUDIT = "#/audit";

export const galleryLink = (name, tab = "", query) =>
  withQuery(`#/galleries/${encodeURIComponent(name)}/${tab}`, query);
export const auditLink = (filters) => withQuery(AUDIT, filters);

function withQuery(address, query = {}) {
  const search = String(new URLSearchParams(query));
  return `${address}${search && "?"}${search}`;
}

export function currentRoute() {
  const [address, search] = location.hash.split("?");
  const [, section = "", gallery = "", tab = ""] = address.split("/");
  return { section, gallery, tab, query: new URLSearchParams(search) };
}

/** Show a page, afresh if it is the present one. */
export function go(link) {
  if (location.hash === link) reload();
  else location.hash = link;
}

export function reload() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}
