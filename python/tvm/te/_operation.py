"""Declares tensors, and turns their definitions into a function."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tvm import _compiler, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.te._tensor import Tensor
from tvm.tir import _dtype
from tvm.tir._expr import IntImm, PrimExpr, Var, as_expr, promoted
from tvm.tir._reduction import Reduce, ReduceAxis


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


def _limit(owner: str, value: Any) -> PrimExpr:
    limit = as_expr(int(value) if isinstance(value, np.integer) else value)
    _index_type(f"{owner}: the size {limit!r}", limit.dtype)
    return limit


def _shape(owner: str, shape: Any) -> list[PrimExpr]:
    sizes = shape if isinstance(shape, tuple | list | np.ndarray) else [shape]
    extents = [_limit(owner, size) for size in sizes]
    if any(isinstance(extent, IntImm) and extent.value < 0 for extent in extents):
        raise InvalidInputError(f"{owner}: the shape {extents} has a negative size")
    return extents


def placeholder(shape: Any, dtype: Any = None, name: str = "placeholder") -> Tensor:
    """An input. It is float32 by default."""
    return Tensor(name, _dtype.name_of("float32" if dtype is None else dtype), _shape(name, shape))


def reduce_axis(dom: Any, name: str = "rv", thread_tag: str = "", span: object = None) -> Var:
    """An axis for te.sum, te.min or te.max. `dom` is (begin, end), and excludes the end."""
    if thread_tag:
        raise UnsupportedError("reduce_axis: thread_tag is not supported")
    if not isinstance(dom, tuple | list) or len(dom) != 2:
        raise InvalidInputError(f"reduce_axis: dom must be (begin, end), but is {dom!r}")
    begin, end = promoted(*(_limit(name, limit) for limit in dom))
    if isinstance(begin, IntImm) and isinstance(end, IntImm) and end.value < begin.value:
        raise InvalidInputError(f"reduce_axis: the range {tuple(dom)} of {name} runs backwards")
    return ReduceAxis(name, begin, end)


def _axis_names(
    owner: str,
    rank: int,
    fcompute: Callable[..., Any],
    varargs_names: Sequence[str] | None,
) -> list[str]:
    if isinstance(fcompute, Tensor) or not callable(fcompute):
        raise InvalidInputError(f"{owner}: fcompute must be a function, but is {fcompute!r}")
    parameters = inspect.signature(fcompute).parameters.values()
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    required = sum(p.default is p.empty for p in positional)
    names = [p.name for p in positional[:rank]]
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        names += varargs_names or [f"i{axis}" for axis in range(len(names), rank)]
    if required > rank or len(names) != rank:
        raise InvalidInputError(
            f"{owner}: the shape has {rank} dimensions, but fcompute takes "
            f"{max(required, len(names))} indices"
        )
    return names


def compute(
    shape: Any,
    fcompute: Callable[..., Any],
    name: str = "compute",
    tag: str = "",
    attrs: Any = None,
    varargs_names: Sequence[str] | None = None,
) -> Any:
    """The tensor whose elements are `fcompute(*indices)`, or a tuple of them if that is a tuple.

    `tag` and `attrs` are labels, and change no result.
    """
    extents = _shape(name, shape)
    names = _axis_names(name, len(extents), fcompute, varargs_names)
    axes = [Var(axis, extent.dtype) for axis, extent in zip(names, extents, strict=True)]

    def define(name: str, value: Any) -> Tensor:
        body = value if isinstance(value, Reduce) else as_expr(value)
        return Tensor(name, body.dtype, extents, axes, body)

    result = fcompute(*axes)
    if not isinstance(result, tuple | list):
        return define(name, result)
    if len(result) == 1:
        return define(name, result[0])
    return tuple(define(f"{name}_v{index}", value) for index, value in enumerate(result))


def _term(body: PrimExpr) -> PrimExpr:
    return body._term if isinstance(body, Reduce) else body


def tensors_read_by(body: PrimExpr) -> list[Tensor]:
    return list(_term(body)._tensors.values())


def computed_in_order(outputs: Sequence[Tensor]) -> Iterator[tuple[Tensor, PrimExpr]]:
    """Each computed tensor and its body, after those that it reads. A chain may be long."""
    seen: set[Tensor] = set()
    stack = [(tensor, False) for tensor in reversed(outputs)]
    while stack:
        tensor, inputs_done = stack.pop()
        if tensor._body is None:
            continue
        if inputs_done:
            yield tensor, tensor._body
        elif tensor not in seen:
            seen.add(tensor)
            stack.append((tensor, True))
            stack += [(read, False) for read in tensors_read_by(tensor._body)[::-1]]


def create_prim_func(
    ops: Sequence[Tensor | Var], index_dtype_override: str | None = None
) -> tir.PrimFunc:
    """The function whose parameters are `ops`: every input, the wanted results and any scalars.

    Indices are 64-bit whatever `index_dtype_override` says, which changes no result.
    """
    listed = list(ops) if isinstance(ops, tuple | list) else [ops]
    params: list[tir.Buffer | Var] = []
    for op in listed:
        if isinstance(op, ReduceAxis) or not isinstance(op, Tensor | Var):
            raise InvalidInputError(f"create_prim_func takes tensors and te.vars, but got {op!r}")
        params.append(op._buffer if isinstance(op, Tensor) else op)
    stages = []
    for tensor, body in computed_in_order([op for op in listed if isinstance(op, Tensor)]):
        reducer, axes = (body._op, body._axes) if isinstance(body, Reduce) else (None, [])
        extents = [(axis, axis._end - axis._begin) for axis in axes]
        stages.append((tensor._buffer, tensor._axes, _term(body), reducer, extents))
    return _compiler.create_prim_func(stages, params)
