"""Convolutions."""

from collections.abc import Callable, Sequence
from typing import Any

from tvm import relax
from tvm.compat._relay.op.definition import operator
from tvm.compat._relay.values import Untyped, dtype_of, shape_of, shaped, typed
from tvm.error import InvalidInputError, UnsupportedError

__all__ = ["conv1d", "conv1d_transpose", "conv2d", "conv2d_transpose", "conv3d", "conv3d_transpose"]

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


def _counted(groups: int) -> int:
    if groups < 1:
        raise InvalidInputError(f"groups is {groups}, but must be positive")
    return groups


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
            data,
            weight,
            kernel_layout,
            kernel_size,
            {"O": channels, "I": inputs // _counted(groups)},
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


def _transposed_convolution(window: str) -> Callable[..., Any]:
    name = f"conv{len(window)}d_transpose"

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
        kernel_layout: str = f"IO{window}",
        out_layout: str = "",
        output_padding: Sizes = 0,
        out_dtype: str = "",
    ) -> Any:
        sizes = {"I": _channels(data, data_layout), "O": channels and channels // _counted(groups)}
        weight = _weight(data, weight, kernel_layout, kernel_size, sizes)
        steps = strides, padding, output_padding, dilation
        layouts = data_layout, kernel_layout, out_layout or None
        return getattr(relax.op.nn, name)(data, weight, *steps, groups, *layouts, out_dtype or None)

    return operator(f"nn.{name}", 2)(convert)


conv1d_transpose, conv2d_transpose, conv3d_transpose = map(
    _transposed_convolution, ("W", "HW", "DHW")
)
