"""The queue of passages, before a stand-in server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nearspan import Client
from nearspan.video.asker import Asker, Enquiry
from nearspan.video.cameras import Camera
from nearspan.video.tracks import Passage

RESULT = {"index": 0, "filename": None, "box": None, "subject": "Ada", "candidates": [], "error": None}


@pytest.mark.parametrize(("status", "code"), [(503, "retraining"), (409, "no_networks")])
def test_passages_wait_while_a_gallery_cannot_answer(status, code):
    refusals, answers, reports = [{"status": status, "title": "", "code": code, "detail": "Not now."}] * 2, [], []
    refusals.append({"status": 503, "title": "", "code": "storage_unavailable", "detail": "No disk."})

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            body = refusals.pop() if refusals else {"model": 1, "threshold": 4.0, "results": [RESULT]}
            self.send_response(body.get("status", 200))
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    enquiry = Enquiry(Camera("door", "0", "staff"), True, answers.append, reports.append)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with (
            Client(f"http://127.0.0.1:{server.server_port}", "key", retries=0) as client,
            Asker(client, enquiry, threading.Event()) as asker,
        ):
            asker.add(Passage(seconds, seconds + 1, [b"picture"]) for seconds in (10, 20, 30))
        server.shutdown()
    assert [(one.first_seen.timestamp(), one.result.subject) for one in answers] == [(s, "Ada") for s in (10, 20, 30)]
    assert reports == [
        "No disk. Passages are kept until the server is back.",
        "Not now. Passages are kept until the server is back.",
        "The server is back.",
    ]
