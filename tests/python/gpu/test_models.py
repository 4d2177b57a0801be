"""A small convolutional network and a small transformer on each GPU, against ONNX Runtime."""

import numpy as np
import pytest
from onnx_harness import compile_model, run_onnxruntime
from test_default_kernels import assert_close, templates, with_weights

RANDOM = np.random.default_rng(0)


def weight(*shape, fan_in=1):
    return RANDOM.standard_normal(shape, np.float32) / np.float32(np.sqrt(fan_in))


def convolutional_network(image):
    """A stem, a residual block, a depthwise separable block and a classifier."""
    return with_weights(
        f"""(float[{image}] x) => (float y) {{
            a = Conv <pads = [2,2,2,2], strides = [2,2]> (x, stem, bias)  b = Relu(a)
            c = MaxPool <kernel_shape = [3,3], pads = [1,1,1,1], strides = [2,2]> (b)
            d = Conv <pads = [1,1,1,1]> (c, first, bias)  e = Relu(d)
            f = Conv <pads = [1,1,1,1]> (e, second)  g = Add(f, c)  h = Relu(g)
            i = Conv <pads = [1,1,1,1], group = 16> (h, depthwise)  j = HardSwish(i)
            k = Conv(j, pointwise)  l = GlobalAveragePool(k)  m = Flatten(l)
            n = Gemm <transB = 1> (m, classes)  y = Softmax(n) }}""",
        stem=weight(16, 3, 5, 5, fan_in=75),
        bias=weight(16),
        first=weight(16, 16, 3, 3, fan_in=144),
        second=weight(16, 16, 3, 3, fan_in=144),
        depthwise=weight(16, 1, 3, 3, fan_in=9),
        pointwise=weight(40, 16, 1, 1, fan_in=16),
        classes=weight(10, 40, fan_in=40),
    )


def transformer(tokens):
    """An embedding and one encoder layer, with four heads of 16."""
    heads = " ".join(
        f"""{name}0 = MatMul(x, {name}_weight)  {name}1 = Reshape({name}0, split)
            {name} = Transpose <perm = {axes}> ({name}1)"""
        for name, axes in [("q", [0, 2, 1, 3]), ("k", [0, 2, 3, 1]), ("v", [0, 2, 1, 3])]
    )
    return with_weights(
        f"""(int64[{tokens}] ids, float[{tokens}] mask) => (float y)
            <int64[4] split = {{0, 0, 4, 16}}, int64[3] join = {{0, 0, 64}},
             int64[2] middle = {{1, 2}}, float scale = {{0.25}}> {{
            words = Gather(embedding, ids)  x = LayerNormalization(words, gain, bias)
            {heads}
            products = MatMul(q, k)  scaled = Mul(products, scale)
            padding = Unsqueeze(mask, middle)  scores = Add(scaled, padding)
            weights = Softmax(scores)  mixed = MatMul(weights, v)
            ordered = Transpose <perm = [0,2,1,3]> (mixed)  joined = Reshape(ordered, join)
            a = MatMul(joined, out)  b = Add(a, x)  c = LayerNormalization(b, gain, bias)
            d = MatMul(c, up)  e = Gelu(d)  f = MatMul(e, down)  g = Add(f, c)
            y = LayerNormalization(g, gain, bias) }}""",
        embedding=weight(100, 64),
        gain=weight(64),
        bias=weight(64),
        **{name: weight(64, 64, fan_in=64) for name in ["q_weight", "k_weight", "v_weight", "out"]},
        up=weight(64, 128, fan_in=64),
        down=weight(128, 64, fan_in=128),
    )


@pytest.mark.parametrize(
    ("image", "shapes"),
    [
        ("1,3,37,40", [(1, 3, 37, 40)]),
        pytest.param("N,3,H,W", [(2, 3, 30, 21), (1, 3, 1, 1)], marks=pytest.mark.large),
    ],
)
def test_convolutional_network(image, shapes, gpu):
    model = convolutional_network(image)
    run = compile_model(model, gpu.kind)
    for shape in shapes:
        x = weight(*shape)
        assert_close(run(x), run_onnxruntime(model, x))


@pytest.mark.parametrize(
    ("tokens", "shapes"),
    [
        ("B,L", [(1, 1), (2, 19), (1, 70)]),
        pytest.param("1,48", [(1, 48)], marks=pytest.mark.large),
        pytest.param("2,1", [(2, 1)], marks=pytest.mark.large),
    ],
)
def test_transformer(tokens, shapes, gpu):
    model = transformer(tokens)
    run = compile_model(model, gpu.kind)
    for shape in shapes:
        ids = RANDOM.integers(0, 100, shape)
        mask = np.where(RANDOM.random(shape) < 0.2, -1e4, 0).astype(np.float32)
        mask[:, 0] = 0
        assert_close(run(ids, mask), run_onnxruntime(model, ids, mask))


def test_the_models_take_the_templates_that_they_are_about(gpu):
    assert templates(convolutional_network("1,3,37,40"), gpu.kind) >= {"gemm", "gemv", "window"}
    assert templates(transformer("1,48"), gpu.kind) >= {"gemm", "attention", "rows"}
