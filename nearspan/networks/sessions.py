"""A network's file, and the onnxruntime session that is made from it when it is first run."""

import hashlib
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from nearspan.core.memory import return_freed_memory
from nearspan.errors import NearspanError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

ERRORS_ONLY = 3  # onnxruntime's log level


class BadNetworks(NearspanError):
    code, title = "bad_networks", "The networks cannot be used"


@dataclass(frozen=True)
class NetworkFile:
    path: Path
    sha256: str
    size: int

    @classmethod
    def at(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                return cls(path, hashlib.file_digest(file, "sha256").hexdigest(), file.tell())
        except OSError as error:
            raise BadNetworks(f"{path} cannot be read: {error.strerror}.") from error

    def read(self) -> bytes:
        """The bytes that the checksum was taken of. Others would give embeddings under the wrong fingerprint."""
        try:
            data = self.path.read_bytes()
        except OSError:
            data = b""
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise BadNetworks(f"{self.path} has changed or gone since it was opened. Start nearspan again.")
        return data

    def refusal(self, finding: str) -> BadNetworks:
        return BadNetworks(f"{self.path} {finding}. Replace it, or run `nearspan networks fetch --force`.")


class Session:
    """Runs one graph on the calling thread, from any number of threads. `prepare` turns the file into that graph."""

    def __init__(self, file: NetworkFile, prepare: Callable[[NetworkFile], bytes]) -> None:
        self._file, self._prepare = file, prepare
        # By process: a forked child can use neither its parent's session nor a lock that may have been held.
        self._locks: dict[int, threading.Lock] = {}
        self._loaded: dict[int, tuple[InferenceSession, str]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Session, (self._file, self._prepare)

    @property
    def loaded(self) -> bool:
        return os.getpid() in self._loaded

    def run(self, batch: NDArray[np.float32], outputs: list[str] | None = None) -> list[NDArray[np.float32]]:
        session, input_name = self._loaded.get(os.getpid()) or self._load()
        return session.run(outputs, {input_name: batch})

    def _load(self) -> tuple["InferenceSession", str]:
        import onnxruntime

        process = os.getpid()
        with self._locks.setdefault(process, threading.Lock()):
            if process not in self._loaded:
                onnxruntime.disable_telemetry_events()  # For a program that imported it before nearspan.
                options = onnxruntime.SessionOptions()
                # Requests already run side by side, and a pool of threads for each would only spin.
                options.intra_op_num_threads = options.inter_op_num_threads = 1
                options.enable_mem_pattern = False  # It would keep a plan for every size of picture.
                options.log_severity_level = ERRORS_ONLY
                graph = self._prepare(self._file)
                try:
                    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
                except Exception as error:  # Its errors share no base class.
                    raise self._file.refusal(f"cannot be run by onnxruntime ({error})") from error
                # It keeps a copy of the whole file, only to start again on another provider.
                session.disable_fallback()
                session._model_bytes = None
                self._loaded[process] = session, session.get_inputs()[0].name
                del graph
                return_freed_memory()  # Loading makes several copies of the weights.
            return self._loaded[process]
