"""Steps that combine many elements: reductions, products, windows and normalizations."""

import math

import numpy as np
from oracle import is_floating, require

FORMULAS = "ReduceMean ReduceL2 ReduceLogSum ReduceLogSumExp".split()
FOLDS = "ReduceSum ReduceSum ReduceMax ReduceMin ReduceProd ReduceL1 ReduceSumSquare".split()
TRANSFORMATIONS = ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric")


def reduction(g, x):
    operator, axes = g.pick(*FORMULAS, *FOLDS), g.mostly(g.axes(x.rank), None)
    if operator in FORMULAS or operator[-3:] in ("Max", "Min"):
        require(0 not in [x.shape[axis] for axis in axes or range(x.rank)])
    if operator in FORMULAS or (is_floating(x.dtype) and operator == "ReduceProd"):
        x = g.floating(x)
    return g.op(operator, x, axes=axes, keepdims=g.pick(0, 1, None))


def arg_extreme(g, x):
    require(x.is_finite)
    flags = {name: g.pick(0, 1) for name in ("keepdims", "select_last_index")}
    return g.op(g.pick("ArgMax", "ArgMin"), x, axis=g.axis(x.rank), **flags)


def running_total(g, x):
    require(x.is_finite)
    axis = g.parameter(g.axis(x.rank), g.pick(np.int32, np.int64))
    flags = {name: g.pick(0, 1) for name in ("exclusive", "reverse")}
    return g.op(g.mostly("CumSum", "CumProd"), x, axis, **flags)


def softmax(g, x):
    operator, axis = g.pick("Softmax", "Softmax", "LogSoftmax", "Hardmax"), g.axis(x.rank)
    # The reference reads every opset by the rules of 13.
    return g.op(operator, g.floating(x), axis=axis, ask_onnxruntime=g.opset < 13)


def _weight(g, shape, dtype, fan_in):
    array = g.data(shape, dtype)
    if is_floating(dtype):
        array = (array / math.sqrt(max(fan_in, 1))).astype(dtype)
    return g.tensor(array)


def _factor(g, x):
    return x if x.dtype.kind in "iu" else g.floating(x)


def matmul(g, x):
    require(x.rank)
    x, on_left = _factor(g, x), g.chance(0.7)
    depth = x.shape[-1 if on_left else max(x.rank - 2, 0)]
    batch = [g.extent() if n == 1 else g.pick(1, n) for n in x.shape[g.between(0, x.rank) : -2]]
    shape = batch + ([depth, g.extent()] if on_left else [g.extent(), depth])
    other = _weight(g, g.mostly(shape, [depth]), x.dtype, depth)
    operands = (x, other) if on_left else (other, x)
    if x.dtype in (np.int8, np.uint8):
        return g.op("MatMulInteger", *operands, *(g.parameter(3, x.dtype) for _ in range(2)))
    if x.rank >= 2 and g.chance(0.15):
        operands = x, g.op("Transpose", x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])
    return g.op("MatMul", *operands)


def gemm(g, x):
    x, flips = g.of_rank(g.floating(x), 2), (g.pick(0, 1), g.pick(0, 1))
    (rows, depth), columns = x.shape[:: 1 - 2 * flips[0]], g.extent()
    weight = _weight(g, [depth, columns][:: 1 - 2 * flips[1]], x.dtype, depth)
    bias = g.mostly(g.floating(g.partner(x, [rows, columns])), None)
    factors = {name: g.pick(None, 0.5, -2.0) for name in ("alpha", "beta")}
    return g.op("Gemm", x, weight, bias, transA=flips[0], transB=flips[1], **factors)


def einsum(g, x):
    require(x.rank)
    x, own = _factor(g, x), "abcdef"[: x.rank]
    sizes = dict(zip(own, x.shape, strict=True)) | {"y": g.extent(), "z": g.extent()}
    theirs = "".join(g.random.permutation(list(sizes))[: g.pick(1, 2, 3)])
    letters = sorted(set(own + theirs))
    kept = "".join(g.random.permutation(letters)[: g.between(0, len(letters))])
    fan_in = math.prod(sizes[letter] for letter in letters if letter not in kept)
    other = _weight(g, [sizes[letter] for letter in theirs], x.dtype, fan_in)
    return g.op("Einsum", x, other, equation=f"{own},{theirs}->{kept}")


def _image(g, x):
    x = g.of_rank(g.floating(x), x.rank if x.rank in (3, 4, 5) else g.pick(3, 4))
    require(0 not in x.shape[1:])
    return x


def _window(g, x, may_dilate=True):
    """The attributes of one that fits in the padded image."""
    axes = range(x.rank - 2)
    window = [g.pick(1, 2, 3, 3, 4) for _ in axes]
    dilations = [g.mostly(1, 2, 3) if may_dilate else 1 for _ in axes]
    strides = [g.pick(1, 1, 2, 3) for _ in axes]
    options = {"kernel_shape": window, "strides": strides, "dilations": dilations}
    mode = g.mostly(None, "VALID", "SAME_UPPER", "SAME_LOWER")
    pads = [0 if mode else g.between(0, size - 1) for size in window * 2]
    for axis in axes:
        span = (window[axis] - 1) * dilations[axis] + 1
        if mode in (None, "VALID"):
            require(span <= x.shape[2 + axis] + sum(pads[axis :: len(axes)]))
        else:
            require(span >= strides[axis])  # Else the spec's formula gives negative pads.
    return options | ({"auto_pad": mode} if mode else {"pads": pads})


def _groups(g, x):
    channels = x.shape[1]
    groups = g.pick(1, 1, channels, 2 - channels % 2)
    return groups, channels // groups, g.pick(1, 2) if groups > 2 else g.pick(1, 3, 8, 17)


def convolution(g, x):
    x = _image(g, x)
    options, (groups, inputs, filters) = _window(g, x), _groups(g, x)
    each = [inputs, *options["kernel_shape"]]
    weight = _weight(g, [groups * filters, *each], x.dtype, math.prod(each))
    bias = g.pick(g.fresh([groups * filters], x.dtype), None)
    return g.op("Conv", x, weight, bias, group=groups, **options)


def transposed_convolution(g, x):
    x = _image(g, x)
    options, (groups, inputs, filters) = _window(g, x), _groups(g, x)
    require("pads" in options and x.array.size < 1000)
    weight = _weight(g, [x.shape[1], filters, *options["kernel_shape"]], x.dtype, inputs)
    bias = g.pick(g.fresh([groups * filters], x.dtype), None)
    options["output_padding"] = [g.between(0, stride - 1) for stride in options["strides"]]
    # The reference mixes up the groups.
    return g.op("ConvTranspose", x, weight, bias, group=groups, ask_onnxruntime=True, **options)


def pooling(g, x):
    x, operator = _image(g, x), g.pick("MaxPool", "MaxPool", "AveragePool", "AveragePool", "LpPool")
    options = _window(g, x, g.opset >= {"MaxPool": 10, "AveragePool": 19, "LpPool": 18}[operator])
    # A dilated window may miss a small image altogether, and the spec gives that no value.
    require(all(size >= step for size, step in zip(x.shape[2:], options["dilations"], strict=True)))
    require("pads" in options or max(options["dilations"]) == 1)
    options |= {"count_include_pad": g.pick(0, 1), "p": g.pick(1, 2, 3)}
    options["ceil_mode"] = g.pick(0, 1) if "pads" in options else None
    # The reference misplaces the padding for ceil_mode and for SAME_LOWER.
    return g.op(operator, x, ask_onnxruntime=True, **options)


def global_pooling(g, x):
    return g.op(g.pick("GlobalAveragePool", "GlobalMaxPool"), _image(g, x))


def resize(g, x):
    x = g.floating(x)
    require(0 < x.array.size < 600 and x.rank)
    scales = [1.0] * x.rank
    for axis in g.axes(x.rank)[:2]:
        scales[axis] = g.pick(2.0, 3.0, 1.5, *[0.5, 0.75] * (x.shape[axis] % 4 == 0))
        require(x.shape[axis] * scales[axis] % 1 == 0)
    if g.opset < 11:
        operator = "Resize" if g.opset == 10 else "Upsample"
        given = g.parameter(scales, np.float32) if g.opset >= 9 else scales
        # The reference has no linear Upsample, and reads Resize by the rules of opset 11.
        return g.op(
            operator, x, scales=given, mode=g.pick("nearest", "linear"), ask_onnxruntime=True
        )
    # The reference's cubic weights have only the digits of float32.
    mode = g.pick("nearest", "linear", *["cubic"] * (x.dtype != np.float64))
    nothing = g.constant(np.zeros(0, np.float32)) if g.opset < 13 else None
    sizes = [int(size * scale) for size, scale in zip(x.shape, scales, strict=True)]
    target = g.pick(
        {"scales": g.parameter(scales, np.float32)}, {"scales": nothing, "sizes": sizes}
    )
    return g.op(
        "Resize",
        x,
        nothing,
        mode=mode,
        coordinate_transformation_mode=g.pick(*TRANSFORMATIONS),
        nearest_mode=g.pick(None, "round_prefer_ceil", "floor", "ceil"),
        cubic_coeff_a=g.pick(None, -0.5),
        **target,
    )


def attention_operator(g, x):
    x = g.of_rank(g.floating(x), 4)
    require(x.array.size)
    (batch, heads, queries, depth), keys = x.shape, g.extent() or 1
    shape = [batch, g.pick(heads, 1), keys]
    key, value = (
        _weight(g, [*shape, depth], x.dtype, 1),
        g.fresh([*shape, g.extent() or 1], x.dtype),
    )
    mask = g.pick(None, g.fresh(g.pick([queries, keys], [batch, 1, queries, keys]), x.dtype))
    return g.op("Attention", x, key, value, mask, is_causal=g.pick(0, 1), scale=g.pick(None, 0.25))


def recurrence(g, x):
    x, (operator, gates) = g.of_rank(g.floating(x), 3), g.pick(("RNN", 1), ("GRU", 3), ("LSTM", 4))
    require(x.array.size and x.shape[0] < 9)
    width, direction = g.pick(1, 3, 8), g.pick("forward", "reverse", "bidirectional")
    rows = [1 + (direction == "bidirectional"), gates * width]
    weights = [_weight(g, [*rows, depth], x.dtype, depth) for depth in (x.shape[2], width)]
    options = {"hidden_size": width, "direction": direction, "outputs": 2}
    # The reference runs only forward.
    return g.pick(*g.ops(operator, x, *weights, ask_onnxruntime=True, **options))


def row_normalization(g, x):
    x, axis = g.floating(x), g.axis(x.rank)
    require(0 not in x.shape[axis:])
    scale, bias = (g.floating(g.partner(x, x.shape[axis:])) for _ in range(2))
    operator = g.pick("LayerNormalization", "RMSNormalization", "LpNormalization")
    # The reference keeps the statistics in float32.
    require(x.dtype != np.float64 or operator == "LpNormalization")
    parameters = {"Scale": scale, "scale": scale, "B": g.pick(bias, None)}
    return g.op(operator, x, axis=axis, epsilon=g.pick(None, 0.25), p=g.pick(1, 2), **parameters)


def channel_normalization(g, x):
    x = _image(g, x)
    channels, epsilon = x.shape[1], g.pick(0.01, 0.25)
    scale, bias, mean = (g.fresh([channels], x.dtype) for _ in range(3))
    form = g.pick("batch", "batch", "instance", "group", "local")
    if form == "instance":
        return g.op("InstanceNormalization", x, scale, bias, epsilon=epsilon)
    if form == "group":
        groups = _groups(g, x)[0]
        return g.op("GroupNormalization", x, scale, bias, epsilon=epsilon, num_groups=groups)
    if form == "local":
        require(x.dtype != np.float64)  # The reference divides alpha by the size in float32.
        return g.op("LRN", x, size=g.pick(1, 3, 5), alpha=0.5)
    variance = g.tensor(np.abs(g.data([channels], x.dtype)))
    return batch_norm(g, x, scale, bias, mean, variance, epsilon=epsilon)


def batch_norm(g, *operands, **attributes):
    # Before opset 14, the reference takes every one to be training.
    return g.op("BatchNormalization", *operands, ask_onnxruntime=g.opset < 14, **attributes)


STEPS = (
    *[reduction] * 5,
    *[matmul, convolution, pooling] * 3,
    *[softmax, resize, row_normalization, channel_normalization, transposed_convolution] * 2,
    *(arg_extreme, running_total, gemm, einsum, global_pooling, attention_operator, recurrence),
)
