"""Relay's operators that make tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tvm import relax, topi
from tvm.compat._relay.computed_sizes import sizes_in
from tvm.compat._relay.expr import Constant, Expr, TupleWrapper, const
from tvm.compat._relay.op.definition import operator
from tvm.compat._relay.values import by_topi, dtype_of, fields_of, typed
from tvm.compat._relay.values import shape_of as sizes_of

__all__ = [
    "arange",
    "full",
    "full_like",
    "meshgrid",
    "ndarray_size",
    "one_hot",
    "ones",
    "shape_of",
    "zeros",
]


@operator("full", may_vary="shape")
def full(fill_value: Any, shape: int | Sequence[int] = (), dtype: str = "") -> Any:
    return relax.op.full(sizes_in(shape), fill_value, dtype or dtype_of(fill_value))


@operator("full_like", 2)
def full_like(data: Any, fill_value: Any) -> Any:
    return relax.op.full(sizes_of(data), fill_value, dtype_of(data))


@operator("zeros", 0, may_vary="shape")
def zeros(shape: int | Sequence[int], dtype: str) -> Any:
    return relax.op.zeros(sizes_in(shape), dtype)


@operator("ones", 0, may_vary="shape")
def ones(shape: int | Sequence[int], dtype: str) -> Any:
    return relax.op.ones(sizes_in(shape), dtype)


@operator("arange", 3)
def _arange(start: Any, stop: Any, step: Any, dtype: str) -> Any:
    op = relax.op
    exact = "float64" if any("float" in dtype_of(x) for x in (start, stop, step)) else "int64"
    first, last, stride = (typed(op.astype(op.reshape(x, []), exact)) for x in (start, stop, step))
    spans = op.divide(*(op.astype(x, "float64") for x in (op.subtract(last, first), stride)))
    (count,) = sizes_in(typed(op.astype(op.nn.relu(op.ceil(spans)), "int64")))
    return op.astype(op.add(first, op.multiply(op.arange(count, dtype=exact), stride)), dtype)


def arange(start: Any, stop: Any = None, step: Any = None, dtype: str = "float32") -> Expr:
    limits = [x.data.numpy().item() if isinstance(x, Constant) else x for x in (start, stop, step)]
    if any(isinstance(each, Expr) for each in limits):
        first, last = (0, start) if stop is None else (start, stop)
        given = first, last, 1 if step is None else step
        return _arange(*(x if isinstance(x, Expr) else const(x) for x in given), dtype)
    return const(np.arange(*limits), dtype)


@operator("one_hot", 3, may_vary="depth")
def one_hot(indices: Any, on_value: Any, off_value: Any, depth: Any, axis: int, dtype: str) -> Any:
    (depth,) = sizes_in(depth)
    return by_topi(topi.one_hot, indices, on_value, off_value, depth, axis, dtype)


@operator("meshgrid")
def _meshgrid(data: Any, indexing: str) -> Any:
    vectors = [x if sizes_of(x) else relax.op.reshape(x, [1]) for x in fields_of(data)]
    grids = typed(relax.op.meshgrid(vectors, indexing))
    return grids if isinstance(grids.struct_info, relax.TupleStructInfo) else relax.Tuple([grids])


def meshgrid(data: Sequence[Expr], indexing: str = "ij") -> TupleWrapper:
    return TupleWrapper(_meshgrid(list(data), indexing), len(data))


@operator("shape_of")
def shape_of(data: Any, dtype: str = "int32") -> Any:
    return relax.op.astype(relax.op.shape_to_tensor(relax.ShapeExpr(sizes_of(data))), dtype)


@operator("ndarray_size")
def ndarray_size(data: Any, dtype: str = "int32") -> Any:
    sizes = relax.op.shape_to_tensor(relax.ShapeExpr([1, *sizes_of(data)]))
    return relax.op.astype(relax.op.prod(sizes), dtype)
