"""Finding faces with OpenCV's cascades."""

from pathlib import Path

import numpy as np
from PIL import Image

from app.imaging.faces.face import Face

WINDOW = 20


def find_faces(picture: Image.Image, min_face: float | None = None, max_faces: int | None = None) -> list[Face]:
    """The faces in an upright picture, the most prominent first. `min_face` is in this picture's pixels."""
    import cv2
    import cv2.data

    step = max(max(picture.size) / 400, 1.0)
    size = max(round(picture.width / step), 1), max(round(picture.height / step), 1)
    grey = np.asarray(picture.convert("L").resize(size, Image.Resampling.BILINEAR))
    cascade = cv2.CascadeClassifier(str(Path(cv2.data.haarcascades) / "haarcascade_frontalface_alt2.xml"))
    boxes = cascade.detectMultiScale(grey, 1.2, 2)
    faces = [Face(float(x + w / 2), float(y + h / 2), float(w)).moved(step) for x, y, w, h in boxes]
    faces = [face for face in faces if face.size >= (min_face or 0)]
    return sorted(faces, key=lambda face: -face.prominence)[:max_faces]
