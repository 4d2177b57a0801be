"""The numbers that rewritten graphs give. tests/cpp/optimize checks which rewrites apply."""

import numpy as np
import pytest
from graph_sketch import LOWEST, Sketch


def batch_norm(g, x, channels):
    variance = np.abs(g.noise(channels))
    variance[0] = 0
    statistics = [g.noise(channels), g.noise(channels), g.noise(channels), variance]
    return g.op("BatchNormalization", x, *statistics, epsilon=0.25)


def test_folded_batch_norms():
    g = Sketch()
    image, sound, rows = (g.input(g.noise(*shape)) for shape in [(2, 4, 6, 6), (1, 4, 9), (6, 5)])
    layers = [
        g.op("Conv", image, g.noise(6, 4, 3, 3), g.noise(6), pads=[1, 1, 1, 1]),
        g.op("Conv", image, g.noise(6, 2, 1, 1), group=2),
        g.op("Add", g.op("Conv", image, g.noise(6, 4, 1, 1)), g.noise(6)),
        g.op("Conv", sound, g.noise(6, 4, 3), strides=[2]),
        g.op("Gemm", rows, g.noise(6, 5), g.noise(6), transB=1),
        g.op("Gemm", rows, g.noise(5, 6), g.noise(6, 1)),
    ]
    g.check([batch_norm(g, layer, 6) for layer in layers])


def test_identities_keep_nan_and_infinity_and_the_sign_of_zero():
    g = Sketch()
    x = g.input(np.array([-0.0, 0.0, np.nan, np.inf, -np.inf, -2.5], np.float32))
    forms = [("Add", 0.0), ("Add", -0.0), ("Sub", 0.0), ("Sub", -0.0), ("Mul", 0.0), ("Mul", 1.0)]
    forms += [("Pow", 2.0), ("Pow", 3.0), ("Pow", 4.0)]
    g.check([g.op("Div", 1.0, g.op(op, x, constant)) for op, constant in forms])


@pytest.mark.parametrize("guarded", [False, True])
def test_attention_with_a_row_that_is_wholly_masked(guarded):
    g = Sketch()
    keep = g.random.random((2, 1, 7, 9)) < 0.6
    keep[:, :, :, 0] = True
    keep[:, :, 3] = False
    keep = g.input(keep)

    def attention(mask):
        query, key, value = (g.input(g.noise(2, 3, rows, 8)) for rows in (7, 9, 9))
        product = g.op("MatMul", g.op("Mul", query, 0.5), g.op("Transpose", key, perm=[0, 1, 3, 2]))
        weights = g.op("Softmax", mask(product), axis=-1)
        if guarded:
            weights = g.op("Where", g.op("IsNaN", weights), 0.0, weights)
        return g.op("MatMul", weights, value)

    outputs = []
    for fill in (-np.inf, LOWEST, -1e4):
        bias = g.op("Where", keep, 0.0, fill)
        outputs.append(attention(lambda scores, fill=fill: g.op("Where", keep, scores, fill)))
        if fill != -1e4:
            outputs.append(attention(lambda scores, bias=bias: g.op("Add", scores, bias)))
    g.check(outputs)


def test_rms_norm_and_a_look_alike():
    g = Sketch()

    def normalized(axis):
        x = g.input(g.noise(3, 9, 9))
        mean = g.op("ReduceMean", g.op("Pow", x, 2.0), axes=[axis])
        inverse = g.op("Reciprocal", g.op("Sqrt", g.op("Add", mean, 0.25)))
        return g.op("Mul", g.noise(9), g.op("Mul", x, inverse))

    assert sum("rms_norm" in kernel for kernel in g.check([normalized(2), normalized(1)])) == 1


def test_transposes_cancel_only_across_a_reshape_that_spares_their_axes():
    g = Sketch()
    turned = g.op("Transpose", g.input(g.noise(6, 4, 5)), perm=[0, 2, 1])
    shapes = [[2, 3, 5, 4], [2, 3, 4, 5], [3, 1, 10, 4]]
    g.check([g.op("Transpose", g.op("Reshape", turned, s), perm=[0, 1, 3, 2]) for s in shapes])


def test_and_with_a_constant_that_is_true_everywhere_or_nearly():
    g = Sketch()
    x, column = g.input(g.noise(5) > 0), np.ones((7, 1), bool)
    results = [g.op("And", each, x) for each in (column, np.arange(7)[:, None] < 6)]
    g.check([g.op("Where", each, 1.0, 2.0) for each in results])


def test_a_rewrite_may_leave_an_input_or_one_value_as_several_outputs():
    g = Sketch()
    x = g.input(g.noise(2, 3))
    g.check([g.op("Mul", x, 1.0), g.op("Div", x, 1.0), g.op("Exp", x), g.op("Exp", x)])


@pytest.mark.parametrize("keys", [1, 9])
def test_attention_whose_weights_are_blanked(keys):
    g = Sketch()
    query, key, value = (g.input(g.noise(2, *shape)) for shape in [(7, 8), (8, 9), (9, 4)])
    blank = g.input(g.random.random((7, keys)) < 0.4)
    weights = g.op("Where", blank, 0.0, g.op("Softmax", g.op("MatMul", query, key), axis=-1))
    kernels = g.check([g.op("MatMul", weights, value)])
    assert any("attention" in kernel for kernel in kernels) == (keys == 1)


@pytest.mark.parametrize(("axes", "keepdims"), [([1], 1), ([0], 1), ([0, 1], 1), ([1], 0)])
def test_log_softmax_and_its_look_alikes(axes, keepdims):
    g = Sketch()
    x = g.input(np.round(g.noise(5, 5)))  # With ties.
    shifted = g.op("Sub", x, g.op("ReduceMax", x, axes=[1]))
    total = g.op("ReduceSum", g.op("Exp", shifted), axes, keepdims=keepdims)
    kernels = g.check([g.op("Sub", shifted, g.op("Log", total))])
    assert any("log_softmax" in kernel for kernel in kernels) == (axes == [1] and keepdims == 1)


def test_a_view_shows_the_one_operand_that_is_still_read():
    g = Sketch()
    a, b = (g.input(np.array(row, np.int32)) for row in ([1, 2, 3], [4, 5, 6]))
    index = g.input(np.array([0]))
    nothing = g.op("Mul", a, np.int32(0))
    row, rows = g.op("Unsqueeze", a, [0]), g.op("Expand", b, [2, 3])
    g.check([g.op("Add", nothing, b), g.op("Gather", row, index), g.op("Gather", rows, index)])
