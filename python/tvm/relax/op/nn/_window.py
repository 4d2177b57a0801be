"""Convolutions and pooling, over one, two or three axes."""

from collections.abc import Callable

from tvm._compiler import larger_size
from tvm.error import InvalidInputError
from tvm.relax._expr import Call
from tvm.relax.frontend._lowering.emitter import Size
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend._lowering.transposed import Sweep, transposed_conv
from tvm.relax.op._definition import operator
from tvm.relax.op._elementwise import widened
from tvm.relax.op._layouts import rearranged, spatial_axes
from tvm.relax.op._linear_algebra import contraction
from tvm.relax.op._parameters import Counts, DType, PerAxis, Tensor, Text


def _conv(rank: int) -> Callable[..., Call]:
    image, filters = "NC" + spatial_axes(rank), "OI" + spatial_axes(rank)

    def emit(
        data: Tensor,
        weight: Tensor,
        strides: PerAxis = (1,) * rank,
        padding: PerAxis = (0,) * 2 * rank,
        dilation: PerAxis = (1,) * rank,
        groups: int = 1,
        data_layout: str = image,
        kernel_layout: str = filters,
        out_layout: Text = None,
        out_dtype: DType = None,
    ) -> Term:
        x, w = rearranged(data, data_layout, image), rearranged(weight, kernel_layout, filters)
        window = {"strides": strides, "dilations": dilation, "pads": list(padding)}
        result = contraction("conv", x, w, out_dtype, groups=groups, **window)
        return rearranged(result, image, out_layout or data_layout)

    return operator(f"nn.conv{rank}d")(emit)


def _conv_transpose(rank: int) -> Callable[..., Call]:
    image, filters = "NC" + spatial_axes(rank), "IO" + spatial_axes(rank)

    def emit(
        data: Tensor,
        weight: Tensor,
        strides: PerAxis = (1,) * rank,
        padding: PerAxis = (0,) * 2 * rank,
        output_padding: PerAxis = (0,) * rank,
        dilation: PerAxis = (1,) * rank,
        groups: int = 1,
        data_layout: str = image,
        kernel_layout: str = filters,
        out_layout: Text = None,
        out_dtype: DType = None,
    ) -> Term:
        x, w = rearranged(data, data_layout, image), rearranged(weight, kernel_layout, filters)
        if min(groups, *strides, *dilation) < 1 or min(*padding, *output_padding) < 0:
            raise InvalidInputError("a stride, dilation, padding or number of groups is too small")
        if out_dtype:
            x, w = x.cast(out_dtype), w.cast(out_dtype)
        channels, outputs, *window = w.shape
        require = x.node.builder.require_equal
        require(x.shape[1], channels, "the input has {} channels, but the weight {}")
        message = f"the {{}} channels do not divide into {groups} groups"
        require(channels, channels // groups * groups, message)
        axes = zip(window, strides, dilation, padding[:rank], padding[rank:], strict=True)
        sweeps = [Sweep(*each) for each in axes]
        sides = zip(sweeps, x.shape[2:], output_padding, strict=True)
        sizes = [sweep.length(size) + extra for sweep, size, extra in sides]
        for size in sizes:
            require(larger_size(size, 0), size, "the padding exceeds the result")
        w = w.reshape([groups, channels // groups, outputs, *window])
        result = transposed_conv(x, w, groups, sweeps, sizes)
        return rearranged(result, image, out_layout or data_layout)

    return operator(f"nn.conv{rank}d_transpose")(emit)


def _pool(name: str, ours: str, rank: int) -> Callable[..., Call]:
    image = "NC" + spatial_axes(rank)

    def emit(
        data: Tensor,
        pool_size: PerAxis = (1,) * rank,
        strides: PerAxis = (1,) * rank,
        padding: PerAxis = (0,) * 2 * rank,
        dilation: PerAxis = (1,) * rank,
        ceil_mode: bool = False,
        count_include_pad: bool = False,
        layout: str = image,
        out_layout: Text = None,
    ) -> Term:
        result = rearranged(data, layout, image).apply(
            ours,
            window=pool_size,
            strides=strides,
            dilations=dilation,
            pads=list(padding),
            ceil_mode=ceil_mode,
            count_padding=count_include_pad,
        )
        return rearranged(result, image, out_layout or layout)

    return operator(f"nn.{name}{rank}d")(emit)


def _averaged(x: Term, axis: int, count: Size) -> Term:
    """Window i covers [floor(i * length / count), ceil((i + 1) * length / count))."""
    frame, length, rank = x.node, x.shape[axis], len(x.shape)
    windows = Term.count(frame, count, axis + 1, rank + 1)
    begins, ends = windows * length // count, ((windows + 1) * length + (count - 1)) // count
    indices = begins + Term.count(frame, (length + count - 1) // count + 1, 0, rank + 1)
    weights = (indices < ends).cast(x.dtype) / (ends - begins)
    return x.apply("interpolate", indices, weights, axis=axis)


def _adaptive_pool(rank: int) -> Callable[..., Call]:
    image, axes = "NC" + spatial_axes(rank), tuple(range(2, 2 + rank))

    def emit(
        data: Tensor, output_size: Counts = None, layout: str = image, out_layout: Text = None
    ) -> Term:
        x = rearranged(data, layout, image)
        sizes = output_size or x.shape[2:]
        sizes = list(sizes) if isinstance(sizes, tuple | list) else [sizes]
        sizes *= rank if len(sizes) == 1 else 1
        if len(sizes) != rank or any(isinstance(size, int) and size < 1 for size in sizes):
            raise InvalidInputError(f"output_size is {sizes}, but needs {rank} positive sizes")
        if sizes == [1] * rank:
            x = x.apply("mean", axes=axes, keepdims=True)
        elif output_size is not None:
            x = widened(x)
            for axis, size in zip(axes, sizes, strict=True):
                x = _averaged(x, axis, size)
        return rearranged(x.cast(data.dtype), image, out_layout or layout)

    return operator(f"nn.adaptive_avg_pool{rank}d")(emit)


_RANKS = (1, 2, 3)
conv1d, conv2d, conv3d = map(_conv, _RANKS)
conv1d_transpose, conv2d_transpose, conv3d_transpose = map(_conv_transpose, _RANKS)
max_pool1d, max_pool2d, max_pool3d = (_pool("max_pool", "max_pool", n) for n in _RANKS)
avg_pool1d, avg_pool2d, avg_pool3d = (_pool("avg_pool", "average_pool", n) for n in _RANKS)
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = map(_adaptive_pool, _RANKS)
