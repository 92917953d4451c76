"""Checking an ONNX file, and rewriting its graph into an equal one that onnxruntime runs faster.

Importing this loads protobuf, so it is imported where it is needed.
"""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from nearspan.networks import onnx_schema
from nearspan.networks.onnx_schema import floats, messages, tensor
from nearspan.networks.sessions import NetworkFile

Shape = tuple[int | None, ...]  # None where a length is left open
Weights = dict[str, messages.TensorProto]
LEAST_SLOPE, LEAST_WEIGHT = 1e-8, 1e-30  # Both are far below what a float32 sum resolves.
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


def split_prelus(model: messages.ModelProto) -> None:
    """Write each PReLU(x) of a feature map as a·(x + (1/a − 1)·relu(x)), scaling by 1×1 depthwise convolutions.

    onnxruntime keeps feature maps in a blocked layout that PReLU cannot read, and converts them there and back around
    each one. Convolutions, Relu and Add all stay in that layout. Where one convolution reads the result, the factor a
    goes into its weights, and costs nothing.
    """
    graph = model.graph
    weights = {weight.name: weight for weight in graph.initializer}
    readers = readers_of(graph)
    channels: dict[str, int] = {}  # of the values that are known to be feature maps
    nodes = []
    for node in graph.node:
        source, output = node.input[0] if node.input else "", node.output[0]
        if is_convolution(node, weights):
            channels[output] = weights[node.input[1]].dims[0]
        elif node.op_type in ("BatchNormalization", "Add") and source in channels:
            channels[output] = channels[source]
        slopes = slopes_of(node, weights, channels.get(source))
        if slopes is None:
            nodes.append(node)
            continue
        positive, bent, unscaled = (f"{output}/{part}" for part in ("positive", "bent", "unscaled"))
        nodes += [
            onnx_schema.node("Relu", [source], positive),
            _scaling(graph, positive, np.reciprocal(slopes) - np.float32(1), bent),
            onnx_schema.node("Add", [bent, source], unscaled),
        ]
        inside = output not in (value.name for value in graph.output)
        if inside and len(readers[output]) == 1 and is_convolution(reader := readers[output][0], weights):
            kernel = floats(weights[reader.input[1]])
            assert kernel is not None, "a convolution's kernel has the type of its input"
            kernel = _with_inputs_scaled(kernel, slopes)
            reader.input[:2] = unscaled, f"{output}/kernel"
            weights[reader.input[1]] = tensor(kernel, reader.input[1])
            graph.initializer.append(weights[reader.input[1]])
        else:
            nodes.append(_scaling(graph, unscaled, slopes, output))
    del graph.node[:]
    graph.node.extend(nodes)
    drop_unread_weights(graph)


def readers_of(graph: messages.GraphProto) -> defaultdict[str, list[messages.NodeProto]]:
    """The nodes that take each value as an input."""
    readers = defaultdict(list)
    for node in graph.node:
        for name in node.input:
            readers[name].append(node)
    return readers


def drop_unread_weights(graph: messages.GraphProto) -> None:
    """Those that a rewrite has replaced. A branch of a graph may read any weight, so there they all stay."""
    if any(attribute.HasField("g") for node in graph.node for attribute in node.attribute):
        return
    read = readers_of(graph)
    for place in reversed(range(len(graph.initializer))):
        if graph.initializer[place].name not in read:
            del graph.initializer[place]


def is_convolution(node: messages.NodeProto, weights: Weights) -> bool:
    return node.op_type == "Conv" and node.input[1] in weights and len(weights[node.input[1]].dims) == 4


def slopes_of(node: messages.NodeProto, weights: Weights, channels: int | None) -> NDArray[np.float32] | None:
    """Those of a PReLU that has one for each channel, and None for any other node."""
    if node.op_type != "PRelu" or node.input[1] not in weights:
        return None
    slopes = floats(weights[node.input[1]])
    if slopes is None or slopes.shape[-3:] != (channels, 1, 1):
        return None
    return np.where(np.abs(slopes) < LEAST_SLOPE, np.float32(LEAST_SLOPE), slopes).ravel()


def _scaling(graph: messages.GraphProto, source: str, factors: NDArray[np.float32], output: str) -> messages.NodeProto:
    graph.initializer.append(tensor(factors.reshape(-1, 1, 1, 1), f"{output}/factors"))
    return onnx_schema.node("Conv", [source, f"{output}/factors"], output, group=len(factors))


def _with_inputs_scaled(kernel: NDArray[np.float32], factors: NDArray[np.float32]) -> NDArray[np.float32]:
    """The kernel (outputs, inputs of a group, height, width) that acts as if each input channel had been scaled."""
    by_group = factors.reshape(-1, kernel.shape[1])
    scaled = kernel * by_group.repeat(len(kernel) // len(by_group), axis=0)[:, :, None, None]
    # Dead channels have weights so small that scaling would make them subnormal, which processors are slow with.
    return np.where(np.abs(scaled) < LEAST_WEIGHT, np.float32(0), scaled)
