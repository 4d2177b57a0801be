"""Turns the definitions of tensors into a function."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tvm import _compiler, tir
from tvm.error import InvalidInputError
from tvm.te._tensor import Body, Tensor
from tvm.tir._expr import Var
from tvm.tir._function import VECTOR_ELEMENTS
from tvm.tir._reduction import Axis


def tensors_read_by(body: Body) -> list[Tensor]:
    return list(body.reads)


def computed_in_order(
    outputs: Sequence[Tensor], replaced: Mapping[Body, Body] | None = None
) -> Iterator[tuple[Tensor, Body]]:
    """Each body with one of its tensors, after those that it reads. A chain may be long."""
    seen: set[Body] = set()
    stack = [(tensor, False) for tensor in reversed(outputs)]
    while stack:
        tensor, inputs_done = stack.pop()
        if tensor._body is None:
            continue
        body = (replaced or {}).get(tensor._body, tensor._body)
        if inputs_done:
            yield tensor, body
        elif body not in seen:
            seen.add(body)
            stack.append((tensor, True))
            stack += [(read, False) for read in body.reads[::-1]]


def create_prim_func(
    ops: Sequence[Tensor | Var], index_dtype_override: str | None = None
) -> tir.PrimFunc:
    """The function whose parameters are `ops`: every input, the wanted results and any scalars.

    Indices are 64-bit whatever `index_dtype_override` says, which changes no result.
    """
    listed: Sequence[Any] = ops if isinstance(ops, tuple | list) else [ops]
    return function_of(listed, {})


def function_of(listed: Sequence[Tensor | Var], replaced: Mapping[Body, Body]) -> tir.PrimFunc:
    """`replaced` has other ways to compute some of the tensors."""
    params: list[tir.Buffer | Var] = []
    for op in listed:
        if isinstance(op, Axis) or not isinstance(op, Tensor | Var):
            raise InvalidInputError(f"create_prim_func takes tensors and te.vars, but got {op!r}")
        params.append(op._buffer if isinstance(op, Tensor) else op)
    definition = _compiler.UserDefinition(params)
    for _, body in computed_in_order([op for op in listed if isinstance(op, Tensor)], replaced):
        body.add_to(definition)
        for check in body.checks:
            definition.add_check(check)
    func = definition.create_prim_func()
    for position, op in enumerate(listed):
        if isinstance(op, Tensor) and op._lanes > 1:
            func = func.with_attr(f"{VECTOR_ELEMENTS}{position}", 1)
    return func
