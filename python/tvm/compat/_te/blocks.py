"""Finds what each stage and tensor has become in the function that te.create_prim_func gives."""

from collections.abc import Sequence
from typing import Any

from tvm import te, tir
from tvm.compat._te.schedule import Schedule
from tvm.compat._te.stage import Stage
from tvm.te._operation import computed_in_order
from tvm.tir._rewrite import free_inputs
from tvm.tir.schedule import BlockRV


class Blocks:
    """The blocks are in the order of the tensors, whose names need not differ."""

    def __init__(self, recorded: Schedule, schedule: tir.Schedule, args: Sequence[Any]) -> None:
        self._recorded, self._schedule = recorded, schedule
        #: An operation has a block for each output, unless they are reduced together.
        self.of_stage: dict[Stage, list[BlockRV]] = {}
        #: A float16 sum is kept in float32, and one more block then rounds it.
        self.roundings: dict[Stage, BlockRV] = {}
        #: The blocks that copy a stage's rows into the result of a scan.
        self.copies: dict[Stage, list[BlockRV]] = {}
        self.buffers = dict(zip(args, schedule.mod["main"].params, strict=True))
        self._remaining = iter(schedule.get_child_blocks(schedule.get_block("root")))
        tensors = [x for x in args if isinstance(x, te.Tensor)]
        for tensor, _ in computed_in_order(tensors, recorded._replaced):
            if isinstance(tensor.op, te.ScanOp):
                self._take_scan(tensor.op)
            elif isinstance(tensor.op, te.ExternOp):
                self._take_extern(tensor.op)
            else:
                self._take_compute(tensor)

    def written_by(self, block: BlockRV) -> list[tir.Buffer]:
        return [region.buffer for region in self._schedule.get(block).writes]

    def _take_compute(self, tensor: Any) -> None:
        stage, block = self._recorded[tensor], next(self._remaining)
        self.of_stage.setdefault(stage, []).append(block)
        if tensor._body.stage and self.written_by(block)[0].dtype != tensor._buffer.dtype:
            block = self.roundings[stage] = next(self._remaining)
        outputs = [each for each in tensor.op._outputs if each._body is tensor._body]
        self.buffers |= zip(outputs, self.written_by(block), strict=False)

    def _take_extern(self, op: te.ExternOp) -> None:
        known = set(self.buffers.values())
        used = free_inputs(self._schedule.get(next(self._remaining))._as_part())
        added = {each.name: each for each in used if each not in known}
        self.buffers |= {x: added[x.name] for x in op._outputs if x.name in added}

    def _take_scan(self, op: te.ScanOp) -> None:
        for init, state, output in zip(op.init, op.state_placeholder, op._outputs, strict=True):
            copy = next(self._remaining)
            self.copies.setdefault(self._recorded[init], []).append(copy)
            self.buffers[state] = self.buffers[output] = self.written_by(copy)[0]
        for tensor in op._cell:
            self._take_compute(tensor)
        for update in op.update:
            copy = next(self._remaining)
            if update in op._cell:
                self.copies.setdefault(self._recorded[update], []).append(copy)
