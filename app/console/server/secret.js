// The key, kept for this tab or, when asked, for this browser.

const NAME = "nearspan.key";

export function storedSecret() {
  return sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME);
}

export function keepSecret(secret, { lasting }) {
  forgetSecret();
  (lasting ? localStorage : sessionStorage).setItem(NAME, secret);
}

export function forgetSecret() {
  sessionStorage.removeItem(NAME);
  localStorage.removeItem(NAME);
}
