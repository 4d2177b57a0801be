"""The weights that an importer keeps beside a function whose inputs they are."""

from tvm._compiler import GraphFunction
from tvm.ir import IRModule
from tvm.runtime import Tensor


def detach_params(mod: IRModule) -> tuple[IRModule, dict[str, list[Tensor]]]:
    """Splits a module that was imported with `keep_params_in_input=True` from its weights.

    Gives the module without them, and for each function the tensors to pass after its own inputs.
    """
    functions = mod.functions
    params = {}
    for name, function in functions.items():
        if isinstance(function, GraphFunction):
            functions[name], weights = function._detach_weights()
            if weights:
                params[name] = weights
    return IRModule(functions), params
