"""Convolution and pooling."""

from collections.abc import Sequence
from typing import Any

from tvm.relax.frontend._lowering.emitter import Size, product
from tvm.relax.frontend._lowering.term import Term, is_same_size
from tvm.relax.frontend._lowering.transposed import Sweep, overlap_add, transposed_conv, with_bias
from tvm.relax.frontend.torch._call import Call, Converter, fixed, per_axis, table, widened


def _sweeps(
    window: Sequence[Size], stride: list[Size], padding: list[Size], dilation: list[Size]
) -> list[Sweep]:
    strides, dilations, pads = (per_axis(each, len(window)) for each in (stride, dilation, padding))
    return [Sweep(*each) for each in zip(window, strides, dilations, pads, pads, strict=True)]


def _sliding(sweeps: list[Sweep]) -> dict[str, Any]:
    _, strides, dilations, begins, ends = zip(*sweeps, strict=True)
    return {"strides": strides, "dilations": dilations, "pads": [*begins, *ends]}


def convolution(
    call: Call,
    x: Term,
    weight: Term,
    bias: Term | None,
    stride: list[Size],
    padding: list[Size],
    dilation: list[Size],
    transposed: bool,
    output_padding: list[Size],
    groups: int,
) -> Term:
    sweeps = _sweeps(weight.shape[2:], stride, padding, dilation)
    if transposed:
        axes = zip(sweeps, x.shape[2:], per_axis(output_padding, len(sweeps)), strict=True)
        image = [sweep.length(positions) + extra for sweep, positions, extra in axes]
        grouped = weight.reshape([fixed(groups), weight.shape[0] // groups, *weight.shape[1:]])
        result = transposed_conv(x, grouped, groups, sweeps, image)
    else:
        result = x.apply("conv", weight, groups=fixed(groups), **_sliding(sweeps))
    return Term(call, with_bias(result, bias.value if bias else None))


def _pooled(x: Term, operator: str, *others: Term, **attributes: Any) -> Term:
    """The axis of the batch may be missing."""
    if x.value.rank == len(attributes["window"]) + 2:
        return x.apply(operator, *others, **attributes)
    x, *batched = (each.reshape([1, *each.shape]) for each in (x, *others))
    result = x.apply(operator, *batched, **attributes)
    return result.reshape(result.shape[1:])


def _pooling(
    rank: int,
    kernel: list[Size],
    stride: list[Size],
    padding: list[Size],
    dilation: list[Size],
    ceil_mode: bool,
) -> dict[str, Any]:
    window = per_axis(kernel, rank)
    sweeps = _sweeps(window, stride or kernel, padding, dilation)
    return {"window": window, "ceil_mode": ceil_mode, **_sliding(sweeps)}


def max_pool(rank: int) -> Converter:
    return lambda call, x, *how: _pooled(x, "max_pool", **_pooling(rank, *how))


def max_pool_with_indices(rank: int) -> Converter:
    def convert(call: Call, x: Term, *how: Any) -> list[Term]:
        maxima = max_pool(rank)(call, x, *how)
        indices = _pooled(x, "max_pool_indices", maxima, **_pooling(rank, *how))
        return [maxima, indices % product(x.shape[-rank:])]

    return convert


def average_pool(rank: int) -> Converter:
    def convert(
        call: Call,
        x: Term,
        kernel: list[Size],
        stride: list[Size],
        padding: list[Size],
        ceil_mode: bool,
        count_padding: bool,
        divisor: int | None = None,
    ) -> Term:
        attributes = _pooling(rank, kernel, stride, padding, [1], ceil_mode)
        if divisor is not None:
            return _pooled(widened(x), "sum_pool", **attributes) / divisor
        return _pooled(x, "average_pool", count_padding=count_padding, **attributes)

    return convert


def _bins(numbers: Term, count: Size, length: Size) -> tuple[Term, Term, Size]:
    """Where each of an adaptive pool's bins begins and ends, and a bound on their widths."""
    ends = ((numbers + 1) * length + (count - 1)) // count
    widest = (
        length // count if is_same_size(length // count * count, length) else length // count + 2
    )
    return numbers * length // count, ends, widest


def adaptive_max_pool(call: Call, x: Term, sizes: list[Size]) -> list[Term]:
    first = x.value.rank - len(sizes)
    image = x.shape[first:]
    places = Term.count(call, product(image)).reshape(image)
    for axis in reversed(range(len(sizes))):
        begins, ends, widest = _bins(Term.count(call, sizes[axis], 0, 2), sizes[axis], image[axis])
        cells = (begins + Term.count(call, widest, 1, 2)).at_most(ends - 1)
        x, places = (
            x.apply("take", cells, axis=first + axis),
            places.apply("take", cells, axis=axis),
        )
    axes = tuple(range(first + 1, x.value.rank, 2))
    is_best = x.equals(x.apply("max", axes=axes, keepdims=True)) | x.apply("is_nan")
    return [
        x.apply("max", axes=axes),
        places.where(is_best, product(image)).apply("min", axes=axes),
    ]


def adaptive_average_pool(call: Call, x: Term, sizes: list[Size]) -> Term:
    rank = x.value.rank
    axes = tuple(range(rank - len(sizes), rank))
    if all(size == 1 for size in sizes):
        return x.apply("mean", axes=axes, keepdims=True)
    x = widened(x)
    for axis, size in zip(axes, sizes, strict=True):
        length = x.shape[axis]
        if is_same_size(length, size):
            continue
        begins, ends, widest = _bins(Term.count(call, size, axis + 1, rank + 1), size, length)
        cells = begins + Term.count(call, widest, 0, rank + 1)
        weights = (1 / (ends - begins).cast(x.dtype)).where(cells < ends, 0)
        x = x.apply("interpolate", cells, weights, axis=axis)
    return x


def col2im(
    call: Call,
    x: Term,
    image: list[Size],
    kernel: list[Size],
    dilation: list[Size],
    padding: list[Size],
    stride: list[Size],
) -> Term:
    window = per_axis(kernel, len(image))
    sweeps = _sweeps(window, stride, padding, dilation)
    *batch, rows, _ = x.shape
    channels = rows // product(window)
    positions = [sweep.positions(length) for sweep, length in zip(sweeps, image, strict=True)]
    windows = x.reshape([product(batch), channels, *window, *positions])
    return overlap_add(windows, sweeps, list(image)).reshape([*batch, channels, *image])


CONVERTERS = table(
    {
        **{f"avg_pool{rank}d": average_pool(rank) for rank in (1, 2, 3)},
        **{f"max_pool{rank}d": max_pool(rank) for rank in (1, 2, 3)},
        **{f"max_pool{rank}d_with_indices": max_pool_with_indices(rank) for rank in (2, 3)},
        "_adaptive_avg_pool2d _adaptive_avg_pool3d": adaptive_average_pool,
        "adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d": adaptive_average_pool,
        "adaptive_max_pool2d adaptive_max_pool3d": adaptive_max_pool,
        "col2im": col2im,
        "convolution": convolution,
    }
)
