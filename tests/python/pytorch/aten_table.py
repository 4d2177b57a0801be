"""Uses of PyTorch's operators, by family. A case names the tensors of `inputs` that it takes."""

import math

import torch
import torch.nn.functional as F

aten = torch.ops.aten


def inputs(n, m):
    """`n` and `m` are the sizes that may be symbolic, and no other is equal to the first two."""
    torch.manual_seed(n * 100 + m)
    shape = (n, 4, m)
    return {
        "x": torch.randn(shape),
        "y": torch.randn(shape),
        "unit": torch.rand(shape) * 0.9 + 0.05,
        "half": torch.randn(shape).half(),
        "brain": torch.randn(shape).bfloat16(),
        "double": torch.randn(shape).double(),
        "i": torch.randint(-9, 10, shape),
        "j": torch.randint(1, 4, shape, dtype=torch.int32),
        "byte": torch.randint(256, shape, dtype=torch.uint8),
        "a": torch.rand(shape) < 0.5,
        "b": torch.rand(shape) < 0.5,
        "places": torch.randint(4, shape),
        "ids": torch.randint(4, (m,)),
        "image": torch.randn(n, 4, m, m),
        "edges": torch.tensor([math.nan, math.inf, -math.inf, 0.0, -0.0, 1, -1, 2.5, -0.5, 0.1, 8]),
    }


torch.manual_seed(0)
MATRIX, VECTOR, POSITIVE = torch.randn(6, 4), torch.randn(4), torch.rand(4) + 0.5
FILTERS, GRID = torch.randn(4, 2, 3, 3) / 4, torch.rand(1, 2, 6, 2) * 2.6 - 1.3


def each(*functions):
    return lambda x: [function(x) for function in functions]


def pairs(function):
    """On every two of the edge values."""
    return lambda edges: function(edges[:, None], edges)


def assigned(x, key, value):
    x = x.clone()
    x[key] = value
    return x


def heads(image):
    return image.transpose(1, 3)[:, :6]


def attend(image, **options):
    return F.scaled_dot_product_attention(heads(image), heads(image).cos(), heads(image), **options)


def grid_for(image):
    return GRID.expand(image.shape[0], -1, -1, -1)


def recurrent(kind, **options):
    torch.manual_seed(1)
    layer = kind(4, 6, **options).eval().requires_grad_(False)
    return lambda x: layer(x.transpose(1, 2))


ELEMENTWISE = {
    "trigonometry": each(torch.sin, torch.cos, torch.atan, torch.sinh, torch.cosh, torch.tanh),
    "inverses": lambda unit: (unit.asin(), unit.acos(), unit.atanh(), (unit + 1).acosh()),
    "tangent": lambda unit: (unit.tan(), unit.asinh(), unit.logit()),
    "exponentials": lambda edges: (edges.exp(), edges.expm1(), edges.exp2(), edges.erf()),
    "logarithms": lambda edges: (edges.log(), edges.log1p(), edges.log10(), edges.log2().floor()),
    "roots": lambda edges: (edges.sqrt(), edges.rsqrt(), edges.reciprocal()),
    "rounding": lambda edges: (edges.round(), edges.floor(), edges.ceil(), edges.trunc()),
    "decimals": lambda x: [(x * 30).round(decimals=n) for n in (2, 0, -1)],
    "extremes_without_nan": lambda edges, i, j, a, b: (
        *(pairs(function)(edges) for function in (torch.fmax, torch.fmin)),
        i.fmax(j),
        a.fmin(b),
    ),
    "signs": lambda edges: (edges.sign(), edges.abs(), -edges, edges.frac()),
    "classes": lambda edges, i: (edges.isnan(), edges.isinf(), edges.isfinite(), i.isnan()),
    "nan_to_num": lambda edges: edges.nan_to_num(3.0),
    "rectifiers": each(F.relu, F.relu6, F.leaky_relu, F.hardswish, F.hardsigmoid, F.hardtanh),
    "smooth_gates": each(F.gelu, F.silu, F.mish, torch.sigmoid, F.logsigmoid, F.softsign),
    "exponential_units": each(F.elu, F.selu, F.celu, F.softplus),
    "gate_options": lambda x: (F.gelu(x, approximate="tanh"), F.softplus(x, 2, 1), F.glu(x, 1)),
    "shrinks": lambda x: (F.prelu(x, VECTOR), F.softshrink(x), F.threshold(x, 0.1, 2)),
    "alpha": lambda x, y: (torch.add(x, y, alpha=2), torch.sub(x, y, alpha=0.5), 3 - x),
    "promotion": lambda i, j, a, x: (i + j, j * 0.5, a + a, a * x, j / 2, j + torch.tensor(2)),
    "wrapping": lambda byte: (byte + 200, byte * byte, -byte, byte > 127.5),
    "sixteen_bits": lambda half, brain: (half * 1e-3, brain.exp(), half + brain, half > 0.1),
    "float64": lambda double, x: (double.sin() + 0.1, double * x),
    "casts": lambda x, i: (x.int(), x.bool(), x.half(), i.double(), i.to(torch.uint8)),
    "floor_division": pairs(lambda x, y: torch.div(x, y, rounding_mode="floor")),
    "truncated_division": pairs(lambda x, y: torch.div(x, y, rounding_mode="trunc")),
    "integer_division": lambda i, j: (i // -j, torch.div(i, j, rounding_mode="trunc"), i % -j),
    "remainder": pairs(torch.remainder),
    "fmod": pairs(torch.fmod),
    "atan2": pairs(torch.atan2),
    "extremes": pairs(lambda x, y: (x.maximum(y), x.minimum(y), x.clamp(y), x.clamp(-1, 1))),
    "comparisons": pairs(lambda x, y: (x < y, x <= y, x == y, x != y, x > 0, x >= 1)),
    "power": pairs(lambda x, y: (x**y, x**2, x**3, x**0.5, x**-0.5, 2**x, x**-1)),
    "integer_power": lambda i, j: (i**j, i**2, 2**j),
    "copysign": lambda x, y: x.copysign(y),
    "logic": lambda a, b, x: (a & b, a | b, a ^ b, ~a, x.logical_and(a), x.logical_not(), a > b),
    "bits": lambda i, j: (i & j, i | 5, i ^ j, ~i, i << j, i >> 1),
    "where": lambda a, x, i: (torch.where(a, x, i), torch.where(a, 1, 0.5), x.masked_fill(a, -1)),
    "blends": lambda x, y, unit: (x.lerp(y, unit), x.addcmul(y, unit), torch.logaddexp(x, y)),
    "in_place": lambda x: x.clone().mul_(2).relu_(),
    "remainder_of_a_negative_divisor": lambda edges: (edges[5:7] * 7.5).remainder(-2),
}

SHAPES = {
    "views": lambda x: (x.flatten(-2), x.view(-1, 2), x.unflatten(1, (2, 2)), x.unsqueeze(-2)),
    "squeeze": lambda x: (x[:, :1].squeeze(), x[:, :1].squeeze((1, 2)), x.squeeze(1)),
    "permute": lambda x: (x.permute(2, 0, 1), x.mT.reshape(-1), x.movedim(0, -1)),
    "expand": lambda x: (x[:, :1].expand(2, -1, 3, -1), x.repeat(2, 1, 2, 1), x.tile(2)),
    "join": lambda x, i: (torch.cat([x, i, torch.empty(0)], -1), torch.stack([x, x], -2)),
    "slices": lambda x: (x[..., 1:], x[..., -3:], x[:, ::3, 1:-1:2], x[:, 3:1], x[-1, 2]),
    "splits": lambda x: (x.split([1, 3], 1), x.chunk(3, 1), x.unbind(1), x.tensor_split(3, 1)),
    "flip": lambda x: (x.flip(0, -1), x.roll(2, -1), x.rot90(1, (1, 2))),
    "diagonals": lambda x: (x.diagonal(1, 1, 2), x.diagonal(-1, 2, 1), x.tril(1), x.triu(-1)),
    "constant_pad": lambda x: (F.pad(x, (1, 2, 0, 1), value=3), F.pad(x, (-1, 2))),
    "other_pads": lambda image: [
        F.pad(image, (2, 1, 0, 3), mode) for mode in ("reflect", "replicate", "circular")
    ],
    "unfold": lambda x: (x.unfold(2, 3, 2), x.unfold(1, 2, 1)),
    "as_strided": lambda x: (x.as_strided((2, 3), (1, 2), 1), x.mT.as_strided((2, 3), (3, 1))),
    "shuffles": lambda image: (F.pixel_shuffle(image, 2), F.channel_shuffle(image, 2)),
    "filled": lambda x: (torch.ones_like(x), x.new_full((2, x.size(2)), 3), x.new_zeros(())),
    "ranges": lambda x: (torch.arange(x.size(2), 1, -2), torch.arange(0.5, x.size(2), 1.5)),
    "patterns": lambda x: (torch.eye(x.size(2)), torch.linspace(0, 1, 6)),
    "sizes": lambda x: (x * x.size(2) ** -0.5, x + x.numel() % 5, x.size(2) // 2),
    "scalars": lambda x: (x.sum().unsqueeze(0), x[0, 0, 0].softmax(0), x[0, 0, 0].sum(0)),
    "empty": lambda x: (x[:, :0].sum(1), x[:, :0].exp(), torch.cat([x[:, :0], x], 1)),
}

INDEXING = {
    "embedding": lambda places, ids: (F.embedding(places, MATRIX), F.one_hot(ids, 4)),
    "select": lambda x, ids, places: (x.index_select(1, ids), x.gather(1, places[:, :2])),
    "adjacent_indices": lambda image, ids: (image[:, ids], image[:, ids[:, None], ids - 4]),
    "parted_indices": lambda image, ids: image[:, ids, :, ids],
    "mask": lambda x, a: (x[a], x[:, a[0]], a.nonzero(), x.masked_select(a)),
    "assign_slices": lambda x, y: (
        assigned(x, (..., slice(1, -2)), y[..., 3:]),
        assigned(x, (slice(None), slice(0, 4, 2)), 7),
        assigned(x, (..., -2), y[..., 0]),
    ),
    "assign_indices": lambda x, a, ids: (assigned(x, a, 2), assigned(x, (slice(None), ids), 1)),
    "accumulate": lambda x, ids: x[0].index_put((ids,), x[0, 0], accumulate=True),
    "index_add": lambda x, image, ids: x.index_add(1, ids, image[:, 0]),
    "index_copy": lambda x, y: x.index_copy(1, torch.tensor([3, 0]), y[:, :2]),
    "scatter": lambda x, y, places: (x.scatter(1, places[:, :1], y), x.scatter(1, places, 2)),
    "scatter_add": lambda x, y, places: x.scatter_add(1, places, y),
    "scatter_reduce": lambda x, y, places: [
        x.scatter_reduce(1, places, y, how, include_self=own)
        for how, own in [("prod", True), ("mean", True), ("mean", False), ("amax", False)]
    ],
    "masked_scatter": lambda x, y, a: x.masked_scatter(a, y),
    "repeat_interleave": lambda x, ids: (x.repeat_interleave(2, 1), x.repeat_interleave(ids, 2)),
    "bucketize": lambda edges: [
        torch.bucketize(edges, torch.tensor([-1, 0, 2.5]), right=right) for right in (False, True)
    ],
    "searchsorted": lambda i, j: torch.searchsorted(i.sort().values, j, side="right"),
    "embedding_bag": lambda ids: [
        F.embedding_bag(ids, MATRIX, torch.tensor([0, 2, 2, 3]), mode=mode, padding_idx=padding)
        for mode, padding in [("sum", None), ("mean", 1), ("max", None)]
    ],
    "item": lambda x, j: (x[:, : j[0, 0, 0].item()], x * x.max().item()),
}

REDUCTIONS = {
    "sums": lambda x, a, byte: (x.sum((0, -1)), x.sum(1, True), a.sum(), byte.sum(2), x.prod(1)),
    "means": lambda x, half: (x.mean(), x.mean(-1, True), half.mean(1), x.mean(1, dtype=float)),
    "extremes": lambda x, a: (x.amax((0, 2)), x.min(), x.max(1), x.min(-1, True), a.max()),
    "positions": lambda x, i, edges: (x.argmax(), i.argmin(1), i.argmax(-1, True), edges.argmax()),
    "any": lambda a, i: (a.any(), a.all(1), i.any((0, 1), True), i.count_nonzero(2)),
    "variance": lambda x: (x.var(), x.std(1, correction=0), torch.var_mean(x, (0, 2))),
    "norms": lambda x: [x.norm(order, 1) for order in (0, 1, 2, 3, math.inf)],
    "logsumexp": lambda x: (x.logsumexp(-1), F.normalize(x)),
    "scans": lambda x, a: (x.cumsum(-1), a.cumsum(0), x.cumprod(1), x.logcumsumexp(1)),
    "sort": lambda x, i: (x.sort(), i.sort(dim=1, descending=True, stable=True), x.argsort(0)),
    "topk": lambda x: (x.topk(3), x.topk(2, 1, largest=False)),
    "distances": lambda x, y: (torch.cdist(x, y, 1), F.pdist(x[0]), F.cosine_similarity(x, y)),
    "softmax": lambda x, half: (x.softmax(1), x.log_softmax(-1), half.softmax(-1, torch.float32)),
    "layer_norm": lambda x: (F.layer_norm(x.mT, [4], POSITIVE, VECTOR), F.rms_norm(x.mT, [4])),
    "group_norm": lambda image: (F.group_norm(image, 2, POSITIVE, VECTOR), F.instance_norm(image)),
    "batch_norm": lambda x: (
        F.batch_norm(x, VECTOR, POSITIVE, VECTOR, eps=0.1),
        F.batch_norm(x, None, None, POSITIVE, VECTOR, training=True),
    ),
    "loss": lambda x, places: (F.cross_entropy(x, places[:, 0]), F.mse_loss(x, x.sin())),
}

PRODUCTS = {
    "linear": lambda x: (F.linear(x.mT, MATRIX, MATRIX[:, 0]), F.linear(x.mT, VECTOR)),
    "matmul": lambda x, y: (x @ y.mT, MATRIX @ x, VECTOR @ x, x[0].mT.mv(VECTOR), x.bmm(y.mT)),
    "addmm": lambda x, y: (
        torch.addmm(x[0, 0], MATRIX, y[0], beta=2, alpha=0.5),
        torch.baddbmm(VECTOR, x, y.mT, alpha=2),
    ),
    "integers": lambda i: i @ i.mT,
    "einsum": lambda x, image: torch.einsum("nci,ncij->nj", x, image),
    "attention": lambda image: (attend(image), attend(image, is_causal=True, scale=0.3)),
    "attention_bias": lambda image: attend(image, attn_mask=image[:, :1]),
    "attention_to_nothing": lambda image: attend(image, attn_mask=image[0, 0] > 1),
    "grouped_queries": lambda image: F.scaled_dot_product_attention(
        heads(image), heads(image)[:, :2], heads(image)[:, 2:4], enable_gqa=True
    ),
    "conv1d": lambda x: F.conv1d(x, FILTERS[..., 0], VECTOR, 2, 1, groups=2),
    "conv2d": lambda image: (
        F.conv2d(image, FILTERS, None, (2, 1), (0, 2), (1, 2), 2),
        F.conv2d(image[0], FILTERS[:, :, :2], padding="same", groups=2),
    ),
    "conv3d": lambda image: F.conv3d(image[:, None], FILTERS[:, None]),
    "transposed": lambda image: (
        F.conv_transpose2d(image, FILTERS, VECTOR, 2, 1, 1, groups=2),
        F.conv_transpose2d(image, FILTERS[..., :2, :2], stride=2),
    ),
}

WINDOWS = {
    "max_pool": lambda edges, image: (
        F.max_pool1d(edges[None], 2),
        F.max_pool2d(image, 3, 2, 1, 1, True),
    ),
    "max_pool_indices": lambda image: F.max_pool2d(image, 2, 1, 1, 2, return_indices=True),
    "max_pool3d": lambda image: F.max_pool3d(image[:, None], 2, 1),
    "average_pool": lambda x, image: (
        F.avg_pool1d(x, 3, 2, 1),
        F.avg_pool2d(image, 3, 2, 1, ceil_mode=True, count_include_pad=False),
        F.avg_pool2d(image[0], 2, divisor_override=3),
    ),
    "adaptive": lambda image: [F.adaptive_avg_pool2d(image, size) for size in (1, (3, 4))],
    "adaptive_max": lambda image: [
        F.adaptive_max_pool2d(image, size, True) for size in (1, (3, 4))
    ],
    "local_response_norm": lambda image: F.local_response_norm(image, 3),
    "nearest": lambda image: (
        F.interpolate(image, scale_factor=2),
        F.interpolate(image, (10, 4)),
        F.interpolate(image, (10, 4), mode="nearest-exact"),
    ),
    "linear": lambda x, image: (
        F.interpolate(x, scale_factor=1.7, mode="linear"),
        F.interpolate(image, scale_factor=2, mode="bilinear"),
        F.interpolate(image, (9, 4), mode="bilinear", align_corners=True),
    ),
    "cubic": lambda image: F.interpolate(image, (9, 4), mode="bicubic"),
    "antialias": lambda image: [
        F.interpolate(image, (3, 9), mode=mode, antialias=True) for mode in ("bilinear", "bicubic")
    ],
    "grid_sample": lambda image: [
        F.grid_sample(image, grid_for(image), *how)
        for how in [
            ("bilinear", "zeros", False),
            ("nearest", "border", True),
            ("bicubic", "reflection", False),
        ]
    ],
    "patches": lambda image: F.fold(F.unfold(image, 3, stride=2), image.shape[2:], 3, stride=2),
}

RECURRENT = {
    "lstm": recurrent(torch.nn.LSTM, num_layers=2, bidirectional=True, batch_first=True),
    "projected_lstm": recurrent(torch.nn.LSTM, proj_size=2, bias=False),
    "gru": recurrent(torch.nn.GRU),
    "rnn": recurrent(torch.nn.RNN, nonlinearity="relu"),
}

FAMILIES = {
    "elementwise": ELEMENTWISE,
    "shapes": SHAPES,
    "indexing": INDEXING,
    "reductions": REDUCTIONS,
    "products": PRODUCTS,
    "windows": WINDOWS,
    "recurrent": RECURRENT,
}
