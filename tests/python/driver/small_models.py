"""ONNX models that are small enough to work out by hand."""

import functools

import numpy as np
from onnx import helper, numpy_helper

import tvm
from tvm.relax.frontend.onnx import from_onnx

TABLE = np.arange(15, dtype=np.float32).reshape(5, 3)
ODD_NAME = "</script></title><img src=x onerror=alert(1)> & é"


def make_model(nodes, inputs, outputs, **constants):
    """`inputs` maps each name to a dtype and a shape."""
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
        for name, (dtype, shape) in inputs.items()
    ]
    graph = helper.make_graph(
        nodes,
        "model",
        declared,
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(np.asarray(array), name) for name, array in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def add_constant(shape, value):
    """y = x + value"""
    node = helper.make_node("Add", ["x", "c"], ["y"])
    return make_model([node], {"x": ("float32", shape)}, ["y"], c=np.float32(value))


def lookup():
    """sum:0 = TABLE[token/ids] + file, and negated = -file. np.savez cannot write the name file."""
    nodes = [
        helper.make_node("Gather", ["table", "token/ids"], ["rows"], name="embed"),
        helper.make_node("Add", ["rows", "file"], ["sum:0"]),
        helper.make_node("Neg", ["file"], ["negated"]),
    ]
    inputs = {"token/ids": ("int64", ["n"]), "file": ("float32", ["n", 3])}
    return make_model(nodes, inputs, ["sum:0", "negated"], table=TABLE)


def matmul():
    node = helper.make_node("MatMul", ["a", "b"], ["c"], name="product")
    return make_model([node], {name: ("float32", [256, 256]) for name in "ab"}, ["c"])


def two_layers():
    """Relu(x @ [24, 48]) @ [48, 16], for any number of rows. No target pads these weights."""
    nodes = [
        helper.make_node("MatMul", ["x", "w1"], ["product"], name="first"),
        helper.make_node("Relu", ["product"], [ODD_NAME], name="gate"),
        helper.make_node("MatMul", [ODD_NAME, "w2"], ["y"], name=ODD_NAME),
    ]
    weights = {"w1": np.ones((24, 48), np.float32), "w2": np.ones((48, 16), np.float32)}
    return make_model(nodes, {"x": ("float32", ["rows", 24])}, ["y"], **weights)


@functools.cache
def compiled(model_function, *arguments):
    return tvm.compile(from_onnx(model_function(*arguments)), "llvm")


def main_of(library):
    return tvm.relax.VirtualMachine(library, tvm.cpu())["main"]
