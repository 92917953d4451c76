"""Running a detector's heads side by side, as one.

Each of YuNet's four heads is a convolution to a few channels, and then a depthwise one. onnxruntime works in blocks of
8 or 16 channels, so one head of 16 costs no more than each of the four does alone. That saves a tenth of a scan.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from nearspan.networks import onnx_schema
from nearspan.networks.onnx_schema import floats, messages, tensor

Weights = dict[str, messages.TensorProto]
LAST_OPSET = 12  # Later ones give Split its lengths in another way.


class Head(NamedTuple):
    dense: messages.NodeProto
    depthwise: messages.NodeProto


def join_heads(model: messages.ModelProto) -> None:
    """Join the heads that read one feature map in the same way. The graph's outputs stay as they are."""
    if any(opset.version > LAST_OPSET for opset in model.opset_import if not opset.domain):
        return
    graph = model.graph
    weights = {weight.name: weight for weight in graph.initializer}
    replaced: dict[str, list[messages.NodeProto]] = {}  # by a node's first output
    for heads in _alike_heads(graph, weights):
        replaced |= {node.output[0]: [] for head in heads for node in head}
        replaced[heads[0].dense.output[0]] = _joined(graph, weights, heads)
    nodes = [new for node in graph.node for new in replaced.get(node.output[0], [node])]
    del graph.node[:]
    graph.node.extend(nodes)
    _drop_unread_weights(graph)


def _alike_heads(graph: messages.GraphProto, weights: Weights) -> list[list[Head]]:
    def is_biased_convolution(node: messages.NodeProto) -> bool:
        return node.op_type == "Conv" and len(node.input) == 3 and all(name in weights for name in node.input[1:])

    readers, outputs, groups = _readers_of(graph), {value.name for value in graph.output}, defaultdict(list)
    for dense in filter(is_biased_convolution, graph.node):
        following = readers[dense.output[0]]
        if len(following) != 1 or dense.output[0] in outputs or not is_biased_convolution(following[0]):
            continue
        head = Head(dense, following[0])
        dense_shape, depthwise_shape = (tuple(weights[node.input[1]].dims) for node in head)
        if _groups(dense) == 1 and depthwise_shape[:2] == (dense_shape[0], 1):
            settings = [[one.SerializeToString() for one in node.attribute if one.name != "group"] for node in head]
            groups[dense.input[0], dense_shape[1:], depthwise_shape[1:], *map(tuple, settings)].append(head)
    return [heads for heads in groups.values() if len(heads) > 1]


def _groups(convolution: messages.NodeProto) -> int:
    return next((attribute.i for attribute in convolution.attribute if attribute.name == "group"), 1)


def _joined(graph: messages.GraphProto, weights: Weights, heads: list[Head]) -> list[messages.NodeProto]:
    widths = [weights[head.dense.input[1]].dims[0] for head in heads]
    source, nodes = heads[0].dense.input[0], []
    for layers, groups in zip(zip(*heads, strict=True), (1, sum(widths)), strict=True):
        output = f"{layers[0].output[0]}/joined"
        names = [f"{output}/kernel", f"{output}/bias"]
        for place, name in enumerate(names, 1):
            parts = [part for layer in layers if (part := floats(weights[layer.input[place]])) is not None]
            graph.initializer.append(tensor(np.concatenate(parts), name))
        nodes.append(joined := onnx_schema.node("Conv", [source, *names], output, group=groups))
        joined.attribute.extend(attribute for attribute in layers[0].attribute if attribute.name != "group")
        source = output
    return [
        *nodes,
        onnx_schema.node("Split", [source], *(head.depthwise.output[0] for head in heads), axis=1, split=widths),
    ]


def _readers_of(graph: messages.GraphProto) -> defaultdict[str, list[messages.NodeProto]]:
    """The nodes that take each value as an input."""
    readers = defaultdict(list)
    for node in graph.node:
        for name in node.input:
            readers[name].append(node)
    return readers


def _drop_unread_weights(graph: messages.GraphProto) -> None:
    """Those that a rewrite has replaced. A branch of a graph may read any weight, so there they all stay."""
    if any(attribute.HasField("g") for node in graph.node for attribute in node.attribute):
        return
    read = _readers_of(graph)
    for place in reversed(range(len(graph.initializer))):
        if graph.initializer[place].name not in read:
            del graph.initializer[place]
