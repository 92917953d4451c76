"""Routes that set up a tablet at a door."""

from urllib.parse import urlencode

from pydantic import BaseModel, ConfigDict, Field, HttpUrl

from app.api.console import AUTHORITY_PATH, KIOSK_PATH
from app.api.dependencies import Admitted, InGallery, guarded_router
from app.api.guard import Call
from app.api.operations import WRITING, json_answer, operation
from app.errors import GalleryNotFound
from app.services.sightings.recorder import source_name
from nearspan.errors import InvalidRequest, NoNetworks
from nearspan.schemas.kiosks import AuthorityLink, KioskDirection, KioskLiveness, LocalHttps, NewKiosk

router = guarded_router("Keys", "/v1")
LONGEST_ADDRESS = 300  # With the longest name, of 2,400 bytes when escaped, the link still fits a QR code.
ADDRESS = "https://192.168.1.20:8443"
QR = "data:image/svg+xml;charset=utf-8,…"
MADE = {
    "key_id": "0660f2a31c9e40c41d9b02aa",
    "link": f"{ADDRESS}/kiosk#key=ns_…&gallery=staff&source=front+door&kind=face&liveness=require",
    "qr": QR,
    "authority": {"link": ADDRESS + AUTHORITY_PATH, "qr": QR, "fingerprint": "3F A9 …"},
}


class KioskRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"name": "front door"}]})

    name: str = Field(description="The `source` of its answers, and the name of its key.")
    address: HttpUrl | None = Field(
        None, description="The server, as the tablet reaches it. By default its first for HTTPS, or this request's."
    )
    direction: KioskDirection | None = Field(None, description="`ask` shows In and Out. The others mark every visit.")
    liveness: KioskLiveness = Field("require", description="With `off`, a photo passes. A hand kiosk needs `off`.")


@router.post(
    "/galleries/{gallery}/kiosks",
    **operation("admin", "Set up a kiosk", {201: json_answer(NewKiosk, MADE)}, [GalleryNotFound, NoNetworks, *WRITING]),
)
def create_kiosk(call: InGallery, body: KioskRequest) -> NewKiosk:
    """Makes a `recognize` key for this gallery, and the `link` that a tablet opens. Revoking the key stops the kiosk.

    The key is in the link's fragment, which a browser never sends, and is shown only this once.
    """
    gallery, source, local = call.gallery, source_name(body.name), _local_addresses(call)
    address = _base_of(body.address or HttpUrl(local[0] if local else str(call.request.base_url)))
    _check_possible(call, body.liveness)
    authority = None
    if address in [_base_of(HttpUrl(one)) for one in local]:
        link = address + AUTHORITY_PATH
        authority = AuthorityLink(link, _qr(link), call.services.settings.authority.fingerprint())
    key, secret = call.services.keys.create(call.key, source, "recognize", [str(gallery.name)], source=None)
    settings = {"key": secret, "gallery": gallery.name, "source": source, "kind": gallery.kind}
    choices = body.model_dump(include={"direction", "liveness"}, exclude_none=True)
    link = f"{address}{KIOSK_PATH}#{urlencode(settings | choices)}"
    return NewKiosk(key.id, link, _qr(link), authority)


@router.get(
    "/https",
    **operation("enroll", "List the HTTPS addresses", {200: json_answer(LocalHttps, {"addresses": [ADDRESS]})}),
)
def read_https(call: Admitted) -> LocalHttps:
    """Those at which `nearspan serve --https` can be reached on the local network."""
    return LocalHttps(_local_addresses(call))


def _local_addresses(call: Call) -> list[str]:
    address = call.services.settings.https_address
    return address.urls() if address else []


def _base_of(address: HttpUrl) -> str:
    text = str(address).rstrip("/")
    if len(text) > LONGEST_ADDRESS or address.username or "?" in text or "#" in text:
        raise InvalidRequest(f"address: Give the server's address alone, such as {ADDRESS}.")
    return text


def _check_possible(call: Call, liveness: KioskLiveness) -> None:
    """A kiosk that could greet nobody is refused here, and not found out at the door."""
    kind = str(call.gallery.kind)
    if kind not in ("face", "hand"):
        raise InvalidRequest(f"A kiosk needs a gallery of the kind face or hand, and this one's is {kind}.")
    if kind == "hand" and liveness == "require":
        raise InvalidRequest("Nothing can tell a hand from a photo of it. To accept that, set liveness to off.")
    call.services.finder.checks_liveness(liveness)


def _qr(link: str) -> str:
    import segno

    return str(segno.make_qr(link).svg_data_uri(light="#fff", omitsize=True))
