"""A rewriting rule that is written as two functions: what to find, and what to put there."""

from typing import Any

from tvm import ir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax._expr import Call, Expr, Tuple, TupleGetItem, Var
from tvm.relax._function import Function, If, VarBinding
from tvm.relax._inference import matched_sizes, size_variables, with_sizes
from tvm.relax._substitution import substitute
from tvm.relax._walk import has_effect
from tvm.relax.dpl._base import CallPattern, DFPattern, Found
from tvm.relax.dpl.pattern import ExprPattern, TupleGetItemPattern, TuplePattern, WildcardPattern


class WrittenRule:
    def __init__(self, mod: ir.IRModule) -> None:
        self._found, self._new = (_function(mod, name) for name in ("pattern", "replacement"))
        if not ir.structural_equal(_signature(self._found), _signature(self._new)):
            raise InvalidInputError("the pattern and the replacement must have the same parameters")
        self._parts: dict[Expr, DFPattern] = {}
        self._sized: list[Expr] = []
        """Leaves that can be compared only once the sizes are known."""
        result = _as_one_expression(self._found)
        if not isinstance(result, Call | TupleGetItem):
            raise UnsupportedError("the pattern must return the result of one call")
        self.pattern = self._pattern_of(result)
        if unused := [each.name_hint for each in self._found.params if each not in self._parts]:
            raise InvalidInputError(f'the pattern does not use its parameter "{unused[0]}"')
        self._result = _as_one_expression(self._new)

    def rewrite(self, value: Expr, found: Found) -> Expr:
        params = self._found.params
        arguments = [found[self._parts[each]] for each in params]
        given = [each.struct_info for each in arguments]
        try:
            sizes = matched_sizes([each.struct_info for each in params], given)
        except InvalidInputError:
            return value
        wanted = [*(each.struct_info for each in params), self._found.ret_struct_info]
        pairs = zip(wanted, [*given, value.struct_info], strict=True)
        if not all(with_sizes(ours, sizes).is_base_of(theirs) for ours, theirs in pairs):
            return value
        for leaf in self._sized:
            if not ir.structural_equal(substitute(leaf, {}, sizes), found[self._parts[leaf]]):
                return value
        own_sizes = matched_sizes([each.struct_info for each in self._new.params], given)
        values = dict(zip(self._new.params, arguments, strict=True))
        result: Expr = substitute(self._result, values, own_sizes)
        return result

    def _pattern_of(self, expr: Any) -> DFPattern:
        if expr not in self._parts:
            self._parts[expr] = self._new_pattern(expr)
        return self._parts[expr]

    def _new_pattern(self, expr: Any) -> DFPattern:
        if isinstance(expr, Call):
            callee, *args = map(self._pattern_of, [expr.op, *expr.args])
            return CallPattern(callee, args, add_constraint=False).has_attr(expr.attrs)
        if isinstance(expr, Tuple):
            return TuplePattern(list(map(self._pattern_of, expr.fields)))
        if isinstance(expr, TupleGetItem):
            return TupleGetItemPattern(self._pattern_of(expr.tuple_value), expr.index)
        if not isinstance(expr, Var) and not size_variables(expr):
            return ExprPattern(expr)
        self._sized += [expr] * (not isinstance(expr, Var))
        return WildcardPattern()


def _function(mod: ir.IRModule, name: str) -> Function:
    if name not in mod or not isinstance(function := mod[name], Function):
        raise InvalidInputError(f'a rewriter needs an @R.function called "{name}"')
    return function


def _signature(function: Function) -> Function:
    return Function(function.params, Tuple([]))


def _as_one_expression(function: Function) -> Any:
    values: dict[Var, Expr] = {}
    for binding in function.body._bindings:
        value = binding.value
        if not isinstance(binding, VarBinding) or isinstance(value, If) or has_effect(value):
            raise UnsupportedError("a rewriter's functions can have no match_cast, if or effect")
        values[binding.var] = substitute(value, values, {})
    return substitute(function.body.body, values, {})
