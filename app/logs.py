"""Logs as one JSON object a line, on standard error. They hold no picture, key or subject's name."""

import logging
import os
import traceback
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

STDERR = 2
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
STANDARD = {*logging.makeLogRecord({}).__dict__, "message", "color_message"}


def write(level: str, message: str, facts: Mapping[str, object]) -> None:
    """Log one line. Each request's line comes straight here, since `logging` would triple its cost."""
    line = {"time": datetime.now(UTC), "level": level, "message": message, **facts}
    if current := request_id.get():
        line["request_id"] = current
    with suppress(OSError, orjson.JSONEncodeError):  # A log that cannot be written fails no request.
        os.write(STDERR, orjson.dumps(line, default=str, option=orjson.OPT_APPEND_NEWLINE))


class JsonLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        facts = {name: value for name, value in vars(record).items() if name not in STANDARD}
        if record.exc_info and record.exc_info[0]:
            # An exception's own text may quote a name or a file, so only its type and place are logged.
            facts["exception"] = record.exc_info[0].__name__
            facts["stack"] = [f"{f.filename}:{f.lineno} {f.name}" for f in traceback.extract_tb(record.exc_info[2])]
        write(record.levelname.lower(), record.getMessage(), facts)


def configure_logs() -> None:
    handler = JsonLines()
    for name in ("nearspan", "uvicorn"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)
    # uvicorn's own access log prints paths, which hold subjects' names.
    access = logging.getLogger("uvicorn.access")
    access.handlers, access.propagate = [], False
