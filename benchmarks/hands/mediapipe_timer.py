"""Run by the Python that has MediaPipe. For each path on its input, it prints the seconds and the CPU's seconds."""

import sys
import time
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np

if __name__ == "__main__":
    cv2.setNumThreads(1)
    hands = import_module("mediapipe").solutions.hands.Hands(static_image_mode=True)
    for line in sys.stdin:
        data = np.frombuffer(Path(line.rstrip("\n")).read_bytes(), np.uint8)
        started = time.perf_counter(), time.process_time()
        hands.process(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))
        print(time.perf_counter() - started[0], time.process_time() - started[1], flush=True)
