"""The whole job in one object, with no server. The service calls the same one."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import repeat
from pathlib import Path
from typing import Any, BinaryIO, Literal, Self, get_args

import numpy as np

from nearspan.core.answers import Answer, Decision, Identification, Match
from nearspan.core.arrays import Ints
from nearspan.core.domain import Kind, Liveness
from nearspan.core.labels import Name, Names
from nearspan.core.recipe import Choices, Method, Recipe
from nearspan.errors import (
    FaceTooSmall,
    InvalidRequest,
    MixedFrames,
    NearspanError,
    NoFaceFound,
    NoHandFound,
    NotEnoughSamples,
    NotTrained,
    PoorHand,
    SubjectNotFound,
    WrongShape,
)
from nearspan.faces.finder import USUAL_FOLDER, finder_in
from nearspan.faces.liveness.verdicts import ENROLLED_PHOTO, UNCHECKED, Verdict, pooled
from nearspan.files.model_files import FORMAT, FORMAT_ARRAY, json_array, json_of, read_model, write_model
from nearspan.hands.finder import hand_finder_in
from nearspan.index.agreement import are_mixed
from nearspan.index.copies import SamplePixels, is_copy
from nearspan.index.fused import AnyIndex, index_from_arrays
from nearspan.index.old_formats import upgraded
from nearspan.index.pairs import preparer
from nearspan.index.rows import with_room
from nearspan.networks.folder import Folder
from nearspan.recipes.face_analysis import Analyser, Keep
from nearspan.recipes.kinds import MODALITIES, Faces, Modality, Source, modality_for
from nearspan.recipes.resolution import check_rate, check_values, resolve
from nearspan.samples.batches import Batch, LabelledRegion, gathered
from nearspan.samples.regions import Region, Shape, check_fits, typical_shape
from nearspan.scoring.impostors import LOWEST_SCORE
from nearspan.training.fused import train_fused
from nearspan.training.quality import Quality
from nearspan.training.trainer import Progress, stage, unheard

File = str | os.PathLike[str] | BinaryIO
# A camera sends these in its ordinary work. They are no bad files: their answer is unknown, with the reason.
UNJUDGEABLE = (NoFaceFound, FaceTooSmall, NoHandFound, PoorHand, WrongShape)
PREPARING_SHARE = 0.2
# One that starts from `enroll` trains again each time it has grown by a fifth, until it has so many samples.
RETRAINING_GROWTH, MOST_KEPT = 1.2, 2000
NO_IDS = np.empty(0, np.int64)
NO_SAMPLES = Batch(np.empty(0), NO_IDS, NO_IDS)


class Recognizer:
    """Names the subject of a picture or vector, or says that it is unknown.

        recognizer = Recognizer("knuckle").fit(pictures, names)
        recognizer.predict(probes)

    Pictures are paths, bytes, Pillow images or arrays. `choices` are the fields of `Choices`, and
    `networks` is the networks' folder, or None for no networks. Many threads may ask at
    once; a change must run alone.
    """

    def __init__(
        self, kind: Kind | Modality, method: Method = "auto", *, networks: Folder | None = USUAL_FOLDER, **choices: Any
    ) -> None:
        self._arguments = {"kind": kind, **vars(Choices(method, **choices)), "networks": networks}
        self.modality = modality_of(kind, networks)
        self.choices = Choices(method, **{field: _native(value) for field, value in choices.items()})
        check_values(self.choices)
        self.names = Names()
        self.shape: Shape = ()
        self.quality: Quality | None = None  # What cross-validation measured, after `fit`.
        self.learned_from: Ints = NO_IDS  # The samples that shaped the model. It only holds the others.
        self._index: AnyIndex | None = None
        self.analyser = Analyser(self.modality, is_needed=False)
        self._kept: dict[int, tuple[Region, Name]] | None = {}  # By id, for as long as it trains itself.
        self._retrain_at = 0.0
        self.sample_pixels: SamplePixels | None = None  # From a caller that keeps them: see docs/liveness.md.

    @property
    def index(self) -> AnyIndex:
        if self._index is None:
            raise NotTrained("The recognizer has no samples yet. Call fit or enroll first.")
        return self._index

    @property
    def recipe(self) -> Recipe:
        """The choices, as they were resolved for the gallery."""
        return self.index.recipe

    @property
    def subjects(self) -> list[Name]:
        return [self.names[label] for label in self.index.labels.tolist()]

    @property
    def nbytes(self) -> int:
        return self.index.nbytes + self.names.nbytes

    def fit(self, samples: Iterable[Source], names: Iterable[Name]) -> Self:
        """Learn from a gallery, and forget any other. Samples get the ids 0, 1, 2, …"""
        regions = self._sample_regions(samples)
        self._learn(dict(enumerate(zip(regions, _plain(names, len(regions)), strict=True))))
        self._kept = None
        return self

    def predict(
        self, probes: Iterable[Source], false_match_rate: float | None = None, *, liveness: Liveness = "off"
    ) -> list[Name | None]:
        """For each probe a name, or None for unknown. In a photo it is the most prominent face's."""
        found = self.identify(probes, 1, false_match_rate, max_faces=1, liveness=liveness)
        return [answer.subject for answer in found.answers]

    def identify(
        self,
        probes: Iterable[Source],
        top_k: int = 5,
        false_match_rate: float | None = None,
        combine: bool = False,
        max_faces: int | None = None,
        *,
        liveness: Liveness = "off",
    ) -> Identification:
        """The best subjects for each probe, and in a photo for each face, the most prominent first.

        With `combine` the probes are frames of one subject, and get one answer. A face that `liveness` refuses has no
        subject and no matches: see docs/liveness.md.
        """
        if top_k < 1 or (max_faces is not None and max_faces < 1):
            raise InvalidRequest(f"top_k and max_faces must be at least 1, not {top_k} and {max_faces}.")
        found = self._probes(probes, 1 if combine else max_faces, liveness)
        usable = [(answer, region) for answer, region in found if region]
        regions = [region for _, region in usable]
        passages = [regions] if combine else [[region] for region in regions]
        if combine and regions:
            regions = _believed(regions, liveness)
        threshold = self._threshold(false_match_rate, max(len(regions), 1) if combine else 1)
        judged = map(self._screened, self._answers(regions, top_k, threshold, combine), passages, repeat(liveness))
        answers = [
            next(judged)._replace(probe=answer.probe, box=answer.box) if region else answer
            for answer, region in ([*usable, *found][:1] if combine else found)
        ]
        return Identification(threshold, answers)

    def verify(
        self, probe: Source, name: Name, false_match_rate: float | None = None, *, liveness: Liveness = "off"
    ) -> Decision:
        """Whether a probe shows this subject, at a threshold that is calibrated for one-to-one claims."""
        return self.verify_frames([probe], name, false_match_rate, liveness=liveness)

    def verify_frames(
        self, frames: Iterable[Source], name: Name, false_match_rate: float | None = None, *, liveness: Liveness = "off"
    ) -> Decision:
        """The same for several frames of one subject, at a threshold that allows for their number."""
        label, found = self._label(name), self._probes(frames, 1, liveness)
        regions = [region for _, region in found if region]
        if not regions:
            raise next((one.reason for one, _ in found if one.reason), InvalidRequest("Give at least one frame."))
        verdict, regions = self._verdict(regions, label), _believed(regions, liveness)
        threshold = self._threshold(false_match_rate, len(regions), verify=True)
        if refusal := verdict.refusal(liveness):
            return Decision(False, LOWEST_SCORE, threshold, verdict.live, refusal)
        probes = self.probes(regions)
        score = float(self.index.verify(probes, label, True, threshold)[0])
        if score >= threshold and self._are_mixed(probes, len(regions), label, score, threshold):
            return Decision(False, float(self.index.verify(probes, label).min()), threshold, verdict.live)
        return Decision(score >= threshold, score, threshold, verdict.live)

    def enroll(self, samples: Iterable[Source], names: Iterable[Name]) -> list[int]:
        """Add samples, and return their ids. After `fit` or `load` this trains nothing: see docs/library.md."""
        regions = self._sample_regions(samples)
        _check_all_fit(regions, self.shape)
        first = max(self.index.largest_id, int(self.learned_from.max())) + 1 if self._index is not None else 0
        added = dict(enumerate(zip(regions, _plain(names, len(regions)), strict=True), first))
        kept = None if self._kept is None else self._kept | added
        if kept is not None and len(kept) >= self._retrain_at:
            self._learn(kept)
        else:
            batch = self.projected(map(LabelledRegion, added, repeat(0), regions), len(regions))
            # The names come last, so that a failure leaves none behind.
            labels = self.names.labelled(name for _, name in added.values())
            self.update(added=[batch._replace(labels=np.array(labels, np.int64))])
        self._kept = kept if kept is not None and len(kept) <= MOST_KEPT else None
        return list(added)

    def remove(self, name: Name) -> None:
        """Take out a subject's samples. What the projection learned from them stays until the next `fit`."""
        label = self._label(name)
        self.update(removed=self.index.samples_of(label))
        self.names.change({label: None})
        self._kept = self._kept and {key: kept for key, kept in self._kept.items() if kept[1] != name}

    def save(self, file: File) -> None:
        """Write an `.npz` that holds the samples' features and the subjects' names, and no picture."""
        about: dict[str, Any] = {"choices": vars(self.choices), "shape": self.shape, "names": self.names.items()}
        about["usual_landmarks"] = None if (usual := self.analyser.usual_landmarks) is None else usual.tolist()
        arrays = {**self.index.to_arrays(), "recognizer": json_array(about), "learned_from": self.learned_from}
        with _opened(file, "wb") as opened:
            write_model(opened, arrays)

    @classmethod
    def load(cls, file: File, modality: Modality | None = None, *, networks: Folder | None = USUAL_FOLDER) -> Self:
        with _opened(file, "rb") as opened:
            arrays = read_model(opened)
            recipe, about = Recipe.from_json(json_of(arrays["header"])["recipe"]), json_of(arrays["recognizer"])
            recognizer = cls(modality or recipe.kind, networks=networks, **vars(Choices.from_json(about["choices"])))
            recognizer.modality, usual = modality_for(recipe.networks, recognizer.modality), about["usual_landmarks"]
            if arrays[FORMAT_ARRAY] != FORMAT:
                arrays = upgraded(arrays, recognizer.modality.finder.networks)
            index, learned_from = index_from_arrays(arrays), arrays["learned_from"]
        recognizer.analyser = Analyser.of(recognizer.modality, index.recipe, usual and np.array(usual, np.float32))
        recognizer._index, recognizer.shape = index, tuple(about["shape"])
        recognizer.learned_from, recognizer._kept = learned_from, None
        recognizer.names.change(dict(about["names"]))
        return recognizer

    # For scikit-learn's `clone`, cross-validation and searches.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(self._arguments)

    def set_params(self, **changed: Any) -> Self:
        """Start afresh, with some arguments changed."""
        vars(self).update(vars(type(self)(**self._arguments | changed)))
        return self

    def score(self, probes: Iterable[Source], names: Iterable[Name | None]) -> float:
        """The share of probes for which `predict` gives this name. A stranger's is None."""
        return float(np.mean([given == name for given, name in zip(self.predict(probes), names, strict=True)]))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    # For a caller that keeps its own regions, ids and labels, as the service does.

    def train(
        self,
        samples: Iterable[LabelledRegion],
        counts: Ints,
        shape: Shape,
        progress: Progress = unheard,
        keep: Keep | None = None,
    ) -> None:
        """`fit`, for samples that come one by one. `counts` are each subject's, and `shape` the typical region's.

        `keep` hears each analysis that had to be made, so that it need not be made again.
        """
        recipe = resolve(self.choices, self.modality, shape, counts)
        room, analyser = with_room(int(counts.sum())), Analyser.of(self.modality, recipe)
        batch = gathered(analyser.all(samples, keep), room, preparer(recipe), stage(progress, 0, PREPARING_SHARE))
        if not len(batch.ids):
            raise NotEnoughSamples("Every sample was deleted during the training. Enrol some, then train.")
        self._index, self.quality, self.learned_from = train_fused(recipe, *batch, stage(progress, PREPARING_SHARE, 1))
        self.shape, self.analyser = shape, analyser

    def projected(self, samples: Iterable[LabelledRegion], most: int) -> Batch:
        """Samples as `update` takes them. This is the slow half of enrolling, and changes nothing."""
        prepare = preparer(self.recipe)
        batch = gathered(samples, most, lambda region: prepare(self.analyser(region)))
        return batch._replace(values=self.index.project_samples(batch.values))

    def update(self, added: Sequence[Batch] = (), removed: Ints = NO_IDS) -> None:
        """Remove samples by their ids, then add others."""
        filled = [batch for batch in added if len(batch.ids)]
        values, labels, ids = Batch(*map(np.concatenate, zip(*filled, strict=True))) if filled else NO_SAMPLES
        if len(ids) or len(removed):
            self.index.update(removed, ids, labels, values)

    def probes(self, regions: Sequence[Region]) -> Any:
        """Regions as the index takes them."""
        return self.index.probes(regions, self.analyser)

    def aligned(self, region: Region) -> Region:
        """A region as features of its picture take it."""
        return self.analyser(region) if region.has_margin else region

    def _learn(self, samples: Mapping[int, tuple[Region, Name]]) -> None:
        regions, known = [region for region, _ in samples.values()], Names()
        labels, shape = known.labelled(name for _, name in samples.values()), typical_shape([r.shape for r in regions])
        _check_all_fit(regions, shape)
        self.train(map(LabelledRegion, samples, labels, regions), np.bincount(labels), shape)
        self.names, self._retrain_at = known, RETRAINING_GROWTH * len(samples)

    def _threshold(self, rate: float | None, frames: int, verify: bool = False) -> float:
        if rate is not None:
            check_rate(rate)
        return self.index.threshold(rate, frames, verify)

    def _answers(self, regions: Sequence[Region], top_k: int, threshold: float, combine: bool) -> list[Answer]:
        if not regions or not self.index.subjects:
            return [Answer(None, []) for _ in regions]
        answers, probes = [], self.probes(regions)
        found = self.index.search(probes, top_k, combine, threshold)
        for row in zip(*(column.tolist() for column in found), strict=True):
            matches = [Match(self.names[label], label, *rest) for label, *rest in zip(*row, strict=True)]
            answers.append(Answer(matches[0].subject if matches[0].score >= threshold else None, matches))
        if combine and self._are_mixed(probes, len(regions), *answers[0].matches[0][1:3], threshold):
            reason = "The frames do not all show the same subject. Combine only the frames of one, or send them singly."
            return [Answer(None, [], MixedFrames(reason))]
        return answers

    def _screened(self, answer: Answer, frames: Sequence[Region], liveness: Liveness) -> Answer:
        if liveness == "off":
            return answer
        best = answer.matches[0].label if answer.matches else None
        verdict = self._verdict(frames, best)
        if refusal := verdict.refusal(liveness):
            return Answer(None, [], refusal, live=verdict.live, pictured=None if answer.subject is None else best)
        return answer._replace(live=verdict.live)

    def _verdict(self, frames: Sequence[Region], label: int | None) -> Verdict:
        """On the frames of one person, who is most like this subject, or claims to be them."""
        networks = self.modality.finder.networks

        def of(frame: Region) -> Verdict:
            if frame.liveness == UNCHECKED or networks is None or label is None:
                return frame.liveness
            is_enrolled = is_copy(self.index, networks, frame, label, self.sample_pixels)
            return ENROLLED_PHOTO if is_enrolled else frame.liveness

        return pooled([of(frame) for frame in frames])

    def _are_mixed(self, probes: Any, frames: int, label: int, score: float, threshold: float) -> bool:
        """A false match rate of 1 asks for the best subject, whatever the frames show."""
        return frames > 1 and threshold > LOWEST_SCORE and are_mixed(self.index, probes, label, score, threshold)

    def _label(self, name: Name) -> int:
        label = self.names.label_of(name)
        if label is None or not len(self.index.samples_of(label)):
            raise SubjectNotFound("No subject of that name has samples here. Names are case-sensitive.")
        return label

    def _sample_regions(self, samples: Iterable[Source]) -> list[Region]:
        regions = []
        for place, source in enumerate(_listed(samples, self.modality)):
            try:
                regions.append(source if isinstance(source, Region) else self.modality.sample(source))
            except NearspanError as error:
                raise error.about(called(source, place)) from None
        return regions

    def _probes(
        self, probes: Iterable[Source], max_faces: int | None, liveness: Liveness
    ) -> list[tuple[Answer, Region | None]]:
        """An empty answer for each probe or face, with the region to judge. Where there is none, it has the reason."""
        found: list[tuple[Answer, Region | None]] = []
        modality = self.modality.checked(liveness)
        for place, source in enumerate(_listed(probes, self.modality)):
            try:
                regions = [source] if isinstance(source, Region) else modality.probes(source, max_faces=max_faces)
                found += [self._checked(region, place) for region in regions]
            except UNJUDGEABLE as error:
                found.append((Answer(None, [], error, place), None))
            except NearspanError as error:
                raise error.about(called(source, place)) from None
        return found

    def _checked(self, region: Region, place: int) -> tuple[Answer, Region | None]:
        try:
            region.check_judgeable(self.shape)
        except UNJUDGEABLE as error:
            return Answer(None, [], error, place, region.box), None
        return Answer(None, [], None, place, region.box), region


def modality_of(kind: Kind | Modality, networks: Folder | None) -> Modality:
    if isinstance(kind, Modality):
        return kind
    if kind not in MODALITIES:
        raise InvalidRequest(f"kind must be one of {', '.join(get_args(Kind))}, not '{kind}'.")
    finder = finder_in(networks if issubclass(MODALITIES[kind], Faces) else None)
    return MODALITIES[kind](finder=finder, hands=hand_finder_in(networks if kind == "hand" else None))


def _believed(frames: list[Region], liveness: Liveness) -> list[Region]:
    """The frames to match. A photo must not lend its name to somebody else's live frames."""
    if pooled([frame.liveness for frame in frames]).refusal(liveness):
        return frames
    return [frame for frame in frames if not frame.liveness.refusal(liveness)]


def _listed(sources: Iterable[Source], modality: Modality) -> Iterable[Source]:
    """A lone path or picture would be taken apart into its characters or rows, and a data frame into its headings."""
    is_lone = isinstance(sources, str | bytes | bytearray | memoryview)
    if hasattr(sources, "__array__"):
        sources = np.asarray(sources)
        is_lone = (modality.takes_pictures and sources.shape[2:] in ((1,), (3,))) or not sources.ndim
    if is_lone or not isinstance(sources, Iterable):
        raise InvalidRequest("Give a list of pictures or vectors, even of one.")
    return sources


def _native(value: Any) -> Any:
    """NumPy's numbers and strings as Python's own, which can be saved."""
    if isinstance(value, tuple | list | np.ndarray):
        return tuple(map(_native, value))
    return value.item() if isinstance(value, np.generic) else value


def _plain(names: Iterable[Name], count: int) -> list[Name]:
    plain = [_native(name) for name in names]
    # MATLAB files and spreadsheets hold whole numbers as floats.
    plain = [int(name) if isinstance(name, float) and name.is_integer() else name for name in plain]
    if isinstance(names, str) or len(plain) != count or not all(isinstance(name, Name) for name in plain):
        raise InvalidRequest(f"Give a list of {count} names, one for each sample. A name is text or a whole number.")
    return plain


def _check_all_fit(regions: Sequence[Region], shape: Shape) -> None:
    for place, region in enumerate(regions):
        try:
            check_fits(region.shape, shape)
        except NearspanError as error:
            raise error.about(called(region, place)) from None


def called(source: Source, place: int) -> str:
    """What an error calls one of several pictures."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"Item {place}"


def _opened(file: File, mode: Literal["rb", "wb"]) -> AbstractContextManager[BinaryIO]:
    return Path(file).open(mode) if isinstance(file, str | os.PathLike) else nullcontext(file)
