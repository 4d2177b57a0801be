"""Takes vectors apart, and puts their lanes together again. The IR has no node for either."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir import _dtype
from tvm.tir._buffer import BufferStore, decl_buffer
from tvm.tir._builder import Frame, current_or_none
from tvm.tir._expr import IntImm, PrimExpr, Var, as_expr, const, converted, make_expr
from tvm.tir._expr_kinds import Broadcast, Let, Ramp
from tvm.tir._node import Buffer, make
from tvm.tir._op import if_then_else
from tvm.tir._rewrite import fields_of, rewrite, substitute, take_apart


def lane_of(vector: PrimExpr, lane: Any) -> PrimExpr:
    """The scalar expression for one lane, whose number may be an expression."""
    done: dict[int, tuple[Any, Any]] = {}  # With the node, lest its address be used again.

    def before(node: Any) -> Any:
        if isinstance(node, Buffer) or _dtype.lanes(node.dtype) == 1:
            return node
        if isinstance(node, Broadcast):
            return node.value
        if isinstance(node, Ramp):
            return node.base + node.stride * converted(lane, node.base.dtype)
        if isinstance(node, Let):
            return lane_of(substitute(node.body, {node.var: node.value}), lane)
        if isinstance(node, Var) and hash(node) not in done:
            remember(node, _stored(node)[lane])
        return done.get(hash(node), (None, None))[1]

    def remember(node: Any, scalar: Any) -> Any:
        done[hash(node)] = node, scalar
        return scalar

    scalar: PrimExpr = rewrite(vector, before, remember, _take_apart_for_scalars)
    if vector._tensors:
        scalar._tensors = vector._tensors
    return scalar


def _take_apart_for_scalars(node: Any) -> tuple[list[Any], Callable[[list[Any]], Any]]:
    def put_together(scalars: list[Any]) -> PrimExpr:
        remaining = iter(scalars)

        def replaced(old: Any) -> Any:
            if isinstance(old, tuple):
                return [replaced(each) for each in old]
            return next(remaining) if isinstance(old, PrimExpr | Buffer) else old

        fields = {name: replaced(value) for name, value in fields_of(node).items()}
        fields["dtype"] = _dtype.element(node.dtype)
        if (mask := fields.pop("mask", None)) is None:
            return make_expr(node._node.kind(), **fields)
        return if_then_else(mask, make_expr("Load", **fields), const(0, fields["dtype"]))

    return take_apart(node)[0], put_together


def _stored(vector: Var) -> Buffer:
    """A variable's lanes can only be told apart in memory."""
    if (builder := current_or_none()) is None:
        raise UnsupportedError(
            f"the lanes of the variable {vector.name} can be picked only in TVMScript. Use the "
            "vector's own expression"
        )
    buffer = decl_buffer(_dtype.lanes(vector.dtype), _dtype.element(vector.dtype), scope="local")
    builder.open(Frame(lambda body: make("Allocate", buffer=buffer, body=body)))
    builder.emit(BufferStore(buffer, vector, [Ramp(0, 1, _dtype.lanes(vector.dtype))]))
    return buffer


def Shuffle(vectors: Sequence[Any], indices: Sequence[Any], span: object = None) -> PrimExpr:
    """The vector of the lanes at `indices`, among those of all the `vectors` and scalars."""
    parts = [as_expr(each) for each in vectors]
    if len({_dtype.element(part.dtype) for part in parts}) != 1 or len(indices) == 0:
        raise InvalidInputError(f"Shuffle needs indices, and vectors of one element type: {parts}")
    lanes = [(part, lane) for part in parts for lane in range(_dtype.lanes(part.dtype))]
    for index in indices:
        if not isinstance(as_expr(index), IntImm) or not 0 <= operator.index(index) < len(lanes):
            raise InvalidInputError(f"Shuffle: {index} is no constant from 0 to {len(lanes) - 1}")
    first, *others = (lane_of(*lanes[index]) for index in indices)
    if not others:
        return first
    result: PrimExpr = Broadcast(first, len(indices))
    for position, scalar in enumerate(others, 1):
        is_here, value = Ramp(0, 1, len(indices)).equal(position), Broadcast(scalar, len(indices))
        result = make_expr("Select", condition=is_here, true_value=value, false_value=result)
    return result
