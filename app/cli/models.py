"""The `train` and `model` commands."""

from typing import Annotated

import typer

from app.cli import jobs, options
from app.cli.connection import Server
from app.cli.exits import confirm
from app.cli.output import Shown, counted, listing, local_time, percent, say
from app.cli.recipes import parse_size, stages
from nearspan.client.options import RecipeOptions
from nearspan.schemas.models import Model

MOST_FINDINGS = 5
Version = Annotated[int, typer.Argument(min=0, help="The model's version.")]
model = typer.Typer(name="model", help="List a gallery's models, and go back to one.")


def train(
    client: Server,
    context: typer.Context,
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
) -> Shown:
    """Train a model. The defaults suit most galleries."""

    recipe = options.given(context, RecipeOptions)
    if size:
        recipe["size"] = parse_size(size)
    job = client.start_train(gallery, activate=activate, **recipe)
    return _shown(jobs.follow(client, job, "Training", Model)) if wait else Shown(job, job.id)


def _shown(found: Model) -> Shown:
    return Shown(found, lambda: describe(found))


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
def list_models(client: Server, gallery: options.Gallery) -> Shown:
    """List a gallery's models."""
    found = list(client.models(gallery))
    rows = [
        (m.version, stages(m.recipe), m.subjects, m.samples, percent(m.quality.rank1), local_time(m.created), _state(m))
        for m in found
    ]
    headings = ("version>", "recipe", "subjects>", "samples>", "rank-1>", "trained", "state")
    return listing(found, headings, rows, f"There are no models. Make one with `nearspan train {gallery}`.")


@model.command("show")
def show_model(client: Server, gallery: options.Gallery, version: Version) -> Shown:
    """Show a model and its quality report."""
    return _shown(client.model(gallery, version))


@model.command()
def activate(client: Server, gallery: options.Gallery, version: Version) -> Shown:
    """Serve this model."""
    return Shown(client.activate_model(gallery, version), f"Model {version} is active.")


@model.command()
def delete(client: Server, gallery: options.Gallery, version: Version, yes: options.Yes = False) -> Shown:
    """Delete a model. Deleting the active one leaves the gallery untrained."""
    confirm(f"Delete {'the active ' * client.model(gallery, version).active}model {version}?", yes)
    client.delete_model(gallery, version)
    return Shown({"deleted": version}, f"Deleted model {version}.")


def _state(found: Model) -> str:
    flags = {"active": found.active, "automatic": found.automatic, "damaged": found.damaged}
    return ", ".join(name for name, holds in flags.items() if holds)
