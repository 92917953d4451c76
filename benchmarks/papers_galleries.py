"""Make the galleries that docs/papers.md's `nearspan evaluate` lines use, on the server that NEARSPAN_URL names.

python -m benchmarks.papers_galleries DATA [GALLERY ...]
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.harness.data import Sample, archive
from benchmarks.papers_data import yale_subsets
from nearspan import Client
from nearspan.core.domain import Kind


def _pictures(pattern: str, data: Path, wanted: Callable[[str], bool] = bool) -> bytes | None:
    paths = [path for path in sorted(data.glob(pattern)) if wanted(path.stem)]
    samples = [Sample(path.parent.name, path.name, path.read_bytes()) for path in paths]
    return archive("image", samples) if samples else None


def _yale_subset(subset: int, data: Path) -> bytes | None:
    return _pictures("yaleb/*/*", data, lambda name: yale_subsets([name])[0] == subset)


def _usps(data: Path) -> bytes | None:
    return file.read_bytes() if (file := data / "usps.npz").exists() else None


GALLERIES: dict[str, tuple[Kind, Callable[[Path], bytes | None]]] = {
    "yale": ("face_crop", partial(_pictures, "yaleb/*/*")),
    **{f"yale{subset}": ("face_crop", partial(_yale_subset, subset)) for subset in range(1, 6)},
    "yale-frontal": ("face_crop", partial(_pictures, "yaleb/*/*A+000E+00*")),
    "right-index": ("knuckle", partial(_pictures, "knuckles/*right index/*")),
    "usps": ("vector", _usps),
    "ar": ("face_crop", partial(_pictures, "ar/*/*")),
    "cuhk-photos": ("face_crop", partial(_pictures, "sketches/*/photo*")),
    "cuhk-sketches": ("face_crop", partial(_pictures, "sketches/*/sketch*")),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("galleries", nargs="*", metavar="GALLERY", help=f"some of {', '.join(GALLERIES)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.galleries) - GALLERIES.keys():
        parser.error(f"there is no gallery {min(unknown)}")
    with Client() as client:
        for name in arguments.galleries or GALLERIES:
            kind, read = GALLERIES[name]
            if (packed := read(arguments.data)) is None:
                print(f"{name}: its set is not in {arguments.data}")
                continue
            client.create_gallery(name, kind, exist_ok=True)
            imported = client.import_archive(name, packed)
            print(f"{name}: {imported.enrolled:,} enrolled, {imported.failed_count} failed")


if __name__ == "__main__":
    main()
