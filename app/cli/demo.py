"""The `demo` command: the whole job, on synthetic pictures."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import jobs
from app.cli.classify import show_results
from app.cli.connection import Server
from app.cli.exits import Failure
from app.cli.models import describe
from app.cli.output import progress, say
from app.cli.transfer import existing_gallery
from nearspan.core.domain import Kind
from nearspan.schemas.models import Model

if TYPE_CHECKING:
    from PIL import Image

NAMES = ("Ada", "Bram", "Chidi", "Dalia", "Emre", "Freya", "Goro", "Hana", "Imre", "Jun", "Kofi", "Zoë")
TAKES = 5
PROBED = 3
STRANGER = len(NAMES)


@dataclass(frozen=True)
class Scene:
    what: str
    kind: Kind
    draw: Callable[[int, int], "Image.Image"]
    save: Path | None

    @property
    def gallery(self) -> str:
        return f"synthetic-{self.what}"

    def picture(self, subject: int, take: int, path: str) -> io.BytesIO:
        file = io.BytesIO()
        self.draw(subject, take).save(file, "JPEG", quality=92)
        if self.save:
            (self.save / path).parent.mkdir(parents=True, exist_ok=True)
            (self.save / path).write_bytes(file.getvalue())
        file.name = path
        file.seek(0)
        return file


def demo(
    client: Server,
    save: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Also save the pictures here.")] = None,
    keep: Annotated[bool, typer.Option(help="Leave the galleries on the server.")] = True,
) -> None:
    """Enrol, train and recognise, on synthetic pictures."""
    from nearspan import datasets

    scenes = [Scene("faces", "face", datasets.photo, save), Scene("knuckles", "knuckle", datasets.knuckle, save)]
    if client.networks().hands:
        scenes.append(Scene("hands", "hand", datasets.hand, save))
    for scene in scenes:
        if not existing_gallery(client, scene.gallery, scene.kind, may_be_missing=True):
            client.create_gallery(scene.gallery, scene.kind, exist_ok=True)
    say("These pictures are synthetic. They show no real person, and say nothing about accuracy on real ones.")
    as_drawn = [_play(client, scene) for scene in scenes]
    say()
    if keep:
        say(f"Browse the galleries at {client.url}, with the key from `nearspan key show`.")
    else:
        for scene in scenes:
            client.delete_gallery(scene.gallery)
    if save:
        say(f"The pictures are in {save}.")
    if not all(as_drawn):
        raise Failure("Some answers above are not the subjects that were drawn.")
    say("For your own, with a folder of photos for each person: nearspan enroll staff FOLDER --kind face")


def _play(client: Server, scene: Scene) -> bool:
    """Whether every answer was right."""
    say()
    say(f"== Synthetic {scene.what}, in the gallery {scene.gallery}")
    with progress("Enrolling", len(NAMES)) as report:
        for subject, name in enumerate(NAMES):
            takes = [scene.picture(subject, take, f"{scene.what}/{name}/{take + 1}.jpg") for take in range(TAKES)]
            client.enroll(scene.gallery, name, takes)
            report(subject + 1)
    say(f"Enrolled {TAKES} pictures each of {len(NAMES)} subjects.")
    describe(jobs.follow(client, client.start_train(scene.gallery), "Training", Model))

    def probe(subject: int) -> io.BytesIO:
        name = "stranger" if subject == STRANGER else NAMES[subject].lower()
        return scene.picture(subject, TAKES, f"probes/{name}-{scene.what.removesuffix('s')}.jpg")

    say()
    say(f"New pictures of {PROBED} of them, and of a stranger:")
    answer = client.classify(scene.gallery, [probe(subject) for subject in (*range(PROBED), STRANGER)], top_k=2)
    show_results(answer)
    claims = [client.verify(scene.gallery, name, probe(0)) for name in NAMES[:2]]
    say()
    for name, claim in zip(NAMES, claims, strict=False):
        verdict = "accepted" if claim.match else "refused"
        say(f"{NAMES[0]} claims to be {name}: {verdict} (score {claim.score:.2f}, threshold {claim.threshold:.2f}).")
    named = [result.subject for result in answer.results]
    return named == [*NAMES[:PROBED], None] and [claim.match for claim in claims] == [True, False]
