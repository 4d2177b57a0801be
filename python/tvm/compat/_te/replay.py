"""Takes a schedule's recorded steps on a tvm.tir.Schedule, in an order that it accepts.

First come the steps that add or remove blocks. Then each stage is moved, and has its loops shaped
and bound, consumers first: a moved block gets new loops, whose extents follow from its consumers'.
Vectors, unrolling, threads of a CPU and intrinsics come last, as those loops can no longer be
changed.
"""

import warnings
from collections.abc import Sequence
from typing import Any

from tvm import te, tir
from tvm.compat._te.blocks import Blocks
from tvm.compat._te.broadcasts import with_broadcast_arguments
from tvm.compat._te.factoring import has_own_reducer
from tvm.compat._te.nest import Fuse, Nest, Split
from tvm.compat._te.schedule import CacheRead, CacheWrite, Factor, Schedule
from tvm.compat._te.stage import Stage
from tvm.error import UnsupportedError
from tvm.ir import structural_equal
from tvm.te._operation import function_of
from tvm.tir import ScheduleError
from tvm.tir.schedule import BlockRV, LoopRV

#: Vulkan promises blocks of this many threads, and the other kinds have more.
_THREADS_OF_ANY_GPU = 128

Loops = dict[int, LoopRV]
"""By the identity of each axis."""


def replay(recorded: Schedule, args: Sequence[Any]) -> tir.PrimFunc:
    function = with_broadcast_arguments(function_of(args, recorded._replaced))
    if not recorded._additions and all(stage._is_untouched for stage in recorded.stages):
        return function
    _check_store_predicates(recorded.stages)
    return _Replay(recorded, tir.Schedule(function), args).run()


def _check_store_predicates(stages: Sequence[Stage]) -> None:
    """One of the threads that share a sum stores it, and what is made of it, without being told."""
    sharing = [thread for x in stages for axis, thread in x._threads if x._nest.is_reduced(axis)]
    for predicate in (x._store_predicate for x in stages if x._store_predicate is not None):
        if not any(structural_equal(predicate, thread.var.equal(0)) for thread in sharing):
            raise UnsupportedError(
                "set_store_predicate takes only thread.var.equal(0), where a reduction axis is "
                "bound to that thread"
            )


class _Replay:
    def __init__(self, recorded: Schedule, schedule: tir.Schedule, args: Sequence[Any]) -> None:
        self._recorded, self._schedule = recorded, schedule
        self._found = found = Blocks(recorded, schedule, args)
        self._blocks = found.of_stage
        self._roundings = found.roundings
        self._buffers = found.buffers
        self._loops: dict[Stage, list[Loops]] = {}
        self._unmoved = self._stages_to_keep(args)

    def run(self) -> tir.PrimFunc:
        for addition in self._recorded._additions:
            self._add(addition)
        stages = [stage for stage in self._recorded.stages if stage in self._blocks]
        for stage in stages:
            if stage._is_inlined and stage not in self._unmoved:
                for block in self._blocks.pop(stage):
                    self._schedule.compute_inline(block)
        stages = [stage for stage in reversed(stages) if stage in self._blocks]
        for stage in stages:
            self._place(stage)
        for stage in stages:
            self._mark(stage, binding=False)
        for stage in stages:
            self._tensorize(stage)
        (function,) = self._schedule.mod.functions.values()
        return function

    def _stages_to_keep(self, args: Sequence[Any]) -> set[Stage]:
        """The caller must get all of an argument, though its readers may need only a part. And a
        Schedule moves a block only if it has a plain reducer or none, and if its inputs no longer
        change, as a scan's states do."""
        stages, outputs = self._recorded.stage_map, self._recorded.outputs
        states = {x for op in stages if isinstance(op, te.ScanOp) for x in op.state_placeholder}
        reasons = {
            **{op: "has a reducer of your own" for op in stages if has_own_reducer(op)},
            **{x.op: "is an argument" for x in args if isinstance(x, te.Tensor)},
            **{
                op: "reads the state of a scan"
                for op in stages
                if states.intersection(getattr(op, "input_tensors", ()))
            },
        }
        kept = set()
        for op, stage in stages.items():
            if op in reasons and op not in outputs and (stage._attachment or stage._is_inlined):
                warnings.warn(f"{op.name} {reasons[op]}, so is not moved or inlined", stacklevel=6)
                kept.add(stage)
        return kept

    def _add(self, addition: CacheRead | CacheWrite | Factor) -> None:
        if isinstance(addition, CacheRead):
            self._cache_read(addition)
            return
        stage = addition.stage
        if stage not in self._blocks:
            return
        blocks = self._blocks[stage]
        if isinstance(addition, Factor):
            loops = self._shaped(blocks[0], addition.nest, addition.nest.loop_order)
            partial = self._schedule.rfactor(loops[id(addition.axis)], addition.factor_axis)
            self._adopt(addition.partial, [partial], [addition.partial.origin_op])
            return
        if len(blocks) != len(addition.tensors):
            raise ScheduleError(
                f"cache_write: {stage.op.name} reduces its outputs together, or one is unused."
            )
        if stage in self._roundings:
            self._schedule.set_scope(blocks[0], 0, addition.scope)
            self._blocks[stage] = [self._roundings.pop(stage)]
        else:
            self._blocks[stage] = [self._schedule.cache_write(x, 0, addition.scope) for x in blocks]
        self._adopt(addition.cache, blocks, addition.tensors)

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
        copy = self._schedule.cache_read(block, index, step.scope, list(readers))
        self._adopt(step.cache, [copy], [step.cache.origin_op])

    def _adopt(self, added: Stage, blocks: list[BlockRV], tensors: Sequence[Any]) -> None:
        self._blocks[added] = blocks
        for block, tensor in zip(blocks, tensors, strict=True):
            (self._buffers[tensor],) = self._found.written_by(block)

    def _place(self, stage: Stage) -> None:
        schedule, nest = self._schedule, stage._nest
        order = nest.loop_order
        rounding = self._roundings.get(stage)
        blocks = self._blocks[stage]
        if stage._attachment and stage not in self._unmoved:
            order, loop = nest.block_order, self._attachment(stage)
            for block in filter(None, [rounding, *reversed(blocks)]):
                schedule.compute_at(block, loop, preserve_unit_loops=True)
        elif not any(map(nest.is_reduced, nest.roots)):
            blocks = [*blocks, *self._found.copies.get(stage, ())]
        self._loops[stage] = [self._shaped(block, nest, order) for block in blocks]
        self._mark(stage, binding=True)
        if stage in self._unmoved:
            self._give_own_kernel(stage)
        bound = [mark.axis for mark in stage._marks if mark.step == "bind"]
        if rounding and (spatial := [axis for axis in bound if not nest.is_reduced(axis)]):
            innermost = max(spatial, key=nest.position)
            schedule.reverse_compute_at(rounding, self._loops[stage][0][id(innermost)])
        for block in self._blocks[stage]:
            if stage._scope:
                schedule.set_scope(block, 0, stage._scope)
            for alignment in stage._alignments:
                schedule.storage_align(block, 0, *alignment)

    def _give_own_kernel(self, stage: Stage) -> None:
        """A stage that was to run in another's GPU threads, and stays outside, needs its own."""
        nest, around = stage._nest, [stage]
        while (attachment := around[-1]._attachment) and attachment[0] not in around:
            around.append(attachment[0])
        if not any(each._threads for each in around) or nest.steps or stage._marks or stage._scope:
            return
        spatial = [axis for axis in nest.roots if not nest.is_reduced(axis)]
        for loops in self._loops[stage] if spatial else ():
            whole = self._schedule.fuse(*(loops[id(axis)] for axis in spatial))
            blocks, threads = self._schedule.split(whole, [None, _THREADS_OF_ANY_GPU])
            self._schedule.bind(blocks, "blockIdx.x")
            self._schedule.bind(threads, "threadIdx.x")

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
                if (step == "bind") != binding or id(axis) not in loops:
                    continue
                try:
                    getattr(self._schedule, step)(loops[id(axis)], *arguments)
                except ScheduleError:
                    if not (
                        binding
                        and stage._nest.is_reduced(axis)
                        and has_own_reducer(stage.origin_op)
                    ):
                        raise
                    warnings.warn(
                        f"{stage.op.name} has a reducer of your own, which threads cannot share, "
                        f"so {axis!r} stays a serial loop",
                        stacklevel=7,
                    )

    def _tensorize(self, stage: Stage) -> None:
        """The order of the loops that an intrinsic replaces is its own affair."""
        if not stage._tensorized:
            return
        (axis, intrinsic), nest, loops = stage._tensorized, stage._nest, self._loops[stage][0]
        stage._require_leaves("tensorize", [axis])
        first = nest.position(axis)
        inner = [loops[id(each)] for each in nest.in_first_order(nest.leaves[first:])]
        if len(inner) > 1:
            self._schedule.reorder(*inner)
        is_partial = any(map(nest.is_reduced, nest.leaves[:first]))
        name = intrinsic.update if is_partial else intrinsic.whole or intrinsic.update
        if name is None:
            raise ScheduleError(
                f"tensorize: {stage.op.name} is also reduced outside {axis!r}, so {intrinsic.name} "
                "must give (body, reset, update)."
            )
        self._schedule.tensorize(inner[0], name)
