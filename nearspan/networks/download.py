"""Downloading the published networks into a folder."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from urllib.parse import urljoin

import httpx
from socksio import SOCKSError

from nearspan.errors import NearspanError
from nearspan.networks.folder import drafts_in
from nearspan.networks.network_file import NetworkFile
from nearspan.networks.published import NetworkSet, Published

HUB = "https://huggingface.co"
PATIENCE = httpx.Timeout(30, connect=5)
LARGEST_FILE = 256 * 2**20

Progress = Callable[[str, int | None], AbstractContextManager[Callable[[float], None]]]
"""Given a download's name and length, gives what to report the bytes so far to."""


class CannotFetch(NearspanError):
    code, title = "cannot_fetch", "The networks cannot be downloaded"


def fetch(networks: NetworkSet, folder: Path, progress: Progress, force: bool = False) -> None:
    """Add what a folder lacks of a set, or with `force` replace other files too. A failure changes no file."""
    if wanted := {name: one for name, one in networks.files.items() if _needed(folder / name, one, force)}:
        with drafts_in(folder) as drafts:
            for name, network in wanted.items():
                _download(network, drafts / name, progress)


def _needed(path: Path, network: Published, force: bool) -> bool:
    return not path.exists() or (force and NetworkFile.at(path).sha256 != network.sha256)


def _download(network: Published, target: Path, progress: Progress) -> None:
    # The variables are those that Hugging Face's own client reads, so a mirror that is set up for it serves here too.
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise CannotFetch(f"{network.name} was not downloaded, since HF_HUB_OFFLINE is set")
    hub = (os.environ.get("HF_ENDPOINT") or HUB).rstrip("/")
    address = urljoin(f"{hub}/", network.address)
    try:
        with httpx.stream("GET", address, follow_redirects=True, timeout=PATIENCE) as response:
            if not response.is_success:
                raise CannotFetch(f"{response.url.host} answered {response.status_code} for {network.name}")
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
    except (httpx.HTTPError, httpx.InvalidURL, SOCKSError, ValueError) as error:  # ValueError: an unknown kind of proxy
        raise CannotFetch(f"{network.name} cannot be downloaded ({str(error) or type(error).__name__})") from error
    if NetworkFile.at(target).sha256 != network.sha256:
        raise CannotFetch(f"What was sent as {network.name} has the wrong checksum, and was not kept")
