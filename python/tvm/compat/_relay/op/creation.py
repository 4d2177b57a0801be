"""Relay's operators that make tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tvm import relax, topi
from tvm.compat._relay.expr import Constant, Expr, TupleWrapper, const
from tvm.compat._relay.op.definition import operator
from tvm.compat._relay.values import by_topi, dtype_of, fields_of, typed
from tvm.compat._relay.values import shape_of as sizes_of
from tvm.error import UnsupportedError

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


def _listed(shape: int | Sequence[int]) -> list[int]:
    return [shape] if isinstance(shape, int) else list(shape)


@operator("full")
def full(fill_value: Any, shape: int | Sequence[int] = (), dtype: str = "") -> Any:
    return relax.op.full(_listed(shape), fill_value, dtype or dtype_of(fill_value))


@operator("full_like", 2)
def full_like(data: Any, fill_value: Any) -> Any:
    return relax.op.full(sizes_of(data), fill_value, dtype_of(data))


@operator("zeros", 0)
def zeros(shape: int | Sequence[int], dtype: str) -> Any:
    return relax.op.zeros(_listed(shape), dtype)


@operator("ones", 0)
def ones(shape: int | Sequence[int], dtype: str) -> Any:
    return relax.op.ones(_listed(shape), dtype)


def arange(start: Any, stop: Any = None, step: Any = None, dtype: str = "float32") -> Expr:
    """Its limits are constants."""
    limits = [x.data.numpy().item() if isinstance(x, Constant) else x for x in (start, stop, step)]
    if any(isinstance(each, Expr) for each in limits):
        raise UnsupportedError("relay.arange takes only constants")
    return const(np.arange(*limits), dtype)


@operator("one_hot", 3)
def one_hot(indices: Any, on_value: Any, off_value: Any, depth: int, axis: int, dtype: str) -> Any:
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
