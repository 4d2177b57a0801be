"""Convolutions at sizes that the checking interpreter is too slow for, against ONNX Runtime."""

import numpy as np
import pytest
from graph_sketch import Sketch

TWO_CORES = "llvm -num-cores=2"


def conv(g, x, channels, filters, taps=1, group=1, dilations=(1, 1), stride=1):
    weight = g.noise(filters, channels // group, taps, taps) / np.float32(taps)
    return g.op(
        "Conv",
        x,
        weight,
        g.noise(filters),
        group=group,
        dilations=dilations,
        strides=[stride] * 2,
        pads=[taps // 2 * each for each in dilations] * 2,
    )


def templates(kernels):
    names = [name.split("_")[0] for name in kernels]
    return [name for name in names if name not in ("injective", "pack")]


def test_winograd_takes_dilation_and_wide_groups():
    g = Sketch()
    x = conv(g, g.input(g.noise(2, 2, 23, 24)), 2, 96)
    outputs = [
        conv(g, x, 96, 40, 3, dilations=(2, 2)),
        conv(g, x, 96, 40, 3, dilations=(3, 1)),
        conv(g, x, 96, 40, 3, dilations=(7, 6)),
        conv(g, x, 96, 99, 3, group=3),
        conv(g, x, 96, 64, 3, group=2, dilations=(1, 2)),
        conv(g, x, 96, 40, 3, dilations=(3, 3), stride=2),
    ]
    assert templates(g.check(outputs, TWO_CORES)) == ["gemm", *["winograd"] * 5, "gemm"]


def test_winograd_pools_groups():
    g = Sketch()
    x = conv(g, conv(g, g.input(g.noise(2, 2, 23, 24)), 2, 96), 96, 99, 3, group=3)
    pooled = g.op("AveragePool", x, kernel_shape=[2, 2], strides=[2, 2])
    kernels = g.check([g.op("Mul", pooled, g.noise(99, 1, 1))], TWO_CORES)
    assert templates(kernels) == ["gemm", "winograd"]


def enlarged(g, x, *scales, mode="nearest"):
    return g.op("Resize", x, "", np.float32([1, 1, *scales]), mode=mode)


@pytest.mark.parametrize("symbolic", [(), (0, 2, 3)])
def test_winograd_reads_through_what_only_moves_pixels(symbolic):
    g = Sketch()
    x = conv(g, g.input(g.noise(2, 2, 9, 11), symbolic), 2, 43)
    pooled = conv(g, enlarged(g, x, 1, 3), 43, 40, 3)
    outputs = [
        conv(g, enlarged(g, x, 2, 2), 43, 40, 3),
        g.op("MaxPool", pooled, kernel_shape=[2, 2], strides=[2, 2]),
        conv(g, g.op("Transpose", enlarged(g, x, 3, 2), perm=[0, 1, 3, 2]), 43, 40, 3),
    ]
    kernels = g.check(outputs, TWO_CORES)
    assert [name.split("_")[0] for name in kernels] == ["gemm", *["winograd"] * 3]


def test_other_resizes_are_stored():
    g = Sketch()
    x = conv(g, g.input(g.noise(1, 2, 9, 11)), 2, 43)
    shared = enlarged(g, x, 2, 3)
    outputs = [
        conv(g, enlarged(g, x, 2, 2, mode="linear"), 43, 40, 3),
        conv(g, enlarged(g, x, 2, 2), 43, 40, 3, stride=2),
        conv(g, enlarged(g, x, 3, 3), 43, 40, 3, dilations=(2, 2)),
        conv(g, shared, 43, 40, 3),
        conv(g, shared, 43, 41, 3),
    ]
    kernels = g.check(outputs, TWO_CORES)
    assert not any("repeat_conv" in name or "resize_conv" in name for name in kernels)


@pytest.mark.parametrize("target", [TWO_CORES, "c"])
def test_inverted_bottlenecks_are_one_kernel_each(target):
    g = Sketch()
    x = g.input(g.noise(2, 8, 45, 38))
    for taps, stride in [(3, 1), (5, 2)]:
        wide = g.op("Relu", conv(g, x, 8, 52))
        y = conv(g, g.op("HardSwish", conv(g, wide, 52, 52, taps, 52, stride=stride)), 52, 8)
        x = g.op("Add", x, y) if stride == 1 else y
    assert templates(g.check([x], target)) == ["chained", "chained"]


def group_norm(g, x, shape, groups):
    """As PyTorch exports it."""
    rows = g.op("Reshape", x, [0, groups, -1])
    normal = g.op("InstanceNormalization", rows, g.noise(groups), g.noise(groups))
    return g.op("Mul", g.op("Reshape", normal, list(shape)), g.noise(shape[1], 1, 1))


def test_norms_after_a_convolution_take_statistics_by_lines():
    g = Sketch()
    shape = (2, 12, 5, 7)
    # A mean far from zero would ruin a variance that is a difference of squares.
    x = g.op("Add", conv(g, g.input(g.noise(2, 3, 5, 7)), 3, 12), 100.0)
    outputs = [
        g.op("InstanceNormalization", x, g.noise(12), g.noise(12), epsilon=0.5),
        *(group_norm(g, x, shape, groups) for groups in (1, 3)),
    ]
    assert not any("layer_norm" in name for name in g.check(outputs))


def test_other_norms_stay_whole():
    g = Sketch()
    shape = (2, 12, 5, 8)
    given = g.input(g.noise(*shape))
    x = conv(g, given, 12, 12)
    outputs = [
        group_norm(g, given, shape, 3),
        group_norm(g, x, shape, 8),
        g.op("LayerNormalization", x, g.noise(5, 8), g.noise(5, 8), axis=2),
        g.op("LayerNormalization", x, g.noise(8), g.noise(8), axis=3),
        g.op("InstanceNormalization", g.op("Reshape", x, [4, 6, 40]), g.noise(6), g.noise(6)),
    ]
    assert sum("layer_norm" in name for name in g.check(outputs)) == len(outputs)
