"""Rewriting a pruned network into an equal one that onnxruntime runs faster."""

from collections import defaultdict

import numpy as np

from nearspan.networks.graphs import Weights, is_convolution, readers_of, slopes_of
from nearspan.networks.onnx_schema import floats, messages, tensor

CHANNEL_BLOCK = 16  # With AVX-512. Other processors have blocks of 8.


def pad_channels(model: messages.ModelProto) -> None:
    """Widen each bottleneck (a convolution, then depthwise ones and PReLUs, then a convolution) with zero channels.

    onnxruntime's blocked layout takes only whole blocks of channels, and a pruned network has counts such as 103.
    """
    graph = model.graph
    weights, readers = {weight.name: weight for weight in graph.initializer}, readers_of(graph)

    def pad(name: str, axis: int, extra: int, value: float = 0) -> None:
        values = floats(weights[name])
        assert values is not None, "a convolution's weights have the type of its input"
        widths = [(0, 0)] * values.ndim
        widths[axis] = 0, extra
        weights[name].CopyFrom(tensor(np.pad(values, widths, constant_values=value), name))

    for first in graph.node:
        if not is_convolution(first, weights) or _groups(first) != 1:
            continue
        extra = -weights[first.input[1]].dims[0] % CHANNEL_BLOCK
        if not (extra and (chain := _bottleneck(first, weights, readers))):
            continue
        *widened, last = chain
        for node in widened:
            if node.op_type == "PRelu":
                pad(node.input[1], -3, extra, 1)
                continue
            for name in node.input[1:]:
                pad(name, 0, extra)
            for attribute in node.attribute:
                if attribute.name == "group" and node is not first:
                    attribute.i += extra
        pad(last.input[1], 1, extra)
    del graph.value_info[:]


def _bottleneck(
    first: messages.NodeProto, weights: Weights, readers: defaultdict[str, list[messages.NodeProto]]
) -> list[messages.NodeProto]:
    """The nodes from one convolution to the next that mixes channels. Empty if others share their maps or weights."""
    chain, channels = [first], weights[first.input[1]].dims[0]
    while len(following := readers[chain[-1].output[0]]) == 1:
        chain.append(node := following[0])
        if is_convolution(node, weights) and _groups(node) == 1:
            own = all(name in weights and len(readers[name]) == 1 for one in chain for name in one.input[1:])
            return chain if own else []
        is_depthwise = is_convolution(node, weights) and _groups(node) == weights[node.input[1]].dims[0] == channels
        if not is_depthwise and slopes_of(node, weights, channels) is None:
            break
    return []


def _groups(convolution: messages.NodeProto) -> int:
    return next((attribute.i for attribute in convolution.attribute if attribute.name == "group"), 1)
