"""Makes one kernel of each group that FuseOps made."""

from collections.abc import Sequence
from typing import Any

from tvm import tir
from tvm.ir import GlobalVar, IRModule
from tvm.relax._expr import Call, Expr, Var
from tvm.relax._function import Function, VarBinding
from tvm.relax._rewriting import map_values
from tvm.relax._source_operators import SourceOperators, fitted_sizes
from tvm.relax._substitution import substitute
from tvm.relax._walk import functions_named_in, post_order
from tvm.relax.block_builder import BlockBuilder
from tvm.relax.transform._fuse_ops import PRIMITIVE
from tvm.relax.transform._kernel_calls import KernelCalls
from tvm.relax.transform._pass import relax_functions, without_orphans
from tvm.relax.transform._patterns import is_scheduled
from tvm.transform import ModulePass, Pass, PassContext, PassInfo


def FuseTIR() -> Pass:
    """Makes a kernel of each private "Primitive" function, unless it calls a scheduled one."""
    return ModulePass(PassInfo(0, "FuseTIR"), _fused)


def _fused(mod: IRModule, context: PassContext) -> IRModule:
    normalizer, sources = BlockBuilder(mod), SourceOperators(mod)
    for name, function in relax_functions(mod):
        mod[name] = normalizer.normalize(function)
    groups = _fusable_functions(mod)
    # Without the groups, so that each kernel can have the name of its own.
    rest = IRModule({name: f for name, f in mod.functions_items() if name not in groups}, mod.attrs)
    builder = BlockBuilder(rest)
    kernel_calls = KernelCalls(builder)

    def kernel_call(call: Expr) -> Expr | None:
        if not isinstance(call, Call) or call.op not in groups:
            return None
        name, group = call.op.name_hint, mod[call.op]
        expr = _inlined(group, call.args, sources)
        made = None if expr is None else kernel_calls.of(expr, name)
        return made or call._with(op=builder.add_func(group, name))

    for name, function in relax_functions(rest):
        builder.update_func(name, builder.normalize(map_values(function, kernel_call)))
    return without_orphans(builder.get(), mod)


def _fusable_functions(mod: IRModule) -> set[GlobalVar]:
    """Beside scheduled loops, a kernel's other loops would run just as they are written."""
    callees: set[GlobalVar] = set()
    values: set[GlobalVar] = set()
    for node in post_order(*mod.functions.values()):
        parts = node._parts()
        if isinstance(node, Call) and isinstance(node.op, GlobalVar):
            callees.add(parts.pop(0))
        values.update(part for part in parts if isinstance(part, GlobalVar))

    def is_fusable(function: Any) -> bool:
        if not function.attrs.get(PRIMITIVE) or "global_symbol" in function.attrs:
            return False
        kernels = (mod[name] for name in functions_named_in(function))
        return all(isinstance(each, tir.PrimFunc) and not is_scheduled(each) for each in kernels)

    return {name for name in callees - values if is_fusable(mod[name])}


def _inlined(function: Function, arguments: Sequence[Expr], sources: SourceOperators) -> Any:
    """The function's result as one nested expression of the arguments."""
    sizes = fitted_sizes(*([x.struct_info for x in each] for each in (function.params, arguments)))
    bindings = function.body._bindings
    if sizes is None or not function.is_pure or not all(type(x) is VarBinding for x in bindings):
        return None
    values: dict[Var, Expr] = dict(zip(function.params, arguments, strict=True))
    for binding in bindings:
        value = sources.of_call(binding.value) or binding.value
        values[binding.var] = substitute(value, values, sizes)
    return substitute(function.body.body, values, sizes)
