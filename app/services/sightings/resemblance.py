"""Which of a gallery's visitors are one of its subjects: seen before they were enrolled, or missed since."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from heapq import nlargest

from app.services.models.stored_regions import stored_regions
from app.services.sightings.recorder import Recorder
from app.services.sightings.suggestions import Suggestions
from app.storage import samples, subjects, visitors
from app.storage.analysis_cache import AnalysisCache
from app.storage.blobs import BlobMissing
from app.storage.records import GalleryRow, PictureRow, Sample
from app.storage.store import Store
from nearspan.comparison.groups import Groups
from nearspan.faces import Analysis, Networks
from nearspan.recipes.kinds import Modalities
from nearspan.scoring.impostors import threshold

# Of other people's visitors, the share who go when somebody is erased. A lower one leaves more of that person's own.
ERASURE_RATE = 0.007
SHORTLIST = 250  # The gallery's model is asked about this many of the other visitors, the most alike.


@dataclass(frozen=True)
class Resemblance:
    store: Store
    recorder: Recorder
    modalities: Modalities
    analyses: AnalysisCache
    suggestions: Suggestions

    def visitors_like(self, seen: GalleryRow, name: str) -> list[int]:
        """Those whose embeddings are close to the subject's, or who have them as their suggestion.

        Without the face networks it finds nobody.
        """
        networks = self.modalities[seen.kind].finder.networks
        if not (networks and seen.keep_unknown_faces):
            return []
        self.recorder.settle()
        with self.store.reading(seen.id) as (connection, gallery):
            pictures = visitors.pictures(connection, gallery.id)
            own = samples.of_subjects(connection, gallery.id, [subjects.by_name(connection, gallery.id, name).id])
        if not (pictures and own):
            return []
        scores = self._groups(gallery, pictures, networks).likeness(self._faces(gallery, own))
        close = {visitor_id for visitor_id, score in scores.items() if score >= threshold(ERASURE_RATE)}
        shortlist = set(nlargest(SHORTLIST, scores.keys() - close, key=scores.__getitem__))
        suggested = self.suggestions.of(gallery, [one for one in pictures if one.visitor_id in shortlist])
        return sorted(close | {visitor_id for visitor_id, likely in suggested.items() if likely.subject == name})

    def _groups(self, gallery: GalleryRow, pictures: Sequence[PictureRow], networks: Networks) -> Groups:
        modality = self.modalities[gallery.kind]
        faces: dict[int, list[Analysis]] = defaultdict(list)
        stored = self.analyses.of_pictures(picture.file for picture in pictures)
        for picture in pictures:
            analysis = stored.get(picture.file)
            if analysis and analysis.finder != networks.fingerprint:
                again = modality.analysed(visitors.read_face(self.store.blobs, picture.file))
                analysis = again.analysis if again else None
            if analysis and analysis.embedding is not None:
                faces[picture.visitor_id].append(analysis)
        groups = Groups(networks)
        for visitor_id, analyses in faces.items():
            groups.set(visitor_id, analyses)
        return groups

    def _faces(self, gallery: GalleryRow, own: Sequence[Sample]) -> list[Analysis]:
        modality, faces = self.modalities[gallery.kind], []
        for sample in own:
            with suppress(BlobMissing):  # A damaged file must not stand in the way of an erasure.
                for stored in stored_regions(self.store, gallery.id, [sample], modality):
                    if (region := modality.analysed(stored.region)) and region.analysis:
                        faces.append(region.analysis)
        return faces
