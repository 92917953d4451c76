"""Downloading the published networks into a folder."""

import os
import tempfile
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

import httpx

from nearspan.errors import NearspanError
from nearspan.faces.networks.figures import Figures
from nearspan.faces.networks.folder import DETECTOR, ENCODER, FIGURES, Networks
from nearspan.faces.networks.published import SFACE, YUNET, Published
from nearspan.networks.sessions import BadNetworks, NetworkFile

HUB = "https://huggingface.co"
PUBLISHED = {DETECTOR: YUNET, ENCODER: SFACE}
PATIENCE = httpx.Timeout(30, connect=5)
LARGEST_FILE = 256 * 2**20

Progress = Callable[[str, int | None], AbstractContextManager[Callable[[float], None]]]
"""Given a download's name and length, gives what to report the bytes so far to."""


class CannotFetch(NearspanError):
    status, code, title = 502, "cannot_fetch", "The face networks cannot be downloaded"


def fetch(
    folder: Path, progress: Progress, force: bool = False, published: Mapping[str, Published] = PUBLISHED
) -> Networks:
    """Add the networks that a folder lacks, or with `force` replace all others too. A failure changes no file."""
    wanted = {name: network for name, network in published.items() if _needed(folder / name, network, force)}
    if wanted:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".fetching-", dir=folder) as drafts:
            for name, network in wanted.items():
                _download(network, Path(drafts, name), progress)
            for name in wanted:
                Path(drafts, name).replace(folder / name)
    figures = published[ENCODER].figures
    if figures and (ENCODER in wanted or (force and not _has_figures(folder))):
        figures.write(folder / FIGURES)
    networks = Networks.open(folder)
    assert networks is not None
    return networks


def _needed(path: Path, network: Published, force: bool) -> bool:
    return not path.exists() or (force and NetworkFile.at(path).sha256 != network.sha256)


def _has_figures(folder: Path) -> bool:
    try:
        return Figures.read(folder / FIGURES) is not None
    except BadNetworks:
        return False


def _download(network: Published, target: Path, progress: Progress) -> None:
    # The variables are those that Hugging Face's own client reads, so a mirror that is set up for it serves here too.
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise CannotFetch(f"{network.name} was not downloaded, since HF_HUB_OFFLINE is set")
    hub = (os.environ.get("HF_ENDPOINT") or HUB).rstrip("/")
    address = f"{hub}/{network.repository}/resolve/main/{network.filename}"
    try:
        with httpx.stream("GET", address, follow_redirects=True, timeout=PATIENCE) as response:
            if not response.is_success:
                raise CannotFetch(f"The hub answered {response.status_code} for {network.name}")
            length = response.headers.get("Content-Length", "")
            with (
                target.open("wb") as file,
                progress(network.name, int(length) if length.isdecimal() else None) as report,
            ):
                for chunk in response.iter_bytes():
                    file.write(chunk)
                    report(file.tell())
                    if file.tell() > LARGEST_FILE:
                        break
                file.flush()
                os.fsync(file.fileno())
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise CannotFetch(f"{network.name} cannot be downloaded ({str(error) or type(error).__name__})") from error
    if NetworkFile.at(target).sha256 != network.sha256:
        raise CannotFetch(f"What the hub sent as {network.name} has the wrong checksum, and was not kept")
