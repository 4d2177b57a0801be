"""Relay's passes. Building optimizes a function whatever passes it has been through."""

from tvm.compat._relay.expr import Function
from tvm.compat._relay.translation import translate
from tvm.transform import Pass, PassInfo, module_pass
from tvm.transform._pass import EachFunctionPass

__all__ = ["InferType", "module_pass"]


class _FunctionPass(EachFunctionPass):
    def _kind(self) -> type:
        return Function


def InferType() -> Pass:
    """Checks each function's types, and gives it a `ret_type`."""

    def infer(function: Function, *context: object) -> Function:
        translate(function)
        ret_type = function.body.checked_type
        return Function(function.params, function.body, ret_type, None, function.attrs)

    return _FunctionPass(PassInfo(0, "InferType"), infer)
