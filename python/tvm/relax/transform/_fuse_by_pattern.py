"""Groups the calls that match a user's patterns into functions."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from tvm.error import UnsupportedError
from tvm.relax._expr import Call, DataflowVar, Expr, TupleGetItem, Var
from tvm.relax._function import Binding, DataflowBlock, Function, VarBinding
from tvm.relax._rewriting import map_sequences
from tvm.relax._walk import readers_in
from tvm.relax.analysis import get_var2val
from tvm.relax.block_builder import BlockBuilder
from tvm.relax.dpl import CallPattern, DFPattern, TupleGetItemPattern, TuplePattern
from tvm.relax.transform._fuse_ops import PRIMITIVE, outlined
from tvm.relax.transform._pass import rewriting_pass
from tvm.transform import Pass


@dataclass
class PatternCheckContext:
    """What a pattern's `check` is told of a match."""

    matched_expr: Expr
    annotated_expr: dict[str, Expr]
    matched_bindings: dict[Var, Expr]
    var_usages: dict[Var, list[Var]]
    value_to_bound_var: dict[Expr, Var]


@dataclass
class FusionPattern:
    """`check` may turn a match down, and `attrs_getter` gives attributes for its function."""

    name: str
    pattern: DFPattern
    annotation_patterns: Mapping[str, DFPattern] | None = None
    check: Callable[[PatternCheckContext], bool] | None = None
    attrs_getter: Callable[[dict[str, Expr]], Mapping[str, Any]] | None = None


def FuseOpsByPattern(
    patterns: Iterable[Any],
    bind_constants: bool = True,
    annotate_codegen: bool = False,
    entry_functions: Iterable[str] | None = None,
) -> Pass:
    """Moves each match in a dataflow block into a function, with the pattern's name as "Composite".

    Earlier patterns go first. A match stays if anything else uses one of its inner values.
    """
    if annotate_codegen:
        raise UnsupportedError("annotate_codegen is for offloading, which is not supported")
    wanted = [x if isinstance(x, FusionPattern) else FusionPattern(*x) for x in patterns]

    def fused(function: Function, builder: BlockBuilder) -> Function:
        if function.attrs.get(PRIMITIVE):
            return function
        for pattern in wanted:
            function = _Fuser(pattern, function, builder, bind_constants).fused()
        return function

    return rewriting_pass("FuseOpsByPattern", fused, func_name=entry_functions)


class _Fuser:
    def __init__(
        self, wanted: FusionPattern, function: Function, builder: BlockBuilder, binds: bool
    ) -> None:
        self._wanted, self._function = wanted, function
        self._builder, self._binds_constants = builder, binds
        self._values, self._readers = get_var2val(function), readers_in(function)
        self._variables = {value: variable for variable, value in self._values.items()}

    def fused(self) -> Function:
        result: Function = map_sequences(self._function, lambda each: each._map(self._block))
        return result

    def _block(self, block: Any) -> Any:
        if not isinstance(block, DataflowBlock):
            return block
        pending, done = {each.var: each for each in block.bindings}, []
        while pending:
            done.append(self._grouped(pending.popitem()[1], pending))
        return block._with(bindings=done[::-1])

    def _grouped(self, last: Binding, earlier: dict[Var, Binding]) -> Binding:
        """If a match ends with this binding, it takes the others out of `earlier`."""
        wanted = self._wanted
        if not isinstance(last, VarBinding) or not isinstance(last.value, Call | TupleGetItem):
            return last
        if (found := wanted.pattern.extract_matched_expr(last.value, self._values)) is None:
            return last
        kinds = CallPattern | TupleGetItemPattern | TuplePattern
        inner = {
            self._variables[value]
            for pattern, value in found.items()
            if isinstance(pattern, kinds) and value in self._variables
        } - {last.var}
        for variable in inner:
            is_local = isinstance(variable, DataflowVar) and variable in earlier
            if not is_local or set(self._readers[variable]) - {*inner, last.var}:
                return last
        members = [*(each for variable, each in earlier.items() if variable in inner), last]
        named = (wanted.annotation_patterns or {}).items()
        annotated = {name: found[pattern] for name, pattern in named if pattern in found}
        matched = {each.var: each.value for each in members}
        context = PatternCheckContext(
            last.value, annotated, matched, self._readers, self._variables
        )
        if wanted.check and not wanted.check(context):
            return last
        for variable in inner:
            del earlier[variable]
        extra = wanted.attrs_getter(annotated) if wanted.attrs_getter else {}
        attrs = {"Composite": wanted.name, **extra}
        return outlined(members, self._builder, attrs, self._binds_constants)
