"""Recipes as they are typed and shown: `mnsmc,projection=lda,size=32x40`."""

import json
import re
from typing import Any, cast

from app.cli.exits import Failure
from nearspan.client.options import RecipeOptions


def parse_size(text: str) -> tuple[int, int]:
    if not (size := re.fullmatch(r"(\d+)[xX×](\d+)", text)):
        raise Failure(f"A size is WIDTHxHEIGHT, such as 32x40, not {text!r}.")
    return int(size[1]), int(size[2])


def parse_recipe(text: str) -> RecipeOptions:
    """A word by itself is the method. The server checks the fields."""
    recipe: dict[str, Any] = {}
    for part in text.replace(",", " ").split():
        name, _, value = part.rpartition("=")
        if name == "name":  # An evaluation's name for the recipe is text, even if it looks like a number.
            recipe[name] = value
            continue
        try:
            recipe[name.replace("-", "_") or "method"] = parse_size(value) if name == "size" else json.loads(value)
        except ValueError:
            recipe[name or "method"] = value
    return cast(RecipeOptions, recipe)


def stages(recipe: dict[str, Any]) -> str:
    own = f"{recipe['method']}: {recipe['representation']} + {recipe['projection']} + {recipe['classifier']}"
    return f"{own}, fused with {second['representation']}" if (second := recipe.get("fused_with")) else own
