"""Gives names to storage: parameters, allocations, and parts or views of either."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from itertools import dropwhile
from typing import Any

from tvm import tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir import structural_equal
from tvm.script._tir import types
from tvm.script._tir.signature import FunctionBuilder, current_function
from tvm.tir import _dtype
from tvm.tir._buffer import Alias, VectorBuffer, advanced, as_list, dense_strides, dot, unflatten
from tvm.tir._builder import Frame, current
from tvm.tir._expr import IntImm, PrimExpr, Var, as_expr
from tvm.tir._node import Buffer, make
from tvm.tir._range import Range, as_index, is_zero
from tvm.tir._stmt import apply_annotations


def _lanes_of(description: types.Buffer) -> int:
    return _dtype.lanes(_dtype.name_of(description.dtype or "float32"))


def _of_scalars(description: types.Buffer) -> types.Buffer | None:
    """For a dense buffer of vectors, the same memory with their lanes as one more axis."""
    if (lanes := _lanes_of(description)) == 1 or description.strides:
        return None
    shape, offset = [*as_list(description.shape), lanes], description.elem_offset
    if offset is not None and description.data is not None:
        offset = offset * lanes
    dtype = _dtype.element(_dtype.name_of(description.dtype))
    return dataclasses.replace(description, shape=shape, dtype=dtype, elem_offset=offset)


def _dense(description: types.Buffer, name: str) -> Buffer:
    if description.layout not in ("default", None):
        raise UnsupportedError(f"{name}: layout is not supported")
    if _lanes_of(description) > 1:
        raise UnsupportedError(f"{name} holds vectors, so it cannot have strides or name a region")
    builder, shape = current(), as_list(description.shape)
    if isinstance(builder, FunctionBuilder):
        shape = [builder.parser.dimension(extent) for extent in shape]
    return tir.decl_buffer(
        shape,
        description.dtype,
        name,
        scope=description.scope,
        buffer_type=description.buffer_type,
        axis_separators=description.axis_separators,
    )


def _strides(description: types.Buffer, buffer: Buffer) -> list[Any]:
    builder = current()
    strides = list(description.strides or ())
    if strides and len(strides) != len(buffer.shape):
        raise InvalidInputError(
            f"{buffer.name} has {len(buffer.shape)} axes, and needs as many strides"
        )
    if isinstance(builder, FunctionBuilder):
        strides = [builder.parser.dimension(stride) for stride in strides]
    return [stride if isinstance(stride, Var) else as_index(stride) for stride in strides]


def _start_variables(description: types.Buffer, buffer: Buffer) -> Iterator[tuple[Any, Any]]:
    """What a match says of where the buffer starts, and what holds here."""
    yield description.elem_offset, buffer.elem_offset
    if description.data is not None:
        yield description.data, buffer.data


def parameter(description: types.Buffer, name: str, position: int) -> Buffer:
    """A caller's tensor is dense, so strides only name values. `tensorize` gives them others."""
    if scalars := _of_scalars(description):
        return VectorBuffer(parameter(scalars, name, position))
    function, buffer = current_function("match_buffer"), _dense(description, name)
    buffer.strides = _strides(description, buffer)
    if buffer.strides:
        buffer.strides = _real_strides(buffer)
    for axis, pair in enumerate(zip(buffer.strides, dense_strides(buffer.shape), strict=False)):
        function.imply(*pair, attribute=f"tir.stride.{position}.{axis}")
    for pair in _start_variables(description, buffer):
        function.imply(*pair)
    return buffer


def match_buffer(param: Any, shape: Any = None, *details: Any, **options: Any) -> Buffer:
    """Gives a shape to a `T.handle` parameter, or a name to a region. The rest is as `T.Buffer`."""
    function = current_function("match_buffer")
    name = function.name("buffer")
    if (part := _as_region(param)) is not None:
        if not details:
            options.setdefault("dtype", part.buffer.dtype)
        shape = [axis.extent for axis in part.region] if shape is None else shape
    if shape is None:
        raise InvalidInputError("T.match_buffer of a parameter needs a shape")
    description = types.Buffer(shape, *details, **options)
    if part is not None or function.callees:
        return match(param, description, name)
    position = function.position_of_handle(param)
    buffer = function.params[position] = parameter(description, name, position)
    return buffer


def match(source: Any, description: types.Buffer, name: str) -> Buffer:
    """Names a buffer, a part of one, or the memory at an address."""
    if (part := _as_region(source)) is not None:
        return _window(current_function("match_buffer"), part, description, name)
    if getattr(source, "dtype", None) != "handle":
        raise InvalidInputError(f"{name} is a buffer, and cannot be {source!r}")
    return declare(dataclasses.replace(description, data=source), name)


def _as_region(source: Any) -> tir.BufferRegion | None:
    if isinstance(source, Buffer):
        return tir.BufferRegion(source, [Range(extent) for extent in source.shape])
    if isinstance(source, tir.BufferLoad):
        return tir.BufferRegion(
            source.buffer, [Range.from_min_extent(i, 1) for i in source.indices]
        )
    return source if isinstance(source, tir.BufferRegion) else None


def _window(
    function: FunctionBuilder, part: tir.BufferRegion, description: types.Buffer, name: str
) -> Buffer:
    face, source = _dense(description, name), part.buffer
    dropped = len(part.region) - len(face.shape)
    sizes = [*[as_index(1)] * dropped, *face.shape]
    extents = [axis.extent for axis in part.region]
    if dropped < 0 or face.dtype != source.dtype or any(map(_differ, sizes, extents)):
        raise InvalidInputError(f"{part}, of {source.dtype}, does not match {face}")

    def translate(indices: list[PrimExpr]) -> list[PrimExpr]:
        offsets = [0] * dropped + indices
        return [axis.min + offset for axis, offset in zip(part.region, offsets, strict=True)]

    window: Any = Alias(face, source, translate)
    window.strides = _strides(description, face)
    window._real_strides = _real_strides(source)[dropped:]
    rows = dropwhile(lambda pair: is_zero(pair[0] - 1), zip(extents, source.shape, strict=True))
    window._is_dense = source._is_dense and all(structural_equal(*x) for x in list(rows)[1:])
    pairs = [
        *zip(sizes, extents, strict=True),
        *zip(window.strides, window._real_strides, strict=False),
        *_start_variables(description, window),
    ]
    for var, value in pairs:
        function.bind_if_unknown(var, value)
    return window


def _differ(a: PrimExpr, b: PrimExpr) -> bool:
    return isinstance(a, IntImm) and isinstance(b, IntImm) and a.value != b.value


def _real_strides(buffer: Buffer) -> list[Any]:
    if isinstance(buffer, Alias):
        return list(buffer._real_strides)  # type: ignore[attr-defined]
    dense = dense_strides(buffer.shape)
    declared = buffer.strides or dense
    return [
        given if isinstance(given, Var) else d for given, d in zip(declared, dense, strict=True)
    ]


def declare(description: types.Buffer, name: str) -> Buffer:
    """New storage, or with `data` a view. It lasts for the rest of the scope."""
    if scalars := _of_scalars(description):
        return VectorBuffer(declare(scalars, name))
    face = _dense(description, name)
    declared = _strides(description, face)
    offset = as_index(0 if description.elem_offset is None else description.elem_offset)
    strides = declared or dense_strides(face.shape)
    if description.data is None:
        if not declared:
            return _opened("Allocate", face)
        source = _opened("Allocate", _span(face, strides, offset))
    elif (start := _start_of(description.data, face.dtype)) is not None:
        # The IR then sees that the two are the same memory, as a schedule and a GPU must.
        source = start.buffer
        offset += dot(start.indices, dense_strides(source.shape))
    else:
        address = advanced(as_expr(description.data), offset, face.dtype)
        if not declared:
            return _opened("View", face, address=address)
        source, offset = _opened("View", _span(face, strides, 0), address=address), as_index(0)

    is_alike = is_zero(offset) and not declared and structural_equal(face.shape, source.shape)

    def translate(indices: list[PrimExpr]) -> list[PrimExpr]:
        if is_alike:
            return indices
        position = offset + dot(indices, strides)
        # Divided among the axes, a run of elements would no longer look like one.
        return unflatten(position, source.shape) if position.dtype == "int64" else [position]

    view: Any = Alias(face, source, translate)
    view.strides, view._real_strides, view._is_dense = declared, strides, not declared
    return view


def _start_of(data: Any, dtype: str) -> Any:
    """The first element of the dense buffer of `dtype` whose `data` this is, or else None."""
    root = getattr(data, "_start_of", None)
    while isinstance(root, Alias):
        root = root._source
    return None if root is None or root.dtype != dtype or root.strides else data.args[0]


def _span(face: Buffer, strides: list[Any], offset: Any) -> Buffer:
    """One axis, up to the last element of a strided buffer."""
    size = offset + dot([extent - 1 for extent in face.shape], strides) + 1
    return tir.decl_buffer([tir.Max(size, 0)], face.dtype, face.name, scope=face.scope)


def _opened(kind: str, buffer: Buffer, **fields: Any) -> Buffer:
    current().open(Frame(lambda body: make(kind, buffer=buffer, body=body, **fields)))
    return buffer


def alloc_buffer(shape: Any, *details: Any, annotations: Any = None, **options: Any) -> Buffer:
    """Storage for the rest of the scope, or with `data` a view. The arguments are `T.Buffer`'s."""
    apply_annotations(annotations)
    return declare(types.Buffer(shape, *details, **options), current().name("buffer"))


def alloc_local(shape: Any, dtype: Any = "float32", **options: Any) -> Buffer:
    return alloc_buffer(shape, dtype, scope="local", **options)


def alloc_shared(shape: Any, dtype: Any = "float32", **options: Any) -> Buffer:
    return alloc_buffer(shape, dtype, scope="shared", **options)


def allocate(
    extents: Any, dtype: Any, scope: str = "global", condition: Any = None, annotations: Any = None
) -> Any:
    """Storage for the rest of the scope, as the `data` to give to `T.decl_buffer`."""
    return current().introduce(alloc_buffer(extents, dtype, scope=scope).data)
