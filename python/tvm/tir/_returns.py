"""A function's result, which in the IR is one more buffer, and `tir.ret`, which gives it."""

from __future__ import annotations

from functools import reduce
from typing import Any, TypeGuard

from tvm import _compiler
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir import _dtype
from tvm.tir._buffer import BufferStore, decl_buffer
from tvm.tir._expr import PrimExpr, as_expr
from tvm.tir._expr_kinds import Call
from tvm.tir._external import call_extern
from tvm.tir._node import Buffer, Stmt, make
from tvm.tir._op import if_then_else
from tvm.tir._rewrite import fields_of, post_order, rewrite, take_apart
from tvm.tir._stmt import Evaluate, For, IfThenElse, SeqStmt, While, make_assertion

RETURNS_LAST_PARAMETER = "tir.returns_last_parameter"

# Until its function is made, a `ret` is a call of a C function with a name that none can have.
_NAME = "tir.ret"
# Few programs have any, and the others need not pay for a search of each function.
_is_ever_used = False


def result_buffer(dtype: str) -> Buffer:
    """Of the type that the calling convention has for a number of `dtype`."""
    wide = "float64" if _dtype.is_float(dtype) else "bool" if dtype == "bool" else "int64"
    return decl_buffer((), wide, "result")


def ret(val: Any, span: object = None) -> PrimExpr:
    """Evaluated as a statement, it ends the function, whose result is the number `val`."""
    global _is_ever_used
    value = as_expr(val)
    if value.dtype not in _dtype.ELEMENT_TYPES:
        raise UnsupportedError(f"a function can return one number, but {value} is {value.dtype}")
    _is_ever_used = True
    return call_extern("void", _NAME, value)


def _is_ret(node: Any) -> TypeGuard[Call]:
    return isinstance(node, Call) and node.op == "call_extern" and node.args[0] == _NAME


def without_rets(body: Stmt) -> tuple[Stmt, Buffer | None]:
    """Each `ret` stores the result and clears a flag, without which nothing more runs."""
    rets = list(filter(_is_ret, post_order(body))) if _is_ever_used else []
    if not rets:
        return body, None
    result = result_buffer(reduce(_dtype.promote, (each.args[1].dtype for each in rets)))
    runs = decl_buffer((), "bool", "runs", scope="local")

    def before(node: Any) -> Any:
        if isinstance(node, Evaluate) and _is_ret(node.value):
            value = node.value.args[1]
            return SeqStmt([BufferStore(result, value, []), BufferStore(runs, False, [])])
        if _is_ret(node):
            raise InvalidInputError("tir.ret must be a whole statement, as in Evaluate(ret(x))")
        return None

    def after(old: Any, new: Any) -> Any:
        return new if new is old else _stopping(new, runs)

    body = rewrite(body, before, after, take_apart)
    ending = make_assertion(~runs[()], "the function ended without reaching a tir.ret")
    body = SeqStmt([BufferStore(runs, True, []), body, ending])
    return make("Allocate", buffer=runs, body=body), result


def _stopping(node: Any, runs: Buffer) -> Any:
    """A node that holds a `ret`, and then does no more."""
    if isinstance(node, While):
        return While(if_then_else(runs[()], node.condition, False), node.body)
    if isinstance(node, For):
        if node.kind not in ("serial", "unroll"):
            raise UnsupportedError("iterations that run at once cannot return")
        return make("For", **fields_of(node) | {"body": IfThenElse(runs[()], node.body)})
    if not isinstance(node, SeqStmt):
        return node
    rest: list[Stmt] = []
    for stmt in reversed(node.seq):
        may_return = runs in _compiler.written_buffers(stmt)
        rest = [stmt, IfThenElse(runs[()], SeqStmt(rest))] if rest and may_return else [stmt, *rest]
    return SeqStmt(rest)
