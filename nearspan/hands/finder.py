"""From a photo to its hands and their regions, with the networks in a folder."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ImageOps

from nearspan.core.domain import Box, Limits
from nearspan.errors import NoHandFound, NoNetworks
from nearspan.faces.finder import USUAL_FOLDER
from nearspan.faces.opencv import require_opencv
from nearspan.files.pictures import Picture, PictureSource, open_picture
from nearspan.hands.frames import Pixels
from nearspan.hands.hand import Hand
from nearspan.hands.knuckles import region_of
from nearspan.hands.networks import HandNetworks
from nearspan.hands.quality import assess
from nearspan.networks.description import describe
from nearspan.networks.folder import Folder, files_of, networks_folder
from nearspan.networks.network_file import BadNetworks
from nearspan.networks.published import HANDS
from nearspan.schemas.networks import NetworkDescription

SEARCHED_SIDE = 640  # the least to which a photo's longer side is reduced
DETAILED_FINGER = 90  # pixels: a finger of this length has nearly all the detail that matching uses
SKIN = (165, 118, 92)  # for the middle tones of a grey photo, in which the networks miss many hands


class FoundHand(NamedTuple):
    hand: Hand  # in the upright photo's own pixels, as is the box
    box: Box
    region: Pixels
    refusal: str | None  # why it can be neither enrolled nor named
    warnings: tuple[str, ...]  # what else would make it a poor sample


class HandFinder:
    """The folder is not read until a hand comes. Any number of threads may share one."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._networks: HandNetworks | None = None

    @property
    def in_use(self) -> list[NetworkDescription] | None:
        try:
            networks = self.require_networks()
        except NoNetworks:
            return None
        return list(map(describe, networks.files))

    def require_networks(self) -> HandNetworks:
        """The networks, or a refusal that says how to get them."""
        if self._networks is None:
            try:
                files = files_of(HANDS, self._folder) if self._folder else []
            except BadNetworks as error:
                raise NoNetworks(error.detail) from error
            if not files:
                raise NoNetworks(
                    "Hands need the hand networks, and there are none. "
                    "Run `nearspan networks fetch hands` where the server runs."
                )
            self._networks = HandNetworks(*files)
        return self._networks

    def find(
        self, source: PictureSource, limits: Limits, min_size: int | None = None, most: int | None = None
    ) -> list[FoundHand]:
        """A photo's hands, the largest first. `min_size` is of the longer side of a hand's box."""
        networks = self.require_networks()
        require_opencv(cascades=False)
        import cv2

        picture = open_picture(source, limits, colour=True, shrink_to=SEARCHED_SIDE)
        searched = _reduced(picture, SEARCHED_SIDE)
        image = searched.image
        pixels = np.asarray(image if image.mode == "RGB" else ImageOps.colorize(image, "black", "white", SKIN))
        hands = [hand.scaled(1 / searched.scale) for hand in networks.find(pixels, most)]
        hands = [hand for hand in hands if max(hand.box(*picture.size)[2:]) >= (min_size or 0)]
        if not hands:
            return []
        scale = min(DETAILED_FINGER / min(hand.finger_length for hand in hands), 1)
        if scale <= searched.scale:
            grey, scale = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8), searched.scale
        else:
            side = round(scale * max(picture.size))
            finer = _reduced(picture if picture.scale >= scale else open_picture(source, limits, shrink_to=side), side)
            grey, scale = np.asarray(finer.image.convert("L")), finer.scale
        regions = [region_of(hand.scaled(scale), grey) for hand in hands]
        return [
            FoundHand(hand, hand.box(*picture.size), region, *assess(hand, region))
            for hand, region in zip(hands, regions, strict=True)
        ]


def detect_hands(photo: PictureSource, *, networks: Folder = USUAL_FOLDER) -> list[FoundHand]:
    """The hands in a photo, the largest first. `knuckles.cuts_of` takes a region apart."""
    return hand_finder_in(networks).find(photo, Limits())


def no_hand_found() -> NoHandFound:
    return NoHandFound(
        "No hand was found. Send a photo of the whole back of a hand, with the fingers stretched out, or, "
        "for knuckles that are already cut out, use a gallery of kind knuckle."
    )


def hand_finder_in(networks: Folder | None) -> HandFinder:
    """The finder for a program's `networks` argument: a folder, USUAL_FOLDER, or None."""
    return HandFinder() if networks is None else _last_finder(networks_folder(networks))


_last_finder = lru_cache(maxsize=1)(HandFinder)


def _reduced(picture: Picture, side: int) -> Picture:
    """By a whole factor, to a longer side of at least so many pixels. Only a JPEG is decoded so."""
    factor = max(picture.image.size) // side
    return Picture(picture.image.reduce(factor), picture.size) if factor > 1 else picture
