"""`tvm.ir.register_intrin_lowering`: a user's own code for an intrinsic, on one kind of target."""

import enum
from collections.abc import Callable
from typing import Any

import tvm
from tvm.driver._compile import as_module
from tvm.error import InvalidInputError, UnsupportedError

Rule = Callable[[Any], Any]

#: By the kind of target and the intrinsic's name, and then by level.
_rules: dict[tuple[str, str], dict[int, Rule]] = {}
#: The intrinsics that users have added, and whether each is free of effects.
_added: dict[str, bool] = {}


class CallEffectKind(enum.IntEnum):
    """What a call may do besides giving a value."""

    ExprAnnotation, Pure, ReadState, UpdateState = range(4)
    Opaque = UpdateState


def _main_spelling(name: str) -> str:
    return name.replace("tirx.", "tir.", 1)


def register_op_attr(op_name: str, attr_key: str, value: Any = None, level: int = 10) -> Any:
    """Adds an intrinsic for `tir.call_intrin`, whose "TCallEffectKind" is `value`."""
    if attr_key != "TCallEffectKind":
        raise UnsupportedError(f'register_op_attr takes only "TCallEffectKind", not "{attr_key}"')
    _added[_main_spelling(op_name)] = CallEffectKind(int(value)) <= CallEffectKind.Pure
    return value


def register_intrin_lowering(
    op_name: str, target: str, *, f: Rule | None = None, level: int = 10
) -> Any:
    """`f(call)` gives what to compute in the call's place. Without `f`, it is a decorator."""
    name = _main_spelling(op_name)
    if name not in _added and name.removeprefix("tir.") not in tvm._compiler.intrinsic_names():
        raise UnsupportedError(
            f'"{op_name}" is no intrinsic here: it is unknown, or a formula. Add one of your own '
            "with register_op_attr"
        )

    def register(rule: Rule) -> Rule:
        _rules.setdefault((target, name), {})[level] = rule
        return rule

    return register if f is None else register(f)


def call_intrin(
    ours: Callable[..., Any], dtype: Any, func_name: str, *args: Any, span: object = None
) -> Any:
    """Until it is lowered, an added intrinsic is a C function of its name, which none can have."""
    name = _main_spelling(str(func_name))
    if name not in _added:
        return ours(dtype, func_name, *args)
    return (tvm.tir.call_pure_extern if _added[name] else tvm.tir.call_extern)(dtype, name, *args)


def compile_with_rules(
    ours: Callable[..., Any], mod: Any, target: Any = None, *args: Any, **options: Any
) -> Any:
    if _rules or _added:
        kind = tvm.target.Target(target or tvm.target.Target.current() or "llvm").kind.name
        mod = as_module(mod)
        functions = {
            name: _lowered(each, kind) if isinstance(each, tvm.tir.PrimFunc) else each
            for name, each in mod.functions.items()
        }
        mod = tvm.IRModule(functions, mod.attrs)
    return ours(mod, target, *args, **options)


def _lowered(func: Any, kind: str) -> Any:
    def lower(call: Any) -> Any:
        name = getattr(call.args[0], "value", "") if "extern" in call.op else call.op.name
        levels = _rules.get((kind, name)) or _rules.get(("default", name)) or {}
        shown = _AddedCall(call) if name in _added else call
        result = levels[max(levels)](shown) if levels else shown
        if result is shown and name in _added:
            raise InvalidInputError(f'no rule of register_intrin_lowering takes "{name}" on {kind}')
        return result

    body = tvm.tir.stmt_functor.ir_transform(func.body, None, lower, ["tir.Call"])
    return func if body.same_as(func.body) else func.with_body(body)


class _AddedCall:
    """A call of an added intrinsic, as its rule sees it."""

    def __init__(self, call: Any) -> None:
        name, *self.args = call.args
        self.dtype, self.op = call.dtype, tvm.ir.Op.get(name.value)
