"""Whether the OpenCV that is installed can do the work.

Its four wheels share one folder, so installing or removing a second one overwrites or guts the first.
"""

import threading
from functools import cache
from importlib import metadata
from pathlib import Path

from nearspan.errors import NearspanError

OUR_WHEEL = "opencv-contrib-python-headless"
# OpenCV swaps its own entry in sys.modules while it loads, so a second thread would be handed half of it.
_loading = threading.Lock()


class BrokenOpenCV(NearspanError):
    code, title = "broken_opencv", "OpenCV is not installed properly"


@cache
def require_opencv(cascades: bool) -> None:
    """Raise an error that says how to mend the installation, unless it has what is needed."""
    try:
        with _loading:
            import cv2
    except (ImportError, AttributeError) as error:
        raise _broken(f"cannot be imported ({error})") from error
    if not hasattr(cv2, "warpAffine"):
        raise _broken("is empty")
    folder = getattr(getattr(cv2, "data", None), "haarcascades", None)
    if cascades and not (hasattr(cv2, "CascadeClassifier") and folder and any(Path(folder).glob("haarcascade_*.xml"))):
        raise _broken("lacks the Haar cascades")


def _broken(finding: str) -> BrokenOpenCV:
    wheels = {name for one in metadata.distributions() if (name := one.name or "").startswith("opencv")}
    return BrokenOpenCV(
        f"OpenCV {finding}, as happens where another of its wheels has been installed beside nearspan's. Run "
        f"`pip uninstall -y {' '.join(sorted(wheels or {OUR_WHEEL}))}`, then `pip install '{OUR_WHEEL}!=5.0.*'`, "
        "and start nearspan again."
    )
