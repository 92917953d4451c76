"""The product of a few rows with a large matrix, which is most of a probe's arithmetic.

BLAS first copies the large matrix into panels, which is wasted on so few rows, and takes half as long again over 15
rows as over 16. onnxruntime's kernels do neither, so this product is run as a graph of one node.
"""

import os
from functools import cache
from typing import Any

import numpy as np

from nearspan.core.arrays import Floats

MOST_ROWS = 64
FEWEST_MULTIPLICATIONS = 2**21  # Fewer take less time than the call, and need not load the engine.


def product(few: Floats, many: Floats) -> Floats:
    """`few @ many` for stacks of matrices. Where `many` is a transposed view, the result may be one too."""
    rows = few.shape[1]
    if 1 < rows <= MOST_ROWS and rows * many.size >= FEWEST_MULTIPLICATIONS and few.dtype == many.dtype == np.float32:
        if many.flags.c_contiguous:
            return _multiplied(few, many)
        if many.mT.flags.c_contiguous:
            return _multiplied(many.mT, few.mT).mT
    return few @ many


def _multiplied(left: Floats, right: Floats) -> Floats:
    return _session(os.getpid()).run(["product"], {"left": left, "right": right})[0]


@cache
def _session(process: int) -> Any:
    """A forked child cannot use its parent's."""
    import onnxruntime

    from nearspan.networks.onnx_schema import messages, node

    floats = {"tensor_type": {"elem_type": messages.TensorProto.FLOAT}}
    left, right, result = ({"name": name, "type": floats} for name in ("left", "right", "product"))
    nodes = [node("MatMul", ["left", "right"], "product")]
    graph = {"name": "product", "node": nodes, "input": [left, right], "output": [result]}
    model = messages.ModelProto(ir_version=8, opset_import=[{"version": 13}], graph=graph)
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = options.enable_cpu_mem_arena = False  # Either would keep the largest result's memory.
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
