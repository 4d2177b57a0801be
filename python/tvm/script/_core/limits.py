"""What the text given to `from_source` may name, and how much work it may cause."""

import ast
import importlib
import typing
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from tvm.error import InvalidInputError

_MOST_BITS = 4096
# Reading a script takes less than a step for each character. The rest is for its macros.
_SPARE_STEPS = 200_000
_STEPS_PER_CHARACTER = 4

BUILTINS = {
    function.__name__: function
    for function in (
        abs,
        bool,
        enumerate,
        float,
        int,
        len,
        list,
        max,
        min,
        range,
        reversed,
        tuple,
        zip,
    )
}


class _Package:
    """Stands for a package, of which only some names may be used."""

    def __init__(self, **members: Any) -> None:
        self.__dict__.update(members)


def importable(name: str) -> Any:
    """A module or a member of one, by its full name."""
    script = importlib.import_module("tvm.script")
    if name == "tvm":
        return _Package(script=script)
    if name in ("typing.TypeVar", "__future__.annotations"):
        return typing.TypeVar if name == "typing.TypeVar" else None
    package, _, member = name.rpartition(".")
    if name == "tvm.script":
        return script
    if package == "tvm.script" and member in script.__all__ and member != "from_source":
        return getattr(script, member)
    raise InvalidInputError(f"from_source cannot import {name}. Pass what is needed in extra_vars")


class Limits:
    """Those of a decorated function, which is the user's own code: none."""

    def spend(self, steps: int) -> None:
        """Raises an error once too many were taken."""

    def weigh(self, value: Any) -> Any:
        """Gives back a new value, after counting its size as work."""
        return value

    def check_operation(self, op: ast.operator, a: Any, b: Any) -> None:
        """Raises an error if the result could be huge."""

    def attribute(self, value: Any, name: str) -> Any:
        return getattr(value, name)


class TextLimits(Limits):
    """Those of a text that may come from anywhere."""

    def __init__(self, text: str, extra_vars: Mapping[str, Any]) -> None:
        self._steps_left = _SPARE_STEPS + _STEPS_PER_CHARACTER * len(text)
        self._trusted = list(extra_vars.values())

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise InvalidInputError("the script takes too many steps to read")

    def weigh(self, value: Any) -> Any:
        # A part counts each time that it occurs, as it does in printing or comparing the value.
        pending = [value]
        while pending:
            item = pending.pop()
            if isinstance(item, range):
                self.spend(max((item.stop - item.start) // item.step, 0))
            elif isinstance(item, str | list | tuple | dict):
                self.spend(len(item))
                if not isinstance(item, str):
                    pending += item.items() if isinstance(item, dict) else item
            elif isinstance(item, slice):
                pending.append((item.start, item.stop, item.step))
            elif isinstance(item, int) and item.bit_length() > _MOST_BITS:
                raise InvalidInputError("the number is too large")
        return value

    def check_operation(self, op: ast.operator, a: Any, b: Any) -> None:
        if isinstance(a, str) and isinstance(op, ast.Mod):
            raise InvalidInputError("from_source does not format with %. Use an f-string")
        if isinstance(op, ast.Pow | ast.LShift) and isinstance(b, int) and b > _MOST_BITS:
            raise InvalidInputError("the number is too large")
        if isinstance(op, ast.Mult):
            for items, count in ((a, b), (b, a)):
                if isinstance(items, str | list | tuple) and hasattr(count, "__index__"):
                    self.spend(len(items) * max(int(count), 0))

    def attribute(self, value: Any, name: str) -> Any:
        if name.startswith("_") or not self._offers(value, name):
            raise InvalidInputError(f"from_source does not allow the attribute {name} here")
        return getattr(value, name)

    def _offers(self, value: Any, name: str) -> bool:
        if isinstance(value, ModuleType) and value.__name__.startswith("tvm."):
            # A module also holds what it imports. One that lacks the name says so itself.
            return name != "from_source" and (name in value.__all__ or name not in vars(value))
        if any(value is each for each in self._trusted):
            return True
        owner = value if isinstance(value, type) else type(value)
        is_inherited = any(
            name in vars(base) and not base.__module__.startswith("tvm.")
            for base in (*owner.__mro__, type)
        )
        return owner.__module__.startswith("tvm.") and not is_inherited
