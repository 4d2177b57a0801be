"""Steps that find blocks and loops."""

from typing import Any

from tvm.tir._expr import PrimExpr
from tvm.tir.schedule._handles import BlockRV, ExprRV, LoopRV
from tvm.tir.schedule._state import State, traced


class Queries(State):
    def get(self, rand_var_or_sref: BlockRV | LoopRV | ExprRV) -> Any:
        """The block, loop or integer that a handle stands for."""
        if isinstance(rand_var_or_sref, PrimExpr):
            return self._integer("the value", rand_var_or_sref)
        if isinstance(rand_var_or_sref, str):
            program, target = self._function(None), rand_var_or_sref
        else:
            program, (target,) = self._find(either=[rand_var_or_sref])
        if isinstance(target, str):
            return program.nested().get_block(target).block
        return program.nested().get_loop(target)

    @traced("GetBlock")
    def get_block(self, name: str, func_name: str | None = None) -> BlockRV:
        """The one block that has this name. "root" is the whole function."""
        program = self._function(func_name)
        program.nested().get_block(self._text("name", name))
        self._arguments["func_name"] = program.name
        return self._block(program, name)

    @traced("GetLoops", "block")
    def get_loops(self, block: BlockRV | str) -> list[LoopRV]:
        """The loops between a block and the block that holds it, outermost first."""
        program, (name,) = self._find([block])
        return [self._loop(program, loop) for loop in program.nested().get_loops(name)]

    @traced("GetChildBlocks", "block_or_loop")
    def get_child_blocks(self, block_or_loop: BlockRV | LoopRV | str) -> list[BlockRV]:
        """The outermost blocks inside a block or loop."""
        program, (parent,) = self._find(either=[block_or_loop])
        return [self._block(program, name) for name in program.nested().get_child_blocks(parent)]

    @traced("GetProducers", "block")
    def get_producers(self, block: BlockRV | str) -> list[BlockRV]:
        """The earlier blocks beside this one that write a buffer which it uses."""
        program, (name,) = self._find([block])
        return [self._block(program, other) for other in program.nested().get_producers(name)]

    @traced("GetConsumers", "block")
    def get_consumers(self, block: BlockRV | str) -> list[BlockRV]:
        """The later blocks beside this one that use a buffer which it writes."""
        program, (name,) = self._find([block])
        return [self._block(program, other) for other in program.nested().get_consumers(name)]

    @traced("GetOutputBlocks", "scope_block")
    def get_output_blocks(self, scope_block: BlockRV | str) -> list[BlockRV]:
        """The children of a block that write a buffer which outlives it."""
        program, (name,) = self._find([scope_block])
        return [self._block(program, child) for child in program.nested().get_output_blocks(name)]
