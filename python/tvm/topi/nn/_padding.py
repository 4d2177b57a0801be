"""Borders around a tensor, and gaps within it."""

from collections.abc import Sequence
from typing import Any

from tvm import te
from tvm.error import InvalidInputError
from tvm.topi._definition import apply, view


def pad(
    data: te.Tensor,
    pad_before: Sequence[Any],
    pad_after: Sequence[Any] | None = None,
    pad_value: Any = 0.0,
    name: str = "PadInput",
    attrs: Any = None,
) -> te.Tensor:
    """`data` inside a border of one value. By default the border is symmetric."""
    pads = [*pad_before, *(pad_after or pad_before)]
    return apply("pad", [data, view(pad_value, data.dtype)], name, pads=pads, mode="constant")


def _padding(mode: str, default_name: str, summary: str) -> Any:
    def function(
        data: te.Tensor,
        pad_before: Sequence[Any],
        pad_after: Sequence[Any] | None = None,
        name: str = default_name,
    ) -> te.Tensor:
        return apply("pad", [data], name, pads=[*pad_before, *(pad_after or pad_before)], mode=mode)

    function.__doc__ = summary
    return function


reflect_pad = _padding("reflect", "ReflectPadInput", "`data`, mirrored about its edges.")
replicate_pad = _padding("edge", "ReplicatePadInput", "`data`, with its edges repeated.")
circular_pad = _padding("wrap", "CircularPadInput", "`data`, continued periodically.")


def mirror_pad(
    data: te.Tensor,
    pad_before: Sequence[int],
    pad_after: Sequence[int] | None = None,
    mode: str = "SYMMETRIC",
    name: str = "MirrorPadInput",
) -> Any:
    """`data`, mirrored. The mode "SYMMETRIC" repeats the edges, and "REFLECT" does not."""
    if mode == "REFLECT":
        return reflect_pad(data, pad_before, pad_after, name)
    if mode != "SYMMETRIC":
        raise InvalidInputError(f'mirror_pad: mode must be "SYMMETRIC" or "REFLECT", not "{mode}"')

    def element(*indices: Any) -> Any:
        sides = zip(indices, pad_before, data.shape, strict=True)
        phases = [((index - before) % (2 * size), size) for index, before, size in sides]
        return data(*(te.min(phase, 2 * size - 1 - phase) for phase, size in phases))

    return te.compute(pad(data, pad_before, pad_after).shape, element, name)


def dilate(
    data: te.Tensor, strides: Sequence[int], dilation_value: Any = 0.0, name: str = "DilatedInput"
) -> Any:
    """`data` with its elements that far apart along each axis, and one value between them."""
    if len(strides) != data.ndim or min(map(int, strides), default=1) < 1:
        raise InvalidInputError(f"dilate: {data} needs a positive stride for each axis: {strides}")

    def element(*indices: Any) -> Any:
        pairs = list(zip(indices, strides, strict=True))
        is_kept = te.all(True, *(index % stride == 0 for index, stride in pairs))
        kept = data(*(index // stride for index, stride in pairs))
        return te.if_then_else(is_kept, kept, view(dilation_value, data.dtype).element())

    shape = [(size - 1) * stride + 1 for size, stride in zip(data.shape, strides, strict=True)]
    return te.compute(shape, element, name)
