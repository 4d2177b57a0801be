"""Takes a schedule's recorded steps on a tvm.tir.Schedule, in an order that it accepts.

First come the steps that add or remove blocks. Then each stage is moved, and has its loops shaped
and bound, consumers first: a moved block gets new loops, whose extents follow from its consumers'.
Vectors, unrolling and threads of a CPU come last, as those loops can no longer be changed.
"""

from collections.abc import Sequence
from typing import Any

from tvm import te, tir
from tvm.compat._te.nest import Fuse, Nest, Split
from tvm.compat._te.schedule import CacheRead, CacheWrite, Factor, Schedule
from tvm.compat._te.stage import Stage
from tvm.error import UnsupportedError
from tvm.te._operation import computed_in_order
from tvm.tir import ScheduleError
from tvm.tir.schedule import BlockRV, LoopRV

Loops = dict[int, LoopRV]
"""By the identity of each axis."""


def replay(recorded: Schedule, args: Sequence[Any]) -> tir.PrimFunc:
    return _Replay(recorded, list(args)).run()


class _Replay:
    def __init__(self, recorded: Schedule, args: list[Any]) -> None:
        self._recorded = recorded
        self._function = te.create_prim_func(args)
        self._schedule = tir.Schedule(self._function)
        #: An operation has a block for each output, unless they are reduced together.
        self._blocks: dict[Stage, list[BlockRV]] = {}
        #: A float16 sum is kept in float32, and one more block then rounds it.
        self._roundings: dict[Stage, BlockRV] = {}
        self._loops: dict[Stage, list[Loops]] = {}
        self._args = args
        self._buffers = dict(zip(args, self._function.params, strict=True))

    def run(self) -> tir.PrimFunc:
        if not self._recorded._additions and all(x._is_untouched for x in self._recorded.stages):
            return self._function
        self._find_blocks()
        for addition in self._recorded._additions:
            self._add(addition)
        stages = [stage for stage in self._recorded.stages if stage in self._blocks]
        for stage in stages:
            for block in self._blocks.pop(stage) if stage._is_inlined else ():
                self._schedule.compute_inline(block)
        stages = [stage for stage in reversed(stages) if stage in self._blocks]
        for stage in stages:
            self._place(stage)
        for stage in stages:
            self._mark(stage, binding=False)
        (function,) = self._schedule.mod.functions.values()
        return function

    def _find_blocks(self) -> None:
        """They are in the order of the tensors, whose names need not differ."""
        schedule = self._schedule
        blocks = schedule.get_child_blocks(schedule.get_block("root"))
        tensors = [each for each in self._args if isinstance(each, te.Tensor)]
        for tensor, body in computed_in_order(tensors):
            if not isinstance(tensor.op, te.ComputeOp):
                raise UnsupportedError(
                    f"a te schedule with steps cannot hold {tensor.name}, which is no te.compute. "
                    "Use te.create_prim_func and tvm.tir.Schedule"
                )
            stage, block = self._recorded[tensor], blocks.pop(0)
            self._blocks.setdefault(stage, []).append(block)
            if body.stage and self._written_by(block)[0].dtype != tensor.dtype:
                block = self._roundings[stage] = blocks.pop(0)
            outputs = [each for each in tensor.op._outputs if each._body is body]
            self._buffers |= zip(outputs, self._written_by(block), strict=False)

    def _add(self, addition: CacheRead | CacheWrite | Factor) -> None:
        if isinstance(addition, CacheRead):
            self._cache_read(addition)
            return
        stage = addition.stage
        if stage not in self._blocks:
            return
        (block,) = self._blocks[stage]
        if isinstance(addition, Factor):
            loop = self._shaped(block, addition.nest, addition.nest.loop_order)[id(addition.axis)]
            self._adopt(addition.partial, self._schedule.rfactor(loop, addition.factor_axis))
            return
        if stage in self._roundings:
            self._schedule.set_scope(block, 0, addition.scope)
            self._blocks[stage] = [self._roundings.pop(stage)]
        else:
            self._blocks[stage] = [self._schedule.cache_write(block, 0, addition.scope)]
        self._adopt(addition.cache, block)

    def _cache_read(self, step: CacheRead) -> None:
        blocks = [block for stage in step.readers for block in self._blocks.get(stage, ())]
        if not blocks:
            return
        readers = {
            block: index
            for block in blocks
            for index, region in enumerate(self._schedule.get(block).reads)
            if region.buffer.same_as(self._buffers.get(step.tensor))
        }
        if not readers:
            raise ScheduleError(f"cache_read: {step.readers} do not read {step.tensor.name}.")
        block, index = next(iter(readers.items()))
        self._adopt(step.cache, self._schedule.cache_read(block, index, step.scope, list(readers)))

    def _adopt(self, added: Stage, block: BlockRV) -> None:
        self._blocks[added] = [block]
        (self._buffers[added.origin_op],) = self._written_by(block)

    def _written_by(self, block: BlockRV) -> list[tir.Buffer]:
        return [region.buffer for region in self._schedule.get(block).writes]

    def _place(self, stage: Stage) -> None:
        schedule, nest = self._schedule, stage._nest
        order = nest.loop_order
        rounding = self._roundings.get(stage)
        if stage._attachment:
            order, loop = nest.block_order, self._attachment(stage)
            for block in filter(None, [rounding, *reversed(self._blocks[stage])]):
                schedule.compute_at(block, loop, preserve_unit_loops=True)
        self._loops[stage] = [self._shaped(block, nest, order) for block in self._blocks[stage]]
        self._mark(stage, binding=True)
        bound = [mark.axis for mark in stage._marks if mark.step == "bind"]
        if rounding and (spatial := [axis for axis in bound if not nest.is_reduced(axis)]):
            innermost = max(spatial, key=nest.position)
            schedule.reverse_compute_at(rounding, self._loops[stage][0][id(innermost)])
        for block in self._blocks[stage]:
            if stage._scope:
                schedule.set_scope(block, 0, stage._scope)
            for alignment in stage._alignments:
                schedule.storage_align(block, 0, *alignment)

    def _attachment(self, stage: Stage) -> LoopRV:
        assert stage._attachment
        parent, axis = stage._attachment
        if parent not in self._loops:
            raise ScheduleError(
                f"compute_at: {stage.op.name} cannot be in the loops of {parent.op.name}, which is "
                "inlined, or does not come after it."
            )
        parent._require_leaves("compute_at", [axis])
        return self._loops[parent][0][id(axis)]

    def _shaped(self, block: BlockRV, nest: Nest, order: Sequence[Any]) -> Loops:
        """`order` gives the axes of the block's innermost loops, as they are now."""
        schedule = self._schedule
        around = schedule.get_loops(block)
        loops = dict(zip(map(id, order), around[len(around) - len(order) :], strict=True))

        def reorder(axes: Sequence[Any]) -> None:
            if len(axes) > 1:
                schedule.reorder(*(loops[id(axis)] for axis in axes))

        if list(map(id, order)) != list(map(id, nest.roots)):
            reorder(nest.roots)
        for step in nest.steps:
            if isinstance(step, Split):
                parts = schedule.split(loops.pop(id(step.parent)), step.factors)
                loops |= zip(map(id, step.parts), parts, strict=True)
            elif isinstance(step, Fuse) and step.parents:
                loops[id(step.fused)] = schedule.fuse(*(loops.pop(id(x)) for x in step.parents))
            elif isinstance(step, Fuse):
                own = schedule.get_loops(block)[-len(loops) :] if loops else [block]
                loops[id(step.fused)] = schedule.add_unit_loop(own[0])
            else:
                reorder(step.order)
        return loops

    def _mark(self, stage: Stage, binding: bool) -> None:
        """A mark on an axis that was split or fused afterwards has no loop left to apply to."""
        for loops in self._loops[stage]:
            for axis, step, arguments in stage._marks:
                if (step == "bind") == binding and id(axis) in loops:
                    getattr(self._schedule, step)(loops[id(axis)], *arguments)
