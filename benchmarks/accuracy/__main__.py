"""How often the service is right, measured over HTTP on public sets."""

from benchmarks.accuracy.awkward import bursts, growth, small, uneven
from benchmarks.accuracy.photos import megapixels, one_person, photos
from benchmarks.accuracy.ranks import default, opencv, presets, spoiled
from benchmarks.accuracy.unknown import claims, non_faces, strangers
from benchmarks.harness.parts import run_parts

RANKS = (presets, default, spoiled)
UNKNOWN = (strangers, claims, non_faces, small, uneven, bursts, growth)
PHOTOS = (photos, one_person, megapixels)

if __name__ == "__main__":
    run_parts(__doc__, (*RANKS, *UNKNOWN, *PHOTOS), optional=(opencv,))
