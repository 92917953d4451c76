"""A network that onnxruntime loads when it is first run. Its input may have another shape each time."""

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from nearspan.core.memory import return_freed_memory
from nearspan.networks.network_file import BadNetworks, NetworkFile

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

CPU_PROVIDER = "CPUExecutionProvider"
ERRORS_ONLY = 3  # onnxruntime's log level


class Session:
    """Runs one graph on the calling thread, from any number of threads. `prepare` turns the file into that graph."""

    def __init__(
        self, file: NetworkFile, prepare: Callable[[NetworkFile], bytes], provider: str = CPU_PROVIDER
    ) -> None:
        self._file, self._prepare, self._provider = file, prepare, provider
        # By process: a forked child can use neither its parent's session nor a lock that may have been held.
        self._locks: dict[int, threading.Lock] = {}
        self._loaded: dict[int, tuple[InferenceSession, str]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Session, (self._file, self._prepare, self._provider)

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
                    session = onnxruntime.InferenceSession(graph, options, [self._provider])
                except Exception as error:  # Its errors share no base class.
                    raise self._file.refusal(f"cannot be run by onnxruntime ({error})") from error
                if self._provider not in session.get_providers():  # It would go on in silence, on the CPU.
                    raise BadNetworks(f"onnxruntime could not start its {self._provider}. Check the device's driver.")
                # It keeps a copy of the whole file, only to start again on another provider.
                session.disable_fallback()
                session._model_bytes = None
                self._loaded[process] = session, session.get_inputs()[0].name
                del graph
                return_freed_memory()  # Loading makes several copies of the weights.
            return self._loaded[process]
