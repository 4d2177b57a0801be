"""Left operands that their producers write in tiles, against ONNX Runtime."""

import re

import numpy as np
import pytest
from graph_sketch import Sketch

WIDTH = 288


def linear(g, x):
    return g.op("MatMul", x, g.noise(WIDTH, WIDTH) / np.float32(WIDTH**0.5))


def normalized(g, x):
    return g.op("LayerNormalization", x, g.noise(WIDTH), g.noise(WIDTH))


def packers(g):
    """The templates that write their results in tiles."""
    return re.findall(r'tiles\[.*\] = call_kernel.* name="([a-z]+)', g.optimized)


@pytest.mark.parametrize("rows", [48, 49, 61])
def test_each_kind_of_producer_packs(rows):
    g = Sketch()
    x = normalized(g, g.input(g.noise(1, rows, WIDTH)))
    y = g.op("Add", x, linear(g, g.op("Relu", linear(g, x))))
    given = g.op("Tanh", g.input(g.noise(rows, WIDTH)))
    kernels = g.check([y, linear(g, given), linear(g, given)])
    assert packers(g) == ["rows", "gemm", "injective"]
    assert not any(name.startswith("pack") for name in kernels)


@pytest.mark.parametrize("rows", [1, 2, 7, 13, 26, 67])
def test_a_symbolic_number_of_rows_is_packed(rows):
    g = Sketch()
    x = g.input(g.noise(rows, 128), symbolic=[0])
    hidden = g.op("Relu", g.op("MatMul", x, g.noise(128, WIDTH)))
    g.check([linear(g, hidden)])
    assert packers(g) == ["gemm"]


@pytest.mark.parametrize("reader", ["caller", "slice", "softmax", "transpose", "concat", "right"])
def test_what_another_reader_takes_otherwise_stays_dense(reader):
    g = Sketch()
    x = normalized(g, g.input(g.noise(61, WIDTH)))
    other = {
        "caller": lambda: x,
        "slice": lambda: g.op("Slice", x, [3], [77], [1]),
        "softmax": lambda: g.op("Softmax", x, axis=0),
        "transpose": lambda: g.op("ReduceMax", g.op("Transpose", x), axes=[1]),
        "concat": lambda: g.op("Concat", x, x, axis=1),
        "right": lambda: g.op("MatMul", g.input(g.noise(9, 61)), x),
    }[reader]()
    g.check([linear(g, x), other])
    assert packers(g) == []
