"""Synthetic samples, as they are uploaded."""

import io
import zipfile
from functools import cache

import numpy as np

from nearspan import datasets


@cache
def picture(kind, subject, take):
    """A PNG's bytes or, for a vector gallery, a list of numbers."""
    if kind == "vector":
        centre = np.random.default_rng(subject).normal(size=48)
        return (centre + 0.25 * np.random.default_rng([subject, take + 1]).normal(size=48)).tolist()
    return encoded({"knuckle": datasets.knuckle, "hand": datasets.hand}.get(kind, datasets.face)(subject, take))


def encoded(image, form="PNG"):
    file = io.BytesIO()
    image.save(file, form, **({"compress_level": 1} if form == "PNG" else {}))
    return file.getvalue()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return file.getvalue()


def archive_of(kind, subjects, takes=4, prefix="s"):
    """A zip with one folder for each of these subjects."""
    if kind == "vector":
        return zipped({f"{prefix}{s}/all.npy": npy([picture(kind, s, t) for t in range(takes)]) for s in subjects})
    return zipped({f"{prefix}{s}/{t}.png": picture(kind, s, t) for s in subjects for t in range(takes)})
