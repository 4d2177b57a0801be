"""Passes that change the parameters of functions, and the sizes in them."""

from collections.abc import Mapping
from typing import Any

from tvm.error import InvalidInputError
from tvm.ir import IRModule
from tvm.relax._expr import Tuple, Var
from tvm.relax._function import BindingBlock, Function, VarBinding
from tvm.relax._inference import size_variables
from tvm.relax.block_builder import BlockBuilder
from tvm.relax.transform._pass import relax_functions, rewriting_pass
from tvm.transform import ModulePass, Pass, PassContext, PassInfo


def BindParams(func_name: str, params: Mapping[Any, Any]) -> Pass:
    """Makes constants of some of a function's parameters, given by name or as variables."""

    def bind(mod: IRModule, context: PassContext) -> IRModule:
        for name, function in relax_functions(mod, func_name):
            mod[name] = function.bind_params(params)
        return mod

    return ModulePass(PassInfo(0, "BindParams"), bind)


def BindSymbolicVars(binding_map: Mapping[Any, Any], func_name: str | None = None) -> Pass:
    """Gives values to sizes, by name or as variables, in one function or wherever they occur."""

    def bind(mod: IRModule, context: PassContext) -> IRModule:
        unused = dict(binding_map)
        for name, function in relax_functions(mod, func_name):
            sizes = size_variables(*function.params)
            keys = {*sizes, *(size.name for size in sizes)}
            if own := {key: value for key, value in binding_map.items() if key in keys}:
                mod[name] = function.bind_symbolic_vars(own)
                unused = {key: value for key, value in unused.items() if key not in own}
        if unused:
            raise InvalidInputError(f'no parameter has the size "{next(iter(unused))}"')
        return mod

    return ModulePass(PassInfo(1, "BindSymbolicVars"), bind)


def BundleModelParams(param_tuple_name: str | None = None) -> Pass:
    """Makes one tuple of the weights, which are the parameters after the first "num_input"."""

    def bundled(function: Function, builder: BlockBuilder) -> Function:
        if "num_input" not in function.attrs:
            return function
        count, body = int(function.attrs["num_input"]), function.body
        weights = function.params[count:]
        bundle = Var(param_tuple_name or "model_params", Tuple(weights).struct_info)
        unpacking = BindingBlock(list(map(VarBinding, weights, bundle)))
        blocks = [unpacking, *body.blocks]
        params = [*function.params[:count], bundle]
        return function._with(params=params, body=body._with(blocks=blocks))

    return rewriting_pass("BundleModelParams", bundled)
