"""Dimensions as Relax has them, which are int64 expressions of the loop IR."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

from tvm import _compiler, tir
from tvm.error import InvalidInputError


def as_dimension(value: Any) -> tir.PrimExpr:
    if isinstance(value, numbers.Integral | tir.IntImm) and not isinstance(value, bool):
        return tir.const(int(value), "int64")
    if not isinstance(value, tir.PrimExpr):
        raise InvalidInputError(f"a dimension must be an integer or a tir expression: {value!r}")
    if any(each.dtype != "int64" for each in (value, *variables_of([value]))):
        raise InvalidInputError(
            f'the dimension {value} is not int64. Make its variables with tir.Var(name, "int64")'
        )
    return value


def variables_of(exprs: Iterable[tir.PrimExpr]) -> list[tir.Var]:
    """In the order of their first use."""
    symbolic = (expr for expr in exprs if not isinstance(expr, tir.IntImm))
    return list(dict.fromkeys(v for expr in symbolic for v in _compiler.size_variables(expr)))


def substituted(expr: tir.PrimExpr, values: Mapping[tir.Var, tir.PrimExpr]) -> tir.PrimExpr:
    pairs = [(each, values[each]) for each in variables_of([expr]) if each in values]
    return _compiler.substitute_sizes(expr, pairs) if pairs else expr


def difference(a: tir.PrimExpr, b: tir.PrimExpr) -> int | None:
    """If it is the same for all values of their variables."""
    result = _compiler.as_size(a - b)
    return result if isinstance(result, int) else None
