"""One function under a schedule.

Checks are exact only on plain blocks in loops. So outer blocks, intrinsics and annotations are kept
beside such a function, and are put in when it is read.
"""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Sequence
from typing import Any

from tvm._compiler import PrimFunc, ScheduledFunc
from tvm.tir._expr import Var
from tvm.tir._imported_code import IMPORT_LLVM, with_imports
from tvm.tir.schedule._handles import ScheduleError, Target, is_same
from tvm.tir.schedule._tensor_intrin import TensorIntrin

MAX_UNROLLED_STEPS = "pragma_auto_unroll_max_step"
PIPELINE_STAGES = "software_pipeline_stage"
PIPELINE_ORDER = "software_pipeline_order"


class Program(ScheduledFunc):
    """The methods of `ScheduledFunc` read and change the plain function."""

    def __init__(self, name: str, func: PrimFunc) -> None:
        super().__init__(func)
        self.name = name
        self.outer_blocks: dict[str, Sequence[Target]] = {}  # What each is around.
        self.intrinsics: dict[str, TensorIntrin] = {}  # By block.
        self.annotations: dict[tuple[Target, str], Any] = {}

    def copy(self) -> Program:
        other = Program(self.name, self.current())
        other.outer_blocks = dict(self.outer_blocks)
        other.intrinsics = dict(self.intrinsics)
        other.annotations = dict(self.annotations)
        return other

    def is_just(self, func: PrimFunc) -> bool:
        extras = self.outer_blocks or self.intrinsics or self.annotations
        return not extras and self.current().same_as(func)

    def nested(self) -> ScheduledFunc:
        """With the outer blocks, which is how queries see it."""
        func = ScheduledFunc(self.current())
        for name, parts in self.outer_blocks.items():
            func.blockize(parts, name)
        return func

    def tensorized(self) -> ScheduledFunc:
        """With the intrinsics as well."""
        func = ScheduledFunc(self.current())
        for name, intrinsic in self.intrinsics.items():
            target, new_name = name, func.unused_block_name(f"{name}_o")
            if name in self.outer_blocks:
                target, new_name = self.outer_blocks[name][0], name  # type: ignore[assignment]
            func.tensorize(target, new_name, intrinsic.desc, intrinsic.impl)
        for name, parts in self.outer_blocks.items():
            if name not in self.intrinsics:
                func.blockize(parts, name)
        return func

    def finished(self) -> PrimFunc:
        """With the annotations honoured as well. One whose loop is gone has gone with it."""
        func = self.tensorized()
        for (target, key), stages in self.annotations.items():
            if key == PIPELINE_STAGES and isinstance(target, Var):
                order = self.annotations.get((target, PIPELINE_ORDER), list(range(len(stages))))
                try:
                    func.pipeline(target, stages, order)
                except ScheduleError as error:
                    warnings.warn(f"the loop is not pipelined. {error}", stacklevel=3)
        for (target, key), steps in self.annotations.items():
            if key == MAX_UNROLLED_STEPS:
                with contextlib.suppress(ScheduleError):
                    func.unroll_small_loops(target, steps)
        imports = [text for (_, key), text in self.annotations.items() if key == IMPORT_LLVM]
        return with_imports(func.current(), imports).with_attr("tir.is_scheduled", 1)

    def plain_block(self, step: str, name: str) -> str:
        """A step on an outer block is one on the block inside it."""
        while name in self.outer_blocks:
            children = self.nested().get_child_blocks(name)
            if len(children) != 1:
                raise ScheduleError(f'{step}: block "{name}" holds {children}. Name one of them.')
            name = children[0]
        return name

    def require_one_parent(self, step: str, loops: Sequence[Var]) -> None:
        if not self.outer_blocks:
            return
        nested = self.nested()
        parents = sorted({nested.get_parent_block(loop) for loop in loops})
        if len(parents) > 1:
            raise ScheduleError(f"{step}: the loops are in different blocks, {parents}.")

    def move_outer_blocks(self, old: Target, new: Target) -> None:
        """Those that are around `old` are around `new` from now on."""
        for name, parts in self.outer_blocks.items():
            self.outer_blocks[name] = [new if is_same(part, old) else part for part in parts]

    def rename(self, old: Target, new: Target) -> None:
        """All that was said of a block or loop now holds for `new`."""
        self.move_outer_blocks(old, new)

        def renamed(target: Any) -> Any:
            return new if is_same(target, old) else target

        self.outer_blocks = {renamed(name): x for name, x in self.outer_blocks.items()}
        self.intrinsics = {renamed(name): x for name, x in self.intrinsics.items()}
        self.annotations = {(renamed(t), key): x for (t, key), x in self.annotations.items()}
