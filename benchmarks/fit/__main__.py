"""Fits the numbers of the scoring on the public sets, and writes them into nearspan/core/fitted.py.

It starts from the numbers that are there. Every third person of each set is held out. --check reports on those, and
fails if a sort of gallery names clearly more than 2% of them as strangers.
"""

import argparse
import pickle
import re
import subprocess
import sys
from pathlib import Path
from zlib import crc32

from benchmarks.fit import frames, galleries, hands, network
from benchmarks.fit.search import Measured, search
from benchmarks.fit.similarities import Bench
from benchmarks.harness.data import Sets
from benchmarks.harness.report import row, table
from nearspan.core import fitted
from nearspan.core.prior import Prior
from nearspan.faces import FaceFinder, Networks

PROBES = 100  # of members, and of strangers, for each gallery


def measured(sets: Sets, networks: Networks, held_out: bool, cache: Path | None) -> list[Measured]:
    rows, finder = [], FaceFinder(networks)
    for make, bench in ((galleries.without_networks, Bench(FaceFinder())), (galleries.with_networks, Bench(finder))):
        for one in make(sets, finder, held_out):
            title = one.title + (", with networks" if bench.finder.networks else "")
            file = cache and cache / f"{title}, {crc32(b''.join(s.data for s in one.trials[0].members.enrolled))}"
            if file and file.exists():
                matched = pickle.loads(file.read_bytes())
            else:
                matched = [*filter(None, (bench.matched(trial, one.choices, PROBES) for trial in one.trials))]
                if file:
                    file.write_bytes(pickle.dumps(matched))
            rows.append(Measured(title, one.weight, one.claims_last, matched))
    return rows + misjudged(rows)


def misjudged(rows: list[Measured]) -> list[Measured]:
    """A gallery of ten or more must make up for an encoder's wrong figures."""
    chosen = [one for one in rows if "network, 10 × 1" in one.title]
    return [one.misjudged(stretch) for one in chosen for stretch in (0.5, 0.7, 2.5)]


def write() -> None:
    """Put the module's present values into its file."""

    def line(found: re.Match[str]) -> str:
        name, value = found[1], getattr(fitted, found[1])
        if not isinstance(value, Prior):
            return f"{name} = {float(f'{value:.3g}')}"
        return f"{name} = Prior({', '.join(f'{k}={v}' for k, v in value._asdict().items() if v or k == 'mean')})"

    file = Path(fitted.__file__)
    file.write_text(re.sub(r"(?m)^([A-Z_]+) = (?:Prior\([^)]*\)|\S+)", line, file.read_text("utf-8")), "utf-8")
    subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", file], check=True)


def report(title: str, rows: list[Measured]) -> None:
    table(title, "At 1%, in percent.", "Galleries", "Members named", "Strangers named", "False claims", "At 10%")
    for one in rows:
        row(one.title, *(f"{100 * rate:.1f}" for rate in one.rates()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder of the public sets")
    parser.add_argument("--networks", type=Path, help="a folder of face and hand networks, if not the usual one")
    parser.add_argument("--cache", type=Path, help="a folder for the similarities. Empty it when a feature changes")
    parser.add_argument("--check", action="store_true", help="fit nothing, and report on the people who are held out")
    arguments = parser.parse_args()
    if (networks := Networks.open(arguments.networks)) is None:
        parser.error("There are no face networks. Give --networks, or run `nearspan networks fetch`.")
    if arguments.check:
        network.report(arguments.data, networks)
        report("People who were held out", rows := measured(Sets(arguments.data), networks, True, arguments.cache))
        missed = [one.title for one in rows if one.leaks()]
        sys.exit(f"Too many strangers are named in: {'; '.join(missed)}." if missed else 0)
    vars(fitted).update(network.fit(arguments.data, networks))
    vars(fitted).update(hands.fit(arguments.data, networks.folder))
    rows = measured(Sets(arguments.data), networks, False, arguments.cache)
    search(rows)
    vars(fitted).update(frames.fit(rows))
    write()
    report("People who were fitted on", rows)


if __name__ == "__main__":
    main()
