"""The static files of the console and the kiosk. They hold no data, so they need no key."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from app.settings import Settings

KIOSK_PATH, AUTHORITY_PATH = "/kiosk", "/kiosk/authority.crt"
FOLDER = Path(__file__).parents[1] / "console"
POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self' blob: data:",  # Samples and plots are fetched with the key, and explanations come as data URLs.
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # With no policy allowed, the browser refuses to parse any string as markup.
    "trusted-types 'none'",
)
HEADERS = {
    "Content-Security-Policy": "; ".join(POLICY),
    "Cache-Control": "no-cache",  # After an upgrade, old modules must not meet new ones.
    "Referrer-Policy": "no-referrer",
    "Permissions-Policy": "camera=(self), microphone=(), geolocation=()",
}
OWN_HEADERS = {
    # The kiosk makes one policy, which gives its service worker's address and nothing else.
    "kiosk/index.html": {"Content-Security-Policy": "; ".join([*POLICY[:-1], "trusted-types kiosk"])},
    "kiosk/offline.js": {"Service-Worker-Allowed": "../../kiosk"},  # Relative, for a server under a proxy's prefix.
}


class _ConsoleFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS | OWN_HEADERS.get(path, {}))
        return response


def mount(application: FastAPI, settings: Settings) -> None:
    """Serve `/`, `/kiosk` and `/console/…`. Every other path stays the API's to answer."""
    files = _ConsoleFiles(directory=FOLDER)

    async def page(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    async def kiosk(request: Request) -> Response:
        return await files.get_response("kiosk/index.html", request.scope)

    def authority(_: Request) -> Response:
        """The public half. An iPad offers to install a file of this type, and Android saves it."""
        if not settings.https:
            raise HTTPException(404, "The server has an authority only where it was started with --https.")
        return Response(settings.authority.public_file.read_bytes(), media_type="application/x-x509-ca-cert")

    for path, endpoint in (("/", page), (KIOSK_PATH, kiosk), (AUTHORITY_PATH, authority)):
        application.add_route(path, endpoint, include_in_schema=False)
    application.mount("/console", files)
