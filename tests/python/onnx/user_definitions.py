"""Operators as users would define them, each with its operands and its meaning in NumPy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from onnx import numpy_helper
from onnx_harness import Case, Constant, Fixed

from tvm import te

random = np.random.default_rng(0)
DEFINITIONS, CASES = {}, []


def floats(*shape, dtype=np.float32):
    return random.uniform(-1, 1, shape).astype(dtype)


def case(*operands, numpy, **attributes):
    def add(definition):
        name = f"test.{definition.__name__}"
        DEFINITIONS[name] = definition
        CASES.append(Case(name, *operands, numpy=numpy, **attributes))
        return definition

    return add


def product(a, b):
    k = te.reduce_axis((0, a.shape[1]))
    return te.compute((a.shape[0], b.shape[1]), lambda i, j: te.sum(a[i, k] * b[k, j], axis=k))


@case(
    floats(3, 5), None, floats(5), None, factor=2.0, how="add", numpy=lambda x, _, b, __: 2 * x + b
)
def affine(x, absent, bias, trailing=None, *, factor, how, unset=(1, 2)):
    assert (absent, trailing, how, unset) == (None, None, "add", (1, 2))
    return te.compute(x.shape, lambda i, j: x[i, j] * factor + bias[j])


@case(floats(9, 40), numpy=lambda x: np.exp(x) / np.exp(x).sum(1, keepdims=True))
def softmax(x):
    k = te.reduce_axis((0, x.shape[1]))
    largest = te.compute(x.shape[:1], lambda i: te.max(x[i, k], axis=k))
    powers = te.compute(x.shape, lambda i, j: te.exp(x[i, j] - largest[i]))
    total = te.compute(x.shape[:1], lambda i: te.sum(powers[i, k], axis=k))
    return te.compute(x.shape, lambda i, j: powers[i, j] / total[i])


@case(floats(6, 6), numpy=lambda x: x * np.outer(x.sum(1), x.sum(1)))
def crossed_statistics(x):
    k = te.reduce_axis((0, x.shape[1]))
    total = te.compute(x.shape[:1], lambda i: te.sum(x[i, k], axis=k))
    return te.compute(x.shape, lambda i, j: x[i, j] * total[i] * total[j])


@case(floats(7, 20), Constant(floats(20, 33)), floats(33, 5), numpy=lambda x, a, b: x @ a @ b)
def two_products(x, first, second):
    return product(product(x, first), second)


@case(floats(3, 0), floats(0, 4), numpy=np.matmul)
def empty_product(a, b):
    return product(a, b)


@case(floats(5, 24, dtype=np.float16), Constant(floats(24, 9, dtype=np.float16)), numpy=np.matmul)
def half_product(a, b):
    return product(a, b)


@case(
    floats(4, 11),
    Constant(floats(8, 4, 3)),
    numpy=lambda x, w: np.einsum(
        "cxt,fct->fx", sliding_window_view(np.pad(x, [(0, 0), (1, 1)]), 3, 1), w
    ),
)
def convolution(x, weight):
    length = x.shape[1]
    padded = te.compute(
        (x.shape[0], length + 2),
        lambda c, i: te.if_then_else(te.all(i > 0, i <= length), x[c, i - 1], 0),
    )
    c, tap = te.reduce_axis((0, weight.shape[1])), te.reduce_axis((0, 3))
    return te.compute(
        (weight.shape[0], length),
        lambda f, i: te.sum(padded[c, i + tap] * weight[f, c, tap], axis=[c, tap]),
    )


@case(floats(13), numpy=np.cumsum)
def running_sum(x):
    k = te.reduce_axis((0, x.shape[0]))
    return te.compute(x.shape, lambda i: te.sum(x[k], axis=k, where=k <= i))


@case(
    np.uint8([2, 0, 1, 2]),
    table=numpy_helper.from_array(np.int32([5, -6, 7])),
    numpy=lambda x: np.int32([5, -6, 7])[x],
)
def lookup(x, table):
    return te.compute(x.shape, lambda i: table[x[i]])


@case(floats(9), position=3, numpy=lambda x: x[3])
def element(x, position):
    return te.compute((), lambda: x[position])


@case(
    floats(3, 10, dtype=np.float16),
    outputs=5,
    numpy=lambda x: (x.max(1), x, (x > 0).any(1), x.max(1), np.zeros(3, np.int32)),
)
def several(x):
    k = te.reduce_axis((0, x.shape[1]))
    largest = te.compute(x.shape[:1], lambda i: te.max(x[i, k], axis=k))
    positive = te.compute(x.shape[:1], lambda i: te.max(x[i, k] > 0, axis=k))
    return largest, x, positive, largest, te.compute(x.shape[:1], lambda i: te.sum(0, axis=k))


@case(Constant(floats(4)), Fixed(floats(2)), numpy=lambda x, _: (x * np.arange(4)).astype(x.dtype))
def of_a_constant(x, unread):
    return te.compute(x.shape, lambda i: x[i] * i)


@case(floats(6) + 2, numpy=np.sqrt)
def long_chain(x):
    root = x
    for _ in range(40):
        root = te.compute(x.shape, lambda i, last=root: (last[i] + x[i] / last[i]) / 2)
    return root
