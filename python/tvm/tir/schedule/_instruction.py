"""One recorded step. Its kinds, inputs and attributes are those of Apache TVM's tuning records."""

from __future__ import annotations

import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tvm.error import InvalidInputError
from tvm.tir._expr import PrimExpr
from tvm.tir.schedule import _notation
from tvm.tir.schedule._handles import BlockRV, LoopRV
from tvm.tir.schedule._index_map import IndexMap

_kinds: dict[str, InstructionKind] = {}
_ACCESSES = ("read", "write")


class InstructionKind:
    """A method of `Schedule`, and how its arguments divide into inputs and attributes.

    Inputs may hold handles. The last may be spelled `*name`, and is then spread out. The method's
    other parameters are the attributes, but for `decision`.
    """

    def __init__(self, name: str, method: Callable[..., Any], inputs: Sequence[str]) -> None:
        self.name = name
        self.is_pure = name.startswith(("Get", "Sample"))
        self._method = method.__name__
        self._signature = inspect.signature(method)
        self._inputs = [name for name in inputs if not name.startswith("*")]
        self._spread = next((name[1:] for name in inputs if name.startswith("*")), None)
        others = {"self", "decision", self._spread, *self._inputs}
        self._attrs = [name for name in self._signature.parameters if name not in others]
        self._returns_list = typing.get_origin(self._signature.return_annotation) is list
        _kinds[name] = self

    @staticmethod
    def get(name: str) -> InstructionKind:
        """The kind that has this name, such as "Split"."""
        kind = _kinds.get("GetBlock" if name == "GetSBlock" else name)
        if kind is None:
            raise InvalidInputError(f"there is no instruction {name!r}. There are {sorted(_kinds)}")
        return kind

    def _divide(self, arguments: Mapping[str, Any]) -> tuple[list[Any], list[Any]]:
        inputs = [arguments[name] for name in self._inputs]
        attrs = []
        for name in self._attrs:
            value = arguments[name]
            attrs += [value[1], _ACCESSES.index(value[0])] if name == "buffer" else [value]
        return inputs + list(arguments[self._spread] if self._spread else ()), attrs

    def _join(
        self, inputs: Sequence[Any], attrs: Sequence[Any]
    ) -> tuple[list[Any], dict[str, Any]]:
        """The positional and keyword arguments. Older records lack the last attributes."""
        attrs = list(attrs)
        if self._attrs[:1] == ["buffer"] and attrs[1:2] in ([0], [1]):
            attrs[:2] = [(_ACCESSES[int(attrs[1])], attrs[0])]
        rest = list(inputs[len(self._inputs) :])
        if len(attrs) > len(self._attrs) or (rest and not self._spread):
            raise InvalidInputError(f"{self.name} has too many inputs or attributes")
        keywords = dict(zip(self._inputs, inputs, strict=False))
        if self._spread and not self._inputs:
            return rest, dict(zip(self._attrs, attrs, strict=False))
        if self._spread:
            keywords[self._spread] = rest
        return [], keywords | dict(zip(self._attrs, attrs, strict=False))

    def __repr__(self) -> str:
        return self.name


@dataclass(eq=False, repr=False)
class Instruction:
    """A call of a schedule's method, with the handles that it returned."""

    kind: InstructionKind
    inputs: Sequence[Any]
    attrs: Sequence[Any]
    outputs: Sequence[Any]

    def _apply(self, schedule: Any, decision: Any) -> list[Any]:
        """Takes the step, and returns the handles that stand for `outputs`."""
        args, keywords = self.kind._join(self.inputs, self.attrs)
        if decision is not None:
            keywords["decision"] = decision
        try:
            self.kind._signature.bind(schedule, *args, **keywords)
        except TypeError as error:
            raise InvalidInputError(f"{self.kind} does not take these arguments: {error}") from None
        result = getattr(schedule, self.kind._method)(*args, **keywords)
        outputs = as_outputs(result)
        # A query may find more on another function, which the later steps then do not use.
        if len(outputs) < len(self.outputs):
            raise InvalidInputError(
                f"{self.kind} gave {len(outputs)} results, but the trace needs {len(self.outputs)}"
            )
        return outputs[: len(self.outputs)]

    def _as_python(self, names: Mapping[Any, str], decision: Any = None) -> str:
        args, keywords = self.kind._join(self.inputs, self.attrs)
        if decision is not None:
            keywords["decision"] = decision
        arguments = [_spell(value, names) for value in args]
        arguments += [f"{name}={_spell(value, names)}" for name, value in keywords.items()]
        targets = ", ".join(_spell(output, names) for output in self.outputs)
        if self.kind._returns_list and len(self.outputs) == 1:
            targets += ","
        return f"{targets}{' = ' if targets else ''}sch.{self.kind._method}({', '.join(arguments)})"

    def __repr__(self) -> str:
        return self._as_python({})


def as_outputs(result: Any) -> list[Any]:
    return [] if result is None else list(result) if isinstance(result, list) else [result]


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    """A copy of nested lists and dictionaries, with `function` applied to all else."""
    if isinstance(value, list | tuple | range):
        return [map_leaves(function, item) for item in value]
    if isinstance(value, dict):
        return {key: map_leaves(function, item) for key, item in value.items()}
    return function(value)


def _spell(value: Any, names: Mapping[Any, str]) -> str:
    match value:
        case BlockRV() | LoopRV():
            return names.get(value, "_")
        case PrimExpr():
            return _notation.spell(value, names)
        case IndexMap():
            return value._as_lambda(names)
        case list():
            return f"[{', '.join(_spell(item, names) for item in value)}]"
        case dict():
            items = (f"{key!r}: {_spell(item, names)}" for key, item in value.items())
            return f"{{{', '.join(items)}}}"
        case float() if not -float("inf") < value < float("inf"):
            return f'float("{value}")'
    return repr(value)
