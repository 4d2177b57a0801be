"""Relay's operators that rearrange elements."""

import math
from collections.abc import Sequence
from typing import Any

from tvm import relax
from tvm.compat._relay.expr import Expr, TupleWrapper, operator
from tvm.compat._relay.translation import shape_of, typed
from tvm.error import InvalidInputError, UnsupportedError

__all__ = [
    "broadcast_to",
    "broadcast_to_like",
    "concatenate",
    "expand_dims",
    "layout_transform",
    "repeat",
    "reshape",
    "reshape_like",
    "reverse",
    "split",
    "squeeze",
    "stack",
    "strided_slice",
    "take",
    "tile",
    "transpose",
]


def _fields(data: Any) -> list[Any]:
    count = len(data.struct_info.fields)
    return [typed(relax.TupleGetItem(data, index)) for index in range(count)]


@operator("reshape")
def reshape(data: Any, newshape: int | Sequence[int], allowzero: bool = False) -> Any:
    """0 keeps a size, -1 infers one, -2 keeps the rest, -3 joins two and -4 splits one."""
    if not isinstance(newshape, int | list | tuple):
        raise UnsupportedError("newshape must be a list of integers")
    codes = [newshape] if isinstance(newshape, int) else [int(each) for each in newshape]
    old, new = shape_of(data), []
    try:
        while codes:
            code = codes.pop(0)
            if code == 0 and not allowzero:
                new.append(old.pop(0))
            elif code == -2:
                new, old = new + old, []
            elif code == -3:
                new.append(old.pop(0) * old.pop(0))
            elif code == -4:
                whole, a, b = old.pop(0), codes.pop(0), codes.pop(0)
                new += [whole // b if a == -1 else a, whole // a if b == -1 else b]
            else:
                new, old = [*new, code], old[1:]
    except (IndexError, ZeroDivisionError):
        raise InvalidInputError(f"{newshape} does not fit the shape {shape_of(data)}") from None
    return relax.op.reshape(data, new)


@operator("reshape_like", 2)
def reshape_like(data: Any, shape_like: Any) -> Any:
    return relax.op.reshape(data, shape_of(shape_like))


@operator("transpose")
def transpose(data: Any, axes: Sequence[int] | None = None) -> Any:
    return relax.op.permute_dims(data, None if axes is None else list(axes))


@operator("layout_transform")
def layout_transform(data: Any, src_layout: str, dst_layout: str) -> Any:
    if sorted(src_layout) != sorted(dst_layout) or not src_layout.isalpha():
        raise UnsupportedError(f"{dst_layout} must be {src_layout}'s axes in another order")
    return relax.op.permute_dims(data, [src_layout.index(axis) for axis in dst_layout])


@operator("squeeze")
def squeeze(data: Any, axis: int | Sequence[int] | None = None) -> Any:
    return relax.op.squeeze(data, list(axis) if isinstance(axis, tuple) else axis)


@operator("expand_dims")
def expand_dims(data: Any, axis: int, num_newaxis: int = 1) -> Any:
    for _ in range(num_newaxis):
        data = relax.op.expand_dims(data, axis)
    return data


@operator("broadcast_to")
def broadcast_to(data: Any, shape: Sequence[int]) -> Any:
    return relax.op.broadcast_to(data, list(shape))


@operator("broadcast_to_like", 2)
def broadcast_to_like(data: Any, broadcast_type: Any) -> Any:
    return relax.op.broadcast_to(data, shape_of(broadcast_type))


@operator("concatenate")
def concatenate(data: Any, axis: int) -> Any:
    return relax.op.concat(_fields(data), axis)


@operator("stack")
def stack(data: Any, axis: int) -> Any:
    return relax.op.concat([relax.op.expand_dims(each, axis) for each in _fields(data)], axis)


@operator("split")
def _split(data: Any, indices_or_sections: int | list[int], axis: int) -> Any:
    size = shape_of(data)[axis]
    if (
        isinstance(indices_or_sections, int)
        and isinstance(size, int)
        and size % indices_or_sections
    ):
        raise InvalidInputError(f"{size} elements make no {indices_or_sections} equal sections")
    if indices_or_sections in (1, []):
        return relax.Tuple([data])
    return relax.op.split(data, indices_or_sections, axis)


def split(data: Expr, indices_or_sections: int | Sequence[int], axis: int = 0) -> TupleWrapper:
    if isinstance(indices_or_sections, int):
        if indices_or_sections < 1:
            raise InvalidInputError(f"relay.split cannot make {indices_or_sections} sections")
        return TupleWrapper(_split(data, indices_or_sections, axis), indices_or_sections)
    return TupleWrapper(_split(data, list(indices_or_sections), axis), len(indices_or_sections) + 1)


@operator("strided_slice")
def strided_slice(
    data: Any,
    begin: Sequence[int],
    end: Sequence[int],
    strides: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    slice_mode: str = "end",
) -> Any:
    if not all(isinstance(each, list | tuple) for each in (begin, end, strides or ())):
        raise UnsupportedError("begin, end and strides must be lists of integers")
    steps = [*(strides or ()), *[1] * len(begin)][: len(begin)]
    if slice_mode == "size":
        end = [2**62 if size < 0 else first + size for first, size in zip(begin, end, strict=False)]
        steps = [1] * len(begin)
    elif slice_mode != "end":
        raise InvalidInputError(f'slice_mode is {slice_mode!r}, but must be "end" or "size"')
    along = list(range(len(begin)) if axes is None else axes)
    return relax.op.strided_slice(data, along, list(begin), list(end), steps)


@operator("take", 2)
def take(
    data: Any, indices: Any, axis: int | None = None, batch_dims: int = 0, mode: str = "clip"
) -> Any:
    if batch_dims:
        raise UnsupportedError("batch_dims must be 0")
    if axis is None:
        data, axis = typed(relax.op.reshape(data, [math.prod(shape_of(data))])), 0
    return relax.op.take(data, indices, axis, mode=mode)


@operator("reverse")
def reverse(data: Any, axis: int) -> Any:
    return relax.op.flip(data, axis)


@operator("repeat")
def repeat(data: Any, repeats: int, axis: int | None) -> Any:
    return relax.op.repeat(data, repeats, axis)


@operator("tile")
def tile(data: Any, reps: Sequence[int]) -> Any:
    return relax.op.tile(data, list(reps))
