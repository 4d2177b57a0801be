"""Steps on loops."""

from collections.abc import Sequence
from typing import Any

from tvm.tir._expr import IntImm, PrimExpr
from tvm.tir.schedule._handles import BlockRV, LoopRV
from tvm.tir.schedule._sampling import INFERRED
from tvm.tir.schedule._state import State, traced


class LoopSteps(State):
    @traced("Split", "loop", "*factors")
    def split(
        self,
        loop: LoopRV,
        factors: Sequence[int | PrimExpr | None],
        preserve_unit_iters: bool = True,
        disable_predication: bool = False,
    ) -> list[LoopRV]:
        """Makes one loop for each factor. One factor may be None, and is then inferred."""
        program, (var,) = self._edit(loops=[loop])
        parts = program.split(var, [self._factor(x) for x in self._list("factors", factors)])
        program.rename(var, parts[0])
        return [self._loop(program, part) for part in parts]

    @traced("Fuse", "*loops")
    def fuse(self, *loops: LoopRV, preserve_unit_iters: bool = True) -> LoopRV:
        """Makes one loop of several that are nested directly in one another."""
        program, loop_vars = self._edit(loops=loops)
        program.require_one_parent("fuse", loop_vars)
        fused = program.fuse(loop_vars)
        for var in loop_vars:
            program.rename(var, fused)
        return self._loop(program, fused)

    @traced("Reorder", "*ordered_loops")
    def reorder(self, *ordered_loops: LoopRV) -> None:
        """Puts loops of one nest in this order. The loops between them stay where they are."""
        program, loop_vars = self._edit(loops=ordered_loops)
        program.require_one_parent("reorder", loop_vars)
        program.reorder(loop_vars)
        for var in loop_vars:
            program.move_outer_blocks(var, loop_vars[0])

    @traced("LoopPartition", "loop", "*factors")
    def loop_partition(
        self,
        loop: LoopRV,
        factors: Sequence[int | PrimExpr | None],
        preserve_unit_iters: bool = True,
    ) -> list[LoopRV]:
        """Cuts a loop into consecutive ones of these extents, and one more for any rest."""
        program, (var,) = self._edit(loops=[loop])
        extents = [self._factor(x) for x in self._list("factors", factors)]
        return [self._loop(program, part) for part in program.loop_partition(var, extents)]

    @traced("Merge", "*loops")
    def merge(self, *loops: LoopRV) -> LoopRV:
        """Makes one loop of several beside one another that have the same bounds."""
        program, loop_vars = self._edit(loops=loops)
        program.require_one_parent("merge", loop_vars)
        return self._loop(program, program.merge(loop_vars))

    @traced("AddUnitLoop", "block_or_loop")
    def add_unit_loop(self, block_or_loop: BlockRV | LoopRV | str) -> LoopRV:
        """Puts a loop of one iteration around a block or loop."""
        program, (target,) = self._edit(either=[block_or_loop])
        parts = program.outer_blocks.get(target, [target])
        if len(parts) > 1:
            raise self._refusal(f'block "{target}" holds several statements. Do this step first')
        unit = program.add_unit_loop(parts[0])
        if isinstance(block_or_loop, LoopRV):
            program.move_outer_blocks(target, unit)
        return self._loop(program, unit)

    @traced("Parallel", "loop")
    def parallel(self, loop: LoopRV) -> None:
        """Shares a loop's iterations among threads."""
        program, (var,) = self._edit(loops=[loop])
        program.parallel(var)

    @traced("Vectorize", "loop")
    def vectorize(self, loop: LoopRV) -> None:
        """Makes a loop's iterations the lanes of vectors."""
        program, (var,) = self._edit(loops=[loop])
        program.vectorize(var)

    @traced("Unroll", "loop")
    def unroll(self, loop: LoopRV) -> None:
        """Writes a loop's body out once for each iteration."""
        program, (var,) = self._edit(loops=[loop])
        program.unroll(var)

    @traced("Bind", "loop")
    def bind(self, loop: LoopRV, thread_axis: str) -> None:
        """Makes a loop's iterations the blocks or threads of a GPU, along an axis."""
        program, (var,) = self._edit(loops=[loop])
        program.bind(var, self._text("thread_axis", thread_axis))

    def _factor(self, factor: Any) -> PrimExpr | None:
        value = self._evaluated(factor)
        if isinstance(value, PrimExpr):
            return value
        if value is None or (isinstance(factor, PrimExpr) and value == INFERRED):
            return None
        return IntImm("int64", self._integer("a factor", value))
