// A service worker. Where the server does not give the kiosk's files, as after a power cut, the kept copies do.

const PATIENCE_MS = 4000;

addEventListener("install", () => skipWaiting());

addEventListener("fetch", (event) => {
  // The API's requests have no destination, and are left alone.
  if (event.request.destination) event.respondWith(freshOrKept(event.request));
});

async function freshOrKept(request) {
  const kept = await caches.match(request, { cacheName: "nearspan-kiosk" });
  if (!kept) return fetch(request);
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const fresh = await Promise.race([fetch(request).catch(() => null), late]);
  return fresh && fresh.status < 500 ? fresh : kept;
}
