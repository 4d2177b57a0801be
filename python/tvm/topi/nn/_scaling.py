"""Layers that change the resolution of an image."""

from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError
from tvm.topi._composition import composed
from tvm.topi._definition import View, apply, inverse, view
from tvm.topi._resizing import CUBIC_ALPHA, resampled, upsampled
from tvm.topi.nn._window import layout_order


def upsampling(
    data: te.Tensor,
    scale_h: float,
    scale_w: float,
    layout: str = "NCHW",
    method: str = "nearest_neighbor",
    align_corners: bool = False,
    output_shape: Any = None,
) -> Any:
    """`image.resize2d` by a factor for each axis."""
    mode = "align_corners" if align_corners else "asymmetric"
    options = {"H": scale_h, "W": scale_w}, layout, method, mode, CUBIC_ALPHA
    return resampled(data, lambda op, x: upsampled(op, x, *options), output_shape)


def upsampling3d(
    data: te.Tensor,
    scale_d: float,
    scale_h: float,
    scale_w: float,
    layout: str = "NCDHW",
    method: str = "nearest_neighbor",
    coordinate_transformation_mode: str = "half_pixel",
    output_shape: Any = None,
) -> Any:
    """`image.resize3d` by a factor for each axis."""
    scales = {"D": scale_d, "H": scale_h, "W": scale_w}
    options = scales, layout, method, coordinate_transformation_mode, CUBIC_ALPHA
    return resampled(data, lambda op, x: upsampled(op, x, *options), output_shape)


def parts(size: Any, count: int) -> Any:
    if count < 1 or (isinstance(size, tir.IntImm) and int(size) % count):
        raise InvalidInputError(f"a size of {size} does not divide by {count}")
    return size // count


def _stored(result: View, order: list[int], name: str) -> te.Tensor:
    return apply("transpose", [result], name, axes=tuple(inverse(order)))


def depth_to_space(
    data: te.Tensor, block_size: int, layout: str = "NCHW", mode: str = "DCR"
) -> te.Tensor:
    """Spreads channels over squares of pixels, whose place is outermost in "DCR", not in "CRD"."""
    if mode not in ("DCR", "CRD", "CDR"):
        raise InvalidInputError(f'depth_to_space: mode must be "DCR" or "CRD", not "{mode}"')
    order = layout_order(layout, "NCHW", data)
    source = view(data).permuted(order)
    batch, channels, height, width = source.shape
    depth = parts(channels, block_size**2)

    def element(n: Any, c: Any, y: Any, x: Any) -> Any:
        cell = y % block_size * block_size + x % block_size
        channel = cell * depth + c if mode == "DCR" else c * block_size**2 + cell
        return source.element(n, channel, y // block_size, x // block_size)

    shape = [batch, depth, height * block_size, width * block_size]
    return _stored(View(shape, element), order, "depth_to_space")


def space_to_depth(data: te.Tensor, block_size: int, layout: str = "NCHW") -> te.Tensor:
    """The reverse of `depth_to_space` in the mode "DCR"."""
    order = layout_order(layout, "NCHW", data)
    source = view(data).permuted(order)
    batch, depth, height, width = source.shape

    def element(n: Any, c: Any, y: Any, x: Any) -> Any:
        row, column = c // depth // block_size, c // depth % block_size
        return source.element(n, c % depth, y * block_size + row, x * block_size + column)

    shape = [batch, depth * block_size**2, parts(height, block_size), parts(width, block_size)]
    return _stored(View(shape, element), order, "space_to_depth")


def pixel_shuffle(data: te.Tensor, upscale_factor: int, name: str = "PixelShuffle") -> Any:
    """`depth_to_space` in the mode "CRD", of the last three axes."""
    return composed(name, lambda op, x: op.nn.pixel_shuffle(x, upscale_factor), data)
