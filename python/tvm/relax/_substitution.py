"""Replacing variables, of Relax and of sizes, throughout an expression."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tvm import runtime, tir
from tvm.error import InvalidInputError
from tvm.ir._node import Node
from tvm.relax._constant import const
from tvm.relax._expr import Expr, Var, as_expr, operands_first
from tvm.relax._function import Function
from tvm.relax._inference import matched_sizes, size_variables
from tvm.relax._sizes import as_dimension, substituted


def substitute(root: Any, values: Mapping[Var, Expr], sizes: Mapping[tir.Var, Any]) -> Any:
    """A variable whose struct info changes is replaced by a new one of the same name."""
    done: dict[int, Any] = {id(variable): value for variable, value in values.items()}

    def rewritten(part: Any) -> Any:
        if isinstance(part, tir.PrimExpr):
            return substituted(part, sizes)
        if not isinstance(part, Node):
            return part
        if id(part) not in done:
            operands = operands_first(part, lambda each: id(each) in done)
            for node in operands or [part]:
                done[id(node)] = node._map(rewritten)
        return done[id(part)]

    return rewritten(root)


def bind_params(function: Function, binding_map: Mapping[Any, Any]) -> Function:
    values: dict[Var, Expr] = {}
    for key, value in binding_map.items():
        named = [(each.name_hint, each) for each in function.params]
        param = _chosen(key, named, "parameter")
        if param in values:
            raise InvalidInputError(f'the parameter "{param.name_hint}" is given twice')
        is_array = isinstance(value, np.ndarray | np.generic | runtime.Tensor)
        values[param] = const(value) if is_array else as_expr(value)
    infos = [param.struct_info for param in values], [x.struct_info for x in values.values()]
    kept = [param for param in function.params if param not in values]
    attrs = dict(function.attrs)
    if "num_input" in attrs:
        inputs = function.params[: int(attrs["num_input"])]
        attrs["num_input"] = sum(param not in values for param in inputs)
    if "params" in attrs:
        weights = zip(function.params[-len(attrs["params"]) :], attrs["params"], strict=False)
        attrs["params"] = [tensor for param, tensor in weights if param not in values]
    result: Function = substitute(
        function._with(params=kept, attrs=attrs), values, matched_sizes(*infos)
    )
    return result


def bind_symbolic_vars(function: Function, binding_map: Mapping[Any, Any]) -> Function:
    named = [(each.name, each) for each in size_variables(*function.params)]
    sizes = {_chosen(key, named, "size"): as_dimension(x) for key, x in binding_map.items()}
    if len(sizes) != len(binding_map):
        raise InvalidInputError("a size is given twice, by its name and as a variable")
    result: Function = substitute(function, {}, sizes)
    infos = [param.struct_info for param in result.params]
    known = {*matched_sizes(infos, infos), *(each for _, each in named)}
    if unbound := [each for each in size_variables(*sizes.values()) if each not in known]:
        raise InvalidInputError(
            f"the size {unbound[0]} would have no value. It must be a parameter's whole dimension"
        )
    return result


def _chosen(key: Any, named: Sequence[tuple[str, Any]], kind: str) -> Any:
    found = [x for name, x in named if (name == key if isinstance(key, str) else x.same_as(key))]
    if len(found) != 1:
        names = ", ".join(f'"{name}"' for name, _ in named) or "none"
        raise InvalidInputError(f'the function has no single {kind} "{key}". It has {names}')
    return found[0]
