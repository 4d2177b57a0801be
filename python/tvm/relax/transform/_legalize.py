"""Turns operators into calls of kernels."""

import warnings
from collections.abc import Callable, Iterable, Mapping

from tvm import tir
from tvm.ir import Op
from tvm.relax._expr import Call, Expr
from tvm.relax._function import Binding, Function, VarBinding
from tvm.relax._rewriting import Scope, map_bindings, with_needed_outputs
from tvm.relax.block_builder import BlockBuilder
from tvm.relax.op._kernel_calls import without_carried_kernel
from tvm.relax.transform._kernel_calls import KernelCalls
from tvm.relax.transform._pass import rewriting_pass
from tvm.transform import Pass

Legalizer = Callable[[BlockBuilder, Call], Expr]


def LegalizeOps(
    customize_legalize_map: Mapping[str, Legalizer] | None = None,
    skip_ops: Iterable[str] | None = None,
    enable_warning: bool = False,
) -> Pass:
    """Makes each operator a `call_tir` of its definition, or what the map's function gives.

    One that no kernel can compute, or whose operands have unknown shapes, stays as it is.
    """
    custom = {Op.get(name): each for name, each in (customize_legalize_map or {}).items()}
    skipped = set(map(Op.get, skip_ops or ()))

    def legalized(function: Function, builder: BlockBuilder) -> Function:
        kernel_calls = KernelCalls(builder)

        def rewrite(binding: Binding, scope: Scope, done: tuple[Op, ...] = ()) -> list[Binding]:
            call = binding.value
            if not isinstance(call, Call) or not isinstance(call.op, Op) or call.op in skipped:
                return [binding]
            if call.op in custom and call.op not in done:
                builder._begin_binding_block()
                value = builder.normalize(custom[call.op](builder, call))
                made = [*builder._end_block().bindings, VarBinding(binding.var, value)]
                return [new for each in made for new in rewrite(each, scope, (*done, call.op))]
            if not _has_definition(call):
                return [binding._with(value=without_carried_kernel(call, builder.add_func))]
            kernel_call = kernel_calls.of(call, call.op.name.rpartition(".")[2])
            if kernel_call is None and enable_warning:
                warnings.warn(f"LegalizeOps leaves {call.op.name} as it is", stacklevel=1)
            return [binding._with(value=kernel_call or call)]

        result = map_bindings(function, rewrite)
        return with_needed_outputs(result) if custom else result

    return rewriting_pass("LegalizeOps", legalized)


def _has_definition(call: Call) -> bool:
    """One that carries a PrimFunc is a kernel's call already."""
    carries_kernel = any(isinstance(value, tir.PrimFunc) for value in call.attrs.values())
    return not call.op._definition.declares_result and not carries_kernel
