"""A request's uploads as regions."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.services.galleries.uploads import Upload, label
from app.services.recognition.limits import check_faces, faces_wanted
from app.services.recognition.questions import Question, result_error
from nearspan.errors import NearspanError
from nearspan.recipes.kinds import Modality
from nearspan.recognizer import UNJUDGEABLE
from nearspan.samples.regions import Region, Shape
from nearspan.schemas.recognition import Result

Sources = Sequence[Upload | Sequence[float] | Region]  # A region is a face that the caller has found already.


@dataclass(frozen=True, slots=True)
class Probe:
    """One region of a request, and any reason why it cannot be judged."""

    index: int
    filename: str | None
    region: Region | None
    error: NearspanError | None = None

    @property
    def box(self) -> list[int] | None:
        return list(self.region.box) if self.region and self.region.box else None

    def unanswered(self) -> Result:
        return Result(self.index, self.filename, self.box, None, [], result_error(self.error) if self.error else None)


def probes_of(sent: Sources, modality: Modality, shape: Shape, question: Question) -> list[Probe]:
    """Where all that was sent makes one answer, a bad file is an error. Otherwise it spoils only its own result."""
    probes: list[Probe] = []
    modality, most = modality.checked(question.liveness), modality.limits.request_faces
    for index, one in enumerate(sent):
        max_faces = 1 if question.combine else faces_wanted(question.max_faces, most - len(probes))
        filename, source = (one.filename, one.read()) if isinstance(one, Upload) else (None, one)
        try:
            regions = [one] if isinstance(one, Region) else modality.probes(source, question.min_face, max_faces)
        except NearspanError as error:
            probes.append(Probe(index, filename, None, error.about(label(filename, index))))
        else:
            probes += [_checked(index, filename, region, shape) for region in regions]
        if modality.searches_photos:
            check_faces(len(probes), most)
        fault = probes[-1].error
        if fault and not isinstance(fault, UNJUDGEABLE) and (len(sent) == 1 or question.combine):
            raise fault
    return probes


def _checked(index: int, filename: str | None, region: Region, shape: Shape) -> Probe:
    try:
        region.check_judgeable(shape)
    except NearspanError as error:
        return Probe(index, filename, region, error.about(label(filename, index)))
    return Probe(index, filename, region)
