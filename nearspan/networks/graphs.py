"""Reading and checking an ONNX file.

Importing this loads protobuf, so it is imported where it is needed.
"""

import numpy as np

from nearspan.networks.network_file import NetworkFile
from nearspan.networks.onnx_schema import floats, messages

Shape = tuple[int | None, ...]  # None where a length is left open
SEPARATE_WEIGHTS = 4  # the first IR version in which a weight need not be listed as an input


def parsed(file: NetworkFile) -> messages.ModelProto:
    """The file's model, with its weights no longer listed as inputs, which would stop them from being folded."""
    data = file.read()
    try:
        model = messages.ModelProto.FromString(data)
    except Exception as error:  # protobuf's own, which differs between its implementations
        raise file.refusal("is damaged, or is no ONNX file") from error
    if not (model.graph.node and model.graph.output and model.opset_import):
        raise file.refusal("is damaged, or is no ONNX file")
    if any(weight.data_location == messages.TensorProto.EXTERNAL for weight in model.graph.initializer):
        raise file.refusal("keeps its weights in another file, and must be saved as one")
    weights = {weight.name for weight in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in weights]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    model.ir_version = max(model.ir_version, SEPARATE_WEIGHTS)
    return model


def check(model: messages.ModelProto, file: NetworkFile) -> None:
    """Refuse a graph whose nodes do not fit together, or whose weights are cut short or are not numbers."""
    graph = model.graph
    known = {"", *(value.name for value in graph.input), *(weight.name for weight in graph.initializer)}
    known.update(name for node in graph.node for name in node.output)
    if not known.issuperset(name for node in graph.node for name in node.input):
        raise file.refusal("is damaged: its graph has loose ends")
    try:
        whole = not any(values is not None and np.isnan(values).any() for values in map(floats, graph.initializer))
    except ValueError:
        whole = False
    if not whole:
        raise file.refusal("is damaged: some of its weights are missing or are not numbers")


def input_shape(model: messages.ModelProto) -> Shape | None:
    """The shape of the graph's input, if it has just one, of 32-bit floats."""
    tensors = [value.type.tensor_type for value in model.graph.input]
    if len(tensors) != 1 or tensors[0].elem_type != messages.TensorProto.FLOAT:
        return None
    return _shape(tensors[0])


def output_shape(model: messages.ModelProto) -> Shape:
    """That of the graph's first output."""
    return _shape(model.graph.output[0].type.tensor_type)


def _shape(value: messages.TypeProto.Tensor) -> Shape:
    return tuple(length.dim_value if length.dim_value > 0 else None for length in value.shape.dim)


def open_picture_size(model: messages.ModelProto) -> None:
    """Let a fully convolutional graph take pictures of any height and width."""
    _, _, height, width = model.graph.input[0].type.tensor_type.shape.dim
    height.dim_param, width.dim_param = "height", "width"
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
