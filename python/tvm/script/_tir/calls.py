"""A call from one PrimFunc of a module to another, whose body is read again in its place."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tvm import tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.script._core import Parser
from tvm.script._core.closure import Closure
from tvm.script._tir import buffers, types
from tvm.script._tir.jumps import returns_a_value
from tvm.script._tir.signature import FunctionBuilder, current_function, in_reading_order
from tvm.script._tir.statements import StatementReader
from tvm.tir._builder import Frame
from tvm.tir._dtype import ELEMENT_TYPES
from tvm.tir._expr import as_expr, converted
from tvm.tir._node import make


def result_type(parser: Parser, node: ast.FunctionDef) -> str | None:
    """That of the number which the function is declared to return."""
    if node.returns is None or not returns_a_value(node):
        return None
    annotation = parser.evaluate(node.returns)
    is_number = isinstance(annotation, types.ScalarType) and str(annotation) in ELEMENT_TYPES
    return str(annotation) if is_number else None


def expand_call(module: Parser, node: ast.FunctionDef, *args: Any, **options: Any) -> Any:
    function, dtype = current_function("prim_func"), result_type(module, node)
    result = None if dtype is None else tir.decl_buffer((), dtype, node.name, scope="local")
    is_conditional = function.parser.is_conditional
    bodies: list[Any] = []
    with Closure(module, node).entered(function.parser, args, options, hygienic=True):
        with _apart_from_caller(function, node), Frame(bodies.append):
            _bind_parameters(function, node)
            StatementReader(function).read_function(node.body, result)
    if result is not None and (value := _as_expression(bodies[0])) is not None:
        return value
    if is_conditional:
        raise UnsupportedError(
            f"{node.name} has statements, so it cannot be called in the condition of a while, or "
            "in one side of a choice. Assign its result to a name first"
        )
    if result is not None:
        function.open(Frame(lambda body: make("Allocate", buffer=result, body=body)))
    function.emit(bodies[0])
    return None if result is None else result[()]


@contextmanager
def _apart_from_caller(function: FunctionBuilder, node: ast.FunctionDef) -> Iterator[None]:
    """The callee has its own dimensions and attributes."""
    if node in function.callees:
        raise UnsupportedError(f"{node.name} calls itself. Use a loop")
    parser = function.parser
    saved = parser.symbols, parser.is_conditional, function.attrs, function.callees
    parser.symbols, parser.is_conditional, function.attrs = {}, False, {}
    function.callees = [*function.callees, node]
    yield
    parser.symbols, parser.is_conditional, function.attrs, function.callees = saved


def _bind_parameters(function: FunctionBuilder, node: ast.FunctionDef) -> None:
    parser = function.parser
    parser.declare_ahead(node)
    for _, arg in in_reading_order(parser, node):
        assert arg.annotation
        annotation, value = parser.evaluate(arg.annotation), parser.scopes.names[arg.arg]
        if isinstance(annotation, types.Buffer):
            value = buffers.match(value, annotation, arg.arg)
        else:
            value = _scalar(function, types.variable_like(annotation, arg.arg), value)
        parser.bind(arg.arg, value)


def _scalar(function: FunctionBuilder, var: tir.Var, value: Any) -> Any:
    if var.dtype == "handle" and isinstance(value, tir.Buffer | tir.BufferRegion):
        return value
    if (var.dtype == "handle") != (as_expr(value).dtype == "handle"):
        raise InvalidInputError(f"the parameter {var.name} is {var.dtype}, and cannot be {value}")
    value = converted(value, var.dtype)
    if isinstance(value, tir.IntImm | tir.FloatImm) or value._start_of is not None:
        return value
    return function.open(Frame(lambda body: tir.LetStmt(var, value, body), var))


def _as_expression(body: Any) -> Any:
    """What the body stores as its result, if it only names values before that."""
    lets = []
    while isinstance(body, tir.LetStmt):
        lets.append(body)
        body = body.body
    if not isinstance(body, tir.BufferStore):
        return None
    value = body.value
    for let in reversed(lets):
        value = tir.Let(let.var, let.value, value)
    return value
