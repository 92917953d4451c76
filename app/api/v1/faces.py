"""Routes that find, encode and compare with no gallery."""

from typing import Annotated, Any

from fastapi import Query
from pydantic import BaseModel, Field

from app.api.dependencies import Admitted, guarded_router
from app.api.operations import PICTURE_ERRORS, json_answer, operation
from app.api.problems import validating
from app.api.v1 import probes
from app.api.v1.enrollment import parse_box
from app.services.recognition.questions import DetectQuery, FaceQuery
from nearspan.errors import FaceTooSmall, NearspanError, NoFaceFound, NoHandFound, NoNetworks, PoorHand
from nearspan.networks.published import SFACE, YUNET
from nearspan.schemas.faces import Compared, ComparedKind, Detected, Embedded
from nearspan.schemas.networks import NetworksInUse

router = guarded_router("Recognising", "/v1")
PHOTOS = probes.described_body()
FACE = {
    "index": 0,
    "filename": "door.jpg",
    "box": [86, 75, 79, 105],
    "landmarks": [[106.6, 114.1], [142.0, 114.0], [123.4, 134.4], [109.7, 149.8], [140.1, 150.6]],
    "confidence": 0.93,
    "warnings": [],
    "live": None,
    "error": None,
}
EMBEDDED = {"fingerprint": "5d41402abc4b", "results": [{**FACE, "vector": [0.12, -0.04, 0.03]}]}
COMPARED = {"match": True, "score": 9.3, "threshold": 4.9, "boxes": [FACE["box"]] * 2}
UNCOMPARABLE = NoFaceFound, FaceTooSmall, NoHandFound, PoorHand, NoNetworks
IN_USE = {
    "detector": {"name": YUNET.name, "licence": YUNET.licence, "sha256": YUNET.sha256, "size": 232589},
    "encoder": {"name": SFACE.name, "licence": SFACE.licence, "sha256": SFACE.sha256, "size": 38_700_000}
    | {"scaling": "0..255", "figures": None},
    "fingerprint": EMBEDDED["fingerprint"],
}


class CompareQuery(BaseModel):
    kind: ComparedKind = Field("face", description="What the pictures are, as for a gallery.")
    false_match_rate: float = Field(
        0.01, gt=0, le=1, description="The share of different subjects' pairs that may match."
    )
    first_box: str | None = Field(None, description="`x,y,width,height`: the face to use in the first picture.")
    second_box: str | None = Field(None, description="The same for the second.")


def _on_photos(summary: str, model: type, example: object, *raised: type[NearspanError]) -> dict[str, Any]:
    return operation("recognize", summary, {200: json_answer(model, example)}, [*PICTURE_ERRORS, *raised], PHOTOS)


@router.post("/detect", **_on_photos("Find the faces or hands in photos", Detected, {"results": [FACE]}, NoNetworks))
async def detect(call: Admitted, options: Annotated[DetectQuery, Query()]) -> Detected:
    """One result for each face, the most prominent first. Nothing is stored.

    `box` is `[x, y, width, height]` in the upright photo. `landmarks` are the eyes, the nose's tip and the mouth's
    corners, each pair from left to right in an upright face; without networks they are where an average face has them.
    `warnings` say what would make the face a poor sample. A photo with no face gets one result whose `error` is
    `no_face_found`. With one upload, a bad file is an error response; with several, it is that result's `error`.

    With `kind=hand`, `landmarks` are MediaPipe's 21, from the wrist on, and a photo with none gets `no_hand_found`. A
    hand that could be neither enrolled nor named has its `box`, and the `error` `poor_quality`, which says what to do.
    """
    async with probes.read(call) as sent:
        return await call.compute(call.services.detection.detect, sent.uploads, options)


@router.post("/embed", **_on_photos("Find and encode the faces in photos", Embedded, EMBEDDED, NoNetworks))
async def embed(call: Admitted, options: Annotated[FaceQuery, Query()]) -> Embedded:
    """As `detect`, and each face has a `vector` of length one. Compare only vectors with the same `fingerprint`."""
    async with probes.read(call) as sent:
        return await call.compute(call.services.detection.embed, sent.uploads, options)


@router.post(
    "/compare",
    **_on_photos("Check whether two pictures show one subject", Compared, COMPARED, *UNCOMPARABLE),
)
async def compare(call: Admitted, options: Annotated[CompareQuery, Query()]) -> Compared:
    """Send two `files` or `images`. It uses the face or hand in the box, or else the most prominent. Nothing is stored.

    The parameters may be fields of the body instead. Without networks it keeps the rate, and so matches few ordinary
    photos of one person.
    """
    async with probes.read(call, *CompareQuery.model_fields) as sent:
        given = {name: sent.text(name, call.request.query_params.get(name)) for name in sent.texts}
        with validating():
            options = CompareQuery.model_validate(vars(options) | given)
        asked = options.false_match_rate, [parse_box(options.first_box), parse_box(options.second_box)]
        return await call.compute(call.services.detection.compare, options.kind, sent.uploads, *asked)


@router.get(
    "/networks",
    **operation("recognize", "Say which networks are in use", {200: json_answer(NetworksInUse, IN_USE)}),
)
def networks(call: Admitted) -> NetworksInUse:
    """`detector` and `encoder` are null where the server has no networks, and uses the cascades and texture.

    `liveness` is null where it has no such network, and printed photos will pass. `hands` is null where there can
    be no gallery of kind `hand`.
    """
    return call.services.detection.networks()
