"""The networks that `nearspan networks fetch` gets, in sets. A folder may hold any of the sets."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Published:
    name: str
    licence: str
    address: str  # A whole URL, or a path on Hugging Face's hub.
    sha256: str


@dataclass(frozen=True)
class NetworkSet:
    """Networks that work only together, and depend on no other set."""

    name: str
    files: Mapping[str, Published]  # by their names in the folder
    loss: str  # What happens without them.


YUNET = Published(
    "YuNet 2023mar",
    "MIT",
    "opencv/face_detection_yunet/resolve/main/face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
SFACE = Published(
    "SFace 2021dec",
    "Apache-2.0",
    "opencv/face_recognition_sface/resolve/main/face_recognition_sface_2021dec.onnx",
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
)
FACES = NetworkSet("faces", {"detector.onnx": YUNET, "encoder.onnx": SFACE}, "few people are recognised from one photo")

MINIFASNET = Published(
    "MiniFASNetV2",
    "Apache-2.0",
    "yakhyo/uniface-weights/resolve/main/minifasnet_v2.onnx",
    "b32929adc2d9c34b9486f8c4c7bc97c1b69bc0ea9befefc380e4faae4e463907",
)
LIVENESS = NetworkSet("liveness", {"liveness.onnx": MINIFASNET}, "a printed photo passes for the person")

PALM_DETECTOR = Published(
    "MediaPipe palm detection, full",
    "Apache-2.0",
    "https://storage.googleapis.com/mediapipe-assets/palm_detection_full.tflite?generation=1662745358034050",
    "1b14e9422c6ad006cde6581a46c8b90dd573c07ab7f3934b5589e7cea3f89a54",
)
HAND_LANDMARKS = Published(
    "MediaPipe hand landmarks, full",
    "Apache-2.0",
    "https://storage.googleapis.com/mediapipe-assets/hand_landmark_full.tflite?generation=1661875760968579",
    "11c272b891e1a99ab034208e23937a8008388cf11ed2a9d776ed3d01d0ba00e3",
)
HANDS = NetworkSet(
    "hands",
    {"hand_detector.tflite": PALM_DETECTOR, "hand_landmarks.tflite": HAND_LANDMARKS},
    "there can be no gallery of kind hand",
)

SETS = {networks.name: networks for networks in (FACES, LIVENESS, HANDS)}
