"""The syntax of Relax."""

from tvm.ir import GlobalVar
from tvm.relax._constant import Constant, const
from tvm.relax._expr import (
    Call,
    DataflowVar,
    DataTypeImm,
    Expr,
    ExternFunc,
    PrimValue,
    ShapeExpr,
    StringImm,
    Tuple,
    TupleGetItem,
    Var,
)
from tvm.relax._function import (
    Binding,
    BindingBlock,
    DataflowBlock,
    Function,
    If,
    MatchCast,
    SeqExpr,
    VarBinding,
)

__all__ = [
    "Binding",
    "BindingBlock",
    "Call",
    "Constant",
    "DataTypeImm",
    "DataflowBlock",
    "DataflowVar",
    "Expr",
    "ExternFunc",
    "Function",
    "GlobalVar",
    "If",
    "MatchCast",
    "PrimValue",
    "SeqExpr",
    "ShapeExpr",
    "StringImm",
    "Tuple",
    "TupleGetItem",
    "Var",
    "VarBinding",
    "const",
    "extern",
    "get_shape_of",
    "prim_value",
]

extern, prim_value = ExternFunc, PrimValue


def get_shape_of(expr: Expr) -> Expr:
    """The shape that a tensor's struct info has, or else a call that gives it."""
    from tvm.relax.op import shape_of

    known: Expr | None = getattr(expr.struct_info, "shape", None)
    return shape_of(expr) if known is None else known
