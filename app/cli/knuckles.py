"""Saving the knuckles that `detect` cut out."""

import base64
import os
from collections.abc import Sequence
from pathlib import Path

from nearspan.client.targets import writing
from nearspan.schemas.faces import DetectedFace


def save_knuckles(hands: Sequence[DetectedFace], folder: Path) -> int:
    """Write each middle knuckle as `ann left index/PHOTO.png`, where `ann` is its photo's folder. Return how many.

    A base knuckle is no picture that a `knuckle` gallery takes, and is left out.
    """
    photos = [Path(os.path.abspath(hand.filename or "")) for hand in hands]  # noqa: PTH100 (a link keeps its own name)
    top = Path(os.path.commonpath([photo.parent.parent for photo in photos]))
    written: set[Path] = set()
    for hand, photo in zip(hands, photos, strict=True):
        owner = " ".join(photo.parent.relative_to(top).parts).removesuffix(f" {hand.side}")
        for knuckle in (one for one in hand.knuckles or () if one.joint == "middle"):
            path = folder / f"{owner} {hand.side} {knuckle.finger}".strip() / f"{photo.stem}.png"
            if path in written:
                path = path.with_name(f"{photo.stem}-{len(written)}.png")
            path.parent.mkdir(parents=True, exist_ok=True)
            with writing(path) as file:
                file.write(base64.b64decode(knuckle.picture.partition(",")[2]))
            written.add(path)
    return len(written)
