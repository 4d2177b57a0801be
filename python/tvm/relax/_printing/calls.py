"""Finds the function of `R`, and the arguments, that make a given call."""

import functools
import inspect
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tvm.error import TVMError
from tvm.ir import Op
from tvm.ir._node import Attrs
from tvm.relax import op
from tvm.relax._expr import Call, ExternFunc, StringImm
from tvm.relax.struct_info import FuncStructInfo, TupleStructInfo


@dataclass
class Spelling:
    name: str
    args: Sequence[Any]
    options: dict[str, Any] = field(default_factory=dict)


def spelling_of(call: Call) -> Spelling:
    """The operator's own function if that makes just this call, and otherwise `R.Call`."""
    try:
        usual = _usual_spelling(call)
        if _are_alike(_function(usual.name)(*usual.args, **usual.options), call):
            return usual
    except (TVMError, AttributeError, IndexError, TypeError):
        pass
    callee = call.op.name if isinstance(call.op, Op) else call.op
    options = {"attrs": call.attrs, "sinfo_args": list(call.sinfo_args)}
    return Spelling("Call", [callee, list(call.args)], {k: v for k, v in options.items() if v})


def _function(name: str) -> Any:
    return functools.reduce(getattr, name.split("."), op)


def _usual_spelling(call: Call) -> Spelling:
    args, declared = list(map(_plain, call.args)), _one_or_list(call.sinfo_args)
    returned = {"sinfo_args": declared} if call.sinfo_args else {}
    if isinstance(call.op, ExternFunc):
        return Spelling("call_packed", [_plain(call.op), *args], returned)
    match name := call.op.name.removeprefix("relax."):
        case "call_pure_packed":
            return Spelling(name, args, returned)
        case "call_tir" | "call_tir_inplace" | "call_dps_packed":
            if isinstance(declared, TupleStructInfo) and len(declared.fields) > 1:
                declared = list(declared.fields)
            sizes = dict(zip(["tir_vars"], args[2:], strict=False))
            return Spelling(name, args[:2], {**call.attrs, "out_sinfo": declared, **sizes})
        case "print":
            return Spelling(name, args[1:], {"format": args[0]})
        case "assert_op":
            return Spelling(name, [args[0], args[2:]], {"format": args[1]})
    parameters = inspect.signature(_function(name)).parameters
    changed = {
        key: value
        for key, value in call.attrs.items()
        if key not in parameters or repr(parameters[key].default) != repr(value)
    }
    return Spelling(name, args, changed)


def _plain(expr: Any) -> Any:
    if isinstance(expr, ExternFunc) and expr.struct_info == FuncStructInfo.opaque_func():
        return expr.global_symbol
    return expr.value if isinstance(expr, StringImm) else expr


def _one_or_list(items: Sequence[Any]) -> Any:
    return items[0] if len(items) == 1 else list(items)


def _are_alike(a: Call, b: Call) -> bool:
    """The operands are the same objects, so no constant has to be read."""

    def is_same(x: Any, y: Any) -> bool:
        return x is y or (isinstance(x, ExternFunc | StringImm) and x._structural_equal(y))

    def described(attrs: Attrs) -> str:
        return repr(sorted(attrs.items()))

    return (
        len(a.args) == len(b.args)
        and all(map(is_same, (a.op, *a.args), (b.op, *b.args)))
        and described(a.attrs) == described(b.attrs)
        and a.sinfo_args == b.sinfo_args
    )
