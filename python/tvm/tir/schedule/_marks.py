"""Steps whose effect is kept beside the function: outer blocks, intrinsics and annotations."""

from collections.abc import Sequence
from typing import Any

from tvm.error import InvalidInputError
from tvm.tir._imported_code import IMPORT_LLVM, llvm_text
from tvm.tir.schedule._handles import BlockRV, LoopRV, Target
from tvm.tir.schedule._instruction import map_leaves
from tvm.tir.schedule._program import MAX_UNROLLED_STEPS, PIPELINE_ORDER, PIPELINE_STAGES, Program
from tvm.tir.schedule._state import State, traced
from tvm.tir.schedule._tensor_intrin import TensorIntrin

# All other keys can only change speed.
_REFUSED_ANNOTATIONS = {
    "pragma_import_c": "Use tvm.contrib.clang.create_llvm, and pragma_import_llvm",
    "pragma_debug_skip_region": "Remove the loop from the function instead",
}


class MarkingSteps(State):
    @traced("Blockize", "target")
    def blockize(
        self, target: LoopRV | Sequence[BlockRV | str], preserve_unit_iters: bool = True
    ) -> BlockRV:
        """Puts a block around a loop, or around neighbouring blocks with their loops."""
        program, parts = self._edit(either=target if isinstance(target, list) else [target])
        return self._block(program, self._add_outer_block(program, parts))

    @traced("Tensorize", "block_or_loop")
    def tensorize(
        self,
        block_or_loop: BlockRV | LoopRV | str,
        tensor_intrin: str,
        preserve_unit_iters: bool = True,
    ) -> None:
        """Replaces a loop, or a block's body, by the registered intrinsic that it matches."""
        program, (target,) = self._edit(either=[block_or_loop])
        try:
            intrinsic = TensorIntrin.get(self._text("tensor_intrin", tensor_intrin))
        except InvalidInputError as error:
            raise self._refusal(str(error)) from None
        assert intrinsic is not None
        block = target if isinstance(target, str) else self._add_outer_block(program, [target])
        if block in program.intrinsics:
            raise self._refusal(f'block "{block}" is already tensorized')
        if len(program.outer_blocks.get(block, ())) > 1:
            raise self._refusal(f'block "{block}" holds several statements. Give one loop')
        program.intrinsics[block] = intrinsic

    @traced("Annotate", "block_or_loop", "ann_val")
    def annotate(self, block_or_loop: BlockRV | LoopRV | str, ann_key: str, ann_val: Any) -> None:
        """Attaches a hint. Those for unrolling, software pipelines and imports are honoured."""
        program, (target,) = self._edit(either=[block_or_loop])
        program.nested().get_parent_block(target)
        if remedy := _REFUSED_ANNOTATIONS.get(self._text("ann_key", ann_key)):
            raise self._refusal(f"{ann_key} is not supported. {remedy}")
        if ann_key == MAX_UNROLLED_STEPS:
            ann_val = self._integer(ann_key, ann_val)
        elif ann_key == IMPORT_LLVM:
            ann_val = llvm_text(ann_val)
        elif ann_key in (PIPELINE_STAGES, PIPELINE_ORDER):
            ann_val = self._integers(ann_key, ann_val)
        program.annotations[target, ann_key] = map_leaves(self._evaluated, ann_val)

    @traced("Unannotate", "block_or_loop")
    def unannotate(self, block_or_loop: BlockRV | LoopRV | str, ann_key: str) -> None:
        """Removes a hint that `annotate` attached."""
        program, (target,) = self._edit(either=[block_or_loop])
        if (target, self._text("ann_key", ann_key)) not in program.annotations:
            raise self._refusal(f"{target} has no annotation {ann_key!r}")
        del program.annotations[target, ann_key]

    @traced("EnterPostproc")
    def enter_postproc(self) -> None:
        """Marks where a trace's `remove_postproc` cuts it."""

    def _add_outer_block(self, program: Program, parts: Sequence[Target]) -> str:
        nested = program.nested()
        if all(isinstance(part, str) for part in parts):
            base = f"outer_{''.join(f'{part}_' for part in parts)}"
        else:
            base = f"{'_'.join(nested.get_child_blocks(parts[0]))}_o"
        name = nested.unused_block_name(base)
        program.outer_blocks[name] = parts
        return name
