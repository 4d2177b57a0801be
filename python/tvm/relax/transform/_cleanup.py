"""Passes that tidy a function's bindings."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

from tvm import tir
from tvm.ir import IRModule
from tvm.ir._node import Attrs, Node
from tvm.relax._constant import Constant
from tvm.relax._expr import Call, Expr, Tuple, TupleGetItem, Var
from tvm.relax._function import Binding, Function, MatchCast, SeqExpr
from tvm.relax._inference import size_variables
from tvm.relax._rewriting import Scope, replace_variables
from tvm.relax._sizes import variables_of
from tvm.relax._walk import has_effect
from tvm.relax.analysis import remove_all_unused
from tvm.relax.block_builder import BlockBuilder
from tvm.relax.transform._pass import reachable_part, relax_functions, rewriting_pass
from tvm.transform import ModulePass, Pass, PassContext, PassInfo

_MOST_COMPARED_ELEMENTS = 1024
"""A larger constant may not be computed yet, and equals only itself."""


def Normalize() -> Pass:
    """Gives each nested call, field, conditional and function a variable of its own."""
    return rewriting_pass("Normalize", lambda function, builder: function, opt_level=1)


def DeadCodeElimination(entry_functions: Iterable[str] | None = None) -> Pass:
    """Removes unused bindings, and then the private functions that no entry reaches.

    The entries are the public functions and `entry_functions`, which by default is "main".
    """

    def eliminate(mod: IRModule, context: PassContext) -> IRModule:
        builder = BlockBuilder(mod)
        for name, function in relax_functions(mod):
            mod[name] = remove_all_unused(builder.normalize(function))
        default = ["main"] if "main" in mod else []
        return reachable_part(mod, default if entry_functions is None else entry_functions)

    return ModulePass(PassInfo(1, "DeadCodeElimination"), eliminate)


def CanonicalizeBindings() -> Pass:
    """Removes the variables that only rename an operand, and the outputs that nothing needs."""
    return rewriting_pass("CanonicalizeBindings", lambda f, builder: canonicalized(f), opt_level=1)


def canonicalized(function: Function) -> Function:
    known_sizes = set(size_variables(*function.params))

    def operand_of(binding: Binding, scope: Scope) -> Expr | None:
        value = binding.value
        if isinstance(value, TupleGetItem) and isinstance(value.tuple_value, Tuple):
            value = value.tuple_value[value.index]
        if not isinstance(value, Var | Constant | Tuple):
            return None
        claims = [binding.var.struct_info]
        if isinstance(binding, MatchCast):
            claims.append(binding.struct_info)
            if not known_sizes.issuperset(size_variables(binding.struct_info)):
                return None
        return value if all(each.is_base_of(value.struct_info) for each in claims) else None

    return replace_variables(function, operand_of)


def EliminateCommonSubexpr(call_only: bool = False) -> Pass:
    """Computes a repeated value once, unless it has effects."""

    def eliminate(function: Function, builder: BlockBuilder) -> Function:
        earlier: dict[tuple[SeqExpr, Hashable], Var] = {}

        def first_of(binding: Binding, scope: Scope) -> Expr | None:
            if isinstance(binding, MatchCast) or has_effect(binding.value):
                return None
            if call_only and not isinstance(binding.value, Call):
                return None
            key = _key((binding.value, binding.var.struct_info))
            found = next((earlier[each, key] for each in scope if (each, key) in earlier), None)
            if found is None:
                earlier[scope[-1], key] = binding.var
            return found

        return replace_variables(function, first_of)

    return rewriting_pass("EliminateCommonSubexpr", eliminate, opt_level=1)


def _key(part: Any) -> Hashable:
    """Two are equal only if the parts compute the same from the same variables."""
    match part:
        case Var():
            return part
        case Constant():
            shape = tuple(map(int, part.struct_info.shape))
            if math.prod(shape) > _MOST_COMPARED_ELEMENTS:
                return Constant, part._value.identity
            return part.struct_info.dtype, shape, part.data.numpy().tobytes()
        case Node():
            return type(part).__name__, _key(tuple(part._saved_fields().values()))
        case Attrs():
            return _key(tuple(sorted(part.items())))
        case tuple():
            return tuple(map(_key, part))
        case tir.PrimExpr():
            return repr(part), *map(hash, variables_of([part]))
        case str() | int() | float() | None:
            return repr(part)
    return object()
