"""The axes of a stage, as splits, fusions and reorderings leave them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

#: One of an operation's own axes, or a DerivedAxis. Each is known by its identity.
Axis = Any


@dataclass(eq=False)
class DerivedAxis:
    """An axis that a schedule makes."""

    name: str

    def __repr__(self) -> str:
        return self.name


class Split(NamedTuple):
    parent: Axis
    factors: list[Any]
    parts: tuple[Axis, Axis]


class Fuse(NamedTuple):
    parents: list[Axis]
    fused: Axis


class Reorder(NamedTuple):
    order: list[Axis]


class Nest:
    """The loops around an operation's block: those that it starts with, and the steps since."""

    def __init__(self, spatial: Sequence[Axis], reduced: Sequence[Axis]) -> None:
        self.roots = [*spatial, *reduced]
        self.leaves = list(self.roots)
        self.steps: list[Split | Fuse | Reorder] = []
        self._reduced = list(reduced)
        #: The roots in the order of the block's loops where it is made, and where it is moved to.
        #: After rfactor, neither is the operation's order.
        self.loop_order = self.block_order = self.roots

    def is_reduced(self, axis: Axis) -> bool:
        return any(axis is each for each in self._reduced)

    def has(self, axis: Axis) -> bool:
        return any(axis is each for each in self.leaves)

    def position(self, axis: Axis) -> int:
        return _index(self.leaves, axis)

    def split(self, parent: Axis, factors: list[Any]) -> tuple[Axis, Axis]:
        parts = DerivedAxis(f"{name_of(parent)}.outer"), DerivedAxis(f"{name_of(parent)}.inner")
        self._replace([parent], parts)
        self.steps.append(Split(parent, factors, parts))
        return parts

    def fuse(self, parents: list[Axis]) -> Axis:
        fused = DerivedAxis(".".join([*map(name_of, parents), "fused"]))
        self._replace(parents, [fused])
        self.steps.append(Fuse(parents, fused))
        return fused

    def reorder(self, order: list[Axis]) -> None:
        for place, axis in zip(sorted(map(self.position, order)), order, strict=True):
            self.leaves[place] = axis
        self.steps.append(Reorder(order))

    def in_first_order(self, axes: Sequence[Axis]) -> list[Axis]:
        """The axes as they would be if nothing had been reordered."""
        order = list(self.roots)
        for step in self.steps:
            if isinstance(step, Reorder):
                continue
            old = [step.parent] if isinstance(step, Split) else step.parents
            new = step.parts if isinstance(step, Split) else [step.fused]
            place = min((_index(order, axis) for axis in old), default=0)
            order = [axis for axis in order if not any(axis is each for each in old)]
            order[place:place] = new
        return sorted(axes, key=lambda axis: _index(order, axis))

    def of_reduction_alone(self) -> Nest:
        """The nest as it would be if only its reduction axes had been split and fused."""
        spatial = [axis for axis in self.roots if not self.is_reduced(axis)]
        nest = Nest(spatial, [axis for axis in self.leaves if self.is_reduced(axis)])
        nest.roots, nest._reduced = self.roots, self._reduced
        nest.loop_order, nest.block_order = self.loop_order, self.block_order
        for step in self.steps:
            if isinstance(step, Reorder):
                nest.steps.append(Reorder(list(filter(self.is_reduced, step.order))))
            elif self.is_reduced(step.parent if isinstance(step, Split) else step.fused):
                nest.steps.append(step)
        nest.steps.append(Reorder(list(nest.leaves)))
        return nest

    def _replace(self, old: Sequence[Axis], new: Sequence[Axis]) -> None:
        first = self.position(old[0]) if old else 0
        self.leaves[first : first + len(old)] = new
        if any(map(self.is_reduced, old)):
            self._reduced += new


def _index(axes: Sequence[Axis], axis: Axis) -> int:
    return [id(each) for each in axes].index(id(axis))


def name_of(axis: Axis) -> str:
    return str((axis.var if hasattr(axis, "var") else axis).name)
