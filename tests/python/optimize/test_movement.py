"""Tensors that share storage, and shuffles, compiled. tests/cpp/kernels checks what is fused."""

import numpy as np
import pytest
from graph_sketch import Sketch


def conv(g, x, channels, filters, window=1):
    weight = g.noise(filters, channels, window, window) / np.float32(window * channels**0.5)
    return g.op("Conv", x, weight, g.noise(filters), pads=[window // 2] * 4)


def cut(g, x, begin, end, axis=1):
    return g.op("Slice", x, [begin], [end], [axis])


@pytest.mark.parametrize("symbolic_axes", [(), (0, 2, 3)])
def test_concats_are_written_in_place(symbolic_axes):
    g = Sketch()
    features = [conv(g, g.input(g.noise(2, 3, 20, 19)), 3, 32)]
    for axis in symbolic_axes:
        g.graph.input[0].type.tensor_type.shape.dim[axis].dim_param = f"size{axis}"
    for channels in (32, 64, 96):
        statistics = [g.noise(channels) for _ in range(3)] + [np.abs(g.noise(channels))]
        x = g.op("BatchNormalization", g.op("Concat", *features, axis=1), *statistics)
        features.append(conv(g, conv(g, g.op("Relu", x), channels, 40), 40, 32, 3))
    x = conv(g, g.op("Concat", *features, axis=1), 128, 42)
    first, second = cut(g, x, 0, 21), cut(g, x, 21, 42)
    residual = g.op("Add", second, conv(g, second, 21, 21, 3))
    pooled = g.op("MaxPool", residual, kernel_shape=[3, 3], pads=[1] * 4)
    kernels = g.check([conv(g, g.op("Concat", first, second, residual, pooled, axis=1), 84, 5, 3)])
    assert [name for name in kernels if "concat" in name or name == "injective_slice"] == []
    assert "copy" not in g.host


def test_a_piece_is_copied_if_the_size_of_the_whole_comes_later():
    g = Sketch()
    x = g.input(g.noise(6, 8))
    early = g.op("MatMul", x, g.noise(8, 16))
    kept = g.op("Compress", x, g.input(g.noise(6) > 0), axis=0)
    g.check([g.op("Concat", early, g.op("MatMul", kept, g.noise(8, 16)), axis=0)])


def test_an_update_of_the_whole_leaves_its_pieces():
    g = Sketch()
    x = g.input(g.noise(6, 8))
    pieces = [g.op("MatMul", x, g.noise(8, 16)) for _ in range(2)]
    whole = g.op("Concat", *pieces, axis=1)
    updated = g.op("ScatterND", whole, np.array([[1]], np.int64), g.input(g.noise(1, 32)))
    g.check([g.op("MatMul", g.op("Transpose", updated), pieces[0])])
    assert g.host.count("copy") == 1


def test_resizes_and_shuffles():
    g = Sketch()
    image = g.input(g.noise(1, 8, 9, 11))
    x = conv(g, image, 8, 64)
    twice = np.array([1, 1, 2, 2], np.float32)
    larger = [g.op("Resize", x, "", twice, mode=mode) for mode in ("nearest", "linear")]
    larger += [g.op("DepthToSpace", conv(g, x, 64, 64, 3), blocksize=2, mode="CRD")]
    groups = g.op("Reshape", g.op("Concat", *larger, axis=1), [1, 3, 48, 18, 22])
    shuffled = g.op("Reshape", g.op("Transpose", groups, perm=[0, 2, 1, 3, 4]), [1, 144, 18, 22])
    outputs = [conv(g, shuffled, 144, 4), g.op("Resize", image, "", twice)]
    for dtype in (np.uint8, np.bool_, np.float16, np.int64):
        planes = g.input(np.abs(g.noise(3, 37) * 2).astype(np.int32).astype(dtype))
        outputs.append(g.op("Cast", g.op("Transpose", planes), to=1))
    g.check(outputs)


def test_a_tall_product_computes_its_operand():
    g = Sketch()
    x = conv(g, g.input(g.noise(3, 3, 41, 43)), 3, 27)
    scale = g.op("Sigmoid", conv(g, g.op("GlobalAveragePool", x), 27, 27))
    kernels = g.check([conv(g, g.op("Mul", x, scale), 27, 35)], target="llvm -num-cores=2")
    assert "injective_multiply" not in kernels


def test_an_average_pool_crosses_a_pointwise_convolution():
    g = Sketch()
    x = conv(g, g.input(g.noise(1, 3, 13, 13)), 3, 24)
    halve = {"kernel_shape": [2, 2], "strides": [2, 2], "count_include_pad": 1}
    g.check([g.op("AveragePool", conv(g, x, 24, 17), ceil_mode=up, **halve) for up in (0, 1)])
