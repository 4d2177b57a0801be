"""Relay's operators that rearrange elements."""

from collections.abc import Sequence
from typing import Any

from tvm import relax, topi
from tvm.compat._relay.computed_sizes import (
    expanded_sizes,
    is_computed,
    reshaped_sizes,
    sizes_in,
    squeezed_sizes,
)
from tvm.compat._relay.expr import Expr, TupleWrapper
from tvm.compat._relay.op.definition import operator
from tvm.compat._relay.values import by_topi, fields_of, shape_of, sliced, within
from tvm.error import InvalidInputError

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
    "reverse_reshape",
    "sliding_window",
    "split",
    "squeeze",
    "stack",
    "tile",
    "transpose",
]


def _decoded(old: list[Any], codes: list[int], allowzero: bool) -> list[Any]:
    """0 keeps a size, -1 infers one, -2 keeps the rest, -3 joins two and -4 splits one."""
    misfit = InvalidInputError(f"{codes} does not fit the shape {old}")
    new: list[Any] = []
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
        raise misfit from None
    return new


def _codes(newshape: int | Sequence[int]) -> list[int]:
    return [newshape] if isinstance(newshape, int) else list(map(int, newshape))


@operator("reshape", may_vary="newshape")
def reshape(data: Any, newshape: int | Sequence[int], allowzero: bool = False) -> Any:
    """A size below 1 is a code, as in MXNet."""
    if is_computed(newshape):
        return relax.op.reshape(data, reshaped_sizes(data, newshape, allowzero))
    return relax.op.reshape(data, _decoded(shape_of(data), _codes(newshape), allowzero))


@operator("contrib_reverse_reshape")
def reverse_reshape(data: Any, newshape: int | Sequence[int]) -> Any:
    """The codes are read from the right."""
    sizes = _decoded(shape_of(data)[::-1], _codes(newshape)[::-1], False)
    return relax.op.reshape(data, sizes[::-1])


@operator("reshape_like", 2)
def reshape_like(
    data: Any,
    shape_like: Any,
    lhs_begin: int = 0,
    lhs_end: int | None = None,
    rhs_begin: int = 0,
    rhs_end: int | None = None,
) -> Any:
    """A range of the other's sizes takes the place of a range of the data's."""
    sizes = shape_of(data)
    sizes[lhs_begin:lhs_end] = shape_of(shape_like)[rhs_begin:rhs_end]
    return relax.op.reshape(data, sizes)


@operator("transpose")
def transpose(data: Any, axes: Sequence[int] | None = None) -> Any:
    return relax.op.permute_dims(data, list(axes) if axes else None)


@operator("layout_transform")
def layout_transform(data: Any, src_layout: str, dst_layout: str) -> Any:
    if sorted(src_layout) != sorted(dst_layout) or not src_layout.isalpha():
        return by_topi(topi.layout_transform, data, src_layout, dst_layout)
    return relax.op.permute_dims(data, [src_layout.index(axis) for axis in dst_layout])


@operator("squeeze", may_vary="axis")
def squeeze(data: Any, axis: int | Sequence[int] | None = None) -> Any:
    if is_computed(axis):
        return relax.op.reshape(data, squeezed_sizes(data, axis))
    return relax.op.squeeze(data, list(axis) if isinstance(axis, tuple) else axis)


@operator("expand_dims", may_vary="axis")
def expand_dims(data: Any, axis: int, num_newaxis: int = 1) -> Any:
    if is_computed(axis):
        return relax.op.reshape(data, expanded_sizes(data, axis, num_newaxis))
    for _ in range(num_newaxis):
        data = relax.op.expand_dims(data, axis)
    return data


@operator("broadcast_to", may_vary="shape")
def broadcast_to(data: Any, shape: Sequence[int]) -> Any:
    return relax.op.broadcast_to(data, sizes_in(shape))


@operator("broadcast_to_like", 2)
def broadcast_to_like(data: Any, broadcast_type: Any) -> Any:
    return relax.op.broadcast_to(data, shape_of(broadcast_type))


@operator("concatenate")
def concatenate(data: Any, axis: int) -> Any:
    return relax.op.concat(fields_of(data), axis)


@operator("stack")
def stack(data: Any, axis: int) -> Any:
    return relax.op.concat([relax.op.expand_dims(each, axis) for each in fields_of(data)], axis)


@operator("split")
def _split(data: Any, indices_or_sections: int | Sequence[int], axis: int) -> Any:
    size = shape_of(data)[within(data, axis)]
    if isinstance(count := indices_or_sections, int):
        if isinstance(size, int) and size % count:
            raise InvalidInputError(f"{size} elements make no {count} equal sections")
        cuts = [size // count * part for part in range(1, count)]
    else:
        cuts = list(count)
    limits = zip([0, *cuts], [*cuts, size], strict=True)
    return relax.Tuple([sliced(data, {axis: (begin, end, 1)}) for begin, end in limits])


def split(data: Expr, indices_or_sections: int | Sequence[int], axis: int = 0) -> TupleWrapper:
    if isinstance(indices_or_sections, int):
        if indices_or_sections < 1:
            raise InvalidInputError(f"relay.split cannot make {indices_or_sections} sections")
        return TupleWrapper(_split(data, indices_or_sections, axis), indices_or_sections)
    return TupleWrapper(_split(data, list(indices_or_sections), axis), len(indices_or_sections) + 1)


@operator("reverse")
def reverse(data: Any, axis: int) -> Any:
    return relax.op.flip(data, axis)


@operator("repeat")
def repeat(data: Any, repeats: int, axis: int | None) -> Any:
    return relax.op.repeat(data, repeats, axis)


@operator("tile", may_vary="reps")
def tile(data: Any, reps: Sequence[int]) -> Any:
    if is_computed(reps):
        return by_topi(topi.tile, data, sizes_in(reps))
    return relax.op.tile(data, list(reps))


@operator("sliding_window")
def sliding_window(
    data: Any, axis: int, window_shape: Sequence[int], strides: Sequence[int]
) -> Any:
    return by_topi(topi.sliding_window, data, axis, window_shape, strides)
