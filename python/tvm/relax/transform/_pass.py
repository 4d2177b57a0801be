"""Makes a pass of a rewrite, whether a user's or our own."""

from collections.abc import Callable, Iterable
from typing import Any

from tvm.error import InvalidInputError
from tvm.ir import GlobalVar, IRModule
from tvm.relax._expr import DataflowVar, Expr, Var
from tvm.relax._function import BindingBlock, DataflowBlock, Function, SeqExpr
from tvm.relax._rewriting import map_sequences
from tvm.relax._substitution import substitute
from tvm.relax._walk import functions_named_in
from tvm.relax.block_builder import BlockBuilder
from tvm.transform import ModulePass, Pass, PassContext, PassInfo
from tvm.transform._pass import CallbackPass, EachFunctionPass


class FunctionPass(EachFunctionPass):
    """What `function_pass` makes."""

    def _kind(self) -> type:
        return Function


class DataflowBlockPass(CallbackPass):
    """What `dataflowblock_pass` makes."""

    _method = "transform_dataflowblock"

    def _transform(self, mod: IRModule, context: PassContext) -> IRModule:
        def rewritten(sequence: SeqExpr) -> SeqExpr:
            blocks: list[BindingBlock] = []
            outputs: dict[Var, Expr] = {}
            for block in sequence.blocks:
                new = substitute(block, outputs, {})
                if isinstance(block, DataflowBlock):
                    new = self._callback(new, mod, context)
                outputs |= self._new_outputs(block, new)
                blocks.append(new)
            return sequence._with(blocks=blocks, body=substitute(sequence.body, outputs, {}))

        result = mod.clone()
        for name, function in relax_functions(mod):
            result[name] = map_sequences(function, rewritten)
        return result

    def _new_outputs(self, old: BindingBlock, new: Any) -> dict[Var, Expr]:
        """One that was made anew is found by its name."""
        if not isinstance(new, type(old)):
            raise InvalidInputError(
                f"the pass {self.info.name} must return a DataflowBlock, not a {type(new).__name__}"
            )
        ours, theirs = (
            [each.var for each in block.bindings if not isinstance(each.var, DataflowVar)]
            for block in (old, new)
        )
        replaced: dict[Var, Expr] = {}
        fresh = [variable for variable in theirs if variable not in ours]
        for variable in (each for each in ours if each not in theirs):
            namesake = next((x for x in fresh if x.name_hint == variable.name_hint), None)
            if namesake is None:
                raise InvalidInputError(
                    f'the pass {self.info.name} removed the output "{variable.name_hint}"'
                )
            fresh.remove(namesake)
            replaced[variable] = namesake
        return replaced


def function_pass(
    pass_func: Any = None,
    opt_level: int | None = None,
    name: str | None = None,
    required: Iterable[str] | None = None,
    traceable: bool = False,
) -> Any:
    """Makes a pass of `(func, mod, context) -> func`, or of a class with `transform_function`."""
    return FunctionPass._decorate(pass_func, opt_level, name, required, traceable)


def dataflowblock_pass(
    pass_func: Any = None,
    opt_level: int | None = None,
    name: str | None = None,
    required: Iterable[str] | None = None,
    traceable: bool = False,
) -> Any:
    """The same of `(block, mod, context) -> block`, or of `transform_dataflowblock`."""
    return DataflowBlockPass._decorate(pass_func, opt_level, name, required, traceable)


def relax_functions(
    mod: IRModule, only: str | Iterable[str] | None = None
) -> list[tuple[GlobalVar, Function]]:
    names = [only] if isinstance(only, str) else list(only or ())
    for name in names:
        if not isinstance(mod[name], Function):
            kind = type(mod[name]).__name__
            raise InvalidInputError(f'"{name}" is a {kind}, not a Relax function')
    functions = [(name, f) for name, f in mod.functions_items() if isinstance(f, Function)]
    return [(name, f) for name, f in functions if not names or name in names]


def rewriting_pass(
    name: str,
    rewrite: Callable[[Function, BlockBuilder], Function],
    opt_level: int = 0,
    func_name: str | Iterable[str] | None = None,
) -> Pass:
    """Rewrites each function, or some, from normal form. The builder takes any new functions."""

    def run(mod: IRModule, context: PassContext) -> IRModule:
        builder = BlockBuilder(mod)
        for key, function in relax_functions(mod, func_name):
            rewritten = rewrite(builder.normalize(function), builder)
            builder.update_func(key, builder.normalize(rewritten))
        return without_orphans(builder.get(), mod)

    return ModulePass(PassInfo(opt_level, name), run)


def without_orphans(mod: IRModule, original: IRModule) -> IRModule:
    """A private function goes with its last call, since it would be compiled on its own."""
    called = functions_named_in(*original.functions.values())
    return reachable_part(mod, original.functions.keys() - called)


def reachable_part(mod: IRModule, roots: Iterable[str]) -> IRModule:
    """The public functions, the roots, and what those call."""
    pending = [*roots, *(name for name, f in mod.functions_items() if "global_symbol" in f.attrs)]
    kept = {}
    while pending:
        if (name := pending.pop()) not in kept:
            kept[name] = mod[name]
            pending += functions_named_in(mod[name])
    return IRModule(kept, mod.attrs)
