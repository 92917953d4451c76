"""A TensorFlow Lite network, which LiteRT loads when it is first run."""

import os
from collections import defaultdict
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearspan.networks.sessions import NetworkFile


class LiteSession:
    """Runs one graph on the calling thread, from any number of threads.

    With `reduction`, a convolutional graph takes pictures so many times smaller than those that it was made for.
    """

    def __init__(self, file: NetworkFile, reduction: int = 1) -> None:
        self.file, self._reduction = file, reduction
        # An interpreter serves one thread at a time, and only in the process that made it. So there are as many as
        # have ever run at once.
        self._idle: dict[int, list[Any]] = defaultdict(list)

    def __reduce__(self) -> tuple[Any, ...]:
        return LiteSession, (self.file, self._reduction)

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
            graph = self.file.read()
            interpreter = litert.Interpreter(model_content=graph, num_threads=1)  # This checks the file.
            if self._reduction > 1:
                interpreter = litert.Interpreter(model_content=_reduced(graph, self._reduction), num_threads=1)
                interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], shape)
            interpreter.allocate_tensors()
        except (ValueError, RuntimeError) as error:
            raise self.file.refusal(f"cannot be run by LiteRT ({error})") from error
        first = interpreter.get_input_details()[0]
        if tuple(first["shape"]) != shape:
            raise self.file.refusal(f"does not take an input of the shape {shape}")
        return interpreter, first["index"], [output["index"] for output in interpreter.get_output_details()]


def _reduced(graph: bytes, reduction: int) -> bytes:
    """Only its upsamplings name a size. The rest follows the input's."""
    schema = import_module("ai_edge_litert.schema_py_generated")
    model = schema.Model.GetRootAs(changed := bytearray(graph))
    main = model.Subgraphs(0)
    sizes = {
        main.Tensors(operator.Inputs(1)).Buffer()
        for operator in map(main.Operators, range(main.OperatorsLength()))
        if model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode() == schema.BuiltinOperator.RESIZE_BILINEAR
    }
    for size in sizes:
        model.Buffers(size).DataAsNumpy().view("<i4")[:] //= reduction
    return bytes(changed)
