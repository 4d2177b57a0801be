"""Replaces what patterns match, until nothing more changes."""

from __future__ import annotations

import graphlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tvm import ir
from tvm.error import InvalidInputError
from tvm.relax._expr import Call, Expr, Tuple, TupleGetItem, Var, as_expr
from tvm.relax._function import DataflowBlock, Function, If, VarBinding
from tvm.relax._rewriting import map_sequences, with_needed_outputs
from tvm.relax._substitution import substitute
from tvm.relax._walk import variables_used_by
from tvm.relax.analysis import get_var2val, remove_all_unused
from tvm.relax.block_builder import BlockBuilder
from tvm.relax.dpl._base import DFPattern
from tvm.relax.dpl._written_rule import WrittenRule
from tvm.relax.dpl.context import PatternContext
from tvm.relax.expr_functor import PyExprMutator
from tvm.relax.struct_info import expect

__all__ = ["PatternMatchingRewriter", "rewrite_bindings", "rewrite_call"]

Rewriter = Callable[[Expr, dict[DFPattern, Expr]], Any]
"""Takes a match and what each pattern in it matched. It gives the first to leave it alone."""

_MOST_ROUNDS = 100
_MOST_GROWTH = 100
"""After the first round. A rewriter that matches its own result may double the size in each."""


class PatternMatchingRewriter:
    """Called on a function or a module. In `a | b`, `a` has the first try at each value."""

    def __init__(
        self, rules: Sequence[tuple[DFPattern, Rewriter]], functions: Sequence[tuple[str, Any]] = ()
    ) -> None:
        """`functions` are those that replacements may call."""
        self._rules, self._functions = list(rules), list(functions)

    @classmethod
    def from_module(cls, mod: ir.IRModule) -> PatternMatchingRewriter:
        """Replaces what its function "pattern" computes by the body of its "replacement"."""
        rule = WrittenRule(expect(ir.IRModule, mod, "the rewriter's module"))
        named = [(name.name_hint, function) for name, function in mod.functions_items()]
        others = [each for each in named if each[0] not in ("pattern", "replacement")]
        return cls([(rule.pattern, rule.rewrite)], others)

    @classmethod
    def from_pattern(cls, pattern: DFPattern, func: Rewriter) -> PatternMatchingRewriter:
        return cls([(expect(DFPattern, pattern, "the pattern"), func)])

    def __or__(self, other: PatternMatchingRewriter) -> PatternMatchingRewriter:
        return PatternMatchingRewriter(
            self._rules + other._rules, self._functions + other._functions
        )

    def __call__(self, obj: Any) -> Any:
        if not isinstance(obj, ir.IRModule):
            if self._functions:
                raise InvalidInputError("a rewriter that brings functions needs a whole module")
            return self._rewritten(obj)
        functions = obj.functions_items()
        rewritten = {x: self._rewritten(f) if isinstance(f, Function) else f for x, f in functions}
        mod = ir.IRModule(rewritten, obj.attrs)
        if any(rewritten[name] is not function for name, function in functions):
            for name, function in self._functions:
                if name in mod and not ir.structural_equal(mod[name], function):
                    raise InvalidInputError(f'the module has another function called "{name}"')
                mod[name] = function
        return mod

    def _rewritten(self, function: Function) -> Function:
        return _settled(function, lambda each: _Round(self._rules).visit_expr(each))


def rewrite_call(pattern: DFPattern, rewriter: Rewriter, func: Function) -> Function:
    """Gives each value that matches the one that `rewriter` gives. Unused bindings then go."""
    result: Function = PatternMatchingRewriter.from_pattern(pattern, rewriter)(func)
    return result


def rewrite_bindings(
    ctx: PatternContext, rewriter: Callable[..., Mapping[Var, Expr]], func: Function
) -> Function:
    """`rewriter` takes a match and the values of the block's variables, and gives new values."""

    def of_block(block: Any) -> Any:
        if not isinstance(block, DataflowBlock):
            return block
        values = {x.var: x.value for x in block.bindings if isinstance(x, VarBinding)}
        replaced: dict[Var, Expr] = {}
        for match in ctx._matches(block):
            if not replaced.keys() & match.values():
                given = rewriter(match, values).items()
                replaced |= {x: new for x, new in given if new is not values.get(x, x)}
        if stray := [each.name_hint for each in replaced if each not in values]:
            raise InvalidInputError(f'the rewriter replaces "{stray[0]}", which is not bound here')
        return _in_order(block, replaced) if replaced else block

    return _settled(func, lambda f: map_sequences(f, lambda sequence: sequence._map(of_block)))


def _settled(original: Function, rewrite: Callable[[Function], Function]) -> Function:
    function = BlockBuilder().normalize(expect(Function, original, "what is rewritten"))
    sizes = []
    for _ in range(_MOST_ROUNDS):
        if (rewritten := rewrite(function)) is function:
            return function
        tidy = remove_all_unused(with_needed_outputs(BlockBuilder().normalize(rewritten)))
        function, previous = tidy, function
        if ir.structural_equal(function, previous):
            return function
        sizes.append(len(get_var2val(function)))
        if sizes[-1] > _MOST_GROWTH * sizes[0]:
            break
    raise InvalidInputError(
        f"the rewriter keeps changing the function, also after {len(sizes)} rounds. To leave a "
        "match alone, it must return what it was given"
    )


class _Round(PyExprMutator):
    """Tries each binding once."""

    def __init__(self, rules: Sequence[tuple[DFPattern, Rewriter]]) -> None:
        super().__init__()
        self._rules = rules
        self._variables: dict[Any, Expr] = {}
        """Matches hold values. This gives their variables back, so that none is computed again."""

    def visit_var_binding_(self, binding: Any) -> None:
        value = self._replacement(self.visit_expr(binding.value))
        variable = binding.var
        if value is not binding.value and not value.struct_info.is_base_of(variable.struct_info):
            variable = self._defined(variable, self.with_struct_info(variable, value.struct_info))
        self.builder_.emit_normalized(binding._with(var=variable, value=value))
        if isinstance(value, Call | Tuple | TupleGetItem | If | Function):
            self._variables[value] = variable

    def _replacement(self, value: Expr) -> Expr:
        if isinstance(value, Var):
            return value
        for pattern, rewriter in self._rules:
            found = pattern.extract_matched_expr(value, self.builder_._values)
            if found is not None and (new := as_expr(rewriter(value, found))) is not value:
                known: Any = {x: self._variables[x] for x in found.values() if x in self._variables}
                result: Expr = self.builder_.normalize(substitute(new, known, {}))
                return result
        return value


def _in_order(block: DataflowBlock, replaced: Mapping[Var, Expr]) -> DataflowBlock:
    """With the new values, which may use variables that were bound later."""
    pending = {x.var: x._with(value=replaced.get(x.var, x.value)) for x in block.bindings}
    needs = {x: [y for y in variables_used_by(pending[x]) if y in pending] for x in pending}
    casts: list[Var] = []
    for variable, binding in pending.items():
        # They bind sizes, which what follows them may use.
        needs[variable] += casts[-1:]
        casts += [variable] * (not isinstance(binding, VarBinding))
    try:
        order = list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError:
        raise InvalidInputError("the rewriter gives values that depend on themselves") from None
    return block._with(bindings=[pending[each] for each in order])
