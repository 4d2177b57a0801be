"""Small ONNX models, with inputs for them."""

import numpy as np
import onnx
import onnx.parser
from relax_harness import floats, integers

import tvm


def parsed(text, **weights):
    model = onnx.parser.parse_model('<ir_version: 10, opset_import: ["" : 21]>' + text)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(x, n) for n, x in weights.items())
    return model


def assert_round_trips(mod):
    tvm.ir.assert_structural_equal(tvm.script.from_source(mod.script()), mod)


def convolutional(normalization="Identity(c)"):
    model = parsed(
        """g (float[n, 16, 12, 12] x) => (float[n, 10] y) {
            c = Conv<pads = [1, 1, 1, 1]>(x, w, bias)
            b = NORMALIZATION
            r = Relu(b)
            d = Conv<pads = [1, 1, 1, 1], group = 16>(r, depthwise)
            s = Add(d, x)
            p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(s)
            h = HardSigmoid(p)
            f = Flatten(h)
            g = Gemm<transB = 1>(f, dense)
            y = Softmax(g)
        }""".replace("NORMALIZATION", normalization),
        w=floats(16, 16, 3, 3) / 16,
        bias=floats(16),
        scale=floats(16, low=0.5),
        depthwise=floats(16, 1, 3, 3) / 4,
        dense=floats(10, 576) / 24,
    )
    return model, [floats(2, 16, 12, 12)]


def attention():
    model = parsed(
        """g (float[1, n, 32] x) => (float[1, n, 32] y) {
            normal = LayerNormalization(x, scale, bias)
            q0 = MatMul(normal, wq)
            k0 = MatMul(normal, wk)
            v0 = MatMul(normal, wv)
            q1 = Reshape(q0, heads)
            k1 = Reshape(k0, heads)
            v1 = Reshape(v0, heads)
            q = Transpose<perm = [0, 2, 1, 3]>(q1)
            k = Transpose<perm = [0, 2, 3, 1]>(k1)
            v = Transpose<perm = [0, 2, 1, 3]>(v1)
            scores = MatMul(q, k)
            scaled = Mul(scores, quarter)
            shares = Softmax(scaled)
            mixed = MatMul(shares, v)
            back = Transpose<perm = [0, 2, 1, 3]>(mixed)
            joined = Reshape(back, whole)
            active = Gelu(joined)
            y = Add(active, x)
        }""",
        **{name: floats(32, 32) / 8 for name in ("wq", "wk", "wv")},
        scale=floats(32),
        bias=floats(32),
        quarter=np.array(0.25, "float32"),
        heads=np.array([0, 0, 2, 16]),
        whole=np.array([0, 0, 32]),
    )
    return model, [floats(1, 9, 32)]


def irregular():
    model = parsed(
        """g (float[n] x, int32[m] codes, int64[2] s, int64 trips, bool go)
            => (float[k] y, int64[1, j] where, int32[a, b] folded) {
            grown = Loop(trips, go, x) <body = b (int64 i, bool c, float[u] v)
                => (bool d, float[t] w) {
                d = Identity(c)
                w = Concat<axis = 0>(v, x)
            }>
            y = If(go) <
                then_branch = t () => (float[p] negated) { negated = Neg(grown) },
                else_branch = e () => (float[q] plain) { plain = Abs(x) }>
            where = NonZero(codes)
            folded = Reshape(codes, s)
        }"""
    )
    inputs = [
        floats(3),
        integers(6, low=-1, high=2),
        np.array([-1, 2]),
        np.array(2),
        np.array(True),
    ]
    return model, inputs


def random():
    return parsed("g () => (float[5] y) { y = RandomUniform<shape = [5], seed = 1.0>() }"), []
