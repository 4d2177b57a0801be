"""Passes, their sequences, and the making of one from a user's function or class."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import tvm
from tvm.error import InvalidInputError
from tvm.transform._context import PassContext


@dataclass(frozen=True)
class PassInfo:
    """A pass's name, the least `opt_level` at which a Sequential runs it, and what runs first."""

    opt_level: int
    name: str
    required: Sequence[str] = ()
    traceable: bool = False


class Pass:
    """Takes an IRModule and gives another. The one that it takes stays as it is."""

    def __init__(self, info: PassInfo) -> None:
        self.info = info

    def __call__(self, mod: tvm.IRModule) -> tvm.IRModule:
        info, context = self.info, PassContext.current()
        if not isinstance(mod, tvm.IRModule):
            raise InvalidInputError(
                f"the pass {info.name} takes an IRModule, not a {type(mod).__name__}"
            )
        if info.name not in context.required_pass:
            # Every instrument is asked, even after one has declined.
            if not all([each.should_run(mod, info) for each in context.instruments]):
                return mod
        for instrument in context.instruments:
            instrument.run_before_pass(mod, info)
        result = self._transform(mod.clone(), context)
        if not isinstance(result, tvm.IRModule):
            raise InvalidInputError(
                f"the pass {info.name} must return an IRModule, not a {type(result).__name__}"
            )
        for instrument in context.instruments:
            instrument.run_after_pass(result, info)
        return result

    def __repr__(self) -> str:
        return f"<pass {self.info.name}, at opt_level {self.info.opt_level}>"

    def _transform(self, mod: tvm.IRModule, context: PassContext) -> tvm.IRModule:
        """It may change `mod`, which is a copy."""
        raise NotImplementedError


class CallbackPass(Pass):
    """A pass whose work a callback does. Each subclass says what the callback is given."""

    _method: str
    """The callback's name, where it is a method of a user's class."""

    def __init__(self, info: PassInfo, callback: Callable[..., Any]) -> None:
        super().__init__(info)
        self._callback = callback

    @classmethod
    def _decorate(
        cls,
        pass_func: Any,
        opt_level: int | None,
        name: str | None,
        required: Iterable[str] | None,
        traceable: bool,
    ) -> Any:
        """A function becomes a pass, and a class becomes a class of passes."""
        if not isinstance(opt_level, int):
            raise InvalidInputError(f"a pass needs an integer opt_level, not {opt_level!r}")
        if isinstance(required, str):
            raise InvalidInputError(f"required must be a list of names, not {required!r}")
        if pass_func is None:
            return lambda decorated: cls._decorate(decorated, opt_level, name, required, traceable)
        if not callable(pass_func):
            raise InvalidInputError(f"a pass is made of a function or a class, not {pass_func!r}")
        name = name or getattr(pass_func, "__name__", type(pass_func).__name__)
        info = PassInfo(opt_level, str(name), tuple(required or ()), traceable)
        if isinstance(pass_func, type):
            return cls._class_of_passes(pass_func, info)
        return cls(info, pass_func)

    @classmethod
    def _class_of_passes(cls, users_class: type, info: PassInfo) -> type:
        """Each pass holds an instance of the user's class, and shows its attributes."""
        if not hasattr(users_class, cls._method):
            raise InvalidInputError(f"the pass {info.name} needs a method {cls._method}")

        def initialize(self: Any, *args: Any, **kwargs: Any) -> None:
            self._instance = users_class(*args, **kwargs)
            cls.__init__(self, info, getattr(self._instance, cls._method))

        def forward(self: Any, name: str) -> Any:
            return getattr(object.__getattribute__(self, "_instance"), name)

        made = type(users_class.__name__, (cls,), {"__init__": initialize, "__getattr__": forward})
        functools.update_wrapper(made, users_class, updated=())
        return made


class ModulePass(CallbackPass):
    """What `module_pass` makes."""

    _method = "transform_module"

    def _transform(self, mod: tvm.IRModule, context: PassContext) -> Any:
        return self._callback(mod, context)


class EachFunctionPass(CallbackPass):
    """Replaces each function of one kind by `callback(function, mod, context)`. None removes it."""

    _method = "transform_function"

    def _kind(self) -> type:
        raise NotImplementedError

    def _transform(self, mod: tvm.IRModule, context: PassContext) -> tvm.IRModule:
        result, kind = mod.clone(), self._kind()
        for name, function in mod.functions_items():
            if not isinstance(function, kind):
                continue
            replacement = self._callback(function, mod, context)
            if replacement is None:
                del result[name]
            elif isinstance(replacement, kind):
                result[name] = replacement
            else:
                raise InvalidInputError(
                    f"the pass {self.info.name} must return a {kind.__name__}, "
                    f"not a {type(replacement).__name__}"
                )
        return result


class Sequential(Pass):
    """Runs in turn those of its passes that the context enables, each after those it requires."""

    def __init__(
        self,
        passes: Iterable[Pass] | None = None,
        opt_level: int = 0,
        name: str = "sequential",
        required: Iterable[str] | None = None,
        traceable: bool = False,
    ) -> None:
        super().__init__(PassInfo(opt_level, name, tuple(required or ()), traceable))
        self.passes = list(passes or ())
        for each in self.passes:
            if not isinstance(each, Pass):
                raise InvalidInputError(
                    f"Sequential takes passes, but {each!r} is none. Call a pass's class, or "
                    "decorate a function with module_pass"
                )

    def _transform(self, mod: tvm.IRModule, context: PassContext) -> tvm.IRModule:
        for each in self.passes:
            name = each.info.name
            is_wanted = each.info.opt_level <= context.opt_level or name in context.required_pass
            if is_wanted and name not in context.disabled_pass:
                for required in each.info.required:
                    mod = _built_in_pass(required, name)(mod)
                mod = each(mod)
        return mod


def _built_in_pass(name: str, required_by: str) -> Pass:
    module = importlib.import_module(
        f"tvm.{'tir' if name.startswith('tir') else 'relax'}.transform"
    )
    short_name = name.rpartition(".")[2]
    if short_name not in module.__all__:
        raise InvalidInputError(f"the pass {required_by} requires {name}, which is no built-in one")
    found: Pass = getattr(module, short_name)()
    return found


def module_pass(
    pass_func: Any = None,
    opt_level: int | None = None,
    name: str | None = None,
    required: Iterable[str] | None = None,
    traceable: bool = False,
) -> Any:
    """Makes a pass of a function `(mod, context) -> mod`, or of a class with `transform_module`."""
    return ModulePass._decorate(pass_func, opt_level, name, required, traceable)


def PrintIR(header: str = "", show_meta_data: bool = False) -> Pass:
    """A pass that prints the module. Constants' values are never shown."""

    def show(mod: tvm.IRModule, context: PassContext) -> tvm.IRModule:
        print(f"PrintIR({header}):\n{mod.script()}")
        return mod

    return ModulePass(PassInfo(0, "PrintIR"), show)
