"""What features, projections and classifiers share: a name, by which a recipe finds them."""

from typing import Any, ClassVar, Self

from nearspan.errors import InvalidRequest


class Stage:
    """`class Edges(Feature, name="edges")` lets any recipe say `representation="edges"`."""

    name: ClassVar[str]
    field: ClassVar[str]  # the recipe's field that names this sort of stage
    _by_name: ClassVar[dict[tuple[str, str], Any]] = {}

    def __init_subclass__(cls, name: str | None = None) -> None:
        if name:
            cls.name = name
            Stage._by_name[cls.field, name] = cls

    @classmethod
    def named(cls, name: str) -> type[Self]:
        if (cls.field, name) not in Stage._by_name:
            known = ", ".join(known for field, known in Stage._by_name if field == cls.field)
            raise InvalidRequest(f"{cls.field} must be one of {known}, not '{name}'.")
        return Stage._by_name[cls.field, name]
