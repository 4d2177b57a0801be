"""Resizing, as one matrix product for each axis."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tvm.topi.testing._movement import channels_first, from_channels_first

__all__ = ["resize1d_python", "resize2d_python", "resize3d_python"]

Array = NDArray[Any]

_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "round": lambda x: np.floor(x + 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
}


def cubic(distance: Array, alpha: float) -> Array:
    near = np.polyval([alpha + 2, -alpha - 3, 0, 1], distance)
    return np.where(distance < 1, near, alpha * np.polyval([1, -5, 8, -4], distance))


def _matrix(
    length: int, resized: int, method: str, mode: str, rounding: str, alpha: float
) -> Array:
    pixels = np.arange(resized)
    positions = {
        "asymmetric": pixels * length / resized,
        "half_pixel": (pixels + 0.5) * length / resized - 0.5,
        "align_corners": pixels * (length - 1) / max(resized - 1, 1),
    }[mode]
    if method == "nearest_neighbor":
        rounded = _ROUNDINGS[rounding or ("round" if mode == "align_corners" else "floor")]
        taps, weights = rounded(positions)[:, None], np.ones(1)
    else:
        offsets = {"linear": [0, 1], "cubic": [-1, 0, 1, 2]}[method]
        taps = np.floor(positions)[:, None] + offsets
        distances = abs(taps - positions[:, None])
        weights = 1 - distances if method == "linear" else cubic(distances, alpha)
    matrix = np.zeros((resized, length))
    np.add.at(matrix, (pixels[:, None], taps.clip(0, length - 1).astype(int)), weights)
    return matrix


def _resize(default_layout: str) -> Callable[..., Array]:
    def function(
        data: Array,
        scale: Sequence[float],
        layout: str = default_layout,
        method: str = "nearest_neighbor",
        coordinate_transformation_mode: str = "align_corners",
        rounding_method: str = "",
        cubic_alpha: float = -0.5,
    ) -> Array:
        x = channels_first(data, layout)
        options = method, coordinate_transformation_mode, rounding_method, cubic_alpha
        for axis, factor in enumerate(scale, 2):
            matrix = _matrix(x.shape[axis], round(x.shape[axis] * factor), *options)
            x = np.moveaxis(np.tensordot(matrix, x, (1, axis)), 0, axis)
        return from_channels_first(x.astype(data.dtype), layout)

    return function


resize1d_python, resize2d_python, resize3d_python = map(_resize, ("NCW", "NCHW", "NCDHW"))
