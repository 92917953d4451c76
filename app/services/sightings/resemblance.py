"""Which of a gallery's visitors are one of its subjects: seen before they were enrolled, or missed since."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection

from app.services.models.stored_regions import stored_regions
from app.storage import visitors
from app.storage.analysis_cache import AnalysisCache
from app.storage.blobs import BlobMissing
from app.storage.records import GalleryRow, PictureRow, Sample
from app.storage.store import Store
from nearspan.comparison.groups import Groups
from nearspan.faces import Analysis
from nearspan.recipes.kinds import Modalities


@dataclass(frozen=True)
class Resemblance:
    """It compares embeddings, and so needs no model. Without the face networks it finds nobody."""

    store: Store
    modalities: Modalities
    analyses: AnalysisCache

    def pictures_like(self, connection: Connection, gallery: GalleryRow, own: Sequence[Sample]) -> list[PictureRow]:
        """All the pictures of each visitor who is likely to be the person in these samples."""
        modality, pictures = self.modalities[gallery.kind], visitors.pictures(connection, gallery.id)
        if not (pictures and own and (networks := modality.finder.networks)):
            return []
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
        found = groups.resembling(self._faces(gallery, own))
        return [picture for picture in pictures if picture.visitor_id in found]

    def _faces(self, gallery: GalleryRow, own: Sequence[Sample]) -> list[Analysis]:
        modality, faces = self.modalities[gallery.kind], []
        for sample in own:
            with suppress(BlobMissing):  # A damaged file must not stand in the way of an erasure.
                for stored in stored_regions(self.store, gallery.id, [sample], modality):
                    if (region := modality.analysed(stored.region)) and region.analysis:
                        faces.append(region.analysis)
        return faces
