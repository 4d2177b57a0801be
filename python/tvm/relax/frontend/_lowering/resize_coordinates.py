"""Where each pixel of a resized axis lies in the original.

Where the scale is a ratio of whole numbers, so is the position. Rounding it to a pixel is then
exact, on every device.
"""

from dataclasses import dataclass
from typing import NamedTuple

from tvm._compiler import larger_size
from tvm.relax.frontend._lowering.emitter import Emitter, Size
from tvm.relax.frontend._lowering.term import Term


@dataclass
class Axis:
    index: int
    length: Size
    resized: Size
    scale: tuple[Size, Size] | Term
    """A numerator and a denominator, or a float."""
    region: tuple[Term, Term] | None = None
    """The part to crop, as fractions of the axis."""

    def real_scale(self, node: Emitter, dtype: str) -> Term:
        if isinstance(self.scale, Term):
            return self.scale.cast(dtype)
        return Term.of(node, self.scale[0], dtype) / larger_size(self.scale[1], 1)


class Position(NamedTuple):
    """below + remainder / unit"""

    below: Term
    remainder: Term
    unit: Size


def _exact(numerator: Term, denominator: Size) -> Position:
    unit = larger_size(denominator, 1)
    return Position(numerator // unit, numerator % unit, unit)


def _rounded(position: Term) -> Position:
    below = position.apply("floor")
    return Position(below.cast("int64"), position - below, 1)


def _cropped(pixels: Term, axis: Axis, dtype: str) -> Position:
    last, steps = axis.length - 1, larger_size(axis.resized - 1, 1)
    is_alone = Term.of(pixels.node, axis.resized).equals(1)
    if axis.region is None:
        return _exact((pixels * 2 + is_alone.cast("int64")) * last, 2 * steps)
    start, end = (bound.cast(dtype) for bound in axis.region)
    spread = start * last + pixels * (end - start) * last / steps
    return _rounded(((start + end) * 0.5 * last).where(is_alone, spread))


def position_of(pixels: Term, axis: Axis, transformation: str, dtype: str) -> Position:
    """`dtype` is the precision of a position that cannot be exact."""
    node = pixels.node
    if transformation == "align_corners":
        return _exact(pixels * (axis.length - 1), axis.resized - 1)
    if transformation == "tf_crop_and_resize":
        return _cropped(pixels, axis, dtype)

    # Each of the others is (doubled / scale + shift) / 2.
    doubled, shift = pixels * 2 + 1, Term.of(node, -1)
    if transformation == "asymmetric":
        doubled, shift = pixels * 2, Term.of(node, 0)
    elif transformation == "half_pixel_symmetric":
        doubled, shift = doubled - axis.resized, shift + axis.length
    elif transformation == "pytorch_half_pixel":
        has_several = Term.of(node, axis.resized) > 1
        doubled, shift = doubled.where(has_several, 0), shift.where(has_several, 0)
    elif transformation == "tf_half_pixel_for_nn":
        # An axis that keeps its scale, such as that of the channels, must not move.
        shift = shift.where(axis.real_scale(node, dtype).equals(1), 0)
    if isinstance(axis.scale, Term):
        return _rounded((doubled / axis.scale.cast(dtype) + shift) * 0.5)
    above, below = axis.scale
    return _exact(doubled * below + shift * above, 2 * above)
