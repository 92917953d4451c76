"""Why a probe got its answer: what the service saw, what it made of that, and how far each subject was."""

from collections.abc import Sequence

import numpy as np

from app.services.models.served_model import Serving
from app.services.models.stored_regions import stored_regions
from app.services.recognition.knuckles import knuckles_of
from app.services.recognition.questions import Question
from app.storage import samples
from app.storage.store import Store
from nearspan.core.answers import Match
from nearspan.features.feature import Framing
from nearspan.features.pixels import Pixels
from nearspan.features.reconstruction import reconstruction
from nearspan.files.png import png_url
from nearspan.samples.regions import Region
from nearspan.schemas.recognition import Explanation, SubjectError

MOST_EXPLAINED = 32
MOST_SUBJECTS = 100
# Enough pictures rebuild anything, which would explain nothing.
MOST_SAMPLES = 16
SHOWN_FOR_EMBEDDINGS = Pixels(Framing(size=(92, 112)))


def explain(store: Store, serving: Serving, regions: Sequence[Region], question: Question) -> list[Explanation]:
    """One explanation for each answer. Combined frames are shown by the first."""
    answers = serving.recognizer.identify(
        regions, MOST_SUBJECTS, combine=question.combine, liveness=question.liveness
    ).answers
    return [
        _explained(store, serving, region, one.matches)
        for region, one in zip(regions, answers, strict=False)
        if one.matches
    ]


def _explained(store: Store, serving: Serving, region: Region, matches: Sequence[Match]) -> Explanation:
    errors = [SubjectError(str(match.subject), match.distance) for match in matches]
    feature = serving.recognizer.index.pictured or SHOWN_FOR_EMBEDDINGS
    if not serving.recognizer.modality.takes_pictures:
        return Explanation(None, None, None, errors)
    seen = serving.recognizer.aligned
    probe = feature.prepare(seen(region))
    nearest = _samples(store, serving, matches[0])
    knuckles = knuckles_of(region.values, nearest) if serving.gallery.kind == "hand" else None
    if (own := feature.picture_of(probe)) is not None:
        return Explanation(png_url(probe), png_url(own), "nom", errors, knuckles)
    pictures = [feature.prepare(seen(sample)) for sample in nearest]
    if not pictures:  # The subject was deleted a moment ago.
        return Explanation(png_url(probe), None, None, errors, knuckles)
    return Explanation(png_url(probe), png_url(reconstruction(probe, np.stack(pictures))), "subject", errors, knuckles)


def _samples(store: Store, serving: Serving, match: Match) -> list[Region]:
    """A subject's nearest sample and their latest ones."""
    ids = serving.recognizer.index.samples_of(match.label)
    chosen = np.append(ids[ids != match.sample_id], match.sample_id)[-MOST_SAMPLES:]
    with store.database.read() as connection:
        wanted = samples.by_ids(connection, serving.gallery.id, chosen.tolist())
    return [found.region for found in stored_regions(store, serving.gallery.id, wanted, serving.recognizer.modality)]
