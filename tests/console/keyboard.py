"""Using the console with no mouse, and judging each state that it shows."""

from playwright.sync_api import expect

from tests.console.driving import Console

VIOLATIONS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations.flatMap(
    ({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 120)}`))"""
# Notes each stop that Tab makes in the front dialog or the page's content, and returns how many presses reach them all.
BEGIN_WALK = """() => {
  const layer = [...document.querySelectorAll("main, dialog[open]")].at(-1);
  const controls = [...layer.querySelectorAll("a[href], button, input, select, textarea, summary, [tabindex='0']")]
    .filter((one) => one.checkVisibility() && !one.matches(":disabled"));
  const unreached = new Set(controls.filter((one) => one.type !== "radio" || one.checked));
  const faults = [];
  const fault = (what, one) => faults.push(`${what}: ${one.outerHTML.slice(0, 120)}`);
  for (const one of layer.querySelectorAll("*")) if (one.onclick && one.tabIndex < 0) fault("only for a mouse", one);
  let last;
  const judge = () => {
    const one = document.activeElement;
    if (!unreached.delete(one)) return;
    const style = getComputedStyle(one);
    const [now, before] = [one, last ?? one].map((element) => element.getClientRects()[0]);
    const [x, y] = [now.x + now.width / 2, Math.min(Math.max(now.y + now.height / 2, 0), innerHeight - 1)];
    if (style.outlineStyle === "none" || !parseFloat(style.outlineWidth)) fault("no ring", one);
    if (!one.contains(document.elementFromPoint(x, y))) fault("hidden while it has the focus", one);
    if (now.bottom < before.top && now.left < before.right && !last.closest(".guide")) fault("out of order", one);
    last = one;
  };
  const origin = document.activeElement;
  addEventListener("keyup", judge);
  window.walk = {
    left: () => unreached.size,
    end() {
      removeEventListener("keyup", judge);
      for (const one of unreached) fault("not reached", one);
      origin.focus();
      start.remove();
      return faults;
    },
  };
  // Tab goes on from the start of the layer.
  const start = Object.assign(document.createElement("span"), { tabIndex: -1 });
  start.style.position = "absolute";
  layer.prepend(start);
  start.focus();
  return 5 * controls.length; // A date has several stops, and more controls may yet arrive.
}"""
HAS_FOCUS = "document.activeElement !== document.body && document.activeElement.checkVisibility()"


class KeyboardConsole(Console):
    """`judge` finds whether Tab reaches every control, so `press` goes straight to its own."""

    def press(self, name):
        self.button(name).last.press("Enter")

    def follow(self, name):
        heading = self.page.locator("h1").element_handle()
        self.front.get_by_role("link", name=name, exact=True).last.press("Enter")
        heading.wait_for_element_state("hidden")

    def escape(self):
        dialogs = self.page.locator("dialog")
        count = dialogs.count()
        self.page.keyboard.press("Escape")
        expect(dialogs).to_have_count(count - 1)

    def judge(self, content, has_focus=True):
        """Once `content` shows, note what axe-core finds, and what goes wrong in a walk by Tab."""
        page = self.page
        expect(self.front.locator(content).filter(visible=True).first).to_be_visible()
        expect(page.locator(".loading")).to_have_count(0)
        found = ["the focus was lost"] * (has_focus and not page.evaluate(HAS_FOCUS)) + page.evaluate(VIOLATIONS)
        for _ in range(page.evaluate(BEGIN_WALK)):
            page.keyboard.press("Tab")
            if not page.evaluate("walk.left()"):
                break
        self.faults += [f"at {content}: {fault}" for fault in found + page.evaluate("walk.end()")]

    def look_into(self, button, content):
        """Judge the dialog that a button opens. Escape must lead back to that button."""
        self.press(button)
        self.judge(content)
        self.escape()
        expect(self.button(button).last).to_be_focused()
