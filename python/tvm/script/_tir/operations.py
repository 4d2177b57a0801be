"""The functions of `T` that are not simply those of `tvm.tir`."""

import functools
import json
import operator
from collections.abc import Callable, Mapping
from typing import Any

from tvm import tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.script._core.operators import choose
from tvm.script._tir.types import is_declaration
from tvm.tir import _dtype
from tvm.tir._buffer import advanced
from tvm.tir._builder import Frame, current
from tvm.tir._expr import PrimExpr, Var, as_expr, make_expr, promoted
from tvm.tir._expr_kinds import as_operand, as_truth, as_variable
from tvm.tir._node import Stmt, make
from tvm.tir._range import as_index
from tvm.tir._rewrite import substitute
from tvm.tir._stmt import apply_annotations

_TYPE_COMES_FIRST = ("call_extern", "call_pure_extern", "call_intrin", "reinterpret")
_TYPE_IS_OPERAND = ("min_value", "max_value", "infinity", "type_annotation", "const", "Cast")


def with_dtype_option(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Scripts of early releases end each call with `dtype=`, though the operands decide it."""
    if name in _TYPE_IS_OPERAND or isinstance(function, type):
        return function

    @functools.wraps(function)
    def wrapper(*args: Any, dtype: Any = None, **options: Any) -> Any:
        leading = [dtype] if dtype is not None and name in _TYPE_COMES_FIRST else []
        return function(*leading, *args, **options)

    return wrapper


def _printed(operand: Any) -> PrimExpr:
    return as_index(operand) if type(operand) is int else as_operand(operand)


def intrinsic(name: str) -> Callable[..., PrimExpr]:
    """One that only lowering and the default kernels write."""
    return lambda *args: make_expr("Call", op=name, args=[_printed(each) for each in args])


def of_one_number(name: str) -> Callable[..., PrimExpr]:
    """A script's operand may be of any type, so the compiler has to check it."""
    return lambda x: make_expr("Call", op=name, args=[as_expr(x)])


def instruction(name: str) -> Callable[..., None]:
    def emit(*args: Any) -> None:
        current().emit(make("Instruction", op=name, args=[_printed(each) for each in args]))

    return emit


def if_then_else(cond: Any, t: Any, f: Any) -> PrimExpr:
    """Evaluates only the chosen value, so the condition can guard a read."""
    return choose(cond, t, f)


def Select(condition: Any, true_value: Any, false_value: Any) -> PrimExpr:
    """A choice that may evaluate both values."""
    return choose(condition, true_value, false_value, lazily=False)


def cast(value: Any, dtype: Any) -> PrimExpr:
    return as_expr(value).astype(dtype)


def reinterpret(dtype: Any, value: Any) -> PrimExpr:
    """The bits of `value`, as another type of the same width."""
    return make_expr("Call", dtype=_dtype.name_of(dtype), op="reinterpret", args=[as_expr(value)])


def fma(a: Any, b: Any, c: Any) -> PrimExpr:
    """a * b + c, with one rounding where the machine has that."""
    return make_expr("Call", op="fma", args=promoted(a, b, c))


def type_annotation(dtype: Any) -> PrimExpr:
    """A value that only shows its type, to `T.tvm_access_ptr`."""
    return tir.const(0, dtype)


def tvm_access_ptr(ptype: Any, data: Any, offset: Any, extent: Any, rw_mask: Any) -> PrimExpr:
    """The address that is `offset` elements after `data`."""
    dtype = _dtype.name_of(getattr(ptype, "dtype", ptype))
    return advanced(as_expr(data), offset, dtype)


def _let(kind: Any, var: Any, value: Any, body: Any) -> Any:
    if not is_declaration(var):
        return kind(var, value, body)
    # It was taken for a size, which is wide and never negative.
    exact = Var(var.name, var._declared_type)
    return kind(exact, value, substitute(body, {var: exact}))


def Let(expr: Any, where: Mapping[Var, Any]) -> Any:
    """`expr`, with values for some variables."""
    body = as_expr(expr)
    for var, value in reversed(list(where.items())):
        body = _let(tir.Let, var, value, body)
    return body


def LetStmt(value: Any, type_annotation: Any = None, *, var: Any = None) -> Frame:
    """`with T.LetStmt(value) as x:`"""
    value = as_operand(value)
    var = Var(current().name("v"), type_annotation or value.dtype) if var is None else var
    return Frame(lambda body: _let(tir.LetStmt, var, value, body), as_variable("LetStmt", var))


def evaluate(value: Any) -> None:
    """Evaluates an expression for what it does. `T.evaluate(0)` does nothing."""
    if value is not None and not isinstance(value, int):
        current().emit(tir.Evaluate(value))


def buffer_store(buffer: Any, value: Any, indices: Any, predicate: Any = None) -> None:
    current().emit(tir.BufferStore(buffer, value, indices, predicate))


def assume(cond: Any) -> None:
    """A hint, which is dropped."""


def tvm_storage_sync(storage_scope: str) -> None:
    """Waits for the other threads of the GPU block."""
    current().emit(tir.tvm_storage_sync(storage_scope))


def ret(val: Any) -> PrimExpr:
    """As a statement, it ends the function, whose result is the number `val`."""
    if getattr(current(), "callees", None):
        raise UnsupportedError(
            "a function that another calls cannot use T.ret. Use return, and declare its type"
        )
    return tir.ret(val)


def attr(node: Any, attr_key: str, value: Any) -> Frame:
    """With "thread_extent", as `T.launch_thread`. Any other is a hint, which is dropped."""
    apply_annotations({attr_key: value})
    return Frame(lambda body: tir.AttrStmt(node, attr_key, value, body))


def target(target_config: Any, host: Any = None) -> str:
    """The text of a target, for an attribute. `tvm.compile` takes its own."""
    return json.dumps(target_config) if isinstance(target_config, dict) else str(target_config)


def tile(op: str, layout: Any = (), stages: int = 1) -> Frame:
    """Work that the threads of a GPU block share, as the default kernels print it."""
    stages = operator.index(stages)
    return Frame(lambda body: make("Tile", op=op, layout=layout, body=body, stages=stages))


def While(condition: Any) -> Frame:
    return Frame(lambda body: tir.While(condition, body))


def Assert(condition: Any, message: str) -> Frame:
    return Frame(lambda body: tir.AssertStmt(condition, message, body))


class If(Frame):
    """Holds a `T.Then()`, and perhaps a `T.Else()`."""

    def __init__(self, condition: Any) -> None:
        super().__init__(self._join)
        self._condition = as_truth("if", condition)
        self._cases: dict[str, Stmt] = {}

    def _join(self, rest: Any) -> Any:
        if "then_case" not in self._cases or tir.stmt_list(rest):
            raise InvalidInputError("T.If holds a T.Then, perhaps a T.Else, and nothing more")
        return tir.IfThenElse(self._condition, **self._cases)


def _case(name: str) -> Frame:
    branches = [frame for frame in current().frames() if isinstance(frame, If)]
    if not branches or name in branches[-1]._cases:
        raise InvalidInputError("T.Then and T.Else stand once each in a T.If")
    return Frame(lambda body: branches[-1]._cases.update({name: body}))


def Then() -> Frame:
    return _case("then_case")


def Else() -> Frame:
    return _case("else_case")
