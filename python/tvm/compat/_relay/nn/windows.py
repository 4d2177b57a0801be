"""Convolutions, pooling, padding and upsampling."""

from collections.abc import Callable, Sequence
from typing import Any

from tvm import relax
from tvm.compat._relay.expr import operator
from tvm.compat._relay.translation import Untyped, dtype_of, shape_of, shaped, typed
from tvm.error import InvalidInputError, UnsupportedError

__all__ = [
    "adaptive_avg_pool2d",
    "avg_pool2d",
    "conv1d",
    "conv2d",
    "conv2d_transpose",
    "conv3d",
    "global_avg_pool2d",
    "global_max_pool2d",
    "max_pool2d",
    "pad",
    "upsampling",
]

Sizes = int | Sequence[int]


def _weight(
    data: Any, weight: Any, layout: str, kernel_size: Sizes | None, channels: dict[str, Any]
) -> Any:
    """`channels` has the sizes of "O" and "I". Those that are given must be the weight's."""
    window = [axis for axis in "DHW" if axis in layout]
    taps: Sequence[Any] = [kernel_size] * len(window)
    if isinstance(kernel_size, list | tuple):
        taps = kernel_size
    sizes = channels | dict(zip(window, taps, strict=False))
    wanted = [sizes.get(axis) for axis in layout]
    weight = shaped(weight, wanted, dtype_of(data))
    actual = shape_of(weight)
    if any(isinstance(a, int) and a != b for a, b in zip(wanted, actual, strict=False)):
        raise InvalidInputError(f"the weight is {actual}, but the arguments call for {wanted}")
    return weight


def _channels(data: Any, layout: str) -> Any:
    if "C" not in layout or len(layout) != len(shape_of(data)):
        raise InvalidInputError(f"the layout {layout} does not fit the shape {shape_of(data)}")
    return shape_of(data)[layout.index("C")]


def _convolution(name: str, window: str) -> Callable[..., Any]:
    def convert(
        data: Any,
        weight: Any,
        strides: Sizes = 1,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        channels: int | None = None,
        kernel_size: Sizes | None = None,
        data_layout: str = f"NC{window}",
        kernel_layout: str = f"OI{window}",
        out_layout: str = "",
        out_dtype: str = "",
    ) -> Any:
        inputs = _channels(data, data_layout)
        if 1 < groups == inputs and not isinstance(weight, Untyped):
            weight = _as_grouped(weight, kernel_layout)
        weight = _weight(
            data, weight, kernel_layout, kernel_size, {"O": channels, "I": inputs // groups}
        )
        layouts = data_layout, kernel_layout, out_layout or None
        convolve = getattr(relax.op.nn, name)
        return convolve(
            data, weight, strides, padding, dilation, groups, *layouts, out_dtype or None
        )

    return operator(f"nn.{name}", 2)(convert)


def _as_grouped(weight: Any, layout: str) -> Any:
    """In Relay a depthwise weight may have its channels along "O", and a multiplier along "I"."""
    shape = shape_of(weight)
    if len(shape) != len(layout) or shape[layout.index("I")] == 1:
        return weight
    if "OI" not in layout:
        raise UnsupportedError(f"a depthwise weight in {layout} cannot have a multiplier")
    first = layout.index("O")
    shape[first : first + 2] = shape[first] * shape[first + 1], 1
    return typed(relax.op.reshape(weight, shape))


conv1d = _convolution("conv1d", "W")
conv2d = _convolution("conv2d", "HW")
conv3d = _convolution("conv3d", "DHW")


@operator("nn.conv2d_transpose", 2)
def conv2d_transpose(
    data: Any,
    weight: Any,
    strides: Sizes = (1, 1),
    padding: Sizes = (0, 0),
    dilation: Sizes = (1, 1),
    groups: int = 1,
    channels: int | None = None,
    kernel_size: Sizes | None = None,
    data_layout: str = "NCHW",
    kernel_layout: str = "IOHW",
    out_layout: str = "",
    output_padding: Sizes = (0, 0),
    out_dtype: str = "",
) -> Any:
    sizes = {"I": _channels(data, data_layout), "O": channels and channels // groups}
    weight = _weight(data, weight, kernel_layout, kernel_size, sizes)
    layouts = data_layout, kernel_layout, out_layout or None
    return relax.op.nn.conv2d_transpose(
        data,
        weight,
        strides,
        padding,
        output_padding,
        dilation,
        groups,
        *layouts,
        out_dtype or None,
    )


@operator("nn.max_pool2d")
def max_pool2d(
    data: Any,
    pool_size: Sizes = (1, 1),
    strides: Sizes = (1, 1),
    dilation: Sizes = (1, 1),
    padding: Sizes = (0, 0),
    layout: str = "NCHW",
    out_layout: str = "",
    ceil_mode: bool = False,
) -> Any:
    window = pool_size, strides, padding, dilation, ceil_mode
    return relax.op.nn.max_pool2d(data, *window, layout=layout, out_layout=out_layout or None)


@operator("nn.avg_pool2d")
def avg_pool2d(
    data: Any,
    pool_size: Sizes = (1, 1),
    strides: Sizes = (1, 1),
    dilation: Sizes = (1, 1),
    padding: Sizes = (0, 0),
    layout: str = "NCHW",
    out_layout: str = "",
    ceil_mode: bool = False,
    count_include_pad: bool = False,
) -> Any:
    window = pool_size, strides, padding, dilation, ceil_mode, count_include_pad
    return relax.op.nn.avg_pool2d(data, *window, layout=layout, out_layout=out_layout or None)


@operator("nn.adaptive_avg_pool2d")
def adaptive_avg_pool2d(
    data: Any, output_size: Sizes | None = None, layout: str = "NCHW", out_layout: str = ""
) -> Any:
    return relax.op.nn.adaptive_avg_pool2d(data, output_size or None, layout, out_layout or None)


def _global_pool(name: str, reduction: str) -> Callable[..., Any]:
    def convert(data: Any, layout: str = "NCHW", out_layout: str = "") -> Any:
        if sorted(layout) != sorted("NCHW") or out_layout not in ("", layout):
            raise UnsupportedError("layout must be an order of NCHW, and out_layout the same")
        return getattr(relax.op, reduction)(data, [layout.index("H"), layout.index("W")], True)

    return operator(f"nn.{name}")(convert)


global_avg_pool2d = _global_pool("global_avg_pool2d", "mean")
global_max_pool2d = _global_pool("global_max_pool2d", "max")


@operator("nn.pad")
def pad(
    data: Any, pad_width: Sequence[Sequence[int]], pad_value: Any = 0, pad_mode: str = "constant"
) -> Any:
    if isinstance(pad_value, relax.Constant):
        pad_value = pad_value.data.numpy().item()
    if isinstance(pad_value, relax.Expr) or not isinstance(pad_width, list | tuple):
        raise UnsupportedError("pad_width and pad_value must be constants")
    widths = [each for pair in pad_width for each in pair]
    mode = "replicate" if pad_mode == "edge" else pad_mode
    return relax.op.nn.pad(data, widths, pad_mode=mode, pad_value=pad_value)


@operator("nn.upsampling")
def upsampling(
    data: Any,
    scale_h: float = 1,
    scale_w: float = 1,
    layout: str = "NCHW",
    method: str = "nearest_neighbor",
    align_corners: bool = False,
) -> Any:
    _channels(data, layout)
    height, width = (shape_of(data)[layout.index(axis)] for axis in "HW")
    return relax.op.image.resize2d(
        data,
        [_scaled(height, scale_h), _scaled(width, scale_w)],
        layout=layout,
        method=method.removeprefix("bi"),
        coordinate_transformation_mode="align_corners" if align_corners else "asymmetric",
        rounding_method="round" if align_corners else "floor",
    )


def _scaled(size: Any, scale: float) -> Any:
    return size * int(scale) if scale == int(scale) else int(int(size) * scale + 0.5)
