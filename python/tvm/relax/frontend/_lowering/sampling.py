"""Reading an image at places that come from data."""

from collections.abc import Sequence

from tvm._compiler import GraphValue
from tvm.relax.frontend._lowering.emitter import Size, product
from tvm.relax.frontend._lowering.interpolation import RADIUS, filter_weights, rounded_to
from tvm.relax.frontend._lowering.term import Term, real_dtype

_FARTHEST = 2**40
"""No pixel is this far out, and index arithmetic on a coordinate this large cannot overflow."""


def _folded(pixels: Term, length: Size, padding: str) -> Term:
    """The pixel that stands for each, which differs from it outside the image."""
    if padding == "reflect_at_centers":
        period = pixels.like(2 * length - 2).at_least(1)
        return (pixels % period).at_most(period - pixels % period)
    if padding == "reflect_at_edges":
        return (pixels % (2 * length)).at_most((-1 - pixels) % (2 * length))
    return pixels.at_least(0).at_most(length - 1)


def sampled(x: Term, places: list[Term], mode: str, padding: str) -> Term:
    """x[batch, group, channel, image...] at each of the [batch, group, 1, point] places."""
    node, image = x.node, x.shape[3:]
    flat = x.reshape([*x.shape[:3], product(image)])
    index = Term.of(node, 0)
    weights = Term.of(node, 1, "bool" if mode == "nearest" else places[0].dtype)
    for axis, (place, length) in enumerate(zip(places, image, strict=True)):
        place = place.at_least(-_FARTHEST).at_most(_FARTHEST)
        if mode == "nearest":
            pixels = place.apply("round").cast("int64")
        else:
            # Each axis of the image has its own axis of taps, before those of the places.
            radius, below = RADIUS[mode], place.apply("floor")
            offsets = Term.count(node, 2 * radius, axis, len(image) + 4) - (radius - 1)
            pixels = below.cast("int64") + offsets
            weights *= filter_weights(mode, offsets - (place - below))
        if padding == "zeros":
            weights = weights.where((pixels >= 0) & (pixels < length), 0)
        index = index * length + _folded(pixels, length, padding)
    if mode == "nearest":
        return flat.apply("pick", index, axis=3).where(weights, 0)
    shape = [(2 * RADIUS[mode]) ** len(image), *places[0].shape]
    return flat.apply("interpolate", index.reshape(shape), weights.reshape(shape), axis=3)


def sampled_at_grid(x: Term, grid: Term, mode: str, padding: str, aligns: bool) -> GraphValue:
    """The grid's coordinates run from -1 to 1, and the first is that of the last axis."""
    batch, channels, *image = x.shape
    points = grid.shape[1:-1]
    if padding == "reflection":
        padding = "reflect_at_centers" if aligns else "reflect_at_edges"

    dtype = real_dtype(grid.dtype if mode == "nearest" or grid.dtype == "float64" else x.dtype)
    grid = grid.cast(dtype).reshape([batch, 1, 1, product(points), len(image)])
    places = []
    for axis, length in enumerate(image):
        doubled = grid.part(4, len(image) - 1 - axis, 1).reshape(grid.shape[:4]) + 1
        places.append((doubled * (length - 1) if aligns else doubled * length - 1) * 0.5)
    result = sampled(x.reshape([batch, 1, channels, *image]), places, mode, padding)
    return rounded_to(result.reshape([batch, channels, *points]), x.dtype)


def transformed_grid(theta: Term, image: Sequence[Size], aligns: bool) -> Term:
    """[batch, image..., coordinate]: where each matrix takes each pixel, from -1 to 1."""
    node, batch, rank = theta.node, theta.shape[0], len(image)
    matrices = theta.cast(real_dtype(theta.dtype))
    columns = [
        matrices.part(2, column, 1).reshape([batch, *[1] * rank, rank])
        for column in range(rank + 1)
    ]
    grid = columns[rank]
    for axis, length in enumerate(image):
        doubled = (Term.count(node, length, 1 + axis, rank + 2) * 2 - (length - 1)).cast(grid.dtype)
        grid += columns[rank - 1 - axis] * (doubled / doubled.like(length - aligns).at_least(1))
    return grid.cast(theta.dtype)
