"""Photos beside OpenCV's own code, and `nearspan watch`, on the networks in NEARSPAN_NETWORKS_DIR."""

from benchmarks.faces.photos import idle, importing, photos
from benchmarks.faces.video import cameras, hour, video
from benchmarks.harness.parts import run_parts

if __name__ == "__main__":
    run_parts(__doc__, (photos, importing, idle, video, cameras), optional=(hour,))
