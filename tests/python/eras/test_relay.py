"""Relay's operators, where they differ from Relax's, against NumPy and PyTorch."""

# ruff: noqa: E501

import numpy as np
import pytest
import torch
from torch.nn import functional as F

import tvm
from tvm import relay
from tvm.contrib import graph_executor
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relay import nn

rng = np.random.default_rng(0)
SHAPES = {"x": (2, 4, 5, 6), "w": (4, 2, 3, 3), "m": (3, 4), "b": (2, 3, 4), "v": (4,), "u": (4,)}
ARRAYS = {name: rng.standard_normal(shape, "float32") for name, shape in SHAPES.items()}
ARRAYS |= {
    "c": rng.standard_normal((1, 2, 3, 4, 3), "float32"),
    "p": np.int32([[2, 0, 2], [1, 2, 1]]),
}
ARRAYS |= {"n": np.array(2, "int32"), "s": np.int32([-1, 2])}
ARRAYS |= {"i": np.int32([-7, -1, 2, 9]), "h": np.float32([-2.5, -0.5, 0.49999997, 1.5, 2.5])}

#: Relay, and then NumPy, or PyTorch where it begins with F.
CASES = {
    "-v / u + v * u - v": "-v / u + v * u - v",
    "relay.where(v < u, relay.exp(v), relay.maximum(v, u))": "np.where(v < u, np.exp(v), v)",
    "relay.round(h)": "np.float32([-3, -1, 0, 2, 3])",
    "relay.divide(i, relay.const(2))": "np.int32([-3, 0, 1, 4])",
    "relay.mod(i, relay.const(4))": "np.fmod(i, 4)",
    "relay.floor_mod(i, relay.const(4))": "i % 4",
    "relay.clip(v, -0.5, 0.25).astype('float64')": "v.clip(-0.5, 0.25).astype('float64')",
    "relay.full_like(m, relay.const(2)) + relay.arange(4)": "np.full_like(m, 2) + np.float32(range(4))",
    "relay.sum(x, axis=[1, -1], exclude=True)": "x.sum((0, 2))",
    "relay.max(x, 1, keepdims=True)": "x.max(1, keepdims=True)",
    "relay.mean(m)": "m.mean()",
    "relay.argmax(m, axis=1)": "m.argmax(1).astype('int32')",
    "relay.argmin(m)": "np.int32(m.argmin())",
    "relay.std(m, 1, unbiased=True)": "m.std(1, ddof=1)",
    "relay.cumsum(m, 0)": "m.cumsum(0)",
    "relay.reshape(x, (0, -1))": "x.reshape(2, -1)",
    "relay.reshape(x, (-3, -2))": "x.reshape(8, 5, 6)",
    "relay.reshape(x, (-1, -4, 2, -1, 0, 6))": "x.reshape(2, 2, 2, 5, 6)",
    "relay.layout_transform(x, 'NCHW', 'NHWC')": "x.transpose(0, 2, 3, 1)",
    "relay.transpose(b)": "b.T",
    "relay.squeeze(relay.expand_dims(m, 1, 2), [1])": "m[:, None]",
    "relay.concatenate([v, u], 0)": "np.concatenate([v, u])",
    "relay.stack((v, u), -1)": "np.stack([v, u], -1)",
    "relay.split(m, [1, 3], axis=1)[1]": "m[:, 1:3]",
    "relay.concatenate(relay.split(m, 2, axis=1), 0)": "np.concatenate(np.split(m, 2, 1))",
    "relay.strided_slice(m, [2, 1], [-9, 9], [-1, 2])": "m[2::-1, 1::2]",
    "relay.strided_slice(m, [1, 1], [-1, 2], slice_mode='size')": "m[1:, 1:3]",
    "relay.take(m, i)": "m.take(i, mode='clip')",
    "relay.take(m, i, axis=1, mode='wrap')": "m.take(i, 1, mode='wrap')",
    "relay.tile(relay.repeat(relay.reverse(m, 0), 2, 1), (2, 1))": "np.tile(m[::-1].repeat(2, 1), (2, 1))",
    "nn.dense(b, m)": "b @ m.T",
    "nn.batch_matmul(b, b)": "b @ b.transpose(0, 2, 1)",
    "nn.matmul(m, m, transpose_a=True)": "m.T @ m",
    "nn.bias_add(x, v)": "x + v[:, None, None]",
    "nn.pad(m, [(1, 0), (2, 1)], 3)": "np.pad(m, [(1, 0), (2, 1)], constant_values=3)",
    "nn.pad(m, [(1, 0), (2, 1)], pad_mode='edge')": "np.pad(m, [(1, 0), (2, 1)], 'edge')",
    "nn.global_max_pool2d(x, layout='NHWC')": "x.max((1, 2), keepdims=True)",
    "nn.prelu(x, v)": "F.prelu(x, v)",
    "nn.leaky_relu(nn.dropout(x), 0.2)": "F.leaky_relu(x, 0.2)",
    "nn.log_softmax(m, 0)": "F.log_softmax(m, 0)",
    "nn.layer_norm(m, v, u)": "F.layer_norm(m, [4], v, u)",
    "nn.group_norm(x, v, u, 2)": "F.group_norm(x, 2, v, u)",
    "nn.instance_norm(x, v, u)": "F.instance_norm(x, weight=v, bias=u)",
    "nn.conv2d(x, w, (2, 1), (1, 0, 0, 2), groups=2)": "F.conv2d(F.pad(x, (0, 2, 1, 0)), w, None, (2, 1), groups=2)",
    "nn.conv2d(x, w, groups=4, channels=8)": "F.conv2d(x, w.reshape(8, 1, 3, 3), groups=4)",
    "nn.conv1d(b, b, padding=1)": "F.conv1d(b, b, padding=1)",
    "nn.conv2d_transpose(x, w, (2, 2), (1, 1), output_padding=(1, 0))": "F.conv_transpose2d(x, w, None, 2, 1, (1, 0))",
    "nn.max_pool2d(x, 2, 1, (2, 1), (1, 0))": "F.max_pool2d(x, 2, 1, (1, 0), (2, 1))",
    "nn.avg_pool2d(x, 3, 2, padding=1)": "F.avg_pool2d(x, 3, 2, 1, count_include_pad=False)",
    "nn.adaptive_avg_pool2d(x, (2, 3))": "F.adaptive_avg_pool2d(x, (2, 3))",
    "nn.upsampling(x, 2, 3)": "F.interpolate(x, scale_factor=(2, 3))",
    "nn.upsampling(x, 2, 2, method='bilinear', align_corners=True)": "F.interpolate(x, scale_factor=2, mode='bilinear', align_corners=True)",
    "relay.image.resize2d(x, (7, 4))": "F.interpolate(x, (7, 4), mode='bilinear')",
    "relay.image.resize1d(b, [7])": "F.interpolate(b, 7, mode='linear')",
    "nn.upsampling3d(c, 2, 1, 3, method='trilinear')": "F.interpolate(c, scale_factor=(2, 1, 3), mode='trilinear')",
    "nn.conv1d_transpose(b, relay.transpose(b, (1, 0, 2)), 2, 1)": "F.conv_transpose1d(b, b.transpose(0, 1), None, 2, 1)",
    "nn.max_pool3d(c, 2, 2, ceil_mode=True)": "F.max_pool3d(c, 2, 2, ceil_mode=True)",
    "nn.avg_pool1d(b, 2, 3, padding=1, ceil_mode=True)": "np.stack([b[..., 0], b[..., 2:].mean(2), 0 * b[..., 0]], 2)",
    "nn.avg_pool1d(relay.reshape(i, (1, 1, 4)), 2)": "np.int32([[[-4, 0, 5]]])",
    "nn.adaptive_max_pool2d(x, (2, 4))": "F.adaptive_max_pool2d(x, (2, 4))",
    "nn.global_avg_pool1d(b, out_layout='NWC')": "b.mean(2)[:, None]",
    "nn.depth_to_space(x, 2, mode='CRD')": "F.pixel_shuffle(x, 2)",
    "nn.lrn(x, 3, alpha=0.5)": "F.local_response_norm(x, 3, 0.5, k=2)",
    "nn.l2_normalize(m, 1e-6, [1])": "F.normalize(m)",
    "nn.pad(m, [(-1, 1), (2, -2)], relay.sum(v))": "np.pad(m[1:, :2], [(0, 1), (2, 0)], constant_values=v.sum())",
    "relay.reinterpret(v, 'int32')": "v.view('int32')",
    "relay.any(m > relay.const(1.0), 1)": "(m > 1).any(1)",
    "relay.argmax(relay.sign(v), select_last_index=True)": "np.int32(3 - np.sign(v)[::-1].argmax())",
    "relay.logsumexp(m, 1)": "np.logaddexp.reduce(m, 1)",
    "relay.mean_std(m, 0)[1]": "m.std(0)",
    "relay.einsum([m, b], 'ij,bkj->bik')": "m @ b.transpose(0, 2, 1)",
    "relay.collapse_sum_like(b, v)": "b.sum((0, 1))",
    "relay.sort(m, 0, False)": "-np.sort(-m, 0)",
    "relay.topk(m, 2)[1]": "np.argsort(-m)[:, :2].astype('int32')",
    "relay.reverse_reshape(b, (-1, 0))": "b.reshape(6, 4)",
    "relay.reshape_like(x, b, 1, 2, 2)": "x",
    "relay.layout_transform(x, 'NCHW', 'NCHW2c')": "x.reshape(2, 2, 2, 5, 6).transpose(0, 1, 3, 4, 2)",
    "relay.strided_slice(b, [None, 1], [1, None, -1])": "b[:1, 1:, :-1]",
    "relay.slice_like(x, b, [1, 2])": "x[:, :3, :4]",
    "relay.gather(m, 1, p)": "np.take_along_axis(m[:2], p, 1)",
    "relay.gather_nd(m, p)": "m[p[0], p[1]]",
    "relay.adv_index([m, p])": "m[p]",
    "relay.scatter_nd(relay.zeros_like(m), p, relay.ones(3, 'float32'), 'add')": "np.float32([[0, 0, 1, 0], [0] * 4, [0, 2, 0, 0]])",
    "relay.argwhere(p)": "np.argwhere(p).astype('int32')",
    "relay.trilu(m, relay.const(-1), False)": "np.tril(m, -1)",
    "relay.one_hot(p, relay.const(2), relay.const(0), 3, -1, 'int32')": "2 * np.eye(3, dtype='int32')[p]",
    "relay.meshgrid([v, h], 'xy')[1]": "np.meshgrid(v, h)[1]",
    "relay.shape_of(x) * relay.ndarray_size(m)": "np.int32(x.shape) * 12",
    "relay.fixed_point_multiply(i, 2**30, -1)": "np.int32([-2, 0, 1, 2])",
    "relay.annotation.stop_fusion(v)": "v",
    "relay.sliding_window(m, 1, [2], [2])": "m.reshape(3, 2, 2)",
    "relay.strided_set(m, relay.zeros((3, 2), 'float32'), relay.const([0, -1]), [9, 0], [1, -2])": "m * np.float32([1, 0, 1, 0])",
    "relay.matrix_set_diag(m, relay.zeros(2, 'float32'), -1)": "m * (1 - np.eye(3, 4, -1, 'float32'))",
    "relay.unravel_index(p, relay.const([2, 2]))": "np.int32(np.unravel_index(p, (2, 2)))",
    "relay.sparse_to_dense(p, [3, 3, 3], relay.const([5, 6]))": "np.bincount([20, 16], [5, 6], 27).astype('int32').reshape(3, 3, 3)",
    "relay.segment_sum(m, relay.const([1, 0, 1]))": "np.stack([m[1], m[0] + m[2]])",
    "relay.searchsorted(i, p, right=True)": "np.searchsorted(i, p, 'right').astype('int32')",
    "relay.concatenate(relay.unique(relay.reshape(p, -1), False, True), 0)": "np.int32([2, 0, 1, 0, 0, 0, 0, 1, 3, 0, 0, 0, 0, 1, 0, 2, 0, 2, 3, 3, 1, 2, 0, 0, 0])",
    "nn.space_to_batch_nd(b, [2], [(1, 0)])": "np.concatenate([np.pad(b, [(0, 0), (1, 0), (0, 0)])[:, j::2] for j in (0, 1)])",
    "nn.batch_to_space_nd(b, [2], [(1, 2)])": "b.transpose(1, 0, 2).reshape(1, 6, 4)[:, 1:4]",
    "nn.lrn(x, 2, alpha=0.5)": "F.local_response_norm(x.flip(1), 2, 0.5, k=2).flip(1)",
    "relay.image.grid_sample(x, relay.image.affine_grid(relay.reshape(m, (2, 2, 3)), (3, 4)))": "F.grid_sample(x, F.affine_grid(m.reshape(2, 2, 3), (2, 4, 3, 4), True), align_corners=True)",
    "relay.image.crop_and_resize(x, relay.const([[0.0, 0, 1, 1]]), relay.const([1]), (3, 4), 'NCHW')": "F.interpolate(x[1:], (3, 4), mode='bilinear', align_corners=True)",
    "relay.image.dilation2d(x, relay.ones((4, 2, 2), 'float32'), (2, 1), dilations=(1, 2))": "F.max_pool2d(x + 1, 2, (2, 1), 0, (1, 2))",
    "relay.vision.roi_align(x, relay.const([[1.0, 0, 0, 4, 4]]), 2, 1.0)": "F.avg_pool2d(F.avg_pool2d(x[1:, :, :, :5], 2, 1), 2)",
    "relay.vision.roi_align(x, relay.const([[1.0, 0, 0, 8, 8]]), 2, 0.5, 2, mode='max')": "F.max_pool2d(F.avg_pool2d(x[1:, :, :, :5], 2, 1), 2)",
    "relay.vision.roi_pool(x, relay.const([[0.0, 0, 0, 5, 3]]), (2, 3), 1.0)": "F.max_pool2d(x[:1], 2)",
}  # fmt: skip

#: With sizes and axes that only a run knows: `n` is 2, and `s` is [-1, 2].
COMPUTED = {
    "relay.reshape(b, s)": "b.reshape(-1, 2)",
    "relay.variance(relay.reshape(b, s), 0, unbiased=True)": "b.reshape(-1, 2).var(0, ddof=1)",
    "relay.reshape(b, s * relay.const([0, 6]))": "b.reshape(2, 12)",
    "relay.reshape(m, relay.shape_of(relay.transpose(m)))": "m.reshape(4, 3)",
    "relay.broadcast_to(v, s + relay.const([4, 2]))": "np.broadcast_to(v, (3, 4))",
    "relay.full(relay.sum(v), relay.abs(s))": "np.full((1, 2), v.sum())",
    "relay.ones(relay.abs(s), 'int8')": "np.ones((1, 2), 'int8')",
    "relay.tile(m, relay.abs(s))": "np.tile(m, (1, 2))",
    "relay.expand_dims(b, -n, 2)": "b[:, :, None, None]",
    "relay.squeeze(relay.reshape(m, (1, 3, 1, 4, 1)), s)": "m[None]",
    "relay.strided_slice(b, s, [-9, 9], s)": "b[::-1, 2::2]",
    "relay.strided_slice(b, [-1, 1], s, slice_mode='size')": "b[-1:, 1:3]",
    "relay.arange(n, relay.const(-3.5), -n)": "np.float32([2, 0, -2])",
    "relay.one_hot(p, relay.const(1), relay.const(0), n, -1, 'int32')": "np.eye(3, 2, dtype='int32')[p]",
    "relay.image.resize2d(x, s + relay.const(4))": "F.interpolate(x, (3, 6), mode='bilinear')",
}  # fmt: skip


def variables():
    return {name: relay.var(name, shape=x.shape, dtype=str(x.dtype)) for name, x in ARRAYS.items()}


def of_relay(text, names):
    return eval(text, {"relay": relay, "nn": nn, **names})


@pytest.mark.parametrize("cases", [CASES, COMPUTED], ids=["constant", "computed"])
def test_operators(cases):
    names = variables()
    function = relay.Function(names.values(), relay.Tuple([of_relay(x, names) for x in cases]))
    results = relay.create_executor().evaluate(function)(**ARRAYS)
    tensors = {name: torch.from_numpy(array) for name, array in ARRAYS.items()}
    for result, (text, reference) in zip(results, cases.items(), strict=True):
        scope = {"F": F, **tensors} if reference.startswith("F.") else {"np": np, **ARRAYS}
        expected = np.asarray(eval(reference, scope))
        assert (result.shape, result.dtype) == (expected.shape, expected.dtype), text
        np.testing.assert_allclose(result.numpy(), expected, 1e-5, 1e-5, err_msg=text)


def test_computed_sizes_are_checked():
    x, axis = relay.var("x", shape=(1, 3)), relay.var("axis", shape=(1,), dtype="int32")
    squeeze = relay.create_executor().evaluate(relay.Function([x, axis], relay.squeeze(x, axis)))
    assert squeeze([[1, 2, 3]], [-2]).shape == (3,)
    for wrong, message in [(1, "elements"), (2, "out of range")]:
        with pytest.raises(InvalidInputError, match=message):
            squeeze([[1, 2, 3]], [wrong])


def test_a_parameter_with_no_type_takes_its_arguments():
    x = relay.var("x")
    square = relay.create_executor("graph", tvm.IRModule.from_expr(x * x)).evaluate()
    assert square(np.int32([3])).numpy().tolist() == [9]
    assert square(x=np.float32([[0.5]])).numpy().tolist() == [[0.25]]
    assert relay.create_executor().evaluate(relay.const(2) * relay.const(3)).numpy() == 6


def test_types_text_and_equality():
    def make(name, amount):
        x = relay.var(name, shape=(relay.Any(), 3))
        return tvm.IRModule.from_expr(relay.split(x + relay.const(amount), 3, axis=1))

    column = relay.TensorType((relay.Any(), 1))
    assert make("x", 1.0)["main"].body.checked_type == relay.TupleType([column] * 3)
    assert "%0 = add(%x, const(1.0));" in make("x", 1.0).astext()
    assert tvm.ir.structural_equal(make("x", 1.0), make("y", 1.0))
    assert not tvm.ir.structural_equal(make("x", 1.0), make("x", 2.0))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("v + 1", "Wrap it in relay.const"),
        ("nn.relu(v, alpha=1)", "relay.nn.relu: .*alpha"),
        ("(m + h).checked_type", "relay.add"),
        ("nn.dense(m, relay.var('weight')).checked_type", '"weight" needs a shape'),
        ("nn.relu(relay.var('z')).checked_type", '"z" needs a shape'),
        ("nn.conv2d(x, w, groups=2, channels=3).checked_type", "the arguments call for"),
        ("nn.pad(m, 3).checked_type", "relay.nn.pad cannot take .*pad_width"),
        ("relay.reshape(v, (0, 0)).checked_type", "does not fit"),
        ("relay.reshape(m, v).checked_type", "a fixed number of integers"),
        ("relay.matrix_set_diag(m, v).checked_type", "must have the shape"),
        ("nn.space_to_batch_nd(b, [2], [(0, 0)]).checked_type", "does not divide by 2"),
        ("relay.vision.roi_align(x, m, 2, 1.0, mode='max').checked_type", "positive sample_ratio"),
        ("relay.build(relay.Function([v], v + u))", "%u is not among"),
        ("relay.build(relay.Function([v], -v), params={'v': [1.0]})", "but its value is"),
        ("relay.build(relay.Function([v], -v), mod_name='a')", "cannot honour mod_name"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises((InvalidInputError, UnsupportedError), match=message):
        of_relay(mistake, variables())


def test_the_graph_executor():
    x, y = relay.var("x", shape=(2,)), relay.var("y", shape=(), dtype="int32")
    lib = relay.build(relay.Function([x, y], relay.Tuple([x * y.astype("float32"), -y])))
    module = graph_executor.GraphModule(lib["default"](tvm.cpu()))
    assert module.get_input_info() == ({"x": (2,), "y": ()}, {"x": "float32", "y": "int32"})
    assert (module.get_num_outputs(), module.get_input_index("z")) == (2, -1)
    source, target = tvm.nd.array(np.float32([1, 2])), tvm.nd.empty((2,))
    module.set_input_zero_copy("x", source)
    module.set_output_zero_copy(0, target)
    with pytest.raises(InvalidInputError, match='input "y" is not set'):
        module.run(misspelt=3)
    with pytest.raises(InvalidInputError, match='no input "z"'):
        module.set_input("z", 3)
    with pytest.raises(InvalidInputError, match='"y" must have dtype int32'):
        module.load_params(relay.save_param_dict({"y": np.array(3.0)}))
    module.load_params(relay.save_param_dict({"weight": np.ones(1), "y": np.array(3, "int32")}))
    source.copyfrom([4, 5])
    module.run()
    assert (target.numpy().tolist(), module.get_output(1).numpy()) == ([12, 15], -3)
    shapes, dtypes = module.get_output_info()
    assert (list(shapes.values()), list(dtypes.values())) == ([(2,), ()], ["float32", "int32"])
    assert all(isinstance(each, tvm.runtime.container.ShapeTuple) for each in shapes.values())
    times = module.benchmark(tvm.cpu(), repeat=2, end_to_end=True, x=np.float32([1, 2]))
    assert len(times.results) == 2 and module.get_output(0).numpy().tolist() == [3, 6]


def test_questions_about_the_machine():
    assert not tvm.device("sdaccel", 0).exist and tvm.device("llvm") == tvm.cpu()
    with pytest.raises((InvalidInputError, TypeError), match="AbsentDevice"):
        tvm.nd.array([1.0], tvm.device("sdaccel"))


@pytest.mark.usefixtures("cross_compiler")
def test_llvm_version():
    major = tvm.target.codegen.llvm_version_major()
    assert tvm.support.libinfo()["LLVM_VERSION"].startswith(f"{major}.")
