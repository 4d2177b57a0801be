"""Random chains of the forms that the compiler rewrites, and of near misses, against ONNX Runtime.

Each step takes a value and its shape, and gives the next. Steps keep values near 1 in size, so that
one bound on the error suits every output.
"""

import functools
import math

import numpy as np
import pytest
from graph_sketch import LOWEST, Sketch

EXTENTS = (1, 2, 3, 5, 7, 8, 15, 16, 17)
SEEDS = range(10)
CHAINS = 4
STEPS = 5


class RandomSketch(Sketch):
    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def mostly(self, usual, *near_misses):
        return usual if self.random.random() < 0.85 else self.pick(*near_misses)

    def either_way(self, op_type, a, b):
        return self.op(op_type, *self.pick((a, b), (b, a)))

    def product(self, *factors):
        """In a random order and grouping."""
        factors = list(factors)
        while len(factors) > 1:
            a, b = (factors.pop(self.random.integers(len(factors))) for _ in "ab")
            factors.append(self.op("Mul", a, b))
        return factors[0]

    def weight(self, *shape, fan_in):
        return self.noise(*shape) / np.float32(math.sqrt(fan_in))


def identity(g, x, shape):
    forms = [
        lambda: g.either_way("Mul", x, g.mostly(1.0, -1.0)),
        lambda: g.op("Pow", g.op("Tanh", x), g.pick(1.0, 2.0, 3.0, 4.0)),
        lambda: g.op("Cast", x, to=1),
        lambda: g.op("Expand", x, list(shape)),
        lambda: g.op("Slice", x, [0], [99], [0]),
        lambda: g.op("Slice", x, [-1], [-99], [0], [-1]),
        lambda: g.op("Add", g.op("Tanh", x), g.op(g.mostly("Tanh", "Relu"), x)),
    ]
    return g.pick(*forms)(), shape


def transposes(g, x, shape):
    for _ in range(g.pick(1, 2, 3)):
        axes = g.random.permutation(4).tolist()
        x, shape = g.op("Transpose", x, perm=axes), [shape[axis] for axis in axes]
    return x, shape


def wrapped_transpose(g, x, shape):
    a, b, c, d = shape
    inner = g.op("Reshape", x, g.mostly([a * b, c, d], [a, b * c, d], [a * b, d, c]))
    swapped = g.op("Transpose", inner, perm=g.mostly([0, 2, 1], [1, 0, 2]))
    shape = g.mostly([a, b, d, c], [b, a, d, c], [a, b, c, d])
    return g.op("Reshape", swapped, shape), shape


def batch_norm(g, x, channels):
    mean, bias, scale = (g.noise(channels) for _ in range(3))
    return g.op("BatchNormalization", x, scale, bias, mean, 1 + g.noise(channels) ** 2)


def linear(g, x, shape):
    depth, width = shape[3], g.pick(*EXTENTS)
    rows = g.op("Reshape", x, [-1, depth])
    bias = g.noise(*g.mostly([width], [math.prod(shape[:3]), 1]))
    y = g.op("Gemm", rows, g.weight(depth, width, fan_in=depth), bias)
    y = g.pick(y, batch_norm(g, y, width))
    shape = g.mostly([*shape[:3], width], [width, *shape[:3]])
    return g.op("Reshape", y, shape), shape


def convolution(g, x, shape):
    channels, size = g.pick(*EXTENTS), g.pick(1, 3)
    weight = g.weight(channels, shape[1], size, size, fan_in=shape[1] * size * size)
    y = g.op("Conv", x, weight, *g.pick([], [g.noise(channels)]), pads=[size // 2] * 4)
    return batch_norm(g, y, channels), [shape[0], channels, *shape[2:]]


def gelu(g, x, shape):
    cube = g.pick([x, x, x], [g.op("Pow", x, g.mostly(3.0, 2.0))])
    cubic = g.either_way("Add", x, g.product(g.mostly(0.044715, 0.1), *cube))
    gate = g.pick(
        g.op("Erf", g.op("Div", x, g.mostly(math.sqrt(2), 1.3))),
        g.op("Tanh", g.product(g.mostly(math.sqrt(2 / math.pi), 0.7), cubic)),
    )
    return g.product(g.mostly(0.5, 0.6), x, g.either_way("Add", gate, g.mostly(1.0, 1.1))), shape


def layer_norm(g, x, shape):
    axes = g.mostly([-1], [2, 3], [1], [0, 3])
    centered = g.op("Sub", x, g.op("ReduceMean", x, axes=axes))
    variance = g.op("ReduceMean", g.op("Pow", centered, 2.0), axes=g.mostly(axes, [2]))
    y = g.op("Div", centered, g.op("Sqrt", g.either_way("Add", variance, g.pick(0.1, 0.5))))
    if g.mostly(True, False):
        y = g.either_way("Mul", y, g.noise(*g.mostly(shape[3:], shape[2:], [shape[2], 1])))
    return g.either_way("Add", y, g.noise(*g.mostly(shape[3:], shape[2:], [1]))), shape


def attention(g, x, shape):
    batch, heads, queries, depth = shape
    keys, width = g.pick(*EXTENTS), g.pick(*EXTENTS)
    key = g.input(g.weight(batch, g.mostly(heads, 1), keys, depth, fan_in=depth))
    key = g.op("Transpose", key, perm=[0, 1, 3, 2])
    scores = g.op("MatMul", *(g.pick(side, g.op("Mul", side, 0.7)) for side in (x, key)))
    for _ in range(g.pick(0, 1, 2, 3)):
        mask_shape = g.pick([batch, 1, 1, keys], [queries, keys], [heads, queries, keys])
        keep = g.random.random(mask_shape) < 0.7
        keep[..., 0] = True
        fill = g.pick(LOWEST, -np.inf)
        scores = g.pick(
            g.op("Div", scores, g.pick(2.0, 3.0)),
            g.either_way("Add", scores, g.input(g.noise(*mask_shape))),
            g.op("Where", g.input(keep), scores, g.mostly(fill, -2.0)),
            g.op("Where", g.op("Not", g.input(keep)), fill, scores),
        )
    weights = g.op("Softmax", scores, axis=-1)
    weights = g.pick(weights, g.op("Where", g.op("IsNaN", weights), 0.0, weights))
    value = g.input(g.noise(batch, heads, keys, width))
    return g.op("MatMul", weights, value), [batch, heads, queries, width]


FORMS = (identity, transposes, wrapped_transpose, linear, convolution, gelu, layer_norm, attention)


@functools.cache
def check_random_graph(seed, target="llvm"):
    g = RandomSketch(seed)
    outputs = []
    for _ in range(CHAINS):
        shape = [g.pick(1, 2), g.pick(1, 3), g.pick(*EXTENTS), g.pick(*EXTENTS)]
        x = g.input(g.noise(*shape))
        for _ in range(STEPS):
            x, shape = g.pick(*FORMS)(g, x, shape)
        outputs.append(x)

    # A second user of an intermediate must still see its value.
    shared = ("Add", "Div", "Sub", "Erf", "MatMul", "Conv", "Reshape", "Softmax", "Transpose")
    candidates = [node.output[0] for node in g.graph.node if node.op_type in shared]
    outputs += [g.pick(*candidates) for _ in range(CHAINS)]
    return g.check(list(dict.fromkeys(outputs)), target)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_graph(seed):
    assert check_random_graph(seed)


@pytest.mark.parametrize("operator", ["attention", "gelu", "layer_norm"])
def test_the_random_graphs_are_really_rewritten(operator):
    kernels = [kernel for seed in SEEDS for kernel in check_random_graph(seed)]
    assert sum(operator in kernel for kernel in kernels) >= 5
