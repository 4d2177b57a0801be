"""Python's arithmetic on numbers that only a call knows.

An integer is a Size, a truth is a Size that is 0 or 1, and a float is a Term of float64.
"""

import functools
import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

import torch

from tvm._compiler import larger_size
from tvm.error import UnsupportedError
from tvm.relax.frontend._lowering.emitter import MAX_SIZE, Emitter, Size, product, smaller_size
from tvm.relax.frontend._lowering.term import Operand, Term

Symbols = dict[Any, Size]
"""Our size for each of PyTorch's symbols."""


def is_less(a: Size, b: Size) -> Size:
    return smaller_size(larger_size(b - a, 0), 1)


def _differs(a: Size, b: Size) -> Size:
    return is_less(a, b) + is_less(b, a)


def _remainder(a: Size, b: Size) -> Size:
    return a - a // b * b


def _power(base: Size, exponent: Size) -> Size:
    if not isinstance(exponent, int) or exponent < 0:
        raise UnsupportedError("the exponent of a size must be a constant, and not negative")
    return product([base] * exponent)


def _truth(condition: Term) -> Size:
    return condition.size()


def _integer(x: Term) -> Size:
    return x.size(-MAX_SIZE)


def _arithmetic(
    on_sizes: Callable[..., Size] | None, on_floats: Callable[..., Operand] | None = None
) -> Callable[..., Operand]:
    def convert(emitter: Emitter, *operands: Any) -> Operand:
        if on_sizes and not any(isinstance(each, float | Term) for each in operands):
            return on_sizes(*operands)
        if on_floats is None:
            raise UnsupportedError("it is only supported on integers")
        return on_floats(
            *(x if isinstance(x, Term) else Term.of(emitter, x, "float64") for x in operands)
        )

    return convert


def _rounding(name: str) -> Callable[..., Operand]:
    return _arithmetic(lambda a: a, lambda x: _integer(x.apply(name)))


ARITHMETIC: dict[Any, Callable[..., Operand]] = {
    operator.add: _arithmetic(operator.add, operator.add),
    operator.sub: _arithmetic(operator.sub, operator.sub),
    operator.mul: _arithmetic(operator.mul, operator.mul),
    operator.truediv: _arithmetic(None, operator.truediv),
    operator.floordiv: _arithmetic(operator.floordiv, operator.floordiv),
    operator.mod: _arithmetic(_remainder, operator.mod),
    operator.pow: _arithmetic(_power, lambda x, y: x.apply("power", y)),
    operator.neg: _arithmetic(lambda a: 0 - a, lambda x: x.apply("negative")),
    operator.abs: _arithmetic(lambda a: larger_size(a, 0 - a), abs),
    operator.lt: _arithmetic(is_less, lambda x, y: _truth(x < y)),
    operator.gt: _arithmetic(lambda a, b: is_less(b, a), lambda x, y: _truth(x > y)),
    operator.le: _arithmetic(lambda a, b: is_less(a, b + 1), lambda x, y: _truth(x <= y)),
    operator.ge: _arithmetic(lambda a, b: is_less(b, a + 1), lambda x, y: _truth(x >= y)),
    operator.eq: _arithmetic(lambda a, b: 1 - _differs(a, b), lambda x, y: _truth(x.equals(y))),
    operator.ne: _arithmetic(_differs, lambda x, y: 1 - _truth(x.equals(y))),
    operator.and_: _arithmetic(smaller_size),
    operator.or_: _arithmetic(larger_size),
    math.floor: _rounding("floor"),
    math.ceil: _rounding("ceil"),
    round: _rounding("round"),
    math.trunc: _arithmetic(lambda a: a, _integer),
    torch.sym_int: _arithmetic(lambda a: a, _integer),
    torch.sym_float: _arithmetic(None, lambda x: x),
    torch.sym_not: _arithmetic(lambda a: 1 - a),
    torch.sym_max: _arithmetic(larger_size, Term.at_least),
    torch.sym_min: _arithmetic(smaller_size, Term.at_most),
    torch.sym_sum: lambda _, addends: sum(addends),
    torch._sym_sqrt: _arithmetic(None, lambda x: x.apply("sqrt")),
}

_FORMULAS: dict[str, Callable[[Size, Size], Size]] = {
    "Add": operator.add,
    "Mul": operator.mul,
    "FloorDiv": operator.floordiv,
    "CleanDiv": operator.floordiv,
    "Mod": _remainder,
    "PythonMod": _remainder,
    "Max": larger_size,
    "Min": smaller_size,
    "Pow": _power,
    "PowByNatural": _power,
}


def size_of(formula: Any, symbols: Symbols) -> Size | None:
    """A SymPy expression's value, if it is arithmetic on integers and on these symbols."""
    if formula.is_Integer:
        return int(formula)
    if formula in symbols:
        return symbols[formula]
    combine = _FORMULAS.get(type(formula).__name__)
    operands = [size for each in formula.args if (size := size_of(each, symbols)) is not None]
    if combine is None or len(operands) != len(formula.args):
        return None
    return functools.reduce(combine, operands)


def in_our_names(text: object, symbols: Mapping[Any, Any]) -> str:
    """PyTorch calls a size something like s28, where ours is named after an input and an axis."""
    names = {str(symbol): str(size) for symbol, size in symbols.items()}
    return re.sub(r"\b[su]\d+\b", lambda found: names.get(found[0], found[0]), str(text))
