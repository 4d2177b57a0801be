"""Layers that pad an image, or change its resolution."""

from collections.abc import Sequence
from typing import Any

from tvm import relax, topi
from tvm.compat._relay.op.definition import operator
from tvm.compat._relay.values import by_topi, shape_of, sliced
from tvm.error import InvalidInputError
from tvm.topi._resizing import upsampled

__all__ = [
    "batch_to_space_nd",
    "depth_to_space",
    "dilate",
    "mirror_pad",
    "pad",
    "space_to_batch_nd",
    "space_to_depth",
    "upsampling",
    "upsampling3d",
]

Widths = Sequence[Sequence[int]]


def _sides(data: Any, pad_width: Widths) -> tuple[list[int], list[int]]:
    is_pair = [isinstance(each, tuple) and len(each) == 2 for each in pad_width]
    if is_pair != [True] * len(shape_of(data)):
        raise InvalidInputError(f"pad_width needs a pair for each axis of {shape_of(data)}")
    return [pair[0] for pair in pad_width], [pair[1] for pair in pad_width]


@operator("nn.pad", may_vary="pad_value")
def pad(data: Any, pad_width: Widths, pad_value: Any = 0, pad_mode: str = "constant") -> Any:
    """A negative width crops."""
    before, after = ([max(width, 0) for width in side] for side in _sides(data, pad_width))
    if isinstance(pad_value, relax.Expr) and pad_mode == "constant":
        data = by_topi(topi.nn.pad, data, before, after, pad_value)
    else:
        widths = [each for pair in zip(before, after, strict=True) for each in pair]
        mode = "replicate" if pad_mode == "edge" else pad_mode
        data = relax.op.nn.pad(data, widths, mode, pad_value if mode == "constant" else 0)
    crops = {
        axis: (max(-first, 0), last if last < 0 else 2**62, 1)
        for axis, (first, last) in enumerate(pad_width)
        if min(first, last) < 0
    }
    return sliced(data, crops) if crops else data


@operator("nn.mirror_pad")
def mirror_pad(data: Any, pad_width: Widths, mode: str = "SYMMETRIC") -> Any:
    return by_topi(topi.nn.mirror_pad, data, *_sides(data, pad_width), mode)


@operator("nn.dilate")
def dilate(data: Any, strides: Sequence[int], dilation_value: float = 0.0) -> Any:
    return by_topi(topi.nn.dilate, data, strides, dilation_value)


@operator("nn.depth_to_space")
def depth_to_space(data: Any, block_size: int, layout: str = "NCHW", mode: str = "DCR") -> Any:
    return by_topi(topi.nn.depth_to_space, data, block_size, layout, mode)


@operator("nn.space_to_depth")
def space_to_depth(data: Any, block_size: int, layout: str = "NCHW") -> Any:
    return by_topi(topi.nn.space_to_depth, data, block_size, layout)


@operator("nn.space_to_batch_nd")
def space_to_batch_nd(
    data: Any, block_shape: Sequence[int], paddings: Widths, pad_value: float = 0
) -> Any:
    before, after = zip(*paddings, strict=True)
    return by_topi(topi.nn.space_to_batch_nd, data, block_shape, before, after, pad_value)


@operator("nn.batch_to_space_nd")
def batch_to_space_nd(data: Any, block_shape: Sequence[int], crops: Widths) -> Any:
    before, after = zip(*crops, strict=True)
    return by_topi(topi.nn.batch_to_space_nd, data, block_shape, before, after)


@operator("nn.upsampling")
def upsampling(
    data: Any,
    scale_h: float = 1,
    scale_w: float = 1,
    layout: str = "NCHW",
    method: str = "nearest_neighbor",
    align_corners: bool = False,
) -> Any:
    mode = "align_corners" if align_corners else "asymmetric"
    return upsampled(relax.op, data, {"H": scale_h, "W": scale_w}, layout, method, mode)


@operator("nn.upsampling3d")
def upsampling3d(
    data: Any,
    scale_d: float = 1,
    scale_h: float = 1,
    scale_w: float = 1,
    layout: str = "NCDHW",
    method: str = "nearest_neighbor",
    coordinate_transformation_mode: str = "half_pixel",
) -> Any:
    scales, mode = {"D": scale_d, "H": scale_h, "W": scale_w}, coordinate_transformation_mode
    return upsampled(relax.op, data, scales, layout, method, mode)
