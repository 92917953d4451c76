"""ONNX's protobuf messages, and the few helpers that a rewrite needs.

`import onnx` takes most of a second, nearly all of it to register number formats in ml_dtypes, and a server's start and
every job would pay that. So only the package's generated module is loaded.
"""

import importlib.util
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray


def _messages() -> ModuleType:
    package = importlib.util.find_spec("onnx")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'onnx'", name="onnx")
    spec = importlib.util.spec_from_file_location("onnx.onnx_ml_pb2", Path(package.origin).with_name("onnx_ml_pb2.py"))
    assert spec and spec.loader
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


if TYPE_CHECKING:
    from onnx import onnx_ml_pb2 as messages
else:
    messages = _messages()

__all__ = ["floats", "messages", "node", "tensor"]


def floats(weight: messages.TensorProto) -> NDArray[np.float32] | None:
    """A weight's values, if they are 32-bit floats. Raises ValueError where they do not fill its shape."""
    if weight.data_type != messages.TensorProto.FLOAT:
        return None
    values = np.array(weight.float_data, np.float32) if weight.float_data else np.frombuffer(weight.raw_data, "<f4")
    return values.reshape(weight.dims)


def tensor(values: NDArray[np.float32], name: str) -> messages.TensorProto:
    data = values.astype("<f4").tobytes()
    return messages.TensorProto(name=name, dims=values.shape, data_type=messages.TensorProto.FLOAT, raw_data=data)


def node(operator: str, inputs: list[str], *outputs: str, **integers: int | list[int]) -> messages.NodeProto:
    attributes = [_attribute(name, value) for name, value in integers.items()]
    return messages.NodeProto(op_type=operator, input=inputs, output=outputs, attribute=attributes)


def _attribute(name: str, value: int | list[int]) -> messages.AttributeProto:
    if isinstance(value, list):
        return messages.AttributeProto(name=name, type=messages.AttributeProto.INTS, ints=value)
    return messages.AttributeProto(name=name, type=messages.AttributeProto.INT, i=value)
