"""Takes a host, a port and a key, calls each function of CompreFace's Python SDK, and prints the answers."""

import json
import sys

from compreface import CompreFace

host, port, key = sys.argv[1:]
server = CompreFace(host, port, {"det_prob_threshold": 0.8})
recognition = server.init_face_recognition(key)
faces, subjects = recognition.get_face_collection(), recognition.get_subjects()
added = [faces.add("ann.jpg", "ann"), faces.add("bob.jpg", "bob")]
options = {"limit": 0, "prediction_count": 2, "face_plugins": "age,landmarks", "status": True}
answers = {
    "added": added,
    "listed": faces.list(),
    "recognized": recognition.recognize("probe.jpg", options),
    "verified": faces.verify("probe.jpg", added[0]["image_id"]),
    "compared": server.init_face_verification(key).verify("ann.jpg", "probe.jpg"),
    "detected": server.init_face_detection(key).detect("probe.jpg"),
    "changed": [
        faces.delete(added[1]["image_id"]),
        faces.delete_all("ann"),
        subjects.add("cy"),
        subjects.update("cy", "di"),
    ],
    "subjects": subjects.list(),
    "emptied": [subjects.delete("di"), subjects.delete_all()],
}
print(json.dumps(answers))
