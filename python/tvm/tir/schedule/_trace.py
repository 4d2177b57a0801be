"""The record of a schedule's steps, which can be printed, stored, changed and replayed."""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tvm import _compiler
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir._expr import PrimExpr
from tvm.tir.schedule import _notation
from tvm.tir.schedule._handles import BlockRV, LoopRV
from tvm.tir.schedule._index_map import IndexMap
from tvm.tir.schedule._instruction import Instruction, InstructionKind, map_leaves


class Trace:
    """Instructions, and the decisions of those that sample. It prints as Python.

    `remove_postproc` leaves out `enter_postproc` and all after it.
    """

    def __init__(
        self, insts: Sequence[Instruction] = (), decisions: Mapping[Instruction, Any] | None = None
    ) -> None:
        self.insts = list(insts)
        self.decisions = dict(decisions or {})

    def get_decision(self, inst: Instruction) -> Any:
        """What a sampling instruction drew, or None."""
        return self.decisions.get(inst)

    def append(self, inst: Instruction, decision: Any = None) -> None:
        """Adds an instruction at the end."""
        self.insts.append(inst)
        if decision is not None:
            self.decisions[inst] = decision

    def pop(self) -> Instruction | None:
        """Removes the last instruction, if there is one, and returns it."""
        if not self.insts:
            return None
        self.decisions.pop(self.insts[-1], None)
        return self.insts.pop()

    def with_decision(self, inst: Instruction, decision: Any, remove_postproc: bool) -> Trace:
        """A trace in which one instruction decides otherwise."""
        return self._only(self._kept(remove_postproc), self.decisions | {inst: decision})

    def simplified(self, remove_postproc: bool) -> Trace:
        """A trace without the queries and samples whose results nothing uses."""
        kept: list[Instruction] = []
        used: set[Any] = set()
        for inst in reversed(self._kept(remove_postproc)):
            if not inst.kind.is_pure or used.intersection(inst.outputs):
                kept.append(inst)
                map_leaves(lambda leaf: used.update(_variables_in(leaf)), [inst.inputs, inst.attrs])
        return self._only(kept[::-1], self.decisions)

    def apply_to_schedule(
        self,
        sch: Any,
        remove_postproc: bool,
        decision_provider: Callable[[Instruction, list[Any], list[Any], Any], Any] | None = None,
    ) -> None:
        """Takes the steps. `decision_provider(inst, inputs, attrs, decision)` may decide anew."""
        handles: dict[Any, Any] = {}
        for inst in self._kept(remove_postproc):
            inputs, attrs = map_leaves(lambda x: _translated(x, handles), [inst.inputs, inst.attrs])
            decision = self.get_decision(inst)
            if decision_provider is not None:
                decision = decision_provider(inst, inputs, attrs, decision)
            outputs = dataclasses.replace(inst, inputs=inputs, attrs=attrs)._apply(sch, decision)
            handles.update(zip(inst.outputs, outputs, strict=True))

    def as_python(self, remove_postproc: bool = False) -> list[str]:
        """A line of Python for each instruction, on a schedule `sch`."""
        names = self._names()
        return [x._as_python(names, self.get_decision(x)) for x in self._kept(remove_postproc)]

    def as_json(self, remove_postproc: bool = False) -> list[Any]:
        """[[[kind, inputs, attributes, outputs], ...], [[position, decision], ...]]"""
        names = self._names()
        insts = self._kept(remove_postproc)
        records = [
            [
                x.kind.name,
                map_leaves(
                    lambda v: f'"{v}"' if isinstance(v, str) else _encoded(v, names), x.inputs
                ),
                map_leaves(lambda v: _encoded(v, names), x.attrs),
                [names[output] for output in x.outputs],
            ]
            for x in insts
        ]
        decisions = [[i, self.decisions[x]] for i, x in enumerate(insts) if x in self.decisions]
        return [records, map_leaves(lambda leaf: leaf, decisions)]

    @staticmethod
    def apply_json_to_schedule(json_obj: Any, sch: Any) -> None:
        """Takes the steps that `as_json` listed."""
        try:
            records, decided = json_obj
            decisions = {int(position): decision for position, decision in decided}
            steps = [(str(k), list(i), list(a), list(map(str, o))) for k, i, a, o in records]
        except (TypeError, ValueError, OverflowError):
            raise InvalidInputError(
                "a trace is a list of [kind, inputs, attributes, outputs] "
                "and one of [position, decision]"
            ) from None
        handles: dict[str, Any] = {}
        for position, (name, inputs, attrs, outputs) in enumerate(steps):
            inst = Instruction(
                InstructionKind.get(name),
                map_leaves(lambda leaf: _decoded(leaf, handles), inputs),
                # Only these have maps among their attributes, and no texts.
                [_decoded(x, handles) for x in attrs] if name.startswith("Transform") else attrs,
                outputs,
            )
            handles.update(zip(outputs, inst._apply(sch, decisions.get(position)), strict=True))

    def show(self, style: str | None = None, black_format: bool | None = False) -> None:
        """Prints the steps."""
        print(self)

    def __repr__(self) -> str:
        return "\n".join(self.as_python())

    def _kept(self, remove_postproc: bool) -> list[Instruction]:
        kinds = [inst.kind.name for inst in self.insts]
        is_cut = remove_postproc and "EnterPostproc" in kinds
        return self.insts[: kinds.index("EnterPostproc") if is_cut else None]

    @staticmethod
    def _only(insts: list[Instruction], decisions: Mapping[Instruction, Any]) -> Trace:
        return Trace(insts, {x: decisions[x] for x in insts if decisions.get(x) is not None})

    def _names(self) -> dict[Any, str]:
        prefixes: dict[type, str] = {BlockRV: "b", LoopRV: "l"}
        outputs = [output for inst in self.insts for output in inst.outputs]
        return {x: f"{prefixes.get(type(x), 'v')}{number}" for number, x in enumerate(outputs)}


def _variables_in(value: Any) -> list[Any]:
    """The handles, sampled variables and symbolic sizes that an argument refers to."""
    if isinstance(value, IndexMap):
        own = set(value.initial_indices)
        return [var for x in value.final_indices for var in _variables_in(x) if var not in own]
    if isinstance(value, PrimExpr):
        return _compiler.variables_of_index(value)
    return [value] if isinstance(value, BlockRV | LoopRV) else []


def _translated(value: Any, handles: Mapping[Any, Any]) -> Any:
    if isinstance(value, IndexMap):
        return value._substituted(handles)
    if isinstance(value, PrimExpr):
        return _notation.substitute(value, handles)
    return handles.get(value, value) if isinstance(value, BlockRV | LoopRV) else value


def _encoded(value: Any, names: Mapping[Any, str]) -> Any:
    for variable in _variables_in(value):
        if variable not in names:
            raise UnsupportedError(
                f"as_json: no step of the trace makes {variable}, so it has no name. A trace that "
                "uses a symbolic size can only be replayed by apply_to_schedule"
            )
    if isinstance(value, BlockRV | LoopRV):
        return names[value]
    if not isinstance(value, IndexMap | PrimExpr):
        return value
    text = value._as_lambda(names) if isinstance(value, IndexMap) else _notation.spell(value, names)
    # What cannot be read back is refused now, rather than when the record is needed.
    _decoded(text, {name: handle for handle, name in names.items()})
    return text


def _decoded(value: Any, handles: Mapping[str, Any]) -> Any:
    if not isinstance(value, str):
        return value
    if value.startswith('"') and value.endswith('"'):
        return value[1:-1]
    if value == "None" or value in handles:
        return handles.get(value)
    node = _notation.parse(value)
    samples = {name: handle for name, handle in handles.items() if isinstance(handle, PrimExpr)}
    if isinstance(node, ast.Lambda):
        return IndexMap._from_lambda(node, samples)
    return _notation.evaluate(node, samples)
