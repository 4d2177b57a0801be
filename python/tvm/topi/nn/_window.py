"""The arguments of sliding windows."""

from collections.abc import Sequence
from typing import Any

from tvm import te
from tvm.error import InvalidInputError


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


def layout_order(layout: str, wanted: str, tensor: te.Tensor) -> list[int]:
    """Where each axis of `wanted` is in `layout`."""
    if sorted(layout) != sorted(wanted) or len(layout) != tensor.ndim:
        raise InvalidInputError(f'"{layout}" is not an order of the axes {wanted} of {tensor}')
    return [layout.index(axis) for axis in wanted]


def spatial_axes(tensor: te.Tensor) -> str:
    if not 3 <= tensor.ndim <= 5:
        raise InvalidInputError(f"a window needs 1 to 3 spatial axes, but got {tensor}")
    return "DHW"[5 - tensor.ndim :]
