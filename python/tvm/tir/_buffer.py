"""Declares buffers, and reads and writes their elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tvm import _compiler
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir import _dtype
from tvm.tir._expr import IntImm, PrimExpr, Var, as_expr, converted, make_expr
from tvm.tir._expr_kinds import Ramp
from tvm.tir._node import Buffer, Stmt, field, make, node_class
from tvm.tir._range import Range, as_index, extent_between, is_zero


def as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, tuple | list | np.ndarray) else [values]


def _scope_named(scope: str) -> str:
    """What follows a dot only tells memories of one kind apart."""
    kind = str(scope).partition(".")[0] or "global"
    if kind not in ("global", "local", "shared") or "texture" in scope:
        raise UnsupportedError(f"the scope {scope!r} is not supported. Use global, local or shared")
    return scope if scope == "local.fragment" else kind


def dense_strides(shape: Sequence[PrimExpr]) -> list[PrimExpr]:
    strides = [as_index(1)]
    for extent in reversed(shape[1:]):
        strides.insert(0, extent * strides[0])
    return strides[: len(shape)]


def require_dense_strides(buffer: Buffer) -> None:
    """An address that was computed from any others would miss the elements."""
    analyzer = _compiler.UserAnalyzer([], [])
    for declared, dense in zip(buffer.strides, dense_strides(buffer.shape), strict=False):
        if not isinstance(declared, Var) and analyzer.bounds(declared - dense) != (0, 0):
            raise UnsupportedError(
                f"{buffer.name} is passed as a dense tensor, so it cannot have the strides "
                f"{buffer.strides}. Leave them out: a caller's tensor may have any"
            )


def dot(indices: Sequence[Any], strides: Sequence[Any]) -> PrimExpr:
    return sum((i * stride for i, stride in zip(indices, strides, strict=True)), as_index(0))


def unflatten(position: Any, shape: Sequence[PrimExpr]) -> list[PrimExpr]:
    position, indices = as_index(position), []
    if is_zero(position):
        return [position] * len(shape)
    for extent in reversed(shape[1:]):
        position, index = position // extent, position % extent
        indices.append(index)
    return [position, *reversed(indices)][: len(shape)]


def decl_buffer(
    shape: Any,
    dtype: Any = None,
    name: str = "buffer",
    data: Any = None,
    strides: Any = None,
    elem_offset: Any = None,
    scope: str = "",
    data_alignment: int = -1,
    offset_factor: int = 0,
    buffer_type: str = "",
    axis_separators: Any = None,
    span: object = None,
) -> Buffer:
    """A buffer, to be a function's parameter, or to be allocated. It is always dense.

    `strides` are those of the tile that it stands for, in a tensor intrinsic. With the
    `buffer_type` "auto_broadcast", an axis whose size turns out to be 1 takes any index.
    """
    if axis_separators:
        raise UnsupportedError(f"{name}: axis_separators is not supported")
    if buffer_type not in ("", "default", "auto", "auto_broadcast"):
        raise InvalidInputError(f'{name}: buffer_type is {buffer_type!r}, not "auto_broadcast"')
    has_offset = elem_offset is not None and not is_zero(elem_offset)
    is_fixed = has_offset and not isinstance(elem_offset, Var)
    if is_fixed or (data is not None and (strides or has_offset)):
        raise UnsupportedError(
            f"{name}: a view with strides or an elem_offset needs T.decl_buffer, in TVMScript"
        )
    if strides and len(strides) != len(as_list(shape)):
        raise InvalidInputError(f"{name} has {len(as_list(shape))} axes, and needs as many strides")
    dtype = _dtype.name_of("float32" if dtype is None else dtype)
    buffer: Buffer = make(
        "BufferNode",
        name=str(name),
        dtype=_dtype.element(dtype),
        shape=[as_index(extent) for extent in [*as_list(shape), *_dtype.lane_axes(dtype)]],
        scope=_scope_named(scope),
    )
    buffer._broadcasts = buffer_type.startswith("auto")
    if _dtype.lanes(dtype) > 1:
        buffer = VectorBuffer(buffer)
    buffer._address = None if data is None else as_expr(data)
    buffer.strides = [as_expr(stride) for stride in strides or ()]
    return buffer


class Alias(Buffer):
    """Another name and shape for elements of `source`. The IR only ever sees `source`."""

    def __init__(
        self, face: Buffer, source: Buffer, translate: Callable[[list[PrimExpr]], list[PrimExpr]]
    ) -> None:
        self._node, self._source, self._translate = face._node, source, translate
        self._broadcasts = face._broadcasts

    def _locate(self, indices: list[PrimExpr]) -> tuple[Buffer, list[PrimExpr]]:
        return self._source._locate(self._translate(broadcast_indices(self, indices)))


class VectorBuffer(Alias):
    """A buffer whose elements are vectors. Their lanes are the last axis of `source`."""

    def __init__(self, source: Buffer) -> None:
        super().__init__(source, source, self._with_lanes)
        self._is_dense = source._is_dense

    @property
    def dtype(self) -> str:  # type: ignore[override]
        return _dtype.with_lanes(self._source.dtype, int(self._source.shape[-1]))

    @property
    def shape(self) -> tuple[Any, ...]:  # type: ignore[override]
        return self._source.shape[:-1]

    def _of_scalars(self) -> Buffer:
        return self._source

    def _with_lanes(self, indices: list[PrimExpr]) -> list[PrimExpr]:
        if any(_dtype.lanes(index.dtype) > 1 for index in indices):
            raise UnsupportedError(f"{self.name} holds vectors, so an index cannot be a vector")
        return [*indices, as_index(Ramp(0, 1, _dtype.lanes(self.dtype)))]


def broadcast_indices(buffer: Buffer, indices: list[PrimExpr]) -> list[PrimExpr]:
    if not buffer._broadcasts or len(indices) != len(buffer.shape):
        return indices
    pairs = zip(indices, buffer.shape, strict=True)
    return [index * converted(size != 1, index.dtype) for index, size in pairs]


def _place(buffer: Any, indices: Any, predicate: Any) -> dict[str, Any]:
    """The fields that a load and a store have in common."""
    if not isinstance(buffer, Buffer):
        raise InvalidInputError(f"expected a buffer, but got {buffer!r}")
    indices = as_list(indices)
    if predicate is not None and not isinstance(buffer, Alias):
        # Lowering writes these, so the indices may be flat or narrow.
        exact = [each if isinstance(each, PrimExpr) else as_index(each) for each in indices]
        exact = broadcast_indices(buffer, exact)
        return {"buffer": buffer, "indices": exact, "mask": as_expr(predicate)}
    if len(indices) != len(buffer.shape):
        raise InvalidInputError(
            f"{buffer.name} has the shape {list(buffer.shape)}, so it needs {len(buffer.shape)} "
            f"indices, but got {len(indices)}"
        )
    buffer, indices = buffer._locate([as_index(index) for index in indices])
    mask = None if predicate is None else as_expr(predicate)
    return {"buffer": buffer, "indices": indices, "mask": mask}


@node_class("Load")
class BufferLoad(PrimExpr):
    """An element of a buffer. Lanes where `predicate` is false read nothing."""

    predicate = field("mask")
    if TYPE_CHECKING:
        buffer: Buffer
        indices: tuple[PrimExpr, ...]

    def __new__(cls, buffer: Any, indices: Any, predicate: Any = None, span: object = None) -> Any:
        return make_expr("Load", **_place(buffer, indices, predicate))


@node_class("Store")
class BufferStore(Stmt):
    """Writes an element. The value is converted to the buffer's type."""

    predicate = field("mask")
    if TYPE_CHECKING:
        buffer: Buffer
        indices: tuple[PrimExpr, ...]
        value: PrimExpr

    def __new__(
        cls, buffer: Any, value: Any, indices: Any, predicate: Any = None, span: object = None
    ) -> Any:
        place = _place(buffer, indices, predicate)
        return make("Store", value=converted(value, buffer.dtype), **place)


@dataclass(frozen=True)
class FlatView:
    """What `buffer.flat` gives."""

    _buffer: Buffer
    __iter__ = None  # Python would index it for ever.

    def __getitem__(self, position: Any) -> Any:
        if isinstance(self._buffer, Alias):
            return self._buffer[unflatten(position, self._buffer.shape)]
        return BufferLoad(self._buffer, [position], predicate=True)


class BufferRegion:
    """A box of elements. As a value, one that is a short run along the last axis is a vector."""

    def __init__(self, buffer: Buffer, region: Sequence[Range]) -> None:
        if len(region) != len(buffer.shape):
            raise InvalidInputError(
                f"{buffer.name} has {len(buffer.shape)} axes, but the region has {len(region)}"
            )
        self.buffer, self.region = buffer, tuple(region)

    def _as_operand(self) -> PrimExpr:
        counts = [int(r.extent) if isinstance(r.extent, IntImm) else 0 for r in self.region]
        if any(count != 1 for count in counts[:-1]) or counts and counts[-1] < 1:
            raise InvalidInputError(f"{self} is a region, and no value")
        indices = [axis.min for axis in self.region]
        loaded: PrimExpr = self.buffer[_run_from(indices, counts[-1] if counts else 1)]
        return loaded

    def __repr__(self) -> str:
        axes = (f"{axis.min}:{axis.min + axis.extent}" for axis in self.region)
        return f"{self.buffer.name}[{', '.join(axes)}]"


def subscript(buffer: Buffer, indices: Any) -> Any:
    indices = as_list(indices)
    if not any(isinstance(index, slice) for index in indices):
        return BufferLoad(buffer, indices)
    if len(indices) != len(buffer.shape):
        raise InvalidInputError(f"{buffer.name} needs {len(buffer.shape)} indices or slices")
    region = []
    for index, size in zip(indices, buffer.shape, strict=True):
        if not isinstance(index, slice):
            region.append(Range.from_min_extent(index, 1))
            continue
        if index.step is not None:
            raise UnsupportedError("a slice cannot have a step. Use T.Ramp(base, step, lanes)")
        start = as_index(0 if index.start is None else index.start)
        stop = size if index.stop is None else as_index(index.stop)
        region.append(Range.from_min_extent(start, extent_between(start, stop, simplify=True)))
    return BufferRegion(buffer, region)


def _run_from(begin: Any, lanes: int) -> list[Any]:
    indices = as_list(begin)
    if lanes == 1 or not indices or any(_dtype.lanes(as_expr(i).dtype) > 1 for i in indices):
        return indices
    return [*indices[:-1], Ramp(as_index(indices[-1]), 1, lanes)]


def _count_in(dtype: str, buffer: Buffer) -> int:
    """How many of the buffer's elements a value of that type covers."""
    return max(_dtype.lanes(dtype) // _dtype.lanes(buffer.dtype), 1)


def vload(buffer: Buffer, begin: Any, dtype: Any, predicate: Any) -> Any:
    dtype = buffer.dtype if dtype is None else _dtype.name_of(dtype)
    if buffer.dtype not in (dtype, _dtype.element(dtype)):
        raise InvalidInputError(f"vload: {buffer.name} holds {buffer.dtype}, not {dtype}")
    return BufferLoad(buffer, _run_from(begin, _count_in(dtype, buffer)), predicate)


def vstore(buffer: Buffer, begin: Any, value: Any, predicate: Any) -> Any:
    indices = _run_from(begin, _count_in(as_expr(value).dtype, buffer))
    return BufferStore(buffer, value, indices, predicate)


def address_of(obj: Any, span: object = None) -> PrimExpr:
    """The address of an element, or of a buffer's first."""
    if isinstance(obj, Buffer):
        obj = (scalars := obj._of_scalars())[unflatten(0, scalars.shape)]
    element = as_expr(obj)
    if (
        isinstance(element, BufferLoad)
        and element.indices
        and isinstance(element.indices[-1], Ramp)
    ):
        first = [*element.indices[:-1], element.indices[-1].base]
        element = make_expr("Load", buffer=element.buffer, indices=first)
    return make_expr("Call", op="address_of", args=[element])


def advanced(address: PrimExpr, count: Any, dtype: str) -> PrimExpr:
    """The address that is `count` elements further in memory, whatever buffer is there."""
    distance = as_index(count) * (max(_dtype.bits(dtype) // 8, 1) * _dtype.lanes(dtype))
    if is_zero(distance):
        return address
    number = make_expr("Call", dtype="int64", op="reinterpret", args=[address])
    return make_expr("Call", dtype="handle", op="reinterpret", args=[number + distance])


def data_of(buffer: Buffer) -> PrimExpr:
    address = address_of(buffer)
    address._start_of = buffer
    return address
