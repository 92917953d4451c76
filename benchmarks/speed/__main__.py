"""nearspan and its peers side by side: in turns, on the same data and cores, with the accuracy of each."""

from benchmarks.harness.parts import run_parts
from benchmarks.speed.knuckles import busy, classifying, clients, footprint, importing, training
from benchmarks.speed.large import large

if __name__ == "__main__":
    run_parts(__doc__, (classifying, clients, training, importing, busy, footprint, large))
