"""Why a probe got its answer: what the service saw, what it made of that, and how far each subject was."""

import base64
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.services.models.loading import load
from app.services.models.serving import Serving
from app.storage import samples
from app.storage.store import Store
from nearspan.arrays import Inputs
from nearspan.explanation import nom_picture, reconstruction
from nearspan.regions import encode_png

MOST_SUBJECTS = 100
# Enough pictures rebuild anything, which would explain nothing.
MOST_SAMPLES = 16


@dataclass(frozen=True, slots=True)
class SubjectError:
    subject: str
    error: float


@dataclass(frozen=True, slots=True)
class Explanation:
    """Pictures are PNG data URLs, and null for vectors. `errors` are the best subjects' distances, best first."""

    seen: str | None
    reconstruction: str | None
    reconstruction_kind: Literal["subject", "nom"] | None
    errors: list[SubjectError]


def explain(store: Store, serving: Serving, inputs: Inputs, combine: bool = False) -> list[Explanation]:
    """One explanation for each row of the index's `search`. Combined frames are shown by the first."""
    matches, recipe = serving.index.search(inputs, MOST_SUBJECTS, combine), serving.index.recipe
    explanations = []
    for probe, labels, distances, nearest in zip(
        inputs, matches.labels.tolist(), matches.distances.tolist(), matches.sample_ids.tolist(), strict=False
    ):
        errors = [SubjectError(serving.names[label], error) for label, error in zip(labels, distances, strict=True)]
        if recipe.size is None:
            explanations.append(Explanation(None, None, None, errors))
        elif recipe.representation == "nom":
            explanations.append(Explanation(_url(probe), _url(nom_picture(probe, recipe.rank)), "nom", errors))
        elif len(pictures := _pictures(store, serving, labels[0], nearest[0])):
            explanations.append(Explanation(_url(probe), _url(reconstruction(probe, pictures)), "subject", errors))
        else:  # The subject was deleted a moment ago.
            explanations.append(Explanation(_url(probe), None, None, errors))
    return explanations


def _pictures(store: Store, serving: Serving, label: int, nearest: int) -> Inputs:
    """A subject's nearest sample and their latest ones, framed."""
    ids = serving.index.samples_of(label)
    chosen = np.append(ids[ids != nearest], nearest)[-MOST_SAMPLES:]
    with store.database.read() as connection:
        wanted = samples.by_ids(connection, serving.gallery.id, chosen.tolist())
    return load(store, serving.gallery.id, wanted, serving.index.recipe).inputs


def _url(picture: Inputs) -> str:
    return "data:image/png;base64," + base64.b64encode(encode_png(picture)).decode()
