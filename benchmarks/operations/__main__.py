"""The time of every operation, on small galleries and large, through HTTP, the Python client and the command line."""

from benchmarks.harness.parts import run_parts
from benchmarks.operations.everyday import crops, knuckles, large, photos, small
from benchmarks.operations.variety import classifiers, galleries

if __name__ == "__main__":
    run_parts(__doc__, (small, knuckles, crops, photos, large, classifiers, galleries))
