"""The `train` and `model` commands."""

from typing import Annotated, cast

import typer

from app.cli import jobs, options
from app.cli.connection import connected
from app.cli.exits import confirm
from app.cli.output import counted, local_time, percent, say, show, show_json, table
from app.cli.recipes import parse_size, stages
from nearspan.client.options import RecipeOptions
from nearspan.schemas.models import Model

MOST_FINDINGS = 5
Version = Annotated[int, typer.Argument(min=0, help="The model's version.")]
model = typer.Typer(name="model", help="List a gallery's models, and go back to one.")


def train(
    gallery: options.Gallery,
    method: Annotated[str, typer.Option(help="auto, mnsmc or nomr: a preset of the options below.")] = "auto",
    representation: Annotated[str | None, typer.Option(help="pixels, nom, texture or network.")] = None,
    projection: Annotated[str | None, typer.Option(help="none, pca, lda, mmc, mnsmc or mnsmc_ratio.")] = None,
    classifier: Annotated[str | None, typer.Option(help="nn, mean, lrc, rrc, src or crc.")] = None,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="What pictures are resized to.")] = None,
    equalize: Annotated[bool | None, typer.Option(help="Equalise each picture's histogram.")] = None,
    pca_dims: Annotated[int | None, typer.Option(help="Dimensions after the PCA.")] = None,
    dims: Annotated[int | None, typer.Option(help="Dimensions after the projection.")] = None,
    neighbors: Annotated[int | None, typer.Option(help="MNSMC's k: rival subjects for each sample.")] = None,
    ridge: Annotated[float | None, typer.Option(help="The ridge forms' lambda.")] = None,
    rank: Annotated[int | None, typer.Option(help="Directions that the NOM keeps.")] = None,
    false_match_rate: options.Rate = None,
    activate: Annotated[bool, typer.Option(help="Serve the model once it is trained.")] = True,
    wait: options.Wait = True,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Train a model. The defaults suit most galleries."""

    fields = {
        "method": method,
        "representation": representation,
        "projection": projection,
        "classifier": classifier,
        "size": size and parse_size(size),
        "equalize": equalize,
        "pca_dims": pca_dims,
        "dims": dims,
        "neighbors": neighbors,
        "ridge": ridge,
        "rank": rank,
        "false_match_rate": false_match_rate,
    }
    recipe = cast(RecipeOptions, {name: value for name, value in fields.items() if value is not None})
    with connected(url) as client:
        job = client.start_train(gallery, activate=activate, **recipe)
        if not wait:
            return jobs.leave(job, as_json)
        trained = jobs.follow(client, job, "Training", Model)
    return show_json(trained) if as_json else describe(trained)


def describe(trained: Model) -> None:
    quality = trained.quality
    source = f"{counted(trained.samples, 'sample')} of {counted(trained.subjects, 'subject')}"
    state = "active" if trained.active else "not active"
    say(f"Model {trained.version} ({stages(trained.recipe)}), from {source}, is {state}.")
    if trained.recipe["kind"] in ("face", "face_crop"):
        networks = trained.recipe.get("networks")
        say(f"It uses the face networks {networks}." if networks else "It uses no face networks.")
    say(f"Threshold {trained.threshold:.2f}, for a false match rate of {100 * trained.recipe['false_match_rate']:g}%.")
    if quality.measured:
        say(
            f"Cross-validated rank-1 is {percent(quality.rank1)}; the threshold turns away {percent(quality.rejected)}."
        )
    if quality.note:
        say(quality.note)
    for confusion in quality.confusions[:MOST_FINDINGS]:
        say(f"  {confusion.subject} was taken for {confusion.confused_with} {counted(confusion.count, 'time')}.")
    for suspect in quality.suspects[:MOST_FINDINGS]:
        say(f"  Sample {suspect.sample} of {suspect.subject} looks like {suspect.looks_like}. Is it mislabelled?")
    if more := len(quality.confusions[MOST_FINDINGS:]) + len(quality.suspects[MOST_FINDINGS:]):
        say(f"  And {counted(more, 'more finding')}: add --json to `nearspan model show`.")


@model.command("list")
def list_models(gallery: options.Gallery, as_json: options.Json = False, url: options.Url = None) -> None:
    """List a gallery's models."""
    with connected(url) as client:
        found = list(client.models(gallery))
    if as_json:
        return show_json(found)
    rows = [
        (m.version, stages(m.recipe), m.subjects, m.samples, percent(m.quality.rank1), local_time(m.created), _state(m))
        for m in found
    ]
    headings = ("version>", "recipe", "subjects>", "samples>", "rank-1>", "trained", "state")
    return table(headings, rows, f"There are no models. Make one with `nearspan train {gallery}`.")


@model.command("show")
def show_model(
    gallery: options.Gallery, version: Version, as_json: options.Json = False, url: options.Url = None
) -> None:
    """Show a model and its quality report."""
    with connected(url) as client:
        found = client.model(gallery, version)
    return show_json(found) if as_json else describe(found)


@model.command()
def activate(
    gallery: options.Gallery, version: Version, as_json: options.Json = False, url: options.Url = None
) -> None:
    """Serve this model."""
    with connected(url) as client:
        show(client.activate_model(gallery, version), as_json, f"Model {version} is active.")


@model.command()
def delete(
    gallery: options.Gallery,
    version: Version,
    yes: options.Yes = False,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Delete a model. Deleting the active one leaves the gallery untrained."""
    with connected(url) as client:
        confirm(f"Delete {'the active ' * client.model(gallery, version).active}model {version}?", yes)
        client.delete_model(gallery, version)
    show({"deleted": version}, as_json, f"Deleted model {version}.")


def _state(found: Model) -> str:
    flags = {"active": found.active, "automatic": found.automatic, "damaged": found.damaged}
    return ", ".join(name for name, holds in flags.items() if holds)
