"""Relay's pools over boxes. A box is a row of its image's number, left, top, right and bottom."""

from collections.abc import Sequence
from typing import Any

from tvm import relax
from tvm.compat._relay.op.definition import operator
from tvm.compat._relay.op.elementwise import rounded_outward
from tvm.compat._relay.values import dtype_of, shape_of, sliced, typed
from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir import Op
from tvm.topi.nn._window import for_each_axis

__all__ = ["roi_align", "roi_pool"]


def _boxes(rois: Any, scale: float) -> tuple[Any, Any]:
    """Their corners in the data's pixels, and their images."""
    if shape_of(rois)[1:] != [5]:
        raise InvalidInputError(f"each box needs 5 numbers, but the boxes are {shape_of(rois)}")
    corners = relax.op.multiply(sliced(rois, {1: (1, 5, 1)}), relax.const(scale, dtype_of(rois)))
    return typed(corners), relax.op.squeeze(sliced(rois, {1: (0, 1, 1)}), [1])


def _pooled(name: str, data: Any, layout: str, boxes: Sequence[Any], **attributes: Any) -> Any:
    """Its channels come second."""
    if sorted(layout) != sorted("NCHW"):
        raise InvalidInputError(f'"{layout}" is not an order of NCHW')
    images = relax.op.permute_dims(data, list(map(layout.index, "NCHW")))
    pooled = relax.Call(Op.get(f"libtvm.{name}"), [images, *boxes], attributes)
    return typed(relax.op.astype(pooled, dtype_of(data)))


def _in_layout(result: Any, layout: str) -> Any:
    return relax.op.permute_dims(result, list(map("NCHW".index, layout)))


@operator("vision.roi_align", 2)
def roi_align(
    data: Any,
    rois: Any,
    pooled_size: int | Sequence[int],
    spatial_scale: float,
    sample_ratio: int = -1,
    layout: str = "NCHW",
    mode: str = "avg",
) -> Any:
    if mode not in ("avg", "max"):
        raise InvalidInputError(f'mode must be "avg" or "max", not "{mode}"')
    if mode == "max" and sample_ratio < 1:
        raise UnsupportedError('the mode "max" needs a positive sample_ratio')
    # The graph's own maximum is ONNX's, over weighted corners. So each sample gets its own bin.
    split, samples = (sample_ratio, 1) if mode == "max" else (1, max(sample_ratio, 0))
    bins = tuple(count * split for count in for_each_axis("pooled_size", pooled_size, 2))
    options = {"bins": bins, "samples": samples, "least_side": 1.0}
    pooled = _pooled("roi_align", data, layout, _boxes(rois, spatial_scale), **options)
    return _in_layout(relax.op.nn.max_pool2d(pooled, split, split) if split > 1 else pooled, layout)


@operator("vision.roi_pool", 2)
def roi_pool(
    data: Any,
    rois: Any,
    pooled_size: int | Sequence[int],
    spatial_scale: float,
    layout: str = "NCHW",
) -> Any:
    corners, images = _boxes(rois, spatial_scale)
    boxes, bins = [rounded_outward(corners), images], for_each_axis("pooled_size", pooled_size, 2)
    return _in_layout(_pooled("max_roi_pool", data, layout, boxes, bins=bins), layout)
