"""A TensorFlow Lite network, which LiteRT loads when it is first run."""

import os
from collections import defaultdict
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearspan.networks.sessions import NetworkFile


class LiteSession:
    """Runs one graph on the calling thread, from any number of threads."""

    def __init__(self, file: NetworkFile) -> None:
        self.file = file
        # An interpreter serves one thread at a time, and only in the process that made it. So there are as many as
        # have ever run at once.
        self._idle: dict[int, list[Any]] = defaultdict(list)

    def __reduce__(self) -> tuple[Any, ...]:
        return LiteSession, (self.file,)

    def run(self, batch: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        idle = self._idle[os.getpid()]
        try:
            loaded = idle.pop()
        except IndexError:
            loaded = self._load(batch.shape)
        interpreter, first, outputs = loaded
        interpreter.set_tensor(first, batch)
        interpreter.invoke()
        results = [interpreter.get_tensor(output) for output in outputs]
        idle.append(loaded)
        return results

    def _load(self, shape: tuple[int, ...]) -> tuple[Any, int, list[int]]:
        litert = import_module("ai_edge_litert.interpreter")  # It has no types, and some machines have no build.

        try:
            interpreter = litert.Interpreter(model_content=self.file.read(), num_threads=1)
            interpreter.allocate_tensors()
        except (ValueError, RuntimeError) as error:
            raise self.file.refusal(f"cannot be run by LiteRT ({error})") from error
        first = interpreter.get_input_details()[0]
        if tuple(first["shape"]) != shape:
            raise self.file.refusal(f"does not take an input of the shape {shape}")
        return interpreter, first["index"], [output["index"] for output in interpreter.get_output_details()]
