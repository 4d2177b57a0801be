"""tvm.topi against NumPy. Each table is one compiled function."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from test_default_schedule import device_of

import tvm
from tvm import te, topi
from tvm.error import InvalidInputError, UnsupportedError
from tvm.topi import nn, testing

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.normal(size=shape).astype("float32")


def windows(x, extents, stride, pads, dilation=1, fill=0):
    """[batch, channel, position..., offset...]"""
    rank = len(extents)
    border = [(0, 0), (0, 0), *zip(pads[:rank], pads[rank:], strict=True)]
    spans = [(extent - 1) * dilation + 1 for extent in extents]
    padded = np.pad(x, border, constant_values=fill)
    every = sliding_window_view(padded, spans, tuple(range(2, x.ndim)))
    steps = [slice(None, None, step) for step in [stride] * rank + [dilation] * rank]
    return every[(..., *steps)]


def conv(x, w, stride, pads, dilation=1, groups=1):
    rank = x.ndim - 2
    pairs = zip(np.split(x, groups, 1), np.split(w, groups), strict=True)
    summed = [1, *range(2 + rank, 2 + 2 * rank)], range(1, 2 + rank)
    parts = [
        np.tensordot(windows(a, w.shape[2:], stride, pads, dilation), b, summed) for a, b in pairs
    ]
    return np.moveaxis(np.concatenate(parts, -1), -1, 1)


def standardized(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def elementwise(t):
    x, row, whole = normal(3, 5), normal(5), RANDOM.integers(1, 9, (3, 5), "int32")
    yield t(x) + t(row), x + row
    yield 1 - t(x) / 2.0 * -t(row), 1 - x / 2 * -row
    yield t(whole) // 2 + t(whole) % 3, whole // 2 + whole % 3
    yield t(whole) * t(x), whole.astype("float32") * x
    yield np.float32(2) * t(x).astype("float64"), 2 * x.astype("float64")
    yield topi.power(t(whole), 2), whole**2
    yield topi.not_equal(t(whole), 3), whole != 3
    yield topi.logical_and(topi.greater(t(x), 0), topi.less(t(row), 0)), (x > 0) & (row < 0)
    yield topi.left_shift(t(whole), 2), whole << 2
    yield topi.where(t(whole - 3), t(x), 0.0), np.where(whole - 3, x, 0)
    yield topi.clip(topi.exp(t(x)), 0.5, 2), np.exp(x).clip(0.5, 2)
    yield topi.maximum(topi.sign(t(x)), t(row)), np.maximum(np.sign(x), row)
    yield topi.elemwise_sum([t(x), topi.full_like(t(x), 2)]), x + 2
    yield nn.leaky_relu(t(x), 0.25), np.where(x < 0, x / 4, x)
    yield nn.prelu(t(x), t(row[:3]), 0), np.where(x < 0, x * row[:3, None], x)
    yield topi.arange(1, 8, 2, "int32"), np.arange(1, 8, 2, "int32")


def reductions(t):
    x = normal(3, 4, 5)
    yield topi.sum(t(x)), x.sum()
    yield topi.max(t(x), (0, -1), keepdims=True), x.max((0, 2), keepdims=True)
    yield topi.prod(t(x), 1), x.prod(1)
    yield topi.any(t(x > 1), 2), (x > 1).any(2)
    yield topi.argmax(t(x), 1), x.argmax(1).astype("int32")
    flat = x.transpose(1, 0, 2).reshape(4, 15).argmin(1).astype("int32")
    yield topi.argmin(t(x), (0, 2), keepdims=True), flat.reshape(1, 4, 1)
    weights = np.exp(x) / np.exp(x).sum(1, keepdims=True)
    yield nn.softmax(t(x), 1), weights
    yield nn.log_softmax(t(x), 1), np.log(weights)


def movements(t):
    x, picks = normal(3, 1, 6), np.int32([[2, 0], [1, 2]])
    yield topi.reshape(t(x), (-1, 9)), x.reshape(-1, 9)
    yield topi.transpose(t(x), (2, 0, 1)), x.transpose(2, 0, 1)
    yield topi.expand_dims(topi.squeeze(t(x)), -1, 2), x.reshape(3, 6, 1, 1)
    yield topi.concatenate([t(x), t(-x), t(x)], -1), np.concatenate([x, -x, x], -1)
    yield topi.stack([t(x), t(-x)], 1), np.stack([x, -x], 1)
    yield from zip(topi.split(t(x), [1, 4], 2), np.split(x, [1, 4], 2), strict=True)
    yield topi.strided_slice(t(x), [-2, 1], [-99, 2**63 - 1], [-2], [2, 0]), x[1:, :, -2::-2]
    yield topi.flip(t(x), 2), x[..., ::-1]
    yield topi.tile(t(x), (2, 1, 1, 2)), np.tile(x, (2, 1, 1, 2))
    yield topi.repeat(t(x), 3, 0), x.repeat(3, 0)
    yield topi.broadcast_to(t(x), (3, 2, 6)), np.broadcast_to(x, (3, 2, 6))
    yield topi.take(t(x), t(picks), 2), x.take(picks, 2)
    yield topi.take(t(x), t(picks * 11 - 1), mode="clip"), x.take(picks * 11 - 1, mode="clip")
    yield topi.gather(t(x[:2, 0]), 1, t(picks)), np.take_along_axis(x[:2, 0], picks, 1)
    yield topi.gather_nd(t(x[:, 0]), t(picks)), x[picks[0], 0, picks[1]]
    yield topi.trilu(t(x[:, 0]), 1, True), np.triu(x[:, 0], 1)
    yield (
        nn.pad(t(x), [0, 1, 2], [1, 0, 0], 7),
        np.pad(x, [(0, 1), (1, 0), (2, 0)], constant_values=7),
    )
    yield nn.reflect_pad(t(x), [1, 0, 2]), np.pad(x, [(1, 1), (0, 0), (2, 2)], "reflect")


def products(t):
    a, b, bias = normal(2, 5, 7), normal(2, 9, 7), normal(9)
    yield topi.matmul(t(a[0].T), t(b[0].T), transp_a=True), a[0] @ b[0].T
    yield nn.relu(nn.dense(t(a[0]), t(b[0]), t(bias))), np.maximum(a[0] @ b[0].T + bias, 0)
    yield nn.batch_matmul(t(a[:1]), t(b)), a[:1] @ b.transpose(0, 2, 1)
    narrow = RANDOM.integers(-128, 128, (4, 20), "int8")
    yield nn.dense(t(narrow), t(narrow), None, "int32"), narrow.astype("int32") @ narrow.T


def convolutions(t):
    x, w, each = normal(2, 4, 7, 6), normal(6, 4, 3, 2), normal(4, 2, 3, 3)
    last = (0, 2, 3, 1)
    yield nn.conv2d(t(x), t(w), 2, (1, 0, 2, 1), 1), conv(x, w, 2, (1, 0, 2, 1))
    yield (
        nn.conv2d_nhwc(t(x.transpose(last)), t(w.transpose(2, 3, 1, 0)), 1, "SAME", 1),
        conv(x, w, 1, (1, 1, 1, 0)).transpose(last),
    )
    yield nn.group_conv2d_nchw(t(x), t(w[:, :2]), 1, 1, 2, 2), conv(x, w[:, :2], 1, [1] * 4, 2, 2)
    depthwise = conv(x, each.reshape(8, 1, 3, 3), 1, [1] * 4, groups=4)
    yield nn.depthwise_conv2d_nchw(t(x), t(each), 1, 1, 1), depthwise
    yield (
        nn.depthwise_conv2d_nhwc(t(x.transpose(last)), t(each.transpose(2, 3, 0, 1)), 1, 1, 1),
        depthwise.transpose(last),
    )
    yield nn.conv1d(t(x[..., 0]), t(w[..., 0]), 1, (2, 1)), conv(x[..., 0], w[..., 0], 1, (2, 1))
    volume, cube = x.reshape(2, 2, 2, 7, 6), w.reshape(6, 2, 2, 3, 2)
    yield nn.conv3d_ncdhw(t(volume), t(cube), 1, 0, 1, 1), conv(volume, cube, 1, [0] * 6)


def pools_and_norms(t):
    x, gamma, beta = normal(2, 4, 6, 5), normal(4), normal(4)
    cells = windows(x, (3, 3), 2, [1] * 4, fill=np.nan)
    pool = ((3, 3), (2, 2), (1, 1), (1, 1, 1, 1))
    yield nn.pool2d(t(x), *pool, "max"), np.nanmax(cells, (4, 5))
    yield nn.pool2d(t(x), *pool, "avg"), np.nansum(cells, (4, 5)) / 9
    yield (
        nn.pool2d(t(x.transpose(0, 2, 3, 1)), *pool, "avg", False, "NHWC", False),
        np.nanmean(cells, (4, 5)).transpose(0, 2, 3, 1),
    )
    yield nn.global_pool(t(x), "avg"), x.mean((2, 3), keepdims=True)
    scale, shift = gamma[:, None, None], beta[:, None, None]
    yield nn.layer_norm(t(x), t(gamma), t(beta), [1]), standardized(x, 1) * scale + shift
    root = np.sqrt((x * x).mean(3, keepdims=True) + 1e-5)
    yield nn.rms_norm(t(x), t(x[0, 0, 0]), [-1]), x / root * x[0, 0, 0]
    grouped = standardized(x.reshape(2, 2, -1), 2).reshape(x.shape)
    yield nn.group_norm(t(x), t(gamma), t(beta), 2, 1, [2, 3]), grouped * scale + shift
    each = standardized(x, (2, 3))
    yield nn.instance_norm(t(x), t(gamma), t(beta), 1, [2, 3]), each * scale + shift
    normed = nn.batch_norm(t(x), t(gamma), t(beta), t(beta), t(gamma**2 + 1))[0]
    yield normed, (x - shift) / np.sqrt(scale**2 + 1 + 1e-5) * scale + shift
    squares = sliding_window_view(np.pad(x * x, [(0, 0), (1, 1), (0, 0), (0, 0)]), 3, 1)
    yield nn.lrn(t(x), 3, alpha=0.5), x / (2 + 0.5 * squares.mean(-1)) ** 0.75


def sequences(t):
    x, whole = normal(3, 5), RANDOM.integers(0, 3, (3, 5), "int32")
    yield topi.sort(t(x), 0, False), -np.sort(-x, 0)
    yield topi.argsort(t(whole), dtype="int32"), np.argsort(whole, stable=True).astype("int32")
    yield from zip(topi.topk(t(x), 2), (-np.sort(-x)[:, :2], np.argsort(-x)[:, :2]), strict=True)
    yield topi.cumsum(t(x)) * 2.0, x.cumsum() * 2
    yield topi.cumprod(t(x), 1, exclusive=True), np.insert(x.cumprod(1), 0, 1, 1)[:, :-1]
    yield topi.einsum("ij,kj->ik", t(x), t(x)), x @ x.T
    yield topi.tensordot(t(x), t(x.T), 1), x @ x.T
    yield topi.collapse_sum(t(x), (3, 1)), x.sum(1, keepdims=True)


def indexing(t):
    x, picks, lengths = normal(3, 4), np.int32([[2, 0], [1, 2]]), np.int32([1, 9, 3])
    yield topi.adv_index(t(x), [t(picks), t(picks[0])]), x[picks, picks[0]]
    yield topi.expand_like(t(x[:, 0]), t(x), [-1]), x[:, :1].repeat(4, 1)
    yield topi.one_hot(t(picks), 2, -1, 3, 1, "int32"), testing.one_hot(picks, 2, -1, 3, 1, "int32")
    yield topi.sequence_mask(t(x), t(lengths), 7, 1), testing.sequence_mask(x, lengths, 7, 1)
    yield topi.reverse_sequence(t(x), t(lengths)), np.stack([x[0], x[1, ::-1], x[2, [2, 1, 0, 3]]])
    yield topi.strided_slice(t(x), [1, -3], [-1, 2], slice_mode="size"), x[1:, 1:3]
    yield topi.meshgrid([t(x[0]), t(x[:, 0])], "xy")[0], np.meshgrid(x[0], x[:, 0])[0]
    yield topi.shape(t(x)) * topi.tensor_size(t(x)), np.int32([36, 48])
    blocked = np.pad(x, [(0, 1), (0, 0)]).reshape(2, 2, 4).transpose(2, 0, 1)
    yield topi.layout_transform(t(x), "CW", "WC2c"), blocked
    yield nn.mirror_pad(t(x), [2, 1]), np.pad(x, [(2, 2), (1, 1)], "symmetric")
    yield nn.dilate(t(x), [2, 3], 5), testing.dilate_python(x, [2, 3], 5)


def images(t):
    """These also hold topi.testing to what the operators give."""
    x, w = normal(1, 4, 6, 4), normal(4, 3, 3, 2)
    options = "NCHW", "cubic", "half_pixel"
    yield (
        topi.image.resize2d(t(x), None, (9, 3), *options),
        testing.resize2d_python(x, (1.5, 0.75), *options, cubic_alpha=-0.75),
    )
    options = "NDHWC", "linear", "align_corners"
    yield (
        topi.image.resize3d(t(x[None]), None, (2, 9, 8), *options),
        testing.resize3d_python(x[None], (2, 2.25, 8 / 6), *options),
    )
    yield nn.upsampling(t(x), 2, 3), x.repeat(2, 2).repeat(3, 3)
    yield (
        nn.upsampling(t(x), 2, 2, method="bicubic"),
        testing.resize2d_python(x, (2, 2), "NCHW", "cubic", "asymmetric", cubic_alpha=-0.75),
    )
    yield nn.depth_to_space(t(x), 2), testing.depth_to_space_python(x, 2)
    yield nn.space_to_depth(t(x), 2), testing.space_to_depth_python(x, 2)
    yield nn.pixel_shuffle(t(x), 2), testing.depth_to_space_python(x, 2, "CRD")
    yield nn.adaptive_pool(t(x), (4, 3), "avg"), testing.adaptive_pool(x, (4, 3), "avg", "NCHW")
    yield (
        nn.adaptive_pool(t(x), (3, 4), "max", "NHWC"),
        testing.adaptive_pool(x, (3, 4), "max", "NHWC"),
    )
    yield (
        nn.group_conv2d_transpose_nchw(t(x), t(w), (2, 1), (1, 0), None, (1, 0), 2),
        testing.conv2d_transpose_nchw_python(x, w, (2, 1), (1, 0), (1, 0), 2),
    )
    whole = RANDOM.integers(-9, 9, (1, 1, 4, 6), "int32")
    means = whole.reshape(1, 1, 2, 2, 3, 2).mean((3, 5)).astype("int32")
    yield nn.adaptive_pool(t(whole), (2, 3), "avg"), means
    yield topi.image.resize2d(t(whole), None, (2, 3)), means
    # The first window is empty, and ceil_mode drops the one that would start past the data.
    lowest = np.finfo("float32").min
    yield (
        nn.pool1d(t(x[0, :1, :1]), 2, 2, 1, (2, 1), "max", True),
        np.float32([[[lowest, *x[0, 0, 0].reshape(2, 2).max(1)]]]),
    )
    window = (2, 2), (2, 2), (1, 1)
    yield nn.pool2d(t(whole), *window, 0, "avg"), means
    yield (
        nn.pool2d(t(x), *window, (3, 0, 1, 1), "avg", count_include_pad=False),
        testing.poolnd_python(x, *window, (3, 0), (1, 1), "avg", False),
    )


def overwriting(t):
    x, picks, limits = (
        normal(3, 4),
        np.int32([[2, 0], [1, 3]]),
        np.int32([[-1, 1], [0, 9], [-1, 2]]),
    )
    yield topi.dynamic_strided_slice(t(x), *map(t, limits), (2, 2)), x[:0:-1, 1::2]
    new = normal(2, 2)
    yield (
        topi.strided_set(t(x), t(new), *map(t, limits)),
        testing.strided_set_python(x, new, *limits),
    )
    added = x.copy()
    added[[2, 0], [1, 3]] += new[0]
    yield topi.scatter_nd(t(x), t(picks), t(new[0]), "add"), added
    yield topi.sparse_to_dense(t(picks.T), (3, 4), t(new[0])), added - x
    put = x[:2].copy()
    np.put_along_axis(put, picks, new, 1)
    yield topi.scatter_elements(t(x[:2]), t(picks), t(new), 1), put
    band = normal(4, 3)
    yield (
        topi.transform.matrix_set_diag(t(x), t(band), (-1, 2), "RIGHT_RIGHT"),
        testing.matrix_set_diag(x, band, (-1, 2), "RIGHT_RIGHT"),
    )
    yield topi.gather_nd(t(x), t(picks + np.float32(0.5))), x[picks[0], picks[1]]
    yield topi.sqrt(t(picks)), np.sqrt(picks, dtype="float32")
    yield topi.sum(t(x > 1), 0), (x > 1).any(0)
    lines = np.sort(x)
    yield topi.searchsorted(t(lines), t(x)), testing.searchsorted_ref(lines, x, False, "int64")
    line, sought = np.float32([1, 2, 2, 5, np.nan]), np.float32([2, 7, np.nan, 0])
    for side in ("left", "right"):
        yield (
            topi.searchsorted(t(line), t(sought), side == "right"),
            line.searchsorted(sought, side),
        )


def sampling(t):
    x, theta, grid = normal(2, 3, 4, 5), normal(2, 2, 3), normal(2, 2, 3, 3)
    yield (
        topi.image.affine_grid(t(theta), (3, 4)),
        testing.affine_grid_python(theta, (3, 4)).astype("float32"),
    )
    options = "bicubic", "NCHW", "reflection", False
    yield (
        topi.image.grid_sample(t(x), t(grid), *options),
        testing.grid_sample_python(x, grid, *options).astype("float32"),
    )
    boxes, images = np.float32([[0.1, 0.9, 1.3, 0.2]]), np.int32([1])
    for method in ("bilinear", "nearest_neighbor"):
        options = (3, 4), "NHWC", method, 7.0
        yield (
            topi.image.crop_and_resize(t(x), t(boxes), t(images), *options),
            testing.crop_and_resize_python(x, boxes, images, *options).astype("float32"),
        )
    options = [2, 3], [1, 0], [0, 2]
    blocks = testing.space_to_batch_nd_python(x, *options)
    yield nn.space_to_batch_nd(t(x), *options), blocks
    yield nn.batch_to_space_nd(t(blocks), *options), x
    np.testing.assert_array_equal(testing.batch_to_space_nd_python(blocks, *options), x)


TABLES = [elementwise, reductions, movements, products, convolutions, pools_and_norms]
TABLES += [sequences, indexing, images, overwriting, sampling]


@pytest.mark.parametrize("table", TABLES)
def test_operators(table, target):
    inputs = {}

    def tensor(array):
        placeholder = te.placeholder(array.shape, array.dtype)
        inputs[placeholder] = np.ascontiguousarray(array)
        return placeholder

    results, expected = zip(*table(tensor), strict=True)
    device = device_of(target)
    outputs = [tvm.runtime.tensor(np.full(y.shape, 99, y.dtype), device) for y in expected]
    kernel = tvm.compile(te.create_prim_func([*inputs, *results]), target)
    kernel(*(tvm.runtime.tensor(x, device) for x in inputs.values()), *outputs)
    for row, (output, wanted) in enumerate(zip(outputs, expected, strict=True)):
        np.testing.assert_allclose(output.numpy(), wanted, 1e-5, 1e-5, err_msg=f"row {row}")


def test_the_references_against_this_files():
    x, w = normal(2, 4, 7, 6), normal(6, 2, 3, 2)
    expected = conv(x, w, 2, (1, 0, 2, 1), groups=2)
    np.testing.assert_allclose(
        testing.conv2d_nchw_python(x, w, 2, (1, 0, 2, 1), 2), expected, 1e-5, 1e-5
    )
    pooled = testing.poolnd_python(x, (3, 3), (2, 2), (1, 1), (1, 1), (1, 1), "max", False)
    np.testing.assert_array_equal(
        pooled, np.nanmax(windows(x, (3, 3), 2, [1] * 4, fill=np.nan), (4, 5))
    )
    normed = testing.layer_norm_python(x, x[0, 0, 0], None, [-1])
    np.testing.assert_allclose(normed, standardized(x, -1) * x[0, 0, 0], 1e-5, 1e-5)


def test_the_schedules_for_each_target(target):
    implementations = {
        "generic": (topi.cumsum, topi.generic.schedule_extern),
        "gpu": (topi.cuda.cumsum, topi.cuda.schedule_scan),
    }
    x, chosen = normal(2, 5), testing.dispatch(target, implementations)
    testing.compare_numpy_tvm([x], x.cumsum(), target, device_of(target), *chosen)
    with pytest.raises(AssertionError):
        testing.compare_numpy_tvm([x], -x, target, device_of(target), topi.identity, chosen[1])


def test_symbolic_sizes_are_kept_and_checked():
    n, m = te.var("n"), te.var("m")
    a, b = te.placeholder((n, 4, 3)), te.placeholder((m, 12))
    product = nn.dense(nn.flatten(a), b)
    assert product.shape[0].same_as(n) and topi.utils.get_const_tuple(a.shape)[1:] == (4, 3)
    func = te.create_prim_func([a, b, topi.concatenate([product, product])])
    assert "checked_index" not in func.script()
    x, y, z = normal(5, 4, 3), normal(2, 12), normal(10, 2)
    tvm.compile(func, "llvm")(x, y, z)
    np.testing.assert_allclose(z, np.tile(x.reshape(5, 12) @ y.T, (2, 1)), atol=1e-5)

    c, d = te.placeholder((2, n)), te.placeholder((m, 2))
    kernel = tvm.compile(te.create_prim_func([c, d, topi.matmul(c, d)]), "llvm")
    with pytest.raises(InvalidInputError, match=r"inner dimensions of \[2, 3\] and \[4, 2\]"):
        kernel(normal(2, 3), normal(4, 2), normal(2, 2))


def test_a_slice_with_limits_in_tensors_must_fit_its_result():
    a, limit = te.placeholder((5,)), te.placeholder((1,), "int64")
    part = topi.strided_slice(a, limit, limit + 2)
    kernel = tvm.compile(te.create_prim_func([a, limit, part]), "llvm")
    x, y = normal(5), normal(2)
    kernel(x, np.int64([1]), y)
    np.testing.assert_array_equal(y, x[1:3])
    with pytest.raises(InvalidInputError, match="out of range"):
        kernel(x, np.int64([1]), normal(3))


def test_collapse_sum_keeps_the_callers_sizes():
    n = te.var("n")
    assert topi.collapse_sum(te.placeholder((2, n, 3)), (n, 1)).shape[0].same_as(n)


def test_the_references_for_boxes_and_losses():
    x = normal(1, 2, 5, 5)
    means = windows(windows(x, (2, 2), 1, [0] * 4).mean((4, 5)), (2, 2), 2, [0] * 4)
    for mode, reduce in [("avg", np.mean), ("max", np.max)]:
        aligned = testing.roi_align_nchw_python(x, np.float32([[0, 0, 0, 4, 4]]), 2, 1, -1, mode)
        np.testing.assert_allclose(aligned, reduce(means, (4, 5)), 1e-5, 1e-6)
    pooled = testing.roi_pool_nchw_python(x, np.float32([[0, 0, 0, 3, 3]]), 2, 1)
    np.testing.assert_array_equal(pooled, windows(x, (2, 2), 2, [0] * 4).max((4, 5)))
    assert testing.nll_loss(-np.eye(3), np.int32([0, 0, 2]), np.ones(3), ignore_index=2) == 0.5


def test_symbolic_images():
    a = te.placeholder((te.var("n"), 1, te.var("h"), 2))
    results = [
        nn.upsampling(a, 2, 1),
        topi.sort(a, 2),
        nn.pool2d(a, 1, 2, 1, (2, 0, 1, 0), "avg", True),
    ]
    kernel = tvm.compile(te.create_prim_func([a, *results]), "llvm")
    for x in (normal(2, 1, 3, 2), normal(1, 1, 4, 2)):
        expected = [x.repeat(2, 2), np.sort(x, 2), np.insert(x[:, :, ::2, :1], 0, 0, 2)]
        outputs = [np.full(each.shape, 99, "float32") for each in expected]
        kernel(x, *outputs)
        for output, wanted in zip(outputs, expected, strict=True):
            np.testing.assert_array_equal(output, wanted)


def test_a_convolution_has_the_blocks_that_schedules_name():
    x, w = te.placeholder((1, 3, 8, 8)), te.placeholder((4, 3, 3, 3))
    y = nn.conv2d(x, w, 1, 1, 1)
    padded, filters = y.op.input_tensors
    assert (y.name, padded.name, filters) == ("conv2d_nchw", "pad_temp", w)
    assert len(tvm.tir.Schedule(te.create_prim_func([x, w, y])).get_loops("conv2d_nchw")) == 7


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda x: x + te.placeholder((4,)), InvalidInputError, "do not broadcast"),
        (lambda x: topi.tensordot(x, x, -1), InvalidInputError, "cannot sum over -1"),
        (lambda x: topi.sum(x, 2), InvalidInputError, "no axis 2"),
        (lambda x: topi.reshape(x, (4, -1)), InvalidInputError, "same number of elements"),
        (lambda x: topi.squeeze(x, 0), InvalidInputError, "do not all have length 1"),
        (lambda x: nn.conv2d(x, x, 1, 0, 1), InvalidInputError, "spatial axes"),
        (lambda x: topi.take(x, x, batch_dims=1), UnsupportedError, "batch_dims"),
    ],
)
def test_mistakes_are_named(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake(te.placeholder((2, 3)))
