"""Steps that rearrange or choose elements, or that read only a shape."""

import math

import numpy as np
from graph_maker import DTYPES
from onnx import numpy_helper
from oracle import require

INT64 = np.iinfo(np.int64)


def reshape(g, x):
    shape = [1] * g.between(1, 4)
    for size in x.shape:
        for factor in (2, size // 2) if size % 2 == 0 else (size,):
            shape[g.between(0, len(shape) - 1)] *= factor
    if 0 in shape:
        require(g.opset >= 14)
        return g.op("Reshape", x, g.parameter(shape), allowzero=1)
    if g.chance(0.4):
        kept = g.between(0, x.rank)
        return g.op("Reshape", x, g.parameter([0] * kept + g.pick([-1], [1, -1], [-1, 1])))
    if g.chance(0.5):
        shape[g.between(0, len(shape) - 1)] = -1
    return g.op("Reshape", x, shape=[] if shape == [1] else shape)


def flatten(g, x):
    return g.op("Flatten", x, axis=g.mostly(g.axis(x.rank), x.rank))


def squeeze(g, x):
    ones = [g.spelled(axis, x.rank) for axis, size in enumerate(x.shape) if size == 1]
    return g.op("Squeeze", x, axes=ones[g.between(0, len(ones) - 1) :])


def unsqueeze(g, x):
    rank = x.rank + g.pick(1, 2)
    axes = g.random.permutation(rank)[x.rank :].tolist()
    # Before opset 13, the reference inserts the axes one at a time.
    axes = [g.spelled(axis, rank) for axis in axes] if g.opset >= 13 else sorted(axes)
    return g.op("Unsqueeze", x, axes=axes)


def transpose(g, x):
    return g.op("Transpose", x, perm=g.mostly(g.random.permutation(x.rank).tolist(), None))


def concat(g, x):
    axis = g.axis(x.rank)

    def resized(shape, size):
        return [size if each == axis % x.rank else n for each, n in enumerate(shape)]

    fitting = [
        y for y in g.pool if (y.dtype, resized(y.shape, 0)) == (x.dtype, resized(x.shape, 0))
    ]
    parts = [x]
    for _ in range(g.pick(0, 1, 1, 2, 3)):
        fresh = g.fresh(resized(x.shape, g.mostly(g.extent(), 0)), x.dtype)
        parts.insert(g.between(0, len(parts)), g.pick(fresh, g.pick(x, *fitting)))
    return g.op("Concat", *parts, axis=axis)


def split(g, x):
    axis, count = g.axis(x.rank), g.pick(1, 2, 2, 3)
    length = x.shape[axis]
    if g.chance(0.7):
        cuts = sorted(g.between(0, length) for _ in range(count - 1))
        options = {"split": np.diff([0, *cuts, length]).tolist()}
    else:
        require(length % count == 0 or (g.opset >= 18 and length > count * (count - 1)))
        options = {"num_outputs": count}
    parts = g.ops("Split", x, axis=axis, outputs=count, **options)
    g.pool += parts
    return g.pick(*parts)


def slice_(g, x):
    axes, starts, ends, steps = g.axes(x.rank), [], [], []
    for axis in axes:
        size = x.shape[axis]
        step = g.pick(1, 1, 1, 2, 3, -1, -1, -2) if g.opset >= 10 else 1
        bounds = sorted((g.between(0, size // 2), g.between(size // 2, size + 2)))
        bounds = g.mostly(bounds, bounds[::-1]) if g.chance(0.3) else bounds
        bounds = [
            g.pick(n, n - size - 1, far) for n, far in zip(bounds, (-99, INT64.max), strict=True)
        ]
        start, end = bounds if step > 0 else (bounds[1], g.mostly(bounds[0], INT64.min))
        # Going backward from before the start, the spec gives one element and NumPy none.
        require(step > 0 or start >= -size)
        starts, ends, steps = [*starts, start], [*ends, end], [*steps, step]
    return g.op("Slice", x, starts=starts, ends=ends, axes=axes, steps=steps)


def expand(g, x):
    shape = [g.extent() if n == 1 else g.pick(1, n) for n in [1] * g.between(0, 1) + x.shape]
    return g.op("Expand", x, shape=shape[g.mostly(0, 1) :])


def tile(g, x):
    return g.op("Tile", x, repeats=[g.mostly(g.pick(1, 1, 2), 3, 0) for _ in x.shape])


def pad(g, x):
    mode = g.pick("constant", "constant", "edge", "reflect", "wrap" if g.opset >= 19 else "edge")
    axes = g.axes(x.rank) if g.opset >= 18 and g.chance(0.5) else None
    sizes = [x.shape[axis] for axis in axes or range(x.rank)]
    require(sizes and (mode == "constant" or 0 not in sizes))
    most = [min(size - 1, 3) if mode == "reflect" else 3 for size in sizes]
    pads = [g.pick(0, g.between(0, limit)) for limit in most * 2]
    if crops := mode == "constant" and min(sizes) > 2 and g.chance(0.3):
        pads[g.between(0, len(pads) - 1)] = -g.pick(1, 2)
    fill = g.data([], x.dtype)
    options = {"value": float(fill), "constant_value": g.parameter(fill, x.dtype)}
    options = g.pick({}, options) if mode == "constant" else {}
    return g.op("Pad", x, pads=pads, axes=axes, mode=mode, ask_onnxruntime=crops, **options)


def blocks(g, x):
    x = g.of_rank(x, 4)
    if x.shape[1] % 4 == 0:
        return g.op("DepthToSpace", x, blocksize=2, mode=g.pick("DCR", "CRD"))
    require(x.shape[2] % 2 == x.shape[3] % 2 == 0)
    return g.op("SpaceToDepth", x, blocksize=2)


def _indices(g, shape, size):
    require(size > 0 and math.prod(shape) < 5000)
    return g.random.integers(-size if g.opset >= 11 else 0, size, shape)


def _index_tensor(g, indices):
    return g.tensor(indices.astype(g.pick(np.int32, np.int64)))


def crop_or_pad(g, x):
    axes = g.axes(x.rank)
    require(x.array.size)
    return g.op("CenterCropPad", x, shape=[g.extent() or 1 for _ in axes], axes=axes)


def gather(g, x):
    axis = g.axis(x.rank)
    indices = _indices(g, g.shape(g.pick(0, 1, 1, 2)), x.shape[axis])
    indices, size = _index_tensor(g, indices), x.shape[axis]
    earlier = [y for y in g.pool if y.dtype in (np.int32, np.int64) and y.array.size < 50]
    if earlier and g.chance(0.4):
        indices = g.pick(*earlier)
        indices = g.op("Mod", indices, g.constant(np.array(size, indices.dtype)))
    return g.op("Gather", x, indices, axis=axis)


def gather_elements(g, x):
    axis, shape = g.axis(x.rank), list(x.shape)
    shape[axis] = g.extent()
    return g.op("GatherElements", x, _index_tensor(g, _indices(g, shape, x.shape[axis])), axis=axis)


def _points(g, shape, sizes):
    """The last dimension decides a rank, so it is never symbolic."""
    return g.parameter(np.stack([_indices(g, shape, size) for size in sizes], -1))


def gather_nd(g, x):
    batch = g.between(0, min(x.rank - 1, int(g.opset >= 12)))
    sizes = x.shape[batch : g.between(batch + 1, x.rank)]
    points = _points(g, x.shape[:batch] + g.shape(g.pick(0, 1, 2)), sizes)
    return g.op("GatherND", x, points, batch_dims=batch)


def _reduction(g, x):
    require(x.is_finite and x.dtype != bool)
    return g.pick(None, *["add", "mul"] * (g.opset >= 16), *["max", "min"] * (g.opset >= 18))


def scatter_elements(g, x):
    axis, shape = g.axis(x.rank), list(x.shape)
    shape[axis] = g.pick(1, 2, 3)
    indices, updates = _index_tensor(g, _indices(g, shape, x.shape[axis])), g.fresh(shape, x.dtype)
    operator = "ScatterElements" if g.opset >= 11 else "Scatter"
    options = {"axis": axis, "reduction": _reduction(g, x)}
    # The reference has no Scatter.
    return g.op(operator, x, indices, updates, ask_onnxruntime=g.opset < 11, **options)


def scatter_nd(g, x):
    depth, shape = g.between(1, x.rank), [g.pick(1, 2, 3)]
    points, updates = _points(g, shape, x.shape[:depth]), g.fresh(shape + x.shape[depth:], x.dtype)
    return g.op("ScatterND", x, points, updates, reduction=_reduction(g, x))


def compress(g, x):
    axis = g.mostly(g.axis(x.rank), None)
    length = x.array.size if axis is None else x.shape[axis]
    return g.op("Compress", x, g.fresh([g.mostly(length, length // 2)], bool), axis=axis)


def nonzero(g, x):
    require(x.rank)
    return g.op("NonZero", x)


def top_k(g, x):
    axis = g.axis(x.rank)
    require(x.is_finite)
    k = g.between(1, x.shape[axis])
    options = {"axis": axis, "largest": g.pick(0, 1), "k": k, "K": [k]}
    return g.pick(*g.ops("TopK", x, outputs=2, **options))


def unique(g, x):
    require(x.is_finite and x.array.size)
    return g.pick(*g.ops("Unique", x, axis=g.pick(None, g.axis(x.rank)), outputs=4))


def triangle(g, x):
    require(x.rank >= 2)
    return g.op("Trilu", x, g.mostly(g.parameter(g.between(-4, 4)), None), upper=g.pick(0, 1))


def reverse_sequence(g, x):
    require(x.rank >= 2)
    time = g.pick(0, 1)
    lengths = g.random.integers(0, x.shape[time] + 1, x.shape[1 - time])
    return g.op("ReverseSequence", x, g.tensor(lengths), time_axis=time, batch_axis=1 - time)


def one_hot(g, x):
    depth = g.pick(1, 3, 8)
    require(x.dtype.kind == "i")
    x = g.mostly(g.op("Mod", x, g.constant(np.array(depth, x.dtype)), fmod=g.pick(0, 1)), x)
    require((x.array >= (-depth if g.opset >= 11 else 0)).all())
    values = g.parameter([2, 5], g.pick(np.float32, np.int32))
    return g.op("OneHot", x, g.parameter(depth), values, axis=g.axis(x.rank + 1))


def from_shape(g, x):
    shape = g.op("Shape", x, start=g.mostly(None, -2, 1), end=g.mostly(None, -1, 9))
    form = g.pick("shape", "shape", "size", "fill", "range", "eye")
    if form == "fill":
        fill = numpy_helper.from_array(g.data([1], g.pick(*DTYPES)))
        return g.op("ConstantOfShape", shape, value=g.mostly(fill, None))
    if form == "range":
        size = g.op("Gather", shape, g.constant(np.int64(0)))
        size = g.mostly(size, g.cast(size, g.pick(np.int32, np.float32)))
        bound, step = g.parameter(g.between(-3, 3), size.dtype), g.pick(1, 1, 2, -1, -3)
        ends = (bound, size) if step > 0 else (size, bound)
        return g.op("Range", *ends, g.parameter(step, size.dtype))
    if form == "eye":
        require(x.rank == 2)
        return g.op("EyeLike", x, k=g.between(-2, 2))
    return shape if form == "shape" else g.op("Size", x)


STEPS = (
    *[reshape, transpose, slice_, concat, from_shape] * 3,
    *[split, pad, gather, expand, squeeze, blocks] * 2,
    *(flatten, unsqueeze, tile, gather_elements, gather_nd, scatter_elements, scatter_nd),
    *(compress, nonzero, top_k, unique, triangle, reverse_sequence, one_hot, crop_or_pad),
)
