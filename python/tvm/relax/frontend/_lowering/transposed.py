"""Undoing a sliding window."""

from typing import NamedTuple

from tvm._compiler import GraphValue, larger_size
from tvm.relax.frontend._lowering.emitter import Size, product
from tvm.relax.frontend._lowering.term import Term


class Sweep(NamedTuple):
    """How a window moves along one axis of an image."""

    cells: Size
    stride: int
    dilation: int
    pad_begin: Size
    pad_end: Size

    @property
    def span(self) -> Size:
        return (self.cells - 1) * self.dilation + 1

    def positions(self, length: Size) -> Size:
        return (length + self.pad_begin + self.pad_end - self.span) // self.stride + 1

    def length(self, positions: Size) -> Size:
        return (positions - 1) * self.stride + self.span - self.pad_begin - self.pad_end


def with_bias(result: Term, bias: GraphValue | None) -> GraphValue:
    if bias is None:
        return result.value
    _, channels, *image = result.shape
    return (result + Term(result.node, bias).reshape([channels] + [1] * len(image))).value


def pointwise_conv(x: Term, weight: Term, groups: int) -> Term:
    """`weight` is a matrix."""
    ones = (1,) * (x.value.rank - 2)
    filters, pads = weight.reshape([*weight.shape, *ones]), [0] * (2 * len(ones))
    return x.apply("conv", filters, groups=groups, strides=ones, dilations=ones, pads=pads)


def overlap_add(windows: Term, sweeps: list[Sweep], image: list[Size]) -> Term:
    return windows.apply(
        "overlap_add",
        strides=tuple(sweep.stride for sweep in sweeps),
        dilations=tuple(sweep.dilation for sweep in sweeps),
        pads=[sweep.pad_begin for sweep in sweeps],
        image=image,
    )


def _by_phases(x: Term, weight: Term, sweeps: list[Sweep], image: list[Size]) -> Term:
    """The pixels at one offset within a stride are a convolution by a part of the window.

    One convolution computes all the offsets, as further channels, and a shuffle interleaves them.
    """
    groups, channels, filters = weight.shape[:3]
    rank, strides = len(sweeps), [sweep.stride for sweep in sweeps]
    taps = [sweep.cells // sweep.stride for sweep in sweeps]
    pairs = [size for pair in zip(taps, strides, strict=True) for size in pair]
    weight = weight.reshape([groups, channels, filters, *pairs])
    for axis, count in enumerate(taps):
        weight = weight.part(3 + 2 * axis, count - 1, count, step=-1)
    weight = weight.transpose(0, *range(4, 4 + 2 * rank, 2), 2, 1, *range(3, 3 + 2 * rank, 2))
    weight = weight.reshape([groups * product(strides) * filters, channels, *taps])

    begins, ends, crops = [], [], []
    for sweep, count, length, size in zip(sweeps, taps, x.shape[2:], image, strict=True):
        reach = (count - 1) * sweep.dilation
        begins.append(larger_size(reach - sweep.pad_begin // sweep.stride, 0))
        crops.append(sweep.pad_begin - (reach - begins[-1]) * sweep.stride)
        needed = larger_size((crops[-1] + size + sweep.stride - 1) // sweep.stride, 1)
        ends.append(larger_size(needed + reach - length - begins[-1], 0))
    dilations = tuple(sweep.dilation for sweep in sweeps)
    y = x.apply(
        "conv", weight, groups=groups, strides=(1,) * rank, dilations=dilations, pads=begins + ends
    )
    batch, _, *positions = y.shape
    y = y.reshape([batch, groups, *strides, filters, *positions])
    order = [each for axis in range(rank) for each in (3 + rank + axis, 2 + axis)]
    lengths = [count * stride for count, stride in zip(positions, strides, strict=True)]
    y = y.transpose(0, 1, 2 + rank, *order).reshape([batch, groups * filters, *lengths])
    extents = [batch, groups * filters, *image]
    return y.apply("slice", begins=[0, 0, *crops], extents=extents, steps=[1] * (2 + rank))


def _by_overlap(x: Term, weight: Term, groups: int, sweeps: list[Sweep], image: list[Size]) -> Term:
    """One product gives each pixel's whole window, and the windows are then added up."""
    _, channels, filters, *window = weight.shape
    rank = len(window)
    weight = weight.transpose(0, *range(3, 3 + rank), 2, 1)
    weight = weight.reshape([groups * product(window) * filters, channels])
    batch, _, *positions = x.shape
    y = pointwise_conv(x, weight, groups).reshape([batch, groups, *window, filters, *positions])
    y = y.transpose(0, 1, 2 + rank, *range(2, 2 + rank), *range(3 + rank, 3 + 2 * rank))
    return overlap_add(y.reshape([batch, groups * filters, *window, *positions]), sweeps, image)


def transposed_conv(
    x: Term, weight: Term, groups: int, sweeps: list[Sweep], image: list[Size]
) -> Term:
    """`weight` is [group, channel, filter, window...]. No inserted zero is ever multiplied."""
    has_equal_phases = all(
        stride == 1 or (dilation == 1 and isinstance(cells, int) and cells % stride == 0)
        for cells, stride, dilation, _, _ in sweeps
    )
    if has_equal_phases:
        return _by_phases(x, weight, sweeps, image)
    return _by_overlap(x, weight, groups, sweeps, image)
