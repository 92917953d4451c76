"""An encoder that takes as long as SFace does: a graph of its shape, with random weights. It recognises nobody."""

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from nearspan.faces.networks.encoder import SIDE

# MobileNet-v1 (Howard et al. 2017): each depthwise layer's stride, and the channels of the pointwise one after it.
BLOCKS = [(1, 64), (2, 128), (1, 128), (2, 256), (1, 256), (2, 512), *[(1, 512)] * 5, (2, 1024), (1, 1024)]
FIRST_CHANNELS, LAST_SIDE, LENGTH = 32, 7, 128


def sface_shaped() -> bytes:
    chance = np.random.default_rng(0)
    nodes: list[NodeProto] = []
    weights: list[TensorProto] = []

    def layer(operator: str, *values: NDArray[np.float64], **attributes: object) -> None:
        own = [numpy_helper.from_array(v.astype(np.float32), f"{len(nodes)}.{n}") for n, v in enumerate(values)]
        inputs = [nodes[-1].output[0] if nodes else "data", *(weight.name for weight in own)]
        nodes.append(helper.make_node(operator, inputs, [str(len(nodes))], **attributes))  # type: ignore[arg-type]
        weights.extend(own)

    def drawn(*shape: int) -> NDArray[np.float64]:
        return chance.normal(0, (2 / np.prod(shape[1:])) ** 0.5, shape)

    def convolution(inputs: int, outputs: int, side: int, stride: int = 1, groups: int = 1) -> None:
        shape = {"kernel_shape": [side] * 2, "strides": [stride] * 2, "pads": [side // 2] * 4, "group": groups}
        layer("Conv", drawn(outputs, inputs // groups, side, side), **shape)
        layer("BatchNormalization", np.ones(outputs), np.zeros(outputs), np.zeros(outputs), np.ones(outputs))
        layer("PRelu", chance.uniform(0.1, 0.4, (outputs, 1, 1)))

    layer("Sub", np.array([127.5]))
    layer("Mul", np.array([1 / 128]))
    convolution(3, channels := FIRST_CHANNELS, 3)
    for stride, wider in BLOCKS:
        convolution(channels, channels, 3, stride, groups=channels)
        convolution(channels, channels := wider, 1)
    layer("Flatten")
    layer("Gemm", drawn(LENGTH, channels * LAST_SIDE**2), np.zeros(LENGTH), transB=1)
    face = helper.make_tensor_value_info("data", TensorProto.FLOAT, [1, 3, SIDE, SIDE])
    embedding = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, [1, LENGTH])
    graph = helper.make_graph(nodes, "sface_shaped", [face], [embedding], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=6).SerializeToString()
