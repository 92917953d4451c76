"""A network whose input has one shape, which OpenVINO compiles when it is first run.

OpenVINO fuses PReLUs into convolutions, takes pruned layers as they are, and uses bfloat16 where the processor has it.
But each new shape costs it about 10 ms and 3 MB, so a network that takes pictures of any size is a `Session`.
"""

import os
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from nearspan.core.memory import return_freed_memory
from nearspan.networks.network_file import NetworkFile

if TYPE_CHECKING:
    from openvino import Core, InferRequest, Model

CPU = "CPU"
CONVERTER = "openvino.tools.ovc"
# Requests already run side by side, so each runs on the thread that asks.
ON_THE_CALLING_THREAD = {"NUM_STREAMS": "0", "INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
# OpenVINO's bindings deadlock where two threads make the first call of one function. So a graph is compiled and first
# run under a lock, of which each process has its own: a parent's may have been held when it forked.
_loading: dict[int, threading.Lock] = {}


@cache
def engine() -> "Core":
    """OpenVINO, without its converter of models, which reports to its makers as soon as it is imported."""
    is_hidden = sys.modules.setdefault(CONVERTER, None) is None  # type: ignore[arg-type]
    try:
        import openvino
    finally:
        if is_hidden:
            del sys.modules[CONVERTER]
    return openvino.Core()


@dataclass(frozen=True, eq=False)
class Compiled:
    """Runs an ONNX or TensorFlow Lite file from any number of threads."""

    file: NetworkFile
    device: str = CPU
    is_exact: bool = False  # in float32, even where bfloat16 would be twice as fast
    adapt: Callable[["Model"], None] | None = None  # changes the graph before it is compiled
    # A compiled graph serves one thread at a time, and only in the process that made it. So there are as many as have
    # ever run at once. Each holds on to the weights that it was compiled from, and so all are compiled from one model.
    _models: dict[int, "Model"] = field(default_factory=dict)
    _idle: dict[int, list["InferRequest"]] = field(default_factory=lambda: defaultdict(list))

    def __reduce__(self) -> tuple[Any, ...]:
        return Compiled, (self.file, self.device, self.is_exact, self.adapt)

    @property
    def loaded(self) -> bool:
        return os.getpid() in self._idle

    def run(self, batch: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        idle = self._idle[os.getpid()]
        try:
            request = idle.pop()
        except IndexError:
            with _loading.setdefault(os.getpid(), threading.Lock()):
                _outputs(request := self._compile(batch.shape), batch)
            return_freed_memory()  # Compiling makes several copies of the weights.
        outputs = _outputs(request, batch)
        idle.append(request)
        return outputs

    def _compile(self, shape: tuple[int, ...]) -> "InferRequest":
        core = engine()
        # Its own choice on ARM and on a GPU is float16, in which a network's sums can overflow.
        has_bf16 = "BF16" in core.get_property(self.device, "OPTIMIZATION_CAPABILITIES")
        precision = "bf16" if has_bf16 and not self.is_exact else "f32"
        options = {"INFERENCE_PRECISION_HINT": precision} | (ON_THE_CALLING_THREAD if self.device == CPU else {})
        self.file.read()  # It reads TensorFlow Lite only from a path, so the checksum is checked beforehand.
        try:
            if (model := self._models.get(os.getpid())) is None:
                model = core.read_model(self.file.path)
                if self.adapt:
                    self.adapt(model)
                model.reshape(list(shape))
                self._models[os.getpid()] = model
            return core.compile_model(model, self.device, options).create_infer_request()
        except Exception as error:  # Its errors share no base class.
            raise self.file.refusal(f"cannot be run by OpenVINO with an input of the shape {shape}") from error


def _outputs(request: "InferRequest", batch: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    request.get_input_tensor().data[:] = batch
    return list(request.infer().values())
