"""Passes over each Relay function, and the one that infers types."""

from collections.abc import Callable, Iterable
from typing import Any

import tvm
from tvm.compat._relay.expr import Function, GlobalVar, as_expr
from tvm.compat._relay.translation import translate
from tvm.compat._relay.traversal import in_order
from tvm.transform import Pass, PassContext, PassInfo, module_pass
from tvm.transform._pass import EachFunctionPass


class _BuiltInPass(EachFunctionPass):
    """It leaves an imported model to the compiler, which simplifies that as it builds it."""

    def _kind(self) -> type:
        return Function


class FunctionPass(_BuiltInPass):
    """What `function_pass` makes."""

    def _transform(self, mod: tvm.IRModule, context: PassContext) -> tvm.IRModule:
        for function in mod.functions.values():
            if not isinstance(function, tvm.tir.PrimFunc):
                as_expr("transform.function_pass", function)
        return super()._transform(mod, context)


def function_pass(
    pass_func: Any = None,
    opt_level: int | None = None,
    name: str | None = None,
    required: Iterable[str] | None = None,
) -> Any:
    """Makes a pass of `(function, mod, context) -> function`, or of a `transform_function`.

    It need not require "InferType": a type is inferred when it is asked for.
    """
    if isinstance(required, list | tuple):
        required = [each for each in required if each != "InferType"]
    return FunctionPass._decorate(pass_func, opt_level, name, required, False)


def built_in(name: str, opt_level: int, rewrite: Callable[[Function], Function]) -> Pass:
    return _BuiltInPass(PassInfo(opt_level, name), lambda function, *_: rewrite(function))


def names_called_by(function: Any) -> set[str]:
    exprs = in_order(function) if isinstance(function, Function) else ()
    return {each for each in exprs if isinstance(each, GlobalVar)}


def InferType() -> Pass:
    """Checks each function's types, and gives it a `ret_type`."""

    def infer(mod: tvm.IRModule, context: PassContext) -> tvm.IRModule:
        functions = {name: f for name, f in mod.functions_items() if isinstance(f, Function)}
        called = set().union(*(names_called_by(f) - {name} for name, f in functions.items()))
        # One that is called may take its types from its callers.
        for name, function in sorted(functions.items(), key=lambda item: item[0] in called):
            if name not in called or function._type is None:
                translate(function, mod=mod)
            if name not in called or all(each.type_annotation for each in function.params):
                mod[name] = _with_result_type(function)
        return mod

    inferring: Pass = module_pass(infer, opt_level=0, name="InferType")
    return inferring


def _with_result_type(function: Function) -> Function:
    ret_type = function.ret_type or function.body._type
    typed = Function(function.params, function.body, ret_type, None, function.attrs)
    typed._type = function._type
    return typed
