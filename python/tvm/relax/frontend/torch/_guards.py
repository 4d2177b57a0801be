"""Turns the conditions under which a program was traced into checks."""

import ast
import functools
import operator
from collections import defaultdict
from typing import Any

import torch
from torch.utils import _pytree as pytree

from tvm.error import UnsupportedError
from tvm.relax.frontend._lowering.emitter import Emitter
from tvm.relax.frontend.torch._numbers import ARITHMETIC

_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.Not: torch.sym_not,
    ast.And: operator.and_,
    ast.Or: operator.or_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FUNCTIONS = {
    "max": torch.sym_max,
    "min": torch.sym_min,
    "float": torch.sym_float,
    **{f"{each.__module__}.{each.__name__}": each for each in ARITHMETIC},
}


def _by_name(program: torch.export.ExportedProgram, inputs: list[Any]) -> dict[str, Any]:
    args, kwargs = pytree.tree_unflatten(inputs, program.call_spec.in_spec)
    names = program.module_call_graph[0].signature.forward_arg_names or []
    named = dict(zip(names, args, strict=False))
    # The signature calls the items of `*rest` rest_0, rest_1 and so on, and omits `**options`.
    packed: dict[str, Any] = defaultdict(dict)
    for name, value in named.items():
        stem, _, index = name.rpartition("_")
        if index.isdecimal():
            packed[stem][int(index)] = value
    return defaultdict(lambda: kwargs, {"flat_args": inputs, **packed, **named, **kwargs})


def require_guards(
    emitter: Emitter, program: torch.export.ExportedProgram, inputs: list[Any]
) -> None:
    """Guards are the conditions under which the model's Python took the path that was traced.

    A program keeps them as Python expressions over `L`, the arguments of `forward` by name.
    """
    arguments = _by_name(program, inputs)

    def apply(function: Any, *operands: ast.expr) -> Any:
        return ARITHMETIC[function](emitter, *map(value_of, operands))

    def value_of(code: ast.expr) -> Any:
        match code:
            case ast.Constant(value):
                return value
            case ast.Name("L"):
                return arguments
            case ast.Subscript(container, key):
                return value_of(container)[value_of(key)]
            case ast.Attribute(record, field):
                return getattr(value_of(record), field)
            case ast.Call(ast.Attribute(tensor, "size"), []):
                return value_of(tensor).shape
            case ast.Call(function, operands):
                return apply(_FUNCTIONS[ast.unparse(function)], *operands)
            case ast.UnaryOp(sign, operand):
                return apply(_OPERATORS[type(sign)], operand)
            case ast.BinOp(left, symbol, right):
                return apply(_OPERATORS[type(symbol)], left, right)
            case ast.Compare(left, [comparison], [right]):
                return apply(_OPERATORS[type(comparison)], left, right)
            case ast.BoolOp(connective, operands):
                join = functools.partial(ARITHMETIC[_OPERATORS[type(connective)]], emitter)
                return functools.reduce(join, map(value_of, operands))
        raise LookupError

    for guard in program._guards_code:
        try:
            holds = value_of(ast.parse(guard, mode="eval").body)
        except (LookupError, AttributeError):
            raise UnsupportedError(
                f"the program assumes {guard}, which cannot be checked"
            ) from None
        emitter.builder.require_equal(holds, 1, f"the program was exported only for {guard}")
