"""Changes how a function's loops run, in steps that are each checked to keep its results."""

from tvm.tir.schedule._handles import BlockRV, ExprRV, LoopRV, ScheduleError
from tvm.tir.schedule._index_map import IndexMap
from tvm.tir.schedule._instruction import Instruction as Instruction
from tvm.tir.schedule._instruction import InstructionKind as InstructionKind
from tvm.tir.schedule._schedule import Schedule
from tvm.tir.schedule._tensor_intrin import TensorIntrin
from tvm.tir.schedule._trace import Trace

__all__ = [
    "BlockRV",
    "ExprRV",
    "IndexMap",
    "LoopRV",
    "Schedule",
    "ScheduleError",
    "TensorIntrin",
    "Trace",
]
