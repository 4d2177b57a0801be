"""For each of Relax's operators: a call, its arguments, and the same in NumPy or PyTorch."""

import numpy as np
import torch
import torch.nn.functional as F
from relax_harness import floats, integers

from tvm import relax
from tvm.relax import op
from tvm.relax.op import nn

CASES = {}


def case(name, write, oracle, *arrays):
    CASES[name] = write, oracle, arrays


def by_torch(function):
    def oracle(*arrays):
        result = function(*map(torch.from_numpy, arrays))
        return [x.numpy() for x in result] if isinstance(result, tuple | list) else result.numpy()

    return oracle


def named(names, arrays, module=op, **oracles):
    """Several operators as one function, each on a row of its own."""
    oracles |= {name: getattr(np, name) for name in names.split()}

    def write(*args):
        return op.stack([getattr(module, name)(*args) for name in oracles])

    case("+".join(oracles), write, lambda *x: np.stack([f(*x) for f in oracles.values()]), *arrays)


X, Y, CUBE = floats(3, 5), floats(5), floats(2, 3, 4)
ODD = np.array([np.nan, np.inf, -np.inf, 0.5, 1.5, -2.5, -0.3], "float32")
I, J = integers(3, 5), np.array([-3, -2, 1, 2, 5], "int32")  # noqa: E741
IMAGE = floats(2, 4, 7, 6)

named("add subtract multiply divide maximum minimum floor_divide", [X, Y], mod=np.fmod)
named("floor_divide bitwise_and bitwise_or bitwise_xor", [I, J], mod=np.fmod, floor_mod=np.mod)
named("left_shift right_shift power", [I, abs(J)])
named("equal not_equal less less_equal greater greater_equal logical_xor", [I, J])
named("logical_and logical_or", [I > 0, J > 0])
named("abs negative sign square exp sin cos sinh cosh tanh", [X], atan=np.arctan, asinh=np.arcsinh)
named("sqrt log tan", [abs(X) / 3], asin=np.arcsin, acos=np.arccos, atanh=np.arctanh)
named("floor ceil round trunc", [ODD])
named("isnan isinf isfinite logical_not", [ODD])
named("", [ODD, ODD[[3, 1, 2, 4, 2, 1, 6]]], log_add_exp=np.logaddexp)
named(
    "",
    [abs(X) + 1],
    rsqrt=by_torch(torch.rsqrt),
    erf=by_torch(torch.erf),
    sigmoid=by_torch(torch.sigmoid),
    acosh=np.arccosh,
)
named(
    "",
    [X * 4],
    nn,
    **{name: by_torch(getattr(F, name)) for name in "relu relu6 gelu silu selu softplus".split()},
    leakyrelu=by_torch(F.leaky_relu),
    gelu_tanh=by_torch(lambda x: F.gelu(x, approximate="tanh")),
    softmax=by_torch(lambda x: F.softmax(x, -1)),
    log_softmax=by_torch(lambda x: F.log_softmax(x, -1)),
)


def same(name, function, *arrays):
    case(name, function, function, *arrays)


same("operators", lambda x, y: (1 - x) * y / 2 + -(x**2), X, Y)
same("comparing", lambda x, y: (x > y).astype("int8") + (0.5 <= x).astype("int8"), X, Y)
case("bitwise_not", op.bitwise_not, np.invert, I)
case("clip", lambda x: op.clip(x, -1, 0.5), lambda x: x.clip(-1, 0.5), X)
case("clip_wide", lambda x: op.clip(x, -3, 1000), lambda x: x.clip(-3, 127), I.astype("int8"))
case("where", op.where, np.where, X > 0, X, Y)
case(
    "numbers",
    lambda x: (op.where(x > 0, 5, 7), op.full_like(x, 2**24 + 1, "int32"), op.take(x, -1, 1)),
    lambda x: (np.where(x > 0, 5, 7).astype("i"), np.full_like(x, 2**24 + 1, "i"), x[:, -1]),
    X,
)
case("fma", op.ewise_fma, lambda a, b, c: a * b + c, X, Y, X)


def reduction(ours, theirs):
    def both(function):
        return lambda x: (function(x), function(x, (0, -1), keepdims=True))

    case(ours, both(getattr(op, ours)), both(getattr(np, theirs)), CUBE)


for name in "sum prod max min mean std variance".split():
    reduction(name, name.replace("variance", "var"))
case(
    "search",
    lambda x: (op.argmax(x, None, True), op.argmin(x, -2)),
    lambda x: (x.argmax(None, keepdims=True), x.argmin(-2)),
    CUBE,
)
case(
    "scan",
    lambda x: (op.cumsum(x, dtype="int64"), op.cumprod(x, 0), op.cumsum(x, 1, exclusive=True)),
    lambda x: (x.cumsum(dtype="int64"), x.cumprod(0, "int32"), x.cumsum(1, "int32") - x),
    I,
)
case(
    "sort",
    lambda x: (op.sort(x, 0), op.argsort(x, descending=True), *op.topk(x, 2, dtype="int64")),
    by_torch(lambda x: (x.sort(0)[0], x.argsort(-1, True).int(), *x.topk(2))),
    X,
)
case(
    "unique", lambda x: op.unique(x, True, True, True, True), lambda x: np.unique(x, 1, 1, 1), I[0]
)
case("nonzero", op.nonzero, lambda x: np.stack(x.nonzero()), I > 0)

case("matmul", op.matmul, np.matmul, CUBE, floats(4, 5))
case(
    "matmul_int8",
    lambda a, b: op.matmul(a, b, "int32"),
    lambda a, b: a.astype("int32") @ b,
    (I * 12).astype("int8"),
    (I.T * 12).astype("int8").copy(),
)
case("linear", op.linear, by_torch(F.linear), X, floats(4, 5), floats(4))
case(
    "einsum",
    lambda a, b: op.einsum([a, b], "bij,ik->kb"),
    lambda *x: np.einsum("bij,ik->kb", *x),
    CUBE,
    X,
)
case("outer", op.outer, np.outer, Y, floats(3))

case("reshape", lambda x: op.reshape(x, [0, -1, 2]), lambda x: x.reshape(2, -1, 2), CUBE)
case(
    "axes",
    lambda x: op.squeeze(op.permute_dims(op.expand_dims(x, [0, -2]), [3, -1, 0, 1, 2]), 0),
    lambda x: np.expand_dims(x, (0, -2)).transpose(3, 4, 0, 1, 2).squeeze(0),
    CUBE,
)
case("concat", lambda x: op.concat([x, op.flip(x, -1)], 1), lambda x: np.hstack([x, x[:, ::-1]]), X)
case("split", lambda x: op.split(x, [1, 3, 9], -1), lambda x: np.split(x, [1, 3, 9], -1), X)
case("sections", lambda x: op.split(x, 2, 1), lambda x: np.split(x, [3], 1), X)
case(
    "copies",
    lambda x: (op.repeat(x, 2, 0), op.repeat(x, 3), op.tile(x, [2, 1, 2]), op.tile(x, 2)),
    lambda x: (x.repeat(2, 0), x.repeat(3), np.tile(x, [2, 1, 2]), np.tile(x, 2)),
    X,
)
case("broadcast", lambda x: op.flatten(op.broadcast_to(x, [2, 5])), lambda x: np.tile(x, 2), Y)
case("meshgrid", lambda *x: op.meshgrid(x, "xy"), np.meshgrid, Y, floats(2), floats(3))
case("collapse", lambda x: op.collapse_sum_to(x, [3, 1]), lambda x: x.sum((0, 2))[:, None], CUBE)

for mode in ("fast", "clip", "wrap"):
    case(
        f"take_{mode}",
        lambda x, i, mode=mode: op.take(x, i, 1, mode),
        lambda x, i, mode=mode: x.take(i, 1, mode=mode.replace("fast", "raise")),
        X,
        J[:4] if mode == "fast" else I,
    )
case(
    "slice",
    lambda x: op.strided_slice(x, [-1, 1], [3, 1], [-9, 2**63 - 1], [-2, 1]),
    lambda x: x[:, 1:, 3::-2],
    CUBE,
)
case(
    "dynamic_slice",
    op.dynamic_strided_slice,
    lambda x, *bounds: x[tuple(map(slice, *bounds))],
    X,
    *(np.array(each) for each in ([1, -1], [9, 0], [1, -2])),
)
ROWS, POINTS = np.array([[2, 0, 1, 1, 0]]), np.array([[1, 2], [0, 0]])
case("gather", op.gather_elements, lambda x, i: np.take_along_axis(x, i, 0), X, ROWS)
case("gather_nd", op.gather_nd, lambda x, i: x[i[:, 0], i[:, 1]], CUBE, POINTS)
case(
    "index",
    lambda x, *i: op.index_tensor(x, i),
    lambda x, *i: x[i],
    CUBE,
    np.array([[1], [0]]),
    ROWS[0],
)
case(
    "scatter",
    lambda *x: op.scatter_elements(*x, reduction="add"),
    by_torch(lambda x, i, u: x.scatter_add(0, i, u)),
    X,
    ROWS,
    floats(1, 5),
)
case(
    "scatter_nd",
    op.scatter_nd,
    by_torch(lambda x, i, u: x.index_put(tuple(i.T), u)),
    CUBE,
    POINTS,
    floats(2, 4),
)

case(
    "fills",
    lambda x: (op.ones([2], "int8"), op.zeros_like(x), op.full([2], relax.const(2.5), "int32")),
    lambda x: (np.ones(2, "int8"), np.zeros_like(x), np.full(2, 2, "int32")),
    X,
)
case(
    "ranges",
    lambda: (op.arange(4), op.arange(9, 1, -3, "int32"), op.arange(0.5, 2, 0.25), op.eye(2, 3, 1)),
    lambda: (
        np.arange(4),
        np.arange(9, 1, -3, "i"),
        np.arange(0.5, 2, 0.25, "f"),
        np.eye(2, 3, 1, "f"),
    ),
)
case(
    "triangles",
    lambda x: op.tril(x, -1) - op.triu(x, 2),
    lambda x: np.tril(x, -1) - np.triu(x, 2),
    X,
)
case(
    "one_hot",
    lambda i: op.one_hot(i, 1.0, 0.0, 3, 1),
    lambda i: np.eye(3, dtype="f")[i].swapaxes(1, 2),
    ROWS,
)
case("shape", lambda x: op.shape_to_tensor(op.shape_of(x)), lambda x: np.array(x.shape), X)

case(
    "conv2d",
    lambda x, w: nn.conv2d(x, w, (2, 1), (1, 0, 2, 1), (1, 2), groups=2),
    by_torch(lambda x, w: F.conv2d(F.pad(x, (0, 1, 1, 2)), w, None, (2, 1), 0, (1, 2), 2)),
    IMAGE,
    floats(6, 2, 3, 2),
)
case(
    "conv2d_nhwc",
    lambda x, w: nn.conv2d(x, w, padding=1, data_layout="NHWC", kernel_layout="HWIO"),
    by_torch(
        lambda x, w: F.conv2d(x.movedim(3, 1), w.permute(3, 2, 0, 1), padding=1).movedim(1, 3)
    ),
    IMAGE,
    floats(3, 3, 6, 2),
)
case(
    "conv1d",
    lambda x, w: nn.conv1d(x, w, 2, 1),
    by_torch(lambda x, w: F.conv1d(x, w, None, 2, 1)),
    CUBE,
    floats(2, 3, 2),
)
case("conv3d", nn.conv3d, by_torch(F.conv3d), IMAGE[None], floats(2, 2, 2, 3, 1))
case(
    "conv2d_transpose",
    lambda x, w: nn.conv2d_transpose(x, w, 2, 1, (1, 0), groups=2),
    by_torch(lambda x, w: F.conv_transpose2d(x, w, None, 2, 1, (1, 0), 2)),
    IMAGE,
    floats(4, 3, 3, 3),
)
case(
    "pools",
    lambda x: (
        nn.max_pool2d(x, 3, 2, 1, ceil_mode=True),
        nn.avg_pool2d(x, 3, 2, 1),
        nn.avg_pool2d(x, 2, 1, 1, count_include_pad=True, layout="NHWC", out_layout="NCHW"),
        nn.adaptive_avg_pool2d(x, (3, 4)),
        nn.adaptive_avg_pool2d(x, 1),
    ),
    by_torch(
        lambda x: (
            F.max_pool2d(x, 3, 2, 1, ceil_mode=True),
            F.avg_pool2d(x, 3, 2, 1, count_include_pad=False),
            F.avg_pool2d(x.movedim(3, 1), 2, 1, 1),
            F.adaptive_avg_pool2d(x, (3, 4)),
            F.adaptive_avg_pool2d(x, 1),
        )
    ),
    IMAGE,
)

GAMMA, BETA, MEAN, VARIANCE = floats(4), floats(4), floats(4), floats(4, low=0.5)
case(
    "norms",
    lambda x, g, b: (
        nn.layer_norm(x, g, b, 1),
        nn.rms_norm(x, g, [-3], 1e-3),
        nn.group_norm(x, g, b, 2, 1, [2, 3]),
        nn.instance_norm(x, g, b, 1, [2, 3], center=False),
        nn.prelu(x, g),
    ),
    by_torch(
        lambda x, g, b: (
            F.layer_norm(x.movedim(1, 3), [4], g, b).movedim(3, 1),
            F.rms_norm(x.movedim(1, 3), [4], g, 1e-3).movedim(3, 1),
            F.group_norm(x, 2, g, b),
            F.instance_norm(x, weight=g),
            F.prelu(x, g),
        )
    ),
    IMAGE,
    GAMMA,
    BETA,
)
case(
    "batch_norm",
    lambda *x: (nn.batch_norm(*x, -1, training=False)[0], *nn.batch_norm(*x, -1)),
    lambda x, g, b, m, v: (
        (x - m) / np.sqrt(v + 1e-5) * g + b,
        (x - x.mean((0, 1))) / np.sqrt(x.var((0, 1)) + 1e-5) * g + b,
        0.9 * m + 0.1 * x.mean((0, 1)),
        0.9 * v + 0.1 * x.var((0, 1)),
    ),
    CUBE,
    GAMMA,
    BETA,
    MEAN,
    VARIANCE,
)


def attended(q, k, v, mask=None):
    q, k, v = (each.transpose(1, 2) for each in (q, k, v))
    return F.scaled_dot_product_attention(q, k, v, mask, enable_gqa=True).transpose(1, 2)


case(
    "attention",
    lambda q, k, v, b: (
        nn.attention(q, k, v, b, causal_mask="BottomRight"),
        nn.attention(q, k, v, causal_mask="TopLeft"),
    ),
    by_torch(
        lambda q, k, v, b: (
            attended(q, k, v, b.masked_fill(torch.ones(3, 5).triu(3) > 0, -torch.inf)),
            attended(q, k, v, torch.ones(3, 5).tril() > 0),
        )
    ),
    floats(2, 3, 4, 8),
    floats(2, 5, 2, 8),
    floats(2, 5, 2, 6),
    floats(2, 4, 3, 5),
)
PADS = ("reflect", "replicate", "circular")
case(
    "pad",
    lambda x: op.stack(
        [nn.pad(x, [0, 0, 1, 2, 2, 0], mode, 1.5) for mode in ("constant", *PADS)], 1
    ),
    lambda x: np.stack(
        [np.pad(x, [(0, 0), (1, 2), (2, 0)], constant_values=1.5)]
        + [np.pad(x, [(0, 0), (1, 2), (2, 0)], mode) for mode in ("reflect", "edge", "wrap")],
        1,
    ),
    CUBE,
)
case(
    "shuffle",
    lambda x: nn.batch_flatten(nn.pixel_shuffle(x, 2)),
    by_torch(lambda x: F.pixel_shuffle(x, 2).flatten(1)),
    IMAGE,
)
case(
    "losses",
    lambda x, t, w: (nn.nll_loss(x, t, w, ignore_index=1), nn.cross_entropy_with_logits(x, x)),
    by_torch(lambda x, t, w: (F.nll_loss(x, t, w, ignore_index=1), -(x * x).sum() / 3)),
    X,
    np.array([4, 1, 0]),
    abs(Y),
)
case(
    "resize",
    lambda x: (
        op.image.resize2d(x, (9, 4)),
        op.image.resize2d(
            x, (10, 9), method="cubic", coordinate_transformation_mode="align_corners"
        ),
        op.image.resize2d(x, (14, 12), None, "NCHW", "nearest_neighbor", "asymmetric", "floor"),
    ),
    by_torch(
        lambda x: (
            F.interpolate(x, (9, 4), mode="bilinear"),
            F.interpolate(x, (10, 9), mode="bicubic", align_corners=True),
            F.interpolate(x, (14, 12)),
        )
    ),
    IMAGE,
)
case(
    "resize3d",
    lambda x: op.image.resize3d(x, (3, 2, 5)),
    by_torch(lambda x: F.interpolate(x, (3, 2, 5), mode="trilinear")),
    CUBE[None, None],
)


def warped(x, theta):
    grid = op.image.affine_grid(theta, (2, 3))
    return grid, op.image.grid_sample(x, grid, padding_mode="border")


def warped_by_torch(x, theta):
    grid = F.affine_grid(theta, (2, 4, 2, 3), align_corners=True)
    return grid.movedim(3, 1), F.grid_sample(x, grid, padding_mode="border", align_corners=False)


case("grid_sample", warped, by_torch(warped_by_torch), IMAGE, floats(2, 2, 3) / 2)
case(
    "layout_transform",
    lambda x: (
        op.layout_transform(x, lambda i, j: (j, i)),
        op.layout_transform(x, lambda i, j: (j // 2, i, j % 2), pad_value=7.0),
    ),
    lambda x: (x.T, np.pad(x, [(0, 0), (0, 1)], constant_values=7).reshape(3, 3, 2).swapaxes(0, 1)),
    X,
)
case(
    "quantize",
    lambda x, s, z: (
        op.quantize(x, s, z),
        op.quantize(x, s, z, out_dtype="uint8"),
        op.dequantize(op.quantize(x, relax.const(0.5), relax.const(1, "int8")), s, z),
    ),
    lambda x, s, z: (
        (np.rint(x / s) + z).clip(-128, 127).astype("int8"),
        (np.rint(x / s) + z).clip(0, 255).astype("uint8"),
        (np.rint(x * 2) + 1 - z) * s,
    ),
    np.float32([[0.25, 0.75, -3], [-40, 1.25, 3]]),
    np.float32([0.25, 0.5, 1 / 128]),
    np.int8([0, 3, -5]),
)
case("atan2", op.atan2, np.arctan2, ODD, np.float32([1, np.inf, -1, -0.0, -2, 0, -np.inf]))
case(
    "updates",
    lambda x, i, y: (
        op.masked_fill(x, x > 0, 3.0),
        op.index_put(x, [i], y, accumulate=True),
        op.slice_scatter(x, op.stack([y, -y]), -3, 3, 2),
    ),
    by_torch(
        lambda x, i, y: (
            x.masked_fill(x > 0, 3),
            x.index_put([i], y, accumulate=True),
            x.slice_scatter(torch.stack([y, -y]), 0, -3, 3, 2),
        )
    ),
    X,
    np.array([2, 0, 2]),
    Y,
)
case(
    "reverse_sequence",
    op.reverse_sequence,
    lambda x, lengths: np.stack([np.r_[x[i, :n][::-1], x[i, n:]] for i, n in enumerate(lengths)]),
    X,
    np.array([5, 0, 3]),
)
case(
    "median",
    lambda x: (op.median(x), *op.median(x, -1, keepdims=True)),
    by_torch(lambda x: (x.median(), *x.median(-1, keepdim=True))),
    CUBE,
)
case(
    "median_of_nan",
    lambda x: op.median(x, 1),
    by_torch(lambda x: tuple(x.median(1))),
    np.float32([[1, np.nan, 0], [3, 2, 1]]),
)
case(
    "dequantize_far_from_zero",
    lambda x: op.dequantize(x, relax.const(0.5), relax.const(-5, "int8")),
    lambda x: np.float32((np.int64(x) + 5) / 2),
    np.int32([2**31 - 1, -7]),
)
case(
    "bucketize_two_dtypes",
    op.bucketize,
    lambda x, b: np.int64([1]),
    np.float32([1.0001]),
    np.float16([1, 2]),
)
case(
    "bucketize",
    lambda x, b: (op.bucketize(x, b), op.bucketize(x, b, True, True)),
    lambda x, b: (b.searchsorted(x), b.searchsorted(x, "right").astype("int32")),
    ODD,
    np.float32([-1, 0.5, 2]),
)
case(
    "hamming_window",
    lambda x: (op.hamming_window(6, False, 0.54, 0.46, "float64"), op.size(x)),
    lambda x: (np.hamming(6), np.int64(x.size)),
    X,
)
case(
    "attention_to_fewer_keys",
    lambda q, k: nn.attention(q, k, k, causal_mask="BottomRight"),
    by_torch(lambda q, k: attended(q, k, k, torch.ones(4, 3).tril(1) > 0)),
    floats(1, 4, 1, 2),
    floats(1, 3, 1, 2),
)
