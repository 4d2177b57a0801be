"""Rows for the places where compilers tend to go wrong, by kind of fault.

Where engines disagree, the result is worked out from the specification or from docs/onnx.md.
"""

import numpy as np
from onnx_harness import Case, Constant, Fixed, run_reference
from operator_table import INT64, floats, given, known, weights


def line(*values):
    """An image of one channel and one axis."""
    return np.array([[values]], np.float32)


def gives(result):
    return {"numpy": lambda *_: result}


def nan_in_each_place(length):
    """Channel i has it in place i, and the last channel has none."""
    return np.where(np.eye(length + 1, length), np.float32("nan"), floats(length + 1, length))[None]


def over_places(operator, function, length, *operands, **attributes):
    def numpy(x, *_):
        return function(x, axis=2, keepdims=True)

    return Case(operator, nan_in_each_place(length), *operands, numpy=numpy, **attributes)


LAST_WINDOW_IN_PADDING = {"kernel_shape": [3], "strides": [3], "pads": [1, 2], "ceil_mode": 1}

RARE_FORMS = [
    Case("Resize", Fixed(floats(1, 2, 3, 2)), None, None, known([1, 3, 7, 2]), mode="linear"),
    Case(
        "Conv",
        floats(1, 2, 7),
        weights(3, 2, 2),
        dilations=[3],
        auto_pad="SAME_LOWER",
        oracle=run_reference,
    ),
    Case(
        "Resize",
        Fixed(floats(2, 6)),
        None,
        known([1, 1.5], np.float32),
        mode="cubic",
        cubic_coeff_a=-0.4,
    ),
]

BOUNDARIES = [
    Case(
        "Resize",
        Fixed(line(5, 1, 7, 2, 9)),
        None,
        None,
        known([1, 1, 1]),
        mode="cubic",
        coordinate_transformation_mode="pytorch_half_pixel",
        **gives(line(5)),
    ),
    Case("MaxPool", line(-1, -3, -5, -4, -9), **LAST_WINDOW_IN_PADDING, **gives(line(-1, -4))),
    Case("AveragePool", line(1, 3, 5, 4, 9), **LAST_WINDOW_IN_PADDING, **gives(line(2, 6))),
    Case(
        "ConvTranspose",
        line(1, 10),
        Constant(line(1, 2, 3, 4)),
        strides=[3],
        output_padding=[1],
        auto_pad="SAME_UPPER",
        **gives(line(2, 3, 14, 20, 30, 40)),
    ),
]

INDICES = [
    *[
        Case("Slice", floats(5), *map(kind, [[3], [INT64.max], [0], [-1]]), **gives(floats(0)))
        for kind in (known, given)
    ],
]

EMPTY = [
    Case("MatMul", floats(2, 0, 5), weights(5, 3)),
    Case("Conv", floats(0, 2, 4), weights(3, 2, 2), weights(3)),
    Case("Hardmax", floats(3, 0), **gives(floats(3, 0))),
]

NUMERICS = [
    # These lengths have a tail, one vector, and several with a tail.
    *[over_places("ReduceMax", np.max, length, known([2])) for length in (3, 16, 139)],
    over_places("ReduceMin", np.min, 21, known([2])),
    over_places("MaxPool", np.max, 5, kernel_shape=[5]),
    Case("Gelu", np.float32([-1e6, -25, 25, 1e6]), approximate="tanh", oracle=run_reference),
]

GROUPS = {"pitfalls": (22, RARE_FORMS + BOUNDARIES + INDICES + EMPTY + NUMERICS)}
