"""Galleries larger than any public set. They are for time and memory: their accuracy says nothing of real data."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from benchmarks.harness.data import Sample, Split, encode
from nearspan.core.arrays import Ints, unit
from nearspan.core.domain import Kind

VECTOR_LENGTH = 256
VECTOR_NOISE = 0.7  # Two samples of one subject then have a cosine of about 0.67.
PROBED_SUBJECTS = 1000
PICTURE_SIZES: dict[Kind, tuple[int, int]] = {"knuckle": (110, 55), "face_crop": (64, 72)}
SHEET_SIDE = 2048
GRAIN_PIXELS = 2.0


def vectors(subjects: int, takes: int = 5, seed: int = 0, first: int = 0) -> Split:
    """Gaussian clouds around Gaussian centres. No direction matters more than another, so no projection helps.

    The subjects are numbered from `first`, and another `first` or `seed` gives other people.
    """
    rng = np.random.default_rng([seed, first])
    centres = rng.standard_normal((subjects, VECTOR_LENGTH), np.float32)

    def taken(owners: Ints) -> list[Sample]:
        rows = unit(centres[owners] + VECTOR_NOISE * rng.standard_normal((len(owners), VECTOR_LENGTH), np.float32))
        return [Sample(f"s{first + owner:07}", "", row.tobytes()) for owner, row in zip(owners, rows, strict=True)]

    enrolled, probes = np.repeat(np.arange(subjects), takes), rng.integers(subjects, size=PROBED_SUBJECTS)
    return Split("Synthetic vectors", "vector", taken(enrolled), taken(probes))


def blends(members: Sequence[Sample], strangers: Sequence[Sample]) -> list[Sample]:
    """Probes that are from a fifth to a half a member's, the rest a stranger's: many lie near the threshold."""
    shares = np.linspace(0.2, 0.5, len(members), dtype=np.float32)
    return [
        member._replace(data=(share * member.vector() + (1 - share) * stranger.vector()).tobytes())
        for share, member, stranger in zip(shares, members, strangers, strict=True)
    ]


def pictures(kind: Kind, subjects: int, takes: int = 6) -> Split:
    """Blotchy textures, cut from one sheet because drawing each would take longer than the work that is measured.

    A subject is the sum of two places on the sheet. A take moves it by up to a pixel, and adds a faint third place.
    """
    rng, (width, height) = np.random.default_rng(0), PICTURE_SIZES[kind]
    sheet = gaussian_filter(rng.standard_normal((SHEET_SIDE, SHEET_SIDE), np.float32), GRAIN_PIXELS)
    sheet *= 20 / sheet.std()
    room = SHEET_SIDE - max(width, height) - 1
    places = rng.integers(room, size=(subjects, 2, 2))

    def take(subject: int, number: int) -> Sample:
        corners = [*(places[subject] + rng.integers(2, size=2)), rng.integers(room, size=2)]
        one, other, faint = (sheet[top : top + height, left : left + width] for top, left in corners)
        pixels = (128 + one + other + 0.5 * faint).clip(0, 255).astype(np.uint8)
        return Sample(f"s{subject:06}", f"{number}.jpg", encode(Image.fromarray(pixels), ".jpg"))

    enrolled = [take(subject, number) for subject in range(subjects) for number in range(takes)]
    return Split(
        "Synthetic textures", kind, enrolled, [take(s, takes) for s in rng.integers(subjects, size=PROBED_SUBJECTS)]
    )
