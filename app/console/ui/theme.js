// Light or dark: the system's choice, unless this browser has been given the other.

const NAME = "nearspan.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(NAME) ?? systemTheme();
}

export function switchTheme() {
  const other = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  if (other === systemTheme()) localStorage.removeItem(NAME);
  else localStorage.setItem(NAME, other);
  applyTheme();
}

systemIsDark.addEventListener("change", applyTheme);
