"""Checking an ONNX file, and rewriting its graph into an equal one that onnxruntime runs faster.

Importing this loads onnx, so it is imported where it is needed.
"""

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from nearspan.faces.networks.sessions import NetworkFile

Shape = tuple[int | None, ...]  # None where a length is left open
SEPARATE_WEIGHTS = 4  # the first IR version in which a weight need not be listed as an input


def parsed(file: NetworkFile) -> onnx.ModelProto:
    """The file's model, with its weights no longer listed as inputs, which would stop them from being folded."""
    data = file.read()
    try:
        model = onnx.load_model_from_string(data)
    except Exception as error:  # protobuf's own, which differs between its implementations
        raise file.refusal("is damaged, or is no ONNX file") from error
    if not (model.graph.node and model.opset_import):
        raise file.refusal("is damaged, or is no ONNX file")
    if any(weight.data_location == onnx.TensorProto.EXTERNAL for weight in model.graph.initializer):
        raise file.refusal("keeps its weights in another file, and must be saved as one")
    weights = {weight.name for weight in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in weights]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    model.ir_version = max(model.ir_version, SEPARATE_WEIGHTS)
    return model


def input_shape(model: onnx.ModelProto) -> Shape | None:
    """The shape of the graph's input, if it has just one, of 32-bit floats."""
    tensors = [value.type.tensor_type for value in model.graph.input]
    if len(tensors) != 1 or tensors[0].elem_type != onnx.TensorProto.FLOAT:
        return None
    return tuple(length.dim_value if length.dim_value > 0 else None for length in tensors[0].shape.dim)


def open_picture_size(model: onnx.ModelProto) -> None:
    """Let a fully convolutional graph take pictures of any height and width."""
    _, _, height, width = model.graph.input[0].type.tensor_type.shape.dim
    height.dim_param, width.dim_param = "height", "width"
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")


def split_prelus(model: onnx.ModelProto) -> None:
    """Write each PReLU(x) of a feature map as a·x + (1 − a)·relu(x), with 1×1 depthwise convolutions.

    onnxruntime keeps feature maps in a blocked layout that PReLU cannot read, and converts them there and back around
    each one. Convolutions, Relu and Add all stay in that layout.
    """
    graph = model.graph
    weights = {weight.name: weight for weight in graph.initializer}
    channels: dict[str, int] = {}  # of the values that are known to be feature maps
    nodes = []
    for node in graph.node:
        source = node.input[0] if node.input else ""
        if node.op_type == "Conv" and node.input[1] in weights and len(weights[node.input[1]].dims) == 4:
            channels[node.output[0]] = weights[node.input[1]].dims[0]
        elif node.op_type in ("BatchNormalization", "Add") and source in channels:
            channels[node.output[0]] = channels[source]
        if node.op_type == "PRelu" and source in channels and node.input[1] in weights:
            slopes = numpy_helper.to_array(weights[node.input[1]])
            if slopes.dtype == np.float32 and slopes.shape[-3:] == (channels[source], 1, 1):
                nodes += _prelu_as_convolutions(graph, source, slopes.ravel(), node.output[0])
                continue
        nodes.append(node)
    del graph.node[:]
    graph.node.extend(nodes)


def _prelu_as_convolutions(
    graph: onnx.GraphProto, source: str, slopes: NDArray[np.float32], output: str
) -> list[onnx.NodeProto]:
    def scaled(value: str, factors: NDArray[np.float32], name: str) -> onnx.NodeProto:
        graph.initializer.append(numpy_helper.from_array(factors.reshape(-1, 1, 1, 1), f"{name}/factors"))
        return helper.make_node("Conv", [value, f"{name}/factors"], [name], group=len(factors), kernel_shape=[1, 1])

    positive, linear, bent = (f"{output}/{part}" for part in ("positive", "linear", "bent"))
    return [
        helper.make_node("Relu", [source], [positive]),
        scaled(source, slopes, linear),
        scaled(positive, 1 - slopes, bent),
        helper.make_node("Add", [linear, bent], [output]),
    ]
