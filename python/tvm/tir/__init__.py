"""The loop IR: functions, statements, expressions and the operations on them."""

import importlib
from typing import TYPE_CHECKING, Any

from tvm.tir import _math, _op, _reduction, schedule
from tvm.tir._block import Block, BlockRealize, IterVar
from tvm.tir._buffer import BufferLoad, BufferRegion, BufferStore, address_of, decl_buffer
from tvm.tir._expr import FloatImm, IntImm, PrimExpr, Var, const
from tvm.tir._expr_kinds import (
    EQ,
    GE,
    GT,
    LE,
    LT,
    NE,
    Add,
    And,
    Broadcast,
    Call,
    Div,
    FloorDiv,
    FloorMod,
    Let,
    Max,
    Min,
    Mod,
    Mul,
    Not,
    Or,
    Ramp,
    SizeVar,
    StringImm,
    Sub,
)
from tvm.tir._function import PrimFunc
from tvm.tir._lanes import Shuffle
from tvm.tir._math import *  # noqa: F403
from tvm.tir._node import Buffer, Stmt
from tvm.tir._op import *  # noqa: F403
from tvm.tir._reduction import *  # noqa: F403
from tvm.tir._returns import ret
from tvm.tir._stmt import (
    Allocate,
    AssertStmt,
    AttrStmt,
    DeclBuffer,
    Evaluate,
    For,
    ForKind,
    IfThenElse,
    LetStmt,
    SeqStmt,
    While,
    stmt_list,
    stmt_seq,
    tvm_storage_sync,
)
from tvm.tir.schedule import *  # noqa: F403

if TYPE_CHECKING:
    from tvm.tir.functor import PyStmtExprMutator, PyStmtExprVisitor

SBlock, SBlockRealize = Block, BlockRealize

__all__ = [
    "Add",
    "Allocate",
    "And",
    "AssertStmt",
    "AttrStmt",
    "Block",
    "BlockRealize",
    "Broadcast",
    "Buffer",
    "BufferLoad",
    "BufferRegion",
    "BufferStore",
    "Call",
    "DeclBuffer",
    "Div",
    "EQ",
    "Evaluate",
    "FloatImm",
    "FloorDiv",
    "FloorMod",
    "For",
    "ForKind",
    "GE",
    "GT",
    "IfThenElse",
    "IntImm",
    "IterVar",
    "LE",
    "LT",
    "Let",
    "LetStmt",
    "Max",
    "Min",
    "Mod",
    "Mul",
    "NE",
    "Not",
    "Or",
    "PrimExpr",
    "PrimFunc",
    "PyStmtExprMutator",
    "PyStmtExprVisitor",
    "Ramp",
    "SBlock",
    "SBlockRealize",
    "SeqStmt",
    "Shuffle",
    "SizeVar",
    "Stmt",
    "StringImm",
    "Sub",
    "Var",
    "While",
    "address_of",
    "const",
    "decl_buffer",
    "ret",
    "stmt_list",
    "stmt_seq",
    "tvm_storage_sync",
]
for _module in (_math, _op, _reduction, schedule):
    __all__ += _module.__all__

_LAZY_MODULES = ("functor", "ir_builder", "stmt_functor", "transform")
__all__ += ["schedule", *_LAZY_MODULES]


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return importlib.import_module(f"tvm.tir.{name}")
    if name in ("PyStmtExprMutator", "PyStmtExprVisitor"):
        return getattr(importlib.import_module("tvm.tir.functor"), name)
    raise AttributeError(f"module 'tvm.tir' has no attribute {name!r}")
