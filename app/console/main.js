// Starts the console: the key first, then one page for each address.

import { currentRoute, HOME } from "./routes.js";
import { connection, Problem } from "./server/api.js";
import { forgetErasures } from "./server/erasures.js";
import { forgetSecret, storedSecret } from "./server/secret.js";
import { Workspace } from "./server/workspace.js";
import { linkButton } from "./ui/controls.js";
import { closeDialogs } from "./ui/dialog.js";
import { fill } from "./ui/dom.js";
import { keepFocus } from "./ui/focus.js";
import { emptyState, isAbort, loadInto } from "./ui/states.js";
import { applyTheme } from "./ui/theme.js";
import { toast } from "./ui/toast.js";
import { auditPage } from "./views/audit.js";
import { dropReportsOnErasure } from "./views/enroll/reports.js";
import { galleriesPage } from "./views/galleries.js";
import { galleryPage } from "./views/gallery.js";
import { keysPage } from "./views/keys.js";
import { picturesPage } from "./views/pictures/page.js";
import { shell } from "./views/shell.js";
import { signInPage } from "./views/sign-in.js";

const PAGES = new Map([
  ["", galleriesPage],
  ["galleries", galleryPage],
  ["pictures", picturesPage],
  ["keys", keysPage],
  ["audit", auditPage],
]);
const root = document.getElementById("app");
let session = new AbortController();

async function start() {
  const { signal } = (session = new AbortController());
  await loadInto(root, async () => {
    const workspace = await Workspace.open(signal);
    dropReportsOnErasure(workspace, signal);
    const frame = shell(workspace, signal, () => signOut());
    showPages(frame.main, workspace, signal);
    return frame.element;
  });
}

function showPages(main, workspace, sessionSignal) {
  let leaving = new AbortController();
  const show = async (event) => {
    leaving.abort();
    leaving = new AbortController();
    closeDialogs();
    const page = { workspace, route: currentRoute(), signal: AbortSignal.any([sessionSignal, leaving.signal]) };
    await loadInto(main, () => (PAGES.get(page.route.section) ?? missingPage)(page), page.signal);
    if (page.signal.aborted) return;
    document.title = [main.querySelector("h1")?.textContent, "nearspan"].filter(Boolean).join(" · ");
    if (event) {
      scrollTo(0, 0);
      (main.querySelector("[aria-current=page]") ?? main).focus({ preventScroll: true });
    }
  };
  addEventListener("hashchange", show, { signal: sessionSignal });
  show();
}

function missingPage() {
  return emptyState("search", "There is no such page", "Check the address.", linkButton("See the galleries", HOME));
}

function signOut(reason) {
  session.abort();
  forgetSecret();
  forgetErasures();
  closeDialogs();
  document.title = "nearspan";
  fill(root, signInPage(start, reason));
  root.querySelector("input").focus();
}

connection.addEventListener("refused", () => {
  if (!session.signal.aborted) signOut("That key no longer works: it was revoked or replaced. Give another.");
});
// An action with no place of its own for a failure ends here.
addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  if (isAbort(reason) || reason instanceof Problem) event.preventDefault();
  if (!isAbort(reason) && reason.status !== 401) toast(reason.message, "bad");
});
// A file dropped beside its target would otherwise replace the console.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

applyTheme();
keepFocus();
if (storedSecret()) start();
else signOut();
