import subprocess
import sys

SCRIPT = """
import sys
from concurrent.futures import ThreadPoolExecutor
from nearspan.faces.opencv import require_opencv

sys.setswitchinterval(1e-6)
with ThreadPoolExecutor(1) as pool:
    loading = pool.submit(require_opencv, cascades=False)
    while not loading.done() and not hasattr(sys.modules.get("cv2"), "warpAffine"):
        pass
    require_opencv(cascades=True)
"""


def test_a_thread_that_needs_opencv_while_another_loads_it_gets_all_of_it():
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
