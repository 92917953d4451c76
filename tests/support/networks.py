"""Tiny networks that tests build, in the shapes of the real ones. They exercise the plumbing and recognise nobody."""

import shutil
from dataclasses import replace

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from nearspan.faces import Networks
from nearspan.faces.face import NOMINAL_POINTS
from nearspan.faces.networks.figures import SFACE_FIGURES


def tensor(name, *shape):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def serialised(nodes, inputs, outputs, weights, ir_version=7):
    constants = [numpy_helper.from_array(values, name) for name, values in weights.items()]
    graph = helper.make_graph(nodes, "tiny", inputs, outputs, constants)
    opset = helper.make_opsetid("", 11)
    return helper.make_model(graph, opset_imports=[opset], ir_version=ir_version).SerializeToString()


def tiny_encoder(seed=0, side=112):
    """As SFace is saved: a batch of exactly one, 128 outputs that are not normalised, and weights listed as inputs."""
    random = np.random.default_rng(seed)
    weights = {
        "centre": np.array([127.5]),
        "kernel": random.normal(0, 0.01, (16, 3, 8, 8)),
        **{name: random.uniform(0.5, 1.5, 16) for name in ("scale", "shift", "mean", "variance")},
        "slopes": random.uniform(-0.5, 1.5, (16, 1, 1)) * (np.arange(16) > 0)[:, None, None],
        "grouped": random.normal(0, 0.2, (16, 4, 3, 3)),
        "dense": random.normal(0, 0.1, (128, 16 * (side // 8) ** 2)),
        "bias": np.zeros(128),
    }
    weights = {name: values.astype(np.float32) for name, values in weights.items()}
    nodes = [
        helper.make_node("Sub", ["data", "centre"], ["centred"]),
        helper.make_node("Conv", ["centred", "kernel"], ["maps"], kernel_shape=[8, 8], strides=[8, 8]),
        helper.make_node("BatchNormalization", ["maps", "scale", "shift", "mean", "variance"], ["normalised"]),
        helper.make_node("PRelu", ["normalised", "slopes"], ["bent"]),
        helper.make_node("Conv", ["bent", "grouped"], ["mixed"], group=4, kernel_shape=[3, 3], pads=[1, 1, 1, 1]),
        helper.make_node("PRelu", ["mixed", "slopes"], ["bent again"]),
        helper.make_node("Flatten", ["bent again"], ["flat"]),
        helper.make_node("Gemm", ["flat", "dense", "bias"], ["fc1"], transB=1),
    ]
    inputs = [tensor("data", 1, 3, side, side), *(tensor(name, *values.shape) for name, values in weights.items())]
    return serialised(nodes, inputs, [tensor("fc1", 1, 128)], weights, ir_version=3)


def tiny_detector():
    """With YuNet's inputs and outputs. It sees a face 64 pixels across on each cell of 32×32 that is red all over."""
    weights, nodes, outputs = {}, [], []
    for stride in (8, 16, 32):
        redness = np.zeros((1, 3, stride, stride))
        redness[0, 1:] = np.array([-1, 1])[:, None, None] / stride**2 / 10 * (stride == 32)
        heads = {
            "cls": [-12],
            "obj": [20],
            "bbox": [0.5, 0.5, np.log(2), np.log(2)],
            "kps": 0.5 + 2 * np.ravel(NOMINAL_POINTS),
        }
        for head, bias in heads.items():
            name, width = f"{head}_{stride}", len(bias)
            kernel = redness if head == "cls" else np.zeros((width, 3, stride, stride))
            weights |= {f"{name}.kernel": kernel.astype(np.float32), f"{name}.bias": np.array(bias, np.float32)}
            weights[f"{name}.shape"] = np.array([1, -1, width])
            nodes += [
                helper.make_node(
                    "Conv", ["input", f"{name}.kernel", f"{name}.bias"], [f"{name}.1"], strides=[stride] * 2
                ),
                helper.make_node("Transpose", [f"{name}.1"], [f"{name}.2"], perm=[0, 2, 3, 1]),
                helper.make_node("Reshape", [f"{name}.2", f"{name}.shape"], [f"{name}.3"]),
                helper.make_node("Sigmoid" if width == 1 else "Identity", [f"{name}.3"], [name]),
            ]
            outputs.append(tensor(name, 1, (640 // stride) ** 2, width))
    return serialised(nodes, [tensor("input", 1, 3, 640, 640)], outputs, weights)


def tiny_networks(folder, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "detector.onnx").write_bytes(tiny_detector())
    (folder / "encoder.onnx").write_bytes(tiny_encoder(seed))
    return folder


def with_figures(folder, **changes):
    figures = replace(SFACE_FIGURES, encoder_sha256=Networks.open(folder).encoder.file.sha256, **changes)
    figures.write(folder / "encoder.json")
    return figures


def derived_networks(source, folder, levels=(1, 0), bgr=False, length=None, shared=0.0):
    """A real encoder changed into another. Its input is multiplied and shifted by `levels` before the original sees it.

    A `length` under its own widens the strangers' cosines, and `shared` is the cosine that all embeddings then have.
    """
    model = onnx.load(source / "encoder.onnx")
    graph = model.graph
    pixels, embedding, own = graph.input[0].name, graph.output[0].name, graph.output[0].type.tensor_type.shape.dim[-1]
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(512, 512)))[0]
    length = length or own.dim_value
    turn = np.linalg.qr(basis[:length, : own.dim_value].T)[0] if length < own.dim_value else basis[: own.dim_value]
    values = {
        "d.gain": [levels[0]],
        "d.floor": [levels[1]],
        "d.turn": np.pad(turn, ((0, 0), (0, 1))),
        "d.shared": np.append(np.zeros(turn.shape[1]), (shared / (1 - shared)) ** 0.5),
    }
    graph.initializer.extend(numpy_helper.from_array(np.float32(value), name) for name, value in values.items())
    graph.initializer.append(numpy_helper.from_array(np.array([2, 1, 0] if bgr else [0, 1, 2]), "d.order"))
    nodes = [
        helper.make_node("Gather", ["d.input", "d.order"], ["d.ordered"], axis=1),
        helper.make_node("Mul", ["d.ordered", "d.gain"], ["d.stretched"]),
        helper.make_node("Add", ["d.stretched", "d.floor"], [pixels]),
        *graph.node,
        helper.make_node("MatMul", [embedding, "d.turn"], ["d.turned"]),
        helper.make_node("LpNormalization", ["d.turned"], ["d.unit"]),
        helper.make_node("Add", ["d.unit", "d.shared"], ["d.output"]),
    ]
    graph.CopyFrom(
        helper.make_graph(
            nodes,
            "derived",
            [tensor("d.input", 1, 3, 112, 112)],
            [tensor("d.output", 1, turn.shape[1] + 1)],
            graph.initializer,
        )
    )
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source / "detector.onnx", folder / "detector.onnx")
    onnx.save(model, folder / "encoder.onnx")
    return folder
