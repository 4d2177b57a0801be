"""From a module and its weights to what `tvm.compile` takes. An imported model is Relax already."""

from collections.abc import Mapping
from typing import Any

import tvm
from tvm.compat._relay import ty
from tvm.compat._relay.expr import Function, Var
from tvm.compat._relay.translation import translate
from tvm.error import InvalidInputError

Params = Mapping[str, Any] | None


def as_relax(mod: Any, params: Params, types: Mapping[Var, ty.Type] | None = None) -> tvm.IRModule:
    """Its "main", with those of `params` that it takes as constants."""
    if not isinstance(mod, tvm.IRModule):
        mod = tvm.IRModule.from_expr(mod)
    main = mod["main"]
    values = bound_by_name(main, params)
    if isinstance(main, Function):
        return translate(main, {**(types or {}), **values}, mod)
    if values:
        mod = mod.clone()
        mod["main"] = main.bind_params(values)
    return mod


def bound_by_name(function: Any, params: Params) -> dict[Any, Any]:
    """The value of each of the function's parameters that has one."""
    if not params:
        return {}
    values = {each: params[each.name_hint] for each in function.params if each.name_hint in params}
    names = [each.name_hint for each in values]
    if len(set(names)) < len(names):
        raise InvalidInputError(f'several parameters are called "{max(names, key=names.count)}"')
    return values
