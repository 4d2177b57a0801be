"""The linear layers before an attention become one, and their look-alikes do not."""

import pytest
from graph_sketch import Sketch


def heads(g, x, weight, bias=None, order=(0, 2, 1, 3), shape=(0, 0, 3, -1)):
    y = g.op("MatMul", x, weight)
    if bias is not None:
        y = g.op("Add", y, bias)
    return g.op("Transpose", g.op("Reshape", y, list(shape)), perm=order)


def attend(g, query, key, value):
    weights = g.op("Softmax", g.op("Mul", g.op("MatMul", query, key), 0.1), axis=-1)
    return g.op("MatMul", weights, value)


@pytest.mark.parametrize(
    ("case", "layers"),
    [
        ("plain", 1),
        ("keys without a bias", 1),
        ("queries from another tensor", 2),
        ("keys that are an output", 2),
        ("keys with a bias for each position", 2),
        ("keys whose weight is an input", 2),
        ("heads cut across positions", 2),
        ("wider values", 2),
    ],
)
@pytest.mark.parametrize("batch", [1, 2])
def test_projections(case, layers, batch):
    g = Sketch()
    x = g.input(g.noise(batch, 7, 10))
    source = g.input(g.noise(batch, 5, 10)) if "another" in case else x
    shape = (0, 14, 3, 4) if "across" in case else (0, 0, 3, 4)
    columns = 24 if "across" in case else 12
    query = heads(g, source, g.noise(10, columns), g.noise(columns), shape=shape)
    weight = g.input(g.noise(10, 12)) if "input" in case else g.noise(10, 12)
    bias = None if "without" in case else g.noise(7, 12) if "each" in case else g.noise(12)
    key = heads(g, x, weight, bias, (0, 2, 3, 1))
    columns = 18 if "wider" in case else 12
    value = heads(g, x, g.noise(10, columns), g.noise(columns))
    kernels = g.check([attend(g, query, key, value), *([key] if "output" in case else [])])
    assert sum(kernel.startswith("gemm") for kernel in kernels) == layers
