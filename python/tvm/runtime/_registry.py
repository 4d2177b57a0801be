"""The process's functions by name, shared with C++."""

from collections.abc import Callable
from typing import Any, Literal, overload

from tvm import _runtime
from tvm._runtime import PackedFunc
from tvm.error import InvalidInputError

_originals: dict[str, Callable[..., Any]] = {}
"""What Python registered, as it was given."""


def register_global_func(
    func_name: str | Callable[..., Any], f: Callable[..., Any] | None = None, override: bool = False
) -> Any:
    """Register `f` under a name, and return it as a PackedFunc.

    Without `f` this is a decorator, which if it is given no name takes the function's own.
    """
    if callable(func_name):
        return register_global_func(func_name.__name__, func_name, override)
    if f is None:
        return lambda function: register_global_func(func_name, function, override)
    _runtime.register_global(func_name, f, override)
    _originals[func_name] = f
    return get_global_func(func_name)


@overload
def get_global_func(name: str, allow_missing: Literal[False] = False) -> PackedFunc: ...
@overload
def get_global_func(name: str, allow_missing: bool) -> PackedFunc | None: ...
def get_global_func(name: str, allow_missing: bool = False) -> PackedFunc | None:
    """The function registered under a name. If there is none, raise, or with `allow_missing`
    return None."""
    function = _runtime.find_global(name)
    if function is None and not allow_missing:
        if name.startswith("vm.builtin."):
            raise InvalidInputError(
                f"libtvm does not offer {name}, a part of Apache TVM's virtual machine. Use an "
                "operator of Relax, or register a function under that name."
            )
        raise InvalidInputError(f'no global function is named "{name}".')
    return function


def python_function(name: str) -> Callable[..., Any]:
    """As `get_global_func`, but one of Python's then takes and gives objects of any class."""
    return _originals.get(name) or get_global_func(name)
