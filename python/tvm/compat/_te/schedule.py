"""The stages of some operations, and the steps that add to them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from tvm import te
from tvm.compat._te.factoring import factor, has_own_reducer
from tvm.compat._te.nest import Axis, DerivedAxis, Nest, name_of
from tvm.compat._te.stage import Stage
from tvm.te._tensor import Body
from tvm.tir import ScheduleError, _dtype

__all__ = ["AutoInlineInjective", "Schedule", "Stage", "create_schedule"]


@dataclass(eq=False)
class StandIn:
    """Both a tensor that a schedule adds and its operation. It serves only to name a stage."""

    name: str
    dtype: str
    shape: Sequence[Any]
    axis: list[Axis]
    reduce_axis: list[Axis] = field(default_factory=list)
    #: All the outputs of its operation, if that may have several.
    siblings: list[StandIn] = field(default_factory=list, repr=False)

    @property
    def op(self) -> StandIn:
        return self.output(0)

    @property
    def body(self) -> list[str]:
        """Only to be shown: the expression exists once the schedule is lowered."""
        return [f"{self.name}{self.axis}" + f" over {self.reduce_axis}" * bool(self.reduce_axis)]

    def output(self, index: int) -> StandIn:
        return (self.siblings or [self])[index]


class CacheRead(NamedTuple):
    cache: Stage
    tensor: Any
    scope: str
    readers: list[Stage]


class CacheWrite(NamedTuple):
    cache: Stage
    stage: Stage
    scope: str
    tensors: list[StandIn]


class Factor(NamedTuple):
    partial: Stage
    stage: Stage
    nest: Nest
    """The stage's, until this step."""
    axis: Axis
    factor_axis: int


class Schedule:
    """`stages` lists producers before their consumers."""

    def __init__(self, outputs: Sequence[Any]) -> None:
        self.outputs = list(outputs)
        ops = list(_producers_first(outputs))
        in_scans = {x.op for op in ops if isinstance(op, te.ScanOp) for x in op._cell}
        self.stage_map = {op: Stage(op, op in in_scans) for op in ops}
        self.stages = list(self.stage_map.values())
        self._additions: list[CacheRead | CacheWrite | Factor] = []
        self._replaced: dict[Body, Body] = {}

    def __getitem__(self, key: Any) -> Stage:
        op = getattr(key, "op", key)
        if op not in self.stage_map:
            raise ScheduleError(f"this schedule has no stage for {key!r}.")
        return self.stage_map[op]

    def normalize(self) -> Schedule:
        return self

    def cache_read(self, tensor: Any, scope: str, readers: Any) -> StandIn:
        """A copy of the tensor, which the readers then read in its place."""
        source = self[tensor]
        _require_scalars("cache_read", tensor)
        stages = [self[x] for x in (readers if isinstance(readers, list | tuple) else [readers])]
        if not stages:
            raise ScheduleError("cache_read: there are no readers.")
        axes = [DerivedAxis(f"ax{number}") for number in range(len(tensor.shape))]
        copied = StandIn(f"{tensor.name}.{scope}", tensor.dtype, tensor.shape, axes)
        cache = self._add(copied, self.stages.index(source) + 1)
        self._additions.append(CacheRead(cache, tensor, scope, stages))
        return copied

    def cache_write(self, tensor: Any, scope: str) -> Any:
        """A tensor that takes over the computation and its loops. The stage then copies from it.

        An operation with several outputs takes the list of them, and gives a list.
        """
        is_list = isinstance(tensor, list | tuple)
        tensors = list(tensor) if is_list else [tensor]
        stage = self._stage_of_outputs("cache_write", tensors)
        nest = stage._nest
        spatial = [axis for axis in nest.leaves if not nest.is_reduced(axis)]
        reduced = [axis for axis in nest.leaves if nest.is_reduced(axis)]
        written = [
            StandIn(f"{x.name}.{scope}", x.dtype, x.shape, spatial, reduced) for x in tensors
        ]
        for each in written:
            each.siblings = written
        cache = self._add(written[0], self.stages.index(stage))
        cache._nest = nest
        self._restart(stage, tensors[0], [])
        self._additions.append(CacheWrite(cache, stage, scope, written))
        return written if is_list else written[0]

    def rfactor(self, tensor: Any, axis: Axis, factor_axis: int = 0) -> Any:
        """A tensor of partial results, one for each iteration of a reduction axis.

        A reducer of tuples gives a list.
        """
        stage = self[tensor]
        is_cached = any(stage in getattr(each, "readers", ()) for each in self._additions)
        is_redefined = has_own_reducer(stage.op) and not is_cached
        if not is_redefined:
            self._stage_of_outputs("rfactor", [tensor])
        stage._require_leaves("rfactor", [axis])
        nest = stage._nest.of_reduction_alone()
        if not nest.is_reduced(axis):
            raise ScheduleError(f"rfactor: {axis!r} is not a reduction axis.")
        spatial = [each for each in nest.roots if not nest.is_reduced(each)]
        others = [each for each in nest.leaves if nest.is_reduced(each) and each is not axis]
        if not -len(spatial) - 1 <= factor_axis <= len(spatial):
            raise ScheduleError(f"rfactor: factor_axis is {factor_axis}, which is out of range.")
        place = factor_axis % (len(spatial) + 1)
        if is_redefined:
            factored = factor(stage.op, nest, axis, place)
            self._add(factored.partials[0].op, self.stages.index(stage))
            self._replaced[stage.op.output(0)._body] = factored.body
            self._restart(stage, tensor, [factored.remaining])
            return factored.partials if len(factored.partials) > 1 else factored.partials[0]

        axes = [*spatial[:place], axis, *spatial[place:]]
        shape = [*tensor.shape[:place], te.var(name_of(axis)), *tensor.shape[place:]]
        partials = StandIn(f"{tensor.name}.rf", tensor.dtype, shape, axes, others)
        partial = self._add(partials, self.stages.index(stage))
        partial._nest.loop_order = list(nest.leaves)
        partial._nest.block_order = [axis, *spatial, *others]

        remaining = DerivedAxis(f"{name_of(axis)}.v")
        self._restart(stage, tensor, [remaining])
        kept = [each for each in nest.leaves if each is axis or not nest.is_reduced(each)]
        stage._nest.loop_order = [remaining if each is axis else each for each in kept]
        stage._nest.block_order = [remaining, *spatial]
        self._additions.append(Factor(partial, stage, nest, axis, place))
        return partials

    def _add(self, op: Any, position: int) -> Stage:
        stage = self.stage_map[op] = Stage(op)
        self.stages.insert(position, stage)
        return stage

    def _restart(self, stage: Stage, tensor: Any, reduced: list[Axis]) -> None:
        """The stage now only finishes what another has begun, and has plain loops again."""
        spatial = [axis for axis in stage._nest.roots if not stage._nest.is_reduced(axis)]
        stage.op = StandIn(stage.op.name, tensor.dtype, tensor.shape, spatial, reduced)
        stage._nest = Nest(spatial, reduced)
        self.stage_map[stage.op] = stage

    def _stage_of_outputs(self, step: str, tensors: Sequence[Any]) -> Stage:
        stages = {self[tensor] for tensor in tensors}
        count = getattr(self[tensors[0]].origin_op, "num_outputs", 1) if tensors else None
        if len(stages) != 1 or count != len(tensors):
            wanted = (
                "all the outputs of one operation" if step == "cache_write" else "a sole output"
            )
            raise ScheduleError(f"{step} takes {wanted}.")
        if not hasattr(self[tensors[0]].op, "axis"):
            raise ScheduleError(f"{step}: {tensors[0].name} does not come from te.compute.")
        _require_scalars(step, tensors[0])
        return stages.pop()


def _require_scalars(step: str, tensor: Any) -> None:
    if _dtype.lanes(getattr(tensor, "dtype", "")) > 1:
        raise ScheduleError(f"{step}: {tensor.name} holds vectors. Make the lanes an axis.")


def _producers_first(outputs: Sequence[Any]) -> Iterable[Any]:
    producers: dict[Any, list[Any]] = {}
    pending = list(outputs)
    while pending:
        if (op := pending.pop()) not in producers:
            read = [*op.input_tensors, *getattr(op, "update", ())]
            producers[op] = [tensor.op for tensor in read if tensor.op is not op]
            pending += producers[op]
    return TopologicalSorter(producers).static_order()


def create_schedule(ops: Any) -> Schedule:
    """A schedule for these operations, and for all that they read."""
    outputs = list(ops) if isinstance(ops, list | tuple) else [ops]
    for op in outputs:
        if not hasattr(op, "num_outputs"):
            raise ScheduleError(f"create_schedule takes operations, such as C.op, not {op!r}.")
    return Schedule(outputs)


def AutoInlineInjective(sch: Schedule) -> None:
    """Inlines each te.compute that is no output and reduces nothing."""
    for stage in sch.stages:
        is_plain = isinstance(stage.op, te.ComputeOp) and not stage.op.reduce_axis
        if is_plain and not stage._nest.steps and stage.op not in sch.outputs:
            stage.compute_inline()
