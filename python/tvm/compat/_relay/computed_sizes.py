"""Sizes and axes that are the elements of tensors, so that only a run knows them."""

from typing import Any

import numpy as np

from tvm import relax, tir
from tvm.compat._relay.values import dtype_of, shape_of, typed
from tvm.error import InvalidInputError

op = relax.op


def is_computed(*arguments: Any) -> bool:
    return any(isinstance(each, relax.Expr) for each in arguments)


def integers(value: Any) -> Any:
    """Numbers or a tensor, as a vector of int64 whose length is known."""
    if not is_computed(value):
        return relax.const(np.array(value, "int64").ravel(), "int64")
    shape = shape_of(value)
    if "int" not in dtype_of(value) or len(shape) > 1 or not isinstance(sum(shape), int):
        raise InvalidInputError(f"it needs a fixed number of integers, not {value.struct_info}")
    return typed(op.astype(value if shape else op.reshape(value, [1]), "int64"))


def joined(*parts: Any) -> Any:
    return typed(op.concat(list(map(integers, parts)), 0))


def sizes_in(value: Any) -> list[Any]:
    """A number, several, or a new symbol for each element of a tensor."""
    if not is_computed(value):
        return [value] if isinstance(value, int) else list(value)
    vector = integers(value)
    sizes = [tir.Var("size", "int64") for _ in range(shape_of(vector)[0])]
    builder: Any = relax.BlockBuilder.current()
    builder.match_cast(op.tensor_to_shape(vector), relax.ShapeStructInfo(sizes))
    return sizes


def _shape_vector(data: Any) -> Any:
    return typed(op.shape_to_tensor(relax.ShapeExpr(shape_of(data))))


def reshaped_sizes(data: Any, newshape: Any, allowzero: bool) -> list[Any]:
    """0 keeps a size, and -1 infers one. Any other code fails the call."""
    new, old = integers(newshape), _shape_vector(data)
    (rank,) = shape_of(new)
    if not allowzero:
        kept = op.take(joined(old, [0] * rank), integers(range(rank)))
        new = typed(op.where(op.equal(new, integers(0)), kept, new))
    is_inferred = typed(op.equal(new, integers(-1)))
    others = op.prod(op.where(is_inferred, integers(1), new))
    return sizes_in(typed(op.where(is_inferred, op.floor_divide(op.prod(old), others), new)))


def _positions(axes: Any, rank: int) -> Any:
    """Counted from the front. One that is out of range fails the call."""
    return typed(op.take(integers(range(rank)), integers(axes)))


def expanded_sizes(data: Any, axis: Any, count: int) -> list[Any]:
    rank, old = len(shape_of(data)), _shape_vector(data)
    first = op.reshape(_positions(axis, rank + 1), [1])
    offsets = typed(op.subtract(integers(range(rank + count)), first))
    after = op.where(op.less(offsets, integers(count)), integers(1), joined([1] * count, old))
    before = joined(old, [1] * count)
    return sizes_in(typed(op.where(op.less(offsets, integers(0)), before, after)))


def squeezed_sizes(data: Any, axis: Any) -> list[Any]:
    rank = len(shape_of(data))
    dropped = _positions(axis, rank)
    matches = op.equal(op.expand_dims(dropped, 1), integers(range(rank)))
    kept_first = op.argsort(op.sum(op.astype(matches, "int32"), [0]))
    kept = op.take(kept_first, integers(range(rank - shape_of(dropped)[0])))
    return sizes_in(typed(op.take(_shape_vector(data), kept)))
