"""Reading images at places that come from data."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tvm.topi.nn._window import for_each_axis
from tvm.topi.testing._movement import channels_first, from_channels_first
from tvm.topi.testing._resizing import cubic

__all__ = [
    "affine_grid_python",
    "crop_and_resize_python",
    "grid_sample_python",
    "roi_align_nchw_python",
    "roi_align_nhwc_python",
    "roi_pool_nchw_python",
]

Array = NDArray[Any]

_GRID_CUBIC_ALPHA = -0.75


def _taps(places: Array, method: str) -> Iterator[tuple[Array, Array]]:
    """Each pixel that is read for the places, with its weight."""
    if method.startswith("nearest"):
        yield np.rint(places).astype(int), np.ones(places.shape)
        return
    for offset in {"bilinear": (0, 1), "bicubic": (-1, 0, 1, 2)}[method]:
        pixels = np.floor(places).astype(int) + offset
        distance = abs(pixels - places)
        yield pixels, 1 - distance if method == "bilinear" else cubic(distance, _GRID_CUBIC_ALPHA)


def _sampled(image: Array, places: Sequence[Array], method: str, border: str) -> Any:
    """`image` is [channel, ...], and continues as `numpy.pad` would continue it."""
    margin = 3 + int(max(abs(each).max(initial=0) for each in places))
    mode: Any = border
    padded: Any = np.pad(image, [(0, 0), *[(margin, margin)] * len(places)], mode)
    return sum(
        padded[(..., *(pixels + margin for pixels, _ in corner))] * math.prod(x for _, x in corner)
        for corner in itertools.product(*(_taps(each, method) for each in places))
    )


def affine_grid_python(data: Array, target_shape: Sequence[int]) -> Any:
    pixels = np.meshgrid(*(np.linspace(-1, 1, size) for size in target_shape), indexing="ij")
    return np.tensordot(data, [*pixels[::-1], np.ones(target_shape)], 1)


def grid_sample_python(
    data: Array,
    grid: Array,
    method: str = "bilinear",
    layout: str = "NCHW",
    padding_mode: str = "zeros",
    align_corners: bool = True,
) -> Array:
    mirror = "reflect" if align_corners else "symmetric"
    border = {"zeros": "constant", "border": "edge", "reflection": mirror}[padding_mode]
    results = []
    for image, points in zip(channels_first(data, layout), grid, strict=True):
        pairs = zip(points[::-1] + 1, image.shape[1:], strict=True)
        places = [(x * (size - 1) if align_corners else x * size - 1) / 2 for x, size in pairs]
        results.append(_sampled(image, places, method, border))
    return from_channels_first(np.stack(results), layout)


def crop_and_resize_python(
    image: Array,
    boxes: Array,
    box_indices: Array,
    crop_size: Sequence[int],
    layout: str,
    method: str = "bilinear",
    extrapolation_value: float = 0,
) -> Array:
    images, results = channels_first(image, layout), []
    for box, number in zip(boxes.astype("float64"), box_indices, strict=True):
        y, x = np.ix_(*(np.linspace(box[i], box[i + 2], crop_size[i]) for i in (0, 1)))
        places = [y * (images.shape[2] - 1), x * (images.shape[3] - 1)]
        values = _sampled(images[number], places, method, "edge")
        is_inside = (y >= 0) & (y <= 1) & (x >= 0) & (x <= 1)
        results.append(np.where(is_inside, values, extrapolation_value))
    return from_channels_first(np.stack(results), layout)


def roi_align_nchw_python(
    a_np: Array,
    rois_np: Array,
    pooled_size: Any,
    spatial_scale: float,
    sample_ratio: int,
    mode: str | bytes | int = "avg",
) -> Array:
    """A sample more than a pixel outside the image is 0."""
    reducers: dict[Any, Any] = {"avg": np.mean, b"avg": np.mean, 0: np.mean}
    reducers |= {"max": np.max, b"max": np.max, 1: np.max}
    bins, results = for_each_axis("pooled_size", pooled_size, 2), []
    for roi in rois_np:
        left, top, right, bottom = roi[1:] * spatial_scale
        lines = []
        for start, stop, count in zip((top, left), (bottom, right), bins, strict=True):
            length = max(stop - start, 1)
            total = count * (sample_ratio if sample_ratio > 0 else math.ceil(length / count))
            lines.append(start + (np.arange(total) + 0.5) * length / total)
        y, x = np.ix_(*lines)
        is_near = (y >= -1) & (y <= a_np.shape[2]) & (x >= -1) & (x <= a_np.shape[3])
        samples = _sampled(a_np[int(roi[0])], [y, x], "bilinear", "edge") * is_near
        cells = samples.reshape(len(samples), bins[0], y.size // bins[0], bins[1], -1)
        results.append(reducers[mode](cells, (2, 4)))
    return np.stack(results).astype(a_np.dtype)


def roi_align_nhwc_python(a_np: Array, *args: Any, **kwargs: Any) -> Array:
    result = roi_align_nchw_python(channels_first(a_np, "NHWC"), *args, **kwargs)
    return from_channels_first(result, "NHWC")


def roi_pool_nchw_python(
    a_np: Array, rois_np: Array, pooled_size: Any, spatial_scale: float
) -> Array:
    """A bin with no pixels gives 0."""
    bins = for_each_axis("pooled_size", pooled_size, 2)
    result = np.zeros((len(rois_np), a_np.shape[1], *bins), a_np.dtype)

    def pixels(first: int, last: int, index: int, count: int) -> slice:
        length = max(last - first + 1, 1)
        limits = index * length // count, -(-(index + 1) * length // count)
        return slice(*(max(first + each, 0) for each in limits))

    for box, row, column in np.ndindex(len(rois_np), *bins):
        left, top, right, bottom = np.floor(rois_np[box, 1:] * spatial_scale + 0.5).astype(int)
        rows, columns = pixels(top, bottom, row, bins[0]), pixels(left, right, column, bins[1])
        if (window := a_np[int(rois_np[box, 0]), :, rows, columns]).size:
            result[box, :, row, column] = window.max((1, 2))
    return result
