"""Starting a runner's process."""

import os
import subprocess
import sys
from pathlib import Path

from app.settings import Settings
from nearspan.core.cpu import usable_cores

SETTINGS_VARIABLE = "NEARSPAN_RUNNER_SETTINGS"
THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# -P keeps the working folder off the path, since users have an `app` of their own.
START = f"import sys; sys.path.append({str(Path(__file__).parents[2])!r}); from app.runner import main; main()"


def blas_threads() -> dict[str, str]:
    """The variables that leave one core to the requests. BLAS threads that share a core spin against each other."""
    return dict.fromkeys(THREAD_VARIABLES, str(max(1, usable_cores() - 1)))


def launch_runner(settings: Settings) -> subprocess.Popen[bytes]:
    """It lives only while its standard input stays open. SIGTERM makes it hand its jobs back and leave."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", START],
        stdin=subprocess.PIPE,
        env={**blas_threads(), **os.environ, SETTINGS_VARIABLE: settings.model_dump_json()},
        bufsize=0,
        start_new_session=True,  # Ctrl-C reaches the server alone, which then stops it in good order.
    )
