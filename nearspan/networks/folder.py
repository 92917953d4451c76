"""The folder that holds the networks."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nearspan.networks.network_file import BadNetworks, NetworkFile
from nearspan.networks.published import SETS, NetworkSet

Folder = str | os.PathLike[str]


def networks_folder(chosen: Folder | None = None) -> Path:
    """The chosen folder, or else NEARSPAN_NETWORKS_DIR, or else one in the user's cache."""
    if chosen := chosen or os.environ.get("NEARSPAN_NETWORKS_DIR", "").strip():
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_cache_path

    return user_cache_path("nearspan", appauthor=False) / "networks"


def files_of(networks: NetworkSet, folder: Path) -> list[NetworkFile]:
    """A set's files, in its order, or none. Part of a set is refused, and so is a folder of only misnamed networks."""
    try:
        names = {path.name for path in folder.iterdir() if path.suffix in (".onnx", ".tflite")}
    except FileNotFoundError:
        return []
    except OSError as error:
        raise BadNetworks(f"The networks' folder {folder} cannot be read: {error.strerror}.") from error
    missing = [name for name in networks.files if name not in names]
    all_misnamed = names and not any(names & known.files.keys() for known in SETS.values())
    if missing and (all_misnamed or len(missing) < len(networks.files)):
        raise BadNetworks(
            f"{folder} has {', '.join(sorted(names))} but no {' and no '.join(missing)}. "
            "Add what is missing under that name, run `nearspan networks fetch`, or empty the folder."
        )
    return [] if missing else [NetworkFile.at(folder / name) for name in networks.files]


@contextmanager
def drafts_in(folder: Path) -> Iterator[Path]:
    """Where to write files, which all move into the folder once the block has succeeded."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        temporary = tempfile.TemporaryDirectory(prefix=".drafts-", dir=folder)
    except OSError as error:
        raise BadNetworks(
            f"The networks' folder {folder} cannot be written: {error.strerror}. "
            "Make it writable, or name another in NEARSPAN_NETWORKS_DIR."
        ) from error
    with temporary as drafts:
        yield Path(drafts)
        for draft in sorted(Path(drafts).iterdir()):
            draft.replace(folder / draft.name)
