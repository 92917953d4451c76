// Making a browser behave as an appliance: awake, filling the screen, and able to reload without its server.

const COPIES = "nearspan-kiosk"; // offline.js reads this cache.
const AWAKE_CHECK_MS = 10000;

/** Returns a function that lets the screen sleep again. */
export function stayAwake() {
  let lock = null;
  // The browser drops the lock whenever the page is hidden, and may refuse it on a low battery or before a touch.
  const hold = async () => {
    if (!lock || lock.released) lock = await navigator.wakeLock?.request("screen").catch(() => null);
  };
  const timer = setInterval(hold, AWAKE_CHECK_MS);
  const occasions = ["visibilitychange", "click"];
  for (const occasion of occasions) document.addEventListener(occasion, hold);
  hold();
  return () => {
    clearInterval(timer);
    for (const occasion of occasions) document.removeEventListener(occasion, hold);
    lock?.release();
  };
}

/** A browser allows it only at a touch. */
export function fillScreenWhenTouched() {
  document.addEventListener("click", () => {
    if (!document.fullscreenElement) document.documentElement.requestFullscreen?.().catch(() => {});
  });
}

/** Keep a copy of the page's own files, which hold no data. A browser refuses where it distrusts the certificate. */
export async function keepOfflineCopy() {
  const script = "console/kiosk/offline.js";
  const policy = window.trustedTypes?.createPolicy("kiosk", { createScriptURL: () => script });
  const loaded = performance.getEntriesByType("resource").map(({ name }) => name);
  try {
    await navigator.serviceWorker.register(policy?.createScriptURL("") ?? script, { scope: "kiosk" });
    const files = new Set(loaded.filter((address) => address.startsWith(new URL("console/", location).href)));
    await (await caches.open(COPIES)).addAll(["kiosk", ...files]);
  } catch (error) {
    console.warn("A reload will need the server.", error);
  }
}
