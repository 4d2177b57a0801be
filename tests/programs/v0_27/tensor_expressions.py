"""te and topi, with an exported library."""

import numpy as np

import tvm
from tvm import te, topi
from tvm.support import utils


def argmax_reducer():
    def combine(a, b):
        is_first = a[1] >= b[1]
        return tvm.tirx.Select(is_first, a[0], b[0]), tvm.tirx.Select(is_first, a[1], b[1])

    def identity(index_type, value_type):
        return tvm.tirx.const(-1, index_type), te.min_value(value_type)

    return te.comm_reducer(combine, identity, name="argmax")


def definitions():
    x = te.placeholder((6, 10), "float32", "x")
    w = te.placeholder((4, 10), "float32", "w")
    k = te.reduce_axis((0, 10), "k")
    argmax = argmax_reducer()
    position, _ = te.compute((6,), lambda i: argmax((k, x[i, k]), axis=k), name="top")
    gated = te.compute(
        (6, 10), lambda i, j: te.if_then_else(x[i, j] > 0, te.sqrt(x[i, j]), te.tanh(x[i, j]))
    )
    return {
        "gated": [x, w, gated],
        "position": [x, w, te.compute((6,), lambda i: position[i] + 0, name="position")],
        "layer": [x, w, topi.nn.softmax(topi.nn.relu(topi.nn.dense(x, w)))],
        "spread": [x, w, topi.subtract(topi.max(x, axis=0), topi.sum(w, axis=0, keepdims=True))],
    }


def run(target, dev):
    rng = np.random.default_rng(0)
    x, w = rng.standard_normal((6, 10), "float32"), rng.standard_normal((4, 10), "float32")
    raised = np.exp(np.maximum(x @ w.T, 0))
    expected = {
        "gated": np.where(x > 0, np.sqrt(abs(x)), np.tanh(x)),
        "position": x.argmax(axis=1).astype("int32"),
        "layer": raised / raised.sum(axis=1, keepdims=True),
        "spread": x.max(axis=0) - w.sum(axis=0, keepdims=True),
    }
    functions = {
        name: te.create_prim_func(tensors).with_attr("global_symbol", name)
        for name, tensors in definitions().items()
    }
    folder = utils.tempdir()
    tvm.compile(tvm.IRModule(functions), target).export_library(folder.relpath("kernels.so"))
    library = tvm.runtime.load_module(folder.relpath("kernels.so"))
    for name, array in expected.items():
        result = tvm.runtime.empty(array.shape, str(array.dtype), dev)
        library[name](tvm.runtime.tensor(x, dev), tvm.runtime.tensor(w, dev), result)
        yield name, result, array

    i = te.var("i")
    yield "simplified", int(tvm.sym.Analyzer().simplify((i * 4 + 7) // 4 - i)), 1
