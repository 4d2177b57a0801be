"""Variables, axes and shapes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tvm import _compiler, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir import _dtype
from tvm.tir._expr import IntImm, PrimExpr, Var, as_expr, promoted
from tvm.tir._reduction import Axis, ReduceAxis


def var(name: str = "tindex", dtype: Any = "int32", span: object = None) -> Var:
    """A symbolic dimension, or a scalar parameter."""
    return Var(name, dtype)


def size_var(name: str = "size", dtype: Any = "int32", span: object = None) -> Var:
    """A variable that is never negative."""
    return _compiler.make_var(str(name), _index_type(name, _dtype.name_of(dtype)), True)


def const(value: Any, dtype: Any = "int32", span: object = None) -> PrimExpr:
    """A constant."""
    return tir.const(value, dtype)


def _index_type(what: str, dtype: str) -> str:
    if dtype not in ("int32", "int64"):
        raise InvalidInputError(f"{what} must be int32 or int64, but is {dtype}")
    return dtype


def as_size(owner: str, value: Any) -> PrimExpr:
    # Programs for Apache TVM divide sizes with `/`.
    is_whole = isinstance(value, np.integer) or (isinstance(value, float) and value.is_integer())
    size = as_expr(int(value) if is_whole else value)
    if size.dtype not in ("int32", "int64"):
        _index_type(f"{owner}: the size {size!r}", size.dtype)
    return size


def as_shape(owner: str, shape: Any) -> list[PrimExpr]:
    sizes = shape if isinstance(shape, tuple | list | np.ndarray) else [shape]
    extents = [as_size(owner, size) for size in sizes]
    if any(isinstance(extent, IntImm) and extent.value < 0 for extent in extents):
        raise InvalidInputError(f"{owner}: the shape {extents} has a negative size")
    return extents


def are_equal(a: Sequence[PrimExpr], b: Sequence[PrimExpr]) -> bool:
    """Whether two shapes are sure to be the same."""
    analyzer = _compiler.UserAnalyzer([], [])
    return len(a) == len(b) and all(
        analyzer.bounds(x - y) == (0, 0) for x, y in zip(a, b, strict=True)
    )


def _limits(function: str, name: str, dom: Any) -> list[PrimExpr]:
    if hasattr(dom, "extent"):
        dom = (dom.min, dom.min + dom.extent)
    if not isinstance(dom, tuple | list) or len(dom) != 2:
        raise InvalidInputError(f"{function}: dom must be (begin, end), but is {dom!r}")
    begin, end = promoted(*(as_size(name, limit) for limit in dom))
    if isinstance(begin, IntImm) and isinstance(end, IntImm) and end.value < begin.value:
        raise InvalidInputError(f"{function}: the range {tuple(dom)} of {name} runs backwards")
    return [begin, end]


def reduce_axis(dom: Any, name: str = "rv", thread_tag: str = "", span: object = None) -> Var:
    """An axis to reduce over. `dom` is (begin, end), and excludes the end."""
    if thread_tag:
        raise UnsupportedError("reduce_axis: thread_tag is not supported")
    return ReduceAxis(name, *_limits("reduce_axis", name, dom))


def thread_axis(dom: Any = None, tag: str = "", name: str = "", span: object = None) -> Axis:
    """An axis of a GPU's grid, such as "threadIdx.x", to bind a loop to."""
    if isinstance(dom, str):
        tag, dom = dom, None
    if not tag:
        raise InvalidInputError('thread_axis needs a tag, such as "threadIdx.x"')
    if dom is None:
        axis = Axis(name or tag, const(0), None)
    else:
        axis = Axis(name or tag, *_limits("thread_axis", tag, dom))
    axis.thread_tag = tag
    return axis
