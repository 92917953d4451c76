"""The `networks` commands. They work on this machine's folder of networks, and need no server."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli import files, options
from app.cli.connection import connected
from app.cli.exits import FAILURE, Failure
from app.cli.output import Shown, counted, percent, progress, say, table, warn
from nearspan.core.domain import Limits
from nearspan.errors import NearspanError
from nearspan.networks.published import SETS
from nearspan.schemas.networks import NetworksInUse

if TYPE_CHECKING:
    from nearspan.faces import Networks

networks = typer.Typer(name="networks", help="Fetch, measure and show the networks in NEARSPAN_NETWORKS_DIR.")
# Enough for steady figures, and about a minute's work.
MOST_PHOTOS, MOST_PHOTOS_EACH = 3000, 10


@networks.command()
def fetch(
    sets: Annotated[list[str] | None, typer.Argument(help=f"Any of: {', '.join(SETS)}. By default, all.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace other or damaged networks in the folder.")] = False,
) -> None:
    """Download the networks that the folder lacks. A set that fails leaves the others."""
    from nearspan.faces import FaceFinder
    from nearspan.networks import download
    from nearspan.networks.folder import networks_folder

    if unknown := [name for name in sets or () if name not in SETS]:
        raise Failure(f"There is no set called {unknown[0]}. Name any of: {', '.join(SETS)}.")
    folder, failed = networks_folder(), False
    for wanted in (SETS[name] for name in sets or SETS):
        try:
            download.fetch(wanted, folder, partial(progress, in_bytes=True), force)
        except download.CannotFetch as error:
            failed = True
            warn(
                f"nearspan: {error.detail}. Without the networks for {wanted.name}, {wanted.loss}. To add them, "
                f"run `nearspan networks fetch {wanted.name}`, or put {' and '.join(wanted.files)} in {folder}."
            )
    if failed:
        raise typer.Exit(FAILURE)
    say(FaceFinder.of_folder().summary)


@networks.command()
def calibrate(
    photos: Annotated[Path, typer.Argument(help="A folder that holds one folder of photos for each person.")],
) -> Shown:
    """Measure the folder's encoder on photos of known people, and write its figures beside it.

    It also finds how the encoder's input is scaled. An encoder that does not tell the people apart is refused.
    """
    import numpy as np

    from nearspan.faces.networks import calibration
    from nearspan.faces.networks.face_networks import FIGURES, Networks, in_use
    from nearspan.networks.folder import drafts_in, networks_folder

    if (opened := Networks.open()) is None:
        raise Failure(f"There are no networks in {networks_folder()}. Run `nearspan networks fetch` first.")
    with drafts_in(opened.folder) as drafts:
        found = list(_faces(opened, photos))
        faces, people = [face for face, _ in found], np.array([person for _, person in found], int)
        with progress("Encoding", len(faces)) as report:
            figures, accepted = calibration.calibrate(opened.encoder, faces, people, report)
        figures.write(drafts / FIGURES)
    measured = in_use(Networks.open())

    def describe() -> None:
        _describe(measured)
        say(f"At a false match rate of 1%, it accepts {percent(accepted)} of pairs of one person.")
        say(f"Wrote {opened.folder / FIGURES}. A running server uses it from its next start.")

    return Shown(measured, describe)


@networks.command()
def show(
    server: Annotated[bool, typer.Option("--server", help="Ask the server, and not this machine's folder.")] = False,
    as_json: options.Json = False,
    url: options.Url = None,
) -> None:
    """Say which networks are in use, and what was measured of the encoder."""
    if server or url:
        with connected(url) as client:
            found = client.networks()
    else:
        from nearspan.faces import FaceFinder
        from nearspan.hands.finder import HandFinder
        from nearspan.networks.folder import networks_folder

        if not as_json:
            say(f"Folder: {networks_folder()}")
        found = replace(FaceFinder.of_folder().in_use, hands=HandFinder(networks_folder()).in_use)
    Shown(found, lambda: _describe_all(found)).show(as_json)


def _faces(opened: "Networks", folder: Path) -> Iterator[tuple[Any, int]]:
    """Each photo's face as the encoder takes it, and the number of the person whose folder it is in."""
    from nearspan.faces import FaceFinder, choose_subject
    from nearspan.faces.networks.encoder import encoder_input
    from nearspan.faces.registration import registered_landmarks

    albums = defaultdict(list)
    for path in files.wanted(files.find([folder]), vectors=False):
        albums[path.parent].append(path)
    # People with several photos come first, since they give both kinds of pair.
    ordered = sorted(albums.values(), key=lambda album: len(album) < 2)
    chosen = [(path, person) for person, album in enumerate(ordered) for path in album[:MOST_PHOTOS_EACH]][:MOST_PHOTOS]
    finder, skipped = FaceFinder(opened), 0
    with progress("Finding faces", len(chosen)) as report:
        for done, (path, person) in enumerate(chosen):
            report(done)
            try:
                photo = finder.open(path, Limits())
                face = choose_subject(photo.find(), *photo.picture.size)
            except NearspanError:
                skipped += 1
                continue
            yield encoder_input(photo.register(face), registered_landmarks(face)), person
    if skipped:
        warn(f"Left out {counted(skipped, 'photo')}: unreadable, or with no one face that is clearly the subject.")


def _describe_all(in_use: NetworksInUse) -> None:
    _describe(in_use)
    for hand in in_use.hands or ():
        say(f"Hands: {hand.name}, {hand.size / 1e6:.1f} MB, SHA-256 {hand.sha256}.")
    if not in_use.hands:
        say("There are no hand networks, for galleries of kind hand. To add them: nearspan networks fetch hands")
    if one := in_use.liveness:
        say(f"Liveness: {one.name}, {one.size / 1e6:.1f} MB, SHA-256 {one.sha256}.")
    else:
        say("There is no liveness network, so printed photos will pass. To add it: nearspan networks fetch liveness")


def _describe(in_use: NetworksInUse) -> None:
    if in_use.detector is None or in_use.encoder is None:
        say("There are no networks, so the cascades and texture are in use. To add them: nearspan networks fetch")
        return
    roles = {"detector": in_use.detector, "encoder": in_use.encoder}
    rows = [(role, one.name, one.licence, f"{one.size / 1e6:.1f}", one.sha256) for role, one in roles.items()]
    table(("role", "network", "licence", "MB>", "sha-256"), rows)
    say(f"Fingerprint: {in_use.fingerprint}. The encoder's input is scaled to {in_use.encoder.scaling}.")
    if (figures := in_use.encoder.figures) is None:
        say("Nobody has measured this encoder, so thresholds are cautious. Run `nearspan networks calibrate PHOTOS`.")
        return
    measured = f"measured on {figures.photos:,} photos of {figures.people:,} people"
    say(f"Cosines of two photos, {measured if figures.people else 'assumed and not measured'}:")
    say(f"  one person        {figures.genuine_mean:.3f} ± {figures.genuine_deviation:.3f}")
    say(f"  different people  {figures.impostor_mean:.3f} ± {figures.impostor_deviation:.3f}")
    for rate, cosine in figures.cosines.items():
        say(f"  {f'{100 * float(rate):g}% of these':<17} {cosine:.3f} or more")
