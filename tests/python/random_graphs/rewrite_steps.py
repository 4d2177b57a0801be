"""Steps that write the forms which the compiler rewrites, and near misses of them."""

import math

import layer_steps
import numpy as np
from oracle import require

LOWEST = float(np.finfo(np.float32).min)


def _op(g, op_type, *operands, **options):
    """An operand may also be a number or an array, which becomes a constant."""
    numbers = float | np.ndarray
    operands = [g.constant(np.float32(x)) if isinstance(x, numbers) else x for x in operands]
    return g.op(op_type, *operands, **options)


def _either_way(g, op_type, a, b):
    return _op(g, op_type, *g.pick((a, b), (b, a)))


def _product(g, *factors):
    """In a random order and grouping."""
    factors = list(factors)
    while len(factors) > 1:
        a, b = (factors.pop(g.random.integers(len(factors))) for _ in "ab")
        factors.append(_op(g, "Mul", a, b))
    return factors[0]


def _noise(g, *shape, fan_in=1):
    return np.float32(g.random.standard_normal(shape) / math.sqrt(fan_in))


def _activations(g, x):
    x = g.of_rank(g.floating(x), 4)
    require(x.dtype == np.float32 and x.array.size)
    return x


def _reshape(g, x, shape):
    return g.op("Reshape", x, g.constant(np.array(shape)))


def identity(g, x):
    x = _activations(g, x)

    def sliced(*numbers):
        return g.op("Slice", x, *(g.constant(np.array([each])) for each in numbers))

    forms = [
        lambda: _either_way(g, "Mul", x, g.mostly(1.0, -1.0)),
        lambda: _op(g, "Pow", g.op("Tanh", x), g.pick(1.0, 2.0, 3.0, 4.0)),
        lambda: g.cast(x, np.float32),
        lambda: g.op("Expand", x, g.constant(np.array(x.shape))),
        lambda: sliced(0, 99, 0),
        lambda: sliced(-1, -99, 0, -1),
        lambda: g.op("Add", g.op("Tanh", x), g.op(g.mostly("Tanh", "Relu"), x)),
    ]
    return g.pick(*forms)()


def transposes(g, x):
    for _ in range(g.pick(2, 3)):
        x = g.op("Transpose", x, perm=g.random.permutation(x.rank).tolist())
    return x


def wrapped_transpose(g, x):
    x = _activations(g, x)
    a, b, c, d = x.shape
    inner = _reshape(g, x, g.mostly([a * b, c, d], [a, b * c, d], [a * b, d, c]))
    swapped = g.op("Transpose", inner, perm=g.mostly([0, 2, 1], [1, 0, 2]))
    return _reshape(g, swapped, g.mostly([a, b, d, c], [b, a, d, c], [a, b, c, d]))


def _batch_norm(g, x):
    scale, bias, mean, deviation = (_noise(g, x.shape[1]) for _ in range(4))
    return layer_steps.batch_norm(g, x, *map(g.constant, (scale, bias, mean, 1 + deviation**2)))


def linear(g, x):
    x = _activations(g, x)
    (*rows, depth), width = x.shape, g.extent() or 1
    bias = _noise(g, *g.mostly([width], [math.prod(rows), 1]))
    y = _op(g, "Gemm", _reshape(g, x, [-1, depth]), _noise(g, depth, width, fan_in=depth), bias)
    return _reshape(g, g.pick(y, _batch_norm(g, y)), g.mostly([*rows, width], [width, *rows]))


def convolution(g, x):
    x, filters, size = _activations(g, x), g.extent() or 1, g.pick(1, 3)
    weight = _noise(g, filters, x.shape[1], size, size, fan_in=x.shape[1] * size * size)
    bias = g.pick([], [_noise(g, filters)])
    return _batch_norm(g, _op(g, "Conv", x, weight, *bias, pads=[size // 2] * 4))


def gelu(g, x):
    x = _activations(g, x)
    if g.chance(0.5):
        gate = g.op("Erf", _op(g, "Div", x, g.mostly(math.sqrt(2), 1.3)))
    else:
        cube = g.pick([x, x, x], [_op(g, "Pow", x, g.mostly(3.0, 2.0))])
        cubic = _either_way(g, "Add", x, _product(g, g.mostly(0.044715, 0.1), *cube))
        gate = g.op("Tanh", _product(g, g.mostly(math.sqrt(2 / math.pi), 0.7), cubic))
    return _product(g, g.mostly(0.5, 0.6), x, _either_way(g, "Add", gate, g.mostly(1.0, 1.1)))


def layer_norm(g, x):
    x = _activations(g, x)
    shape, axes = x.shape, g.mostly([3], [2, 3], [1], [0, 3])
    centered = g.op("Sub", x, g.op("ReduceMean", x, axes=axes))
    variance = g.op("ReduceMean", _op(g, "Pow", centered, 2.0), axes=g.mostly(axes, [2]))
    y = g.op("Div", centered, g.op("Sqrt", _either_way(g, "Add", variance, g.pick(0.1, 0.5))))
    if g.mostly(True, False):
        y = _either_way(g, "Mul", y, _noise(g, *g.mostly(shape[3:], shape[2:], [shape[2], 1])))
    return _either_way(g, "Add", y, _noise(g, *g.mostly(shape[3:], shape[2:], [1])))


def _masked(g, scores):
    batch, heads, queries, keys = scores.shape
    shape = g.pick([batch, 1, 1, keys], [queries, keys], [heads, queries, keys])
    keep = g.random.random(shape) < 0.7
    keep[..., 0] = True
    fill = g.pick(LOWEST, -np.inf)
    forms = [
        lambda: _op(g, "Div", scores, g.pick(2.0, 3.0)),
        lambda: _either_way(g, "Add", scores, g.input(_noise(g, *shape))),
        lambda: _op(g, "Where", g.input(keep), scores, g.mostly(fill, -2.0)),
        lambda: _op(g, "Where", g.op("Not", g.input(keep)), fill, scores),
    ]
    return g.pick(*forms)()


def attention(g, x):
    x, keys, width = _activations(g, x), g.extent() or 1, g.extent() or 1
    batch, heads, _, depth = x.shape
    key = g.input(_noise(g, batch, g.mostly(heads, 1), keys, depth, fan_in=depth))
    key = g.op("Transpose", key, perm=[0, 1, 3, 2])
    scores = g.op("MatMul", *(g.pick(side, _op(g, "Mul", side, 0.7)) for side in (x, key)))
    for _ in range(g.pick(0, 1, 2, 3)):
        scores = _masked(g, scores)
    weights = g.op("Softmax", scores, axis=3)
    weights = g.pick(weights, _op(g, "Where", g.op("IsNaN", weights), 0.0, weights))
    return g.op("MatMul", weights, g.input(_noise(g, batch, heads, keys, width)))


STEPS = (identity, transposes, wrapped_transpose, linear, convolution, gelu, layer_norm, attention)
