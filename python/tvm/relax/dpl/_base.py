"""What all patterns share, and those that combine or narrow others."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tvm import ir
from tvm.error import InvalidInputError
from tvm.relax._expr import Call, Expr, Tuple, TupleGetItem, Var, as_struct_info
from tvm.relax._sizes import as_dimension, difference
from tvm.relax.dpl.context import PatternContext
from tvm.relax.struct_info import StructInfo, expect, expect_each

Found = dict["DFPattern", Expr]
Values = Mapping[Var, Expr]


class DFPattern:
    """A pattern is its object. One that occurs twice in another must match one value."""

    def match(self, expr: Expr, var2val: Values | None = None) -> bool:
        """`var2val` lets it see through variables to their values."""
        return self.extract_matched_expr(expr, var2val) is not None

    def extract_matched_expr(self, expr: Expr, var2val: Values | None = None) -> Found | None:
        """What it and each of its parts matched, or None."""
        return next(self._matches(expect(Expr, expr, "expr"), var2val or {}, {}), None)

    def _matches(self, expr: Expr, values: Values, found: Found) -> Iterator[Found]:
        """Each way in which it matches, on top of what was found."""
        value = value_of(expr, values)
        if self not in found:
            yield from (each | {self: value} for each in self._ways(expr, values, found))
        elif found[self].same_as(value):
            yield found

    def _ways(self, expr: Any, values: Values, found: Found) -> Iterator[Found]:
        if self._accepts(value_of(expr, values)):
            yield found

    def _accepts(self, value: Any) -> bool:
        raise NotImplementedError

    def __call__(
        self, *args: DFPattern, varg_default_wildcard: bool = False, add_constraint: bool = True
    ) -> CallPattern:
        return CallPattern(self, args, varg_default_wildcard, add_constraint)

    def __or__(self, other: DFPattern) -> OrPattern:
        return OrPattern(self, expect(DFPattern, other, "what follows |"))

    def __and__(self, other: DFPattern) -> AndPattern:
        return AndPattern(self, expect(DFPattern, other, "what follows &"))

    def __invert__(self) -> NotPattern:
        return NotPattern(self)

    def has_attr(self, attrs: Mapping[str, Any]) -> AttrPattern:
        return AttrPattern(self, ir.Attrs(attrs))

    def has_dtype(self, dtype: str) -> DataTypePattern:
        return DataTypePattern(self, dtype)

    def has_shape(self, shape: Sequence[Any]) -> ShapePattern:
        return ShapePattern(self, list(map(as_dimension, shape)))

    def has_struct_info(self, struct_info: Any) -> StructInfoPattern:
        return StructInfoPattern(self, as_struct_info(struct_info))

    has_ty = has_struct_info

    def used_by(self, other: DFPattern | PatternSeq, index: int = -1) -> PatternSeq:
        """In the current PatternContext: its value is an operand of the other's, or that one."""
        return PatternSeq([self]).used_by(other, index)

    def only_used_by(self, other: DFPattern | PatternSeq, index: int = -1) -> PatternSeq:
        """The same, and nothing else uses it."""
        return PatternSeq([self]).only_used_by(other, index)

    __xor__, __rshift__ = used_by, only_used_by

    def fork_to(self, *args: DFPattern) -> None:
        for each in args:
            self.used_by(each)


class PatternSeq:
    """Patterns of which each is used by the next."""

    def __init__(self, patterns: Sequence[DFPattern], only_use: bool = False) -> None:
        self.patterns = list(expect_each(DFPattern, patterns, "the patterns"))
        for pair in zip(self.patterns, self.patterns[1:], strict=False):
            _context()._add_use(*pair, -1, only_use)

    def __getitem__(self, index: int) -> DFPattern:
        return self.patterns[index]

    def used_by(self, other: DFPattern | PatternSeq, index: int = -1) -> PatternSeq:
        return self._followed_by(other, index, False)

    def only_used_by(self, other: DFPattern | PatternSeq, index: int = -1) -> PatternSeq:
        return self._followed_by(other, index, True)

    __xor__, __rshift__ = used_by, only_used_by

    def _followed_by(self, other: DFPattern | PatternSeq, index: int, is_only: bool) -> PatternSeq:
        following = other if isinstance(other, PatternSeq) else PatternSeq([other])
        _context()._add_use(self[-1], following[0], index, is_only)
        joined = PatternSeq([])
        joined.patterns = self.patterns + following.patterns
        return joined


def _context() -> PatternContext:
    if (context := PatternContext.current()) is None:
        raise InvalidInputError("a pattern's uses can be given only in `with PatternContext():`")
    return context


def value_of(expr: Any, values: Values) -> Any:
    """What a variable, or a field of a known tuple, stands for."""
    while isinstance(expr, Var) and expr in values:
        expr = values[expr]
    if isinstance(expr, TupleGetItem):
        if isinstance(whole := value_of(expr.tuple_value, values), Tuple):
            return value_of(whole[expr.index], values)
    return expr


def match_each(
    patterns: Sequence[DFPattern], exprs: Sequence[Expr], values: Values, found: Found
) -> Iterator[Found]:
    if len(patterns) != len(exprs):
        return
    if not patterns:
        yield found
        return
    for first in patterns[0]._matches(exprs[0], values, found):
        yield from match_each(patterns[1:], exprs[1:], values, first)


def are_same_sizes(wanted: Sequence[Any], sizes: Sequence[Any] | None) -> bool:
    if sizes is None or len(sizes) != len(wanted):
        return False
    return all(each == 0 for each in map(difference, wanted, sizes))


class CallPattern(DFPattern):
    """With `varg_default_wildcard`, any arguments may follow. Sums and products commute."""

    def __init__(
        self,
        op: DFPattern,
        args: Sequence[DFPattern] | None,
        varg_default_wildcard: bool = False,
        add_constraint: bool = True,
    ) -> None:
        self.op = expect(DFPattern, op, "what is called")
        self.args = expect_each(DFPattern, args or (), "the arguments")
        self.varg_default_wildcard = varg_default_wildcard or args is None
        if add_constraint and (context := PatternContext.current()):
            for index, each in enumerate(self.args):
                context._add_use(each, self, index, False)

    def _ways(self, expr: Any, values: Values, found: Found) -> Iterator[Found]:
        if not isinstance(call := value_of(expr, values), Call):
            return
        commutes = getattr(call.op, "name", "") in ("relax.add", "relax.multiply")
        for args in [call.args, call.args[::-1]][: 1 + commutes]:
            given = args[: len(self.args)] if self.varg_default_wildcard else args
            yield from match_each([self.op, *self.args], [call.op, *given], values, found)


@dataclass(eq=False)
class OrPattern(DFPattern):
    left: DFPattern
    right: DFPattern

    def _ways(self, expr: Any, values: Values, found: Found) -> Iterator[Found]:
        for each in (self.left, self.right):
            yield from each._matches(expr, values, found)


@dataclass(eq=False)
class AndPattern(DFPattern):
    left: DFPattern
    right: DFPattern

    def _ways(self, expr: Any, values: Values, found: Found) -> Iterator[Found]:
        return match_each([self.left, self.right], [expr, expr], values, found)


@dataclass(eq=False)
class NotPattern(DFPattern):
    reject: DFPattern

    def _ways(self, expr: Any, values: Values, found: Found) -> Iterator[Found]:
        if next(self.reject._matches(expr, values, found), None) is None:
            yield found


@dataclass(eq=False)
class _Narrowed(DFPattern):
    pattern: DFPattern

    def _ways(self, expr: Any, values: Values, found: Found) -> Iterator[Found]:
        if self._accepts(value_of(expr, values)):
            yield from self.pattern._matches(expr, values, found)


@dataclass(eq=False)
class AttrPattern(_Narrowed):
    attrs: Mapping[str, Any]

    def _accepts(self, value: Any) -> bool:
        own = getattr(value, "attrs", {})
        return all(key in own and ir.structural_equal(x, own[key]) for key, x in self.attrs.items())


@dataclass(eq=False)
class DataTypePattern(_Narrowed):
    dtype: str

    def _accepts(self, value: Any) -> bool:
        return getattr(value.struct_info, "dtype", None) == self.dtype


@dataclass(eq=False)
class ShapePattern(_Narrowed):
    shape: Sequence[Any]

    def _accepts(self, value: Any) -> bool:
        return are_same_sizes(self.shape, getattr(value.struct_info, "_dimensions", None))


@dataclass(eq=False)
class StructInfoPattern(_Narrowed):
    struct_info: StructInfo

    def _accepts(self, value: Any) -> bool:
        return self.struct_info.is_base_of(value.struct_info)
