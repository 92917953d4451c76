"""What each of an evaluation's recipes is called, in its result, its plots and its files."""

from collections.abc import Sequence
from typing import Any

STAGES = ("representation", "projection", "classifier")
SETTINGS = ("method", "size", "equalize", "pca_dims", "dims", "neighbors", "ridge", "rank", "false_match_rate")


def labels_of(recipes: Sequence[dict[str, Any]], given: Sequence[str | None] = ()) -> list[str]:
    """The `given` name, or else a recipe's stages and what tells it from others with the same. No two are equal."""
    stages = list(map(_stages, recipes))
    labels: list[str] = []
    for name, own, recipe in zip(given or [None] * len(recipes), stages, recipes, strict=True):
        twins = [other for theirs, other in zip(stages, recipes, strict=True) if theirs == own]
        differing = [field for field in SETTINGS if any(other[field] != recipe[field] for other in twins)]
        label = wanted = name or ", ".join([own, *(f"{field} {_shown(recipe[field])}" for field in differing)])
        number = 1
        while label in labels:
            number += 1
            label = f"{wanted} ({number})"
        labels.append(label)
    return labels


def _stages(recipe: dict[str, Any]) -> str:
    own = " + ".join(recipe[stage] for stage in STAGES if recipe[stage] != "none")
    return f"{own}, fused with {second['representation']}" if (second := recipe.get("fused_with")) else own


def _shown(value: Any) -> str:
    return "×".join(map(str, value)) if isinstance(value, list | tuple) else str(value).lower()
