"""Borders, and the arguments of sliding windows."""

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


def for_each_axis(what: str, value: Any, rank: int) -> tuple[int, ...]:
    """One integer stands for all the spatial axes."""
    values = value if isinstance(value, list | tuple) else [value] * rank
    if len(values) != rank:
        raise InvalidInputError(f"{what} is {value}, but there are {rank} spatial axes")
    return tuple(map(int, values))


def window_pads(padding: Any, spans: Sequence[Any]) -> list[Any]:
    """The beginnings and then the ends, for a window that spans so many elements on each axis."""
    rank = len(spans)
    if isinstance(padding, str):
        if padding not in ("SAME", "VALID"):
            raise InvalidInputError(f'the padding "{padding}" is not "SAME" or "VALID"')
        totals = [span - 1 if padding == "SAME" else 0 for span in spans]
        return [*((total + 1) // 2 for total in totals), *(total // 2 for total in totals)]
    pads = list(padding) if isinstance(padding, list | tuple) else [padding] * rank
    if len(pads) not in (rank, 2 * rank):
        raise InvalidInputError(f"the padding is {padding}, but there are {rank} spatial axes")
    return pads if len(pads) > rank else pads * 2


def get_pad_tuple(padding: Any, kernel: Sequence[int]) -> tuple[Any, ...]:
    """The top, left, bottom and right padding of a two-dimensional window."""
    return tuple(window_pads(padding, kernel))


def layout_order(layout: str, wanted: str, tensor: te.Tensor) -> list[int]:
    """Where each axis of `wanted` is in `layout`."""
    if sorted(layout) != sorted(wanted) or len(layout) != tensor.ndim:
        raise InvalidInputError(f'"{layout}" is not an order of the axes {wanted} of {tensor}')
    return [layout.index(axis) for axis in wanted]


def spatial_axes(tensor: te.Tensor) -> str:
    if not 3 <= tensor.ndim <= 5:
        raise InvalidInputError(f"a window needs 1 to 3 spatial axes, but got {tensor}")
    return "DHW"[5 - tensor.ndim :]
