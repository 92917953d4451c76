"""The shape to which a gallery holds its samples: (height, width) of regions, or (length,) of vectors."""

from collections.abc import Callable, Sequence

from nearspan.core.domain import Caution, Kind
from nearspan.errors import InvalidRequest
from nearspan.recipes.kinds import MODALITIES
from nearspan.samples.regions import Shape, check_fits, typical_shape


class Shapes:
    """Which of a batch's shapes fit a gallery that has the shape `held`, or none yet."""

    def __init__(self, kind: Kind, held: Shape, arriving: Sequence[Shape]) -> None:
        self._kind, distinct = kind, set(arriving)
        self.held = held or _prevailing(kind, arriving)
        errors = {shape: error for shape in distinct if (error := _misfit(shape, self.held))}
        self.misfits = {shape: error for shape, error in errors.items() if not _is_usual(kind, shape)}
        self._contested = len(errors) > len(self.misfits)

    def settled(self, stored: Callable[[], Sequence[Shape]]) -> Shape:
        """The gallery's shape, now that it holds the `stored` ones: an odd first picture is soon outvoted."""
        return _prevailing(self._kind, stored()) if self._contested else self.held

    def caution(self, shape: Shape) -> Caution | None:
        """For a picture of an unusual shape that is about to set its gallery's."""
        usual = MODALITIES[self._kind].usual_shape
        if not usual or _is_usual(self._kind, shape):
            return None
        detail = f"It is {shape[1]}×{shape[0]}, and most {self._kind} pictures are shaped like {usual[1]}×{usual[0]}."
        return Caution("unusual_shape", f"{detail} Check how it was cut out.")


def _prevailing(kind: Kind, shapes: Sequence[Shape]) -> Shape:
    usual_ones = {shape for shape in set(shapes) if _is_usual(kind, shape)}
    usual = [shape for shape in shapes if shape in usual_ones]
    return typical_shape(usual if 2 * len(usual) >= len(shapes) else shapes)


def _is_usual(kind: Kind, shape: Shape) -> bool:
    """Such a picture is never refused, whatever was enrolled before it."""
    usual = MODALITIES[kind].usual_shape
    return bool(usual) and not _misfit(shape, usual)


def _misfit(shape: Shape, held: Shape) -> InvalidRequest | None:
    try:
        check_fits(shape, held)
    except InvalidRequest as error:
        return error.with_traceback(None)
    return None
