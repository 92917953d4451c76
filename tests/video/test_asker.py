"""The queue of passages, before a stand-in server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nearspan import Client
from nearspan.video.asker import Asker, Enquiry
from nearspan.video.cameras import Camera
from nearspan.video.tracks import TrackedPassage

RESULT = {"index": 0, "filename": None, "box": None, "subject": "Ada", "candidates": [], "error": None}


def asked(passages, replies):
    """Each request's path, the answers and the reports, from a server that gives these replies in turn."""
    paths, answers, reports = [], [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            reply = replies[len(paths)]
            paths.append(self.path)
            self.send_response(reply.get("status", 200))
            self.end_headers()
            body = reply if "status" in reply else {"model": 1, "threshold": 4.0, "results": [reply]}
            self.wfile.write(json.dumps(body).encode())

    enquiry = Enquiry(Camera("door", "0", "staff"), True, answers.append, reports.append)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with (
            Client(f"http://127.0.0.1:{server.server_port}", "key", retries=0) as client,
            Asker(client, enquiry, threading.Event()) as asker,
        ):
            asker.add(passages)
        server.shutdown()
    return paths, answers, reports


@pytest.mark.parametrize(("status", "code"), [(503, "retraining"), (409, "no_networks")])
def test_passages_wait_while_a_gallery_cannot_answer_and_each_cause_is_said(status, code):
    refusals = [{"status": 503, "title": "", "code": "storage_unavailable", "detail": "No disk."}]
    refusals += [{"status": status, "title": "", "code": code, "detail": "Not now."}] * 2
    passages = [TrackedPassage(seconds, seconds + 1, [b"picture"]) for seconds in (10, 20, 30)]
    _, answers, reports = asked(passages, refusals + [RESULT] * 3)
    assert [(one.first_seen.timestamp(), one.result.subject) for one in answers] == [(s, "Ada") for s in (10, 20, 30)]
    assert reports == [
        "No disk. Passages are kept until the server is back.",
        "Not now. Passages are kept until the server is back.",
        "The server is back.",
    ]


@pytest.mark.parametrize(("recorded", "continued"), [(True, [False, True]), (False, [False])])
def test_only_a_passage_that_was_recorded_is_continued_and_it_is_answered_once(recorded, continued):
    early = TrackedPassage(10, 11, [b"picture"])
    paths, answers, _ = asked(
        [early, TrackedPassage(10, 30, early.pictures, early)], [{**RESULT, "recorded": recorded}] * 2
    )
    assert ["continued=true" in path for path in paths] == continued and len(answers) == 1
