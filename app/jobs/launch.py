"""Starting a runner's process."""

import os
import subprocess
import sys
from pathlib import Path

from app.settings import Settings

SETTINGS_VARIABLE = "NEARSPAN_RUNNER_SETTINGS"
THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# -P keeps the working folder off the path, since users have an `app` of their own.
START = f"import sys; sys.path.append({str(Path(__file__).parents[2])!r}); from app.runner import main; main()"


def launch_runner(settings: Settings, *arguments: str) -> subprocess.Popen[bytes]:
    """With no argument it takes this machine's jobs; given a job's id and attempt, it runs that one.

    It lives only while its standard input stays open. SIGTERM makes it hand its jobs back and leave.
    """
    # One core is left to the requests. BLAS threads that must share a core spin against each other.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    threads = dict.fromkeys(THREAD_VARIABLES, str(max(1, cores - 1)))
    return subprocess.Popen(
        [sys.executable, "-P", "-c", START, *arguments],
        stdin=subprocess.PIPE,
        env={**threads, **os.environ, SETTINGS_VARIABLE: settings.to_json()},
        bufsize=0,
        start_new_session=True,  # Ctrl-C reaches the server alone, which then stops it in good order.
    )
