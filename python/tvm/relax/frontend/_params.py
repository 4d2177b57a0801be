"""The weights that an importer keeps beside a function whose inputs they are."""

from tvm.ir import IRModule
from tvm.runtime import Tensor


def detach_params(mod: IRModule) -> tuple[IRModule, dict[str, list[Tensor]]]:
    """Splits a module that was imported with `keep_params_in_input=True` from its weights.

    Gives the module without them, and for each function the tensors to pass after its own inputs.
    """
    # Relax itself is written in the importers' shared lowerings.
    from tvm.relax._function import Function
    from tvm.relax._imported import ImportedFunction

    detached, params = mod.clone(), {}
    for name, function in mod.functions_items():
        if isinstance(function, ImportedFunction):
            weights = [weight.to_tensor() for weight in function._graph.weights]
            if weights:
                detached[name] = ImportedFunction(function._graph.without_weights(), len(weights))
        elif isinstance(function, Function):
            weights = list(function.attrs.get("params", ()))
            detached[name] = function.without_attr("params")
        else:
            continue
        if weights:
            params[name.name_hint] = weights
    return detached, params
