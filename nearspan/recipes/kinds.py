"""One object for each kind of gallery: how its uploads become regions, and which stages suit them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from PIL import Image

from nearspan import faces
from nearspan.core.arrays import Inputs
from nearspan.core.domain import Box, Kind, Limits, Liveness
from nearspan.core.recipe import Choices, Method, Preset
from nearspan.errors import InvalidRequest, NoNetworks, PoorHand, SeveralFaces
from nearspan.faces import Analysis, FaceFinder, Networks, Photo
from nearspan.faces.subject_face import boxed_face
from nearspan.features import Embedding, Feature, NearestOrthogonal, Pixels, Texture, Vectors
from nearspan.features.crop_quality import check_size, face_warnings
from nearspan.features.face_texture import CropTexture, FaceTexture, PhotoTexture
from nearspan.features.hand_texture import HAND_PRESET, HandTexture
from nearspan.features.oriented_texture import KNUCKLE_PRESET, KnuckleTexture, OrientedTexture
from nearspan.files.pictures import PictureSource, open_picture
from nearspan.hands.finder import FoundHand, HandFinder, no_hand_found
from nearspan.hands.subject_hand import doubt_about, hand_in
from nearspan.samples.regions import LARGEST_SIDE, Region, Shape, as_vector, check_not_blank, is_blank, kept_pixels

Source = Any  # A `PictureSource`, or for vectors a row of numbers.
MOST_CANDIDATES = 8
MOST_AVERAGED = 20_000  # samples: from here on, only the nearest neighbour can be found without a scan


class Candidates(NamedTuple):
    """What an upload may be a sample of, the most prominent first."""

    regions: list[Region]
    doubt: SeveralFaces | None = None  # What to tell the caller if the first is not clearly the subject.


@dataclass(frozen=True)
class Modality:
    limits: Limits = field(default_factory=Limits)
    finder: FaceFinder = field(default_factory=FaceFinder)
    hands: HandFinder = field(default_factory=HandFinder, kw_only=True)
    judges_liveness: bool = field(default=False, kw_only=True)

    kind: ClassVar[Kind]
    takes_pictures: ClassVar[bool] = True
    searches_photos: ClassVar[bool] = False  # for faces or hands: that is slow, and may find several
    finds_faces: ClassVar[bool] = False
    has_known_content: ClassVar[bool] = True  # Otherwise no prior holds, and `auto` chooses by cross-validation.
    usual_shape: ClassVar[Shape] = ()  # A picture of about this shape is never refused for it.
    has_steady_texture: ClassVar[bool] = False  # whether two samples that do not match are likely two subjects
    own_features: ClassVar[Mapping[str, type[Feature]]]
    presets: ClassVar[Mapping[Method, Preset]]
    representations: ClassVar[Mapping[Method, str]] = {
        "auto": Texture.name,
        "mnsmc": Pixels.name,
        "nomr": NearestOrthogonal.name,
    }

    @classmethod
    def feature_named(cls, name: str) -> type[Feature]:
        feature = cls.own_features.get(name) or Feature.named(name)
        if feature.is_framed and not cls.takes_pictures:
            raise InvalidRequest(f"'{name}' needs pictures, and this is a {cls.kind} gallery. Use 'auto' or 'mnsmc'.")
        if feature is Embedding and not issubclass(cls, Faces):
            raise InvalidRequest(f"'{name}' is for faces, and this is a {cls.kind} gallery. Leave it out.")
        return feature

    def usual_representation(self, choices: Choices) -> str:
        return self.representations[choices.method]

    def preset(self, method: Method, representation: str, samples: int) -> Preset:
        return self.presets[method]

    def second_matcher(self, first: str) -> str | None:
        """The representation that `auto` fuses with `first`."""
        return None

    def networks_for(self, choices: Choices) -> Networks | None:
        """Those that a model trained here, by these choices, would depend on."""
        return None

    def check_usable(self) -> None:
        """Refuse, where this machine lacks what the kind cannot do without."""

    def candidates(self, source: Source, box: Box | None = None) -> Candidates:
        """What could be enrolled of an upload, or of its part in `box`."""
        raise NotImplementedError

    def sample(self, source: Source, box: Box | None = None) -> Region:
        """The region to enrol."""
        regions, doubt = self.candidates(source, box)
        if doubt:
            raise doubt
        return regions[0]

    def probes(self, source: Source, min_face: int | None = None, max_faces: int | None = None) -> list[Region]:
        """The regions to recognise, by the same path as samples: one, or in a photo one for each face."""
        return [self.sample(source)]

    def checked(self, mode: Liveness) -> Self:
        """The same, with its probes judged for liveness where the mode asks for that."""
        return replace(self, judges_liveness=True) if self.finder.checks_liveness(mode) else self

    def exported(self, source: PictureSource, analysis: Analysis | None = None) -> Region:
        """A picture out of an export, exactly as it was kept. It is checked like any upload."""
        image = open_picture(source, self.limits, colour=True).image
        if max(image.size) > LARGEST_SIDE:
            raise InvalidRequest(f"An exported region has at most {LARGEST_SIDE} pixels a side. Export it again.")
        return self.restored(kept_pixels(image), analysis)

    def restored(self, values: Inputs, analysis: Analysis | None = None) -> Region:
        """A region from what was kept of it."""
        return Region(values, analysis=analysis, has_margin=self.finds_faces)

    def analysed(self, region: Region) -> Region | None:
        """A face with this finder's landmarks and embedding, made now if it lacks them. None if no face is seen."""
        return region


def _with_nomr(auto: Preset, mnsmc: Preset) -> Mapping[Method, Preset]:
    return {"auto": auto, "mnsmc": mnsmc, "nomr": replace(mnsmc, projection="none", classifier="nn", equalize=False)}


class Vector(Modality):
    kind = "vector"
    takes_pictures = has_known_content = False
    own_features: ClassVar = {Pixels.name: Vectors}
    presets = _with_nomr(Preset(None, "none", "nn"), Preset(None, "mnsmc", "lrc"))
    representations: ClassVar = {**Modality.representations, "auto": Pixels.name}

    def candidates(self, source: Source, box: Box | None = None) -> Candidates:
        return Candidates([Region(as_vector(source))])


class Crop(Modality):
    """Pictures that the caller has cut out and framed alike."""

    shortest_side: ClassVar[int] = 12  # pixels

    def candidates(self, source: PictureSource, box: Box | None = None) -> Candidates:
        return Candidates([self._cut(source, box)])

    def probes(self, source: PictureSource, min_face: int | None = None, max_faces: int | None = None) -> list[Region]:
        return [self._cut(source, None)]

    def _cut(self, source: PictureSource, box: Box | None) -> Region:
        if box is None:
            image = open_picture(source, self.limits, shrink_to=2 * LARGEST_SIDE).image
        else:
            picture = open_picture(source, self.limits)
            width, height = picture.size
            _check_box(box, picture.size, 0 <= box.x <= width - box.width and 0 <= box.y <= height - box.height)
            image = picture.image.crop((box.x, box.y, box.x + box.width, box.y + box.height))
        pixels = kept_pixels(image)
        check_size(*image.size, self.shortest_side)
        return Region(pixels, box)


class AnyImage(Crop):
    kind = "image"
    shortest_side = 4
    has_known_content = False
    own_features: ClassVar = {Texture.name: OrientedTexture}
    presets = _with_nomr(Preset(None, "none", "nn", centre=True), Preset(None, "mnsmc", "lrc"))


class Knuckle(Crop):
    kind = "knuckle"
    usual_shape = (110, 220)
    has_steady_texture = True
    own_features: ClassVar = {Texture.name: KnuckleTexture}
    presets = _with_nomr(KNUCKLE_PRESET, Preset((110, 55), "mnsmc", "lrc", neighbors=10, equalize=True))


class HandPhoto(Modality):
    kind = "hand"
    searches_photos = True
    own_features: ClassVar = {Texture.name: HandTexture}
    presets = _with_nomr(HAND_PRESET, Preset((64, 64), "mnsmc", "lrc", neighbors=10))

    def preset(self, method: Method, representation: str, samples: int) -> Preset:
        preset = self.presets[method]
        return replace(preset, size=HAND_PRESET.size) if representation == Texture.name else preset

    def check_usable(self) -> None:
        self.hands.require_networks()

    def candidates(self, source: PictureSource, box: Box | None = None) -> Candidates:
        found = self._found(source)
        found = [hand_in(box, found)] if box else found
        usable = [one for one in found if not one.refusal]
        if not usable:
            raise PoorHand(str(found[0].refusal))
        return Candidates(list(map(_hand_region, usable)), doubt_about(usable))

    def probes(self, source: PictureSource, min_face: int | None = None, max_faces: int | None = None) -> list[Region]:
        return list(map(_hand_region, self._found(source, min_face, max_faces)))

    def _found(self, source: PictureSource, min_size: int | None = None, most: int | None = None) -> list[FoundHand]:
        if found := self.hands.find(source, self.limits, min_size, most):
            return found
        raise no_hand_found()


def _hand_region(found: FoundHand) -> Region:
    return Region(found.region, found.box, found.warnings, refusal=found.refusal)


class Faces(Modality):
    """What faces share, whoever cuts them out."""

    texture: ClassVar[type[FaceTexture]]

    def __init_subclass__(cls) -> None:
        cls.own_features = {Texture.name: cls.texture}
        cls.presets = _with_nomr(cls.texture.layout.preset, Preset((32, 32), "mnsmc", "lrc"))

    def second_matcher(self, first: str) -> str | None:
        return Embedding.name if self.finder.networks and first != Embedding.name else None

    def networks_for(self, choices: Choices) -> Networks | None:
        encodes = choices.leaves_stages_open or choices.representation == Embedding.name
        return self.finder.networks if self.finds_faces or encodes else None

    def analysed(self, region: Region) -> Region | None:
        finder, old = self.finder, region.analysis
        if old is None or old.finder != finder.name:
            new = self._analysis(region)
            return replace(region, analysis=new) if new else None
        # An export holds the landmarks alone, and version 0.2 kept no flaws.
        if finder.networks and (old.embedding is None or old.flaws is None):
            return replace(region, analysis=finder.described(region.values, old.landmarks, old.embedding))
        return region

    def _analysis(self, region: Region) -> Analysis | None:
        raise NotImplementedError

    def preset(self, method: Method, representation: str, samples: int) -> Preset:
        if representation == Embedding.name and method == "auto":
            return Preset(None, "none", "mean" if samples < MOST_AVERAGED else "nn")
        preset, sizes = (
            self.presets[method],
            {NearestOrthogonal.name: (84, 96), Texture.name: self.presets["auto"].size},
        )
        whole_blocks = preset.whole_blocks and representation == Texture.name
        return replace(preset, size=sizes.get(representation, preset.size), whole_blocks=whole_blocks)


class FaceCrop(Faces, Crop):
    kind = "face_crop"
    usual_shape = (112, 96)
    texture = CropTexture

    def candidates(self, source: PictureSource, box: Box | None = None) -> Candidates:
        region = self._cut(source, box)
        return Candidates([replace(region, warnings=face_warnings(region))])

    def _analysis(self, region: Region) -> Analysis | None:
        finder = self.finder
        # Shadows move the landmarks: on Yale B, the gallery's usual ones name 93% of members, and each crop's own 82%.
        landmarks = finder.crop_landmarks(region.values, in_hard_light=False)
        return None if landmarks is None else finder.described(region.values, landmarks)


class FacePhoto(Faces):
    kind = "face"
    searches_photos = finds_faces = True
    texture = PhotoTexture

    def usual_representation(self, choices: Choices) -> str:
        """In photos, texture adds under half a point to the network, for 3 ms a probe and 74 kB a sample."""
        wants_pictures = choices.method != "auto" or choices.size is not None or choices.equalize
        return Embedding.name if self.finder.networks and not wants_pictures else super().usual_representation(choices)

    def candidates(self, source: PictureSource, box: Box | None = None) -> Candidates:
        photo = self._open(source)
        size = width, height = photo.picture.size
        if box:  # One that points at a face need only have its centre in the picture.
            centred = 0 <= 2 * box.x + box.width <= 2 * width and 0 <= 2 * box.y + box.height <= 2 * height
            _check_box(box, size, centred and max(box.width, box.height) <= 2 * max(size))
        found, doubt = [boxed_face(photo, box)] if box else photo.find(), None
        try:
            faces.choose_subject(found, *size)
        except SeveralFaces as several:
            doubt = several
        return Candidates([self._sample(photo, face) for face in found[:MOST_CANDIDATES]], doubt)

    def probes(self, source: PictureSource, min_face: int | None = None, max_faces: int | None = None) -> list[Region]:
        photo = self.finder.open(source, self.limits)
        found = photo.find(min_face, max_faces)
        if not found:
            raise faces.no_face_found()
        return [self._probe(photo, face) for face in found]

    def _probe(self, photo: Photo, face: faces.Face) -> Region:
        region = face_region(photo, face)
        if self.judges_liveness and region.judgeable:
            return replace(region, liveness=self.finder.verdict(photo, face, region.values))
        return region

    def _analysis(self, region: Region) -> Analysis:
        if region.analysis is None and not self.finder.networks:  # The cascades cut it, before analyses were kept.
            return Analysis(self.finder.name, faces.NOMINAL_LANDMARKS)
        return self.finder.analyse(region.values)

    def _sample(self, photo: Photo, face: faces.Face) -> Region:
        region = face_region(photo, face)
        is_poor = self.finder.is_poor(region.analysis.embedding if region.analysis else None)
        return replace(region, warnings=faces.quality_warnings(region.values, face, is_poor))

    def _open(self, source: PictureSource) -> Photo:
        photo = self.finder.open(source, self.limits)
        image = photo.picture.image
        # A sparse look settles it for nearly every photo.
        if is_blank(np.asarray(image.resize((16, 16), Image.Resampling.NEAREST).convert("L"))):
            check_not_blank(np.asarray(image.convert("L")))
        return photo


def face_region(photo: Photo, face: faces.Face) -> Region:
    """The region of one of a photo's faces."""
    pixels, analysis = photo.cut(face)
    return Region(pixels, face.box(*photo.picture.size), (), faces.judgeable(face), analysis, has_margin=True)


MODALITIES: Mapping[Kind, type[Modality]] = {
    modality.kind: modality for modality in (FacePhoto, FaceCrop, HandPhoto, Knuckle, AnyImage, Vector)
}


Modalities = Mapping[Kind, Modality]


def all_modalities(limits: Limits, finder: FaceFinder, hands: HandFinder) -> Modalities:
    return {kind: modality(limits, finder, hands=hands) for kind, modality in MODALITIES.items()}


def modality_for(networks: str | None, present: Modality) -> Modality:
    """The modality that sees probes as a model's samples were seen, given its networks' fingerprint."""
    if networks is None:
        return (
            replace(present, finder=FaceFinder(None, present.finder.liveness)) if present.finder.networks else present
        )
    if networks != present.finder.name:
        here = f"others ({present.finder.name})" if present.finder.networks else "none"
        raise NoNetworks(f"The model was trained with the face networks {networks}, and there are {here} here.")
    return present


def _check_box(box: Box, size: tuple[int, int], inside: bool) -> None:
    if not inside or min(box.width, box.height) < 1:
        raise InvalidRequest(
            f"box: {','.join(map(str, box))} is no rectangle inside the upright picture, which is {size[0]}×{size[1]}. "
            "Give x,y,width,height in pixels, from the top left."
        )
