"""Reads the statements of a function or a macro."""

import ast
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from tvm import tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.script._core.decorator import decorator_of
from tvm.script._core.evaluator import Cell
from tvm.script._core.operators import is_symbolic
from tvm.script._tir import loops
from tvm.script._tir.assignment import Assigner, RepeatedFrame, target_names, unchangeable
from tvm.script._tir.jumps import Jumps, can_break
from tvm.script._tir.liveness import Liveness
from tvm.script._tir.signature import FunctionBuilder
from tvm.tir._builder import Frame, Scope
from tvm.tir._expr_kinds import as_truth
from tvm.tir._stmt import make_assertion


class _Returned(BaseException):
    """No mistake, so nothing that reports those may catch it."""


class StatementReader:
    def __init__(self, function: FunctionBuilder) -> None:
        self._function, self._parser = function, function.parser
        self._depth = len(function.frames(entered_only=True))
        self._jumps = Jumps()
        self._is_macro = False
        self._is_reachable = True  # False where every path to this place has returned.
        self._result: tir.Buffer | None = None

    def read_macro(self, body: list[ast.stmt]) -> Any:
        """Gives what it returns."""
        self._is_macro = True
        try:
            self._read(body)
        except _Returned as returned:
            return returned.args[0]
        return None

    def read_function(self, body: list[ast.stmt], result: tir.Buffer | None) -> None:
        """What it returns is stored in `result`."""
        self._result = result
        try:
            self._read(body)
        except _Returned:
            return
        if result is not None and self._is_reachable:
            self._parser.fail(body[-1], "the function may end here, without returning its value")

    def _read(self, suite: list[ast.stmt]) -> None:
        liveness = Liveness(suite)
        for position, statement in enumerate(suite):
            self._place = liveness, position
            self._function.expect([])
            with self._parser.blaming(statement):
                self._parser.limits.spend(1)
                method = getattr(self, f"_{type(statement).__name__}", None)
                if method is None:
                    raise InvalidInputError("TVMScript has no such statement")
                with self._jumps.guarding_the_rest():
                    method(statement)

    def _assigner(self) -> Assigner:
        liveness, position = self._place
        return Assigner(self._function, lambda name: liveness.is_carried(name, position))

    @contextmanager
    def _within(self, frame: Frame) -> Iterator[Any]:
        with self._parser.scopes.nested(), frame as value:
            yield value

    def _condition(self, name: str, node: ast.expr) -> Any:
        value = self._parser.evaluate(node)
        if not is_symbolic(value):
            return value
        with self._parser.blaming(node):
            # As upstream, an integer is true unless it is 0.
            condition = tir.Cast("bool", value) if "int" in getattr(value, "dtype", "") else value
            return as_truth(name, condition)

    def _Pass(self, node: ast.Pass) -> None:
        pass

    def _Expr(self, node: ast.Expr) -> None:
        value = self._parser.evaluate(node.value)
        if isinstance(value, Frame):
            self._function.open(value)
        elif isinstance(value, tir.Stmt | tir.PrimExpr):
            self._function.emit(tir.stmt_seq(value))
        elif value is not None and not isinstance(node.value, ast.Constant):
            raise InvalidInputError(f"this {type(value).__name__} is not used")

    def _Assign(self, node: ast.Assign) -> None:
        assigner = self._assigner()
        self._function.expect(target_names(*node.targets))
        assigner.assign(node.targets, self._parser.evaluate(node.value))

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if not isinstance(node.target, ast.Name):
            raise InvalidInputError("only a name can have an annotation")
        assigner, annotation = self._assigner(), self._parser.evaluate(node.annotation)
        self._function.expect([node.target.id])
        value = None if node.value is None else self._parser.evaluate(node.value)
        assigner.declare(node.target.id, annotation, value)

    def _AugAssign(self, node: ast.AugAssign) -> None:
        assigner, names = self._assigner(), self._parser.scopes.names
        old, operand = self._parser.evaluate(node.target), self._parser.evaluate(node.value)
        if isinstance(node.target, ast.Name) and node.target.id not in names.maps[0]:
            if not isinstance(names[node.target.id], Cell):
                raise unchangeable(node.target.id)
        assigner.assign([node.target], self._parser.operate(node.op, old, operand))

    def _For(self, node: ast.For) -> None:
        if node.orelse:
            raise InvalidInputError("a loop cannot have an else")
        self._function.expect(target_names(node.target))
        with self._parser.blaming(node.iter):
            if isinstance(node.iter, ast.Call) and self._parser.evaluate(node.iter.func) is range:
                args, options = self._parser.arguments(node.iter)
                frame = loops.over_range(*args, **options)
            elif not isinstance(frame := self._parser.evaluate(node.iter), loops.Loops):
                raise InvalidInputError("a loop runs over range, T.grid, T.serial or the like")
        is_reachable = self._is_reachable
        with self._jumps.loop(node), self._within(frame) as value:
            self._jumps.start_iteration(node, is_nest=len(frame._vars) != 1)
            is_single = isinstance(node.target, ast.Tuple) and not isinstance(value, list)
            self._parser.assign(node.target, [value] if is_single else value)
            self._read(node.body)
        self._is_reachable = is_reachable

    def _While(self, node: ast.While) -> None:
        if node.orelse:
            raise InvalidInputError("a loop cannot have an else")
        with self._parser.conditionally():
            condition = self._condition("while", node.test)
        frame = RepeatedFrame(lambda body: tir.While(condition, body))
        can_end = self._is_reachable and (condition is not True or can_break(node))
        with self._jumps.loop(node), self._within(frame):
            self._jumps.start_iteration(node, is_nest=False)
            self._read(node.body)
        self._is_reachable = can_end

    def _If(self, node: ast.If) -> None:
        condition = self._condition("if", node.test)
        if not is_symbolic(condition):
            return self._read(node.body if condition else node.orelse)
        self._jumps.prepare_return(node)
        cases: list[Any] = []
        is_reachable = self._is_reachable
        goes_on = is_reachable and not node.orelse
        for suite in filter(None, (node.body, node.orelse)):
            self._is_reachable = is_reachable
            with self._within(Frame(cases.append)):
                self._read(suite)
            goes_on |= self._is_reachable
        self._is_reachable = goes_on
        self._function.emit(tir.IfThenElse(condition, *cases))

    def _With(self, node: ast.With) -> None:
        self._jumps.prepare_return(node)
        with ExitStack() as frames:
            # An allocation starts as it is evaluated, and this is where it ends.
            frames.enter_context(self._within(Scope()))
            for item in node.items:
                self._function.expect(target_names(*filter(None, [item.optional_vars])))
                value = self._parser.evaluate(item.context_expr)
                if isinstance(value, Frame):
                    value = frames.enter_context(value)
                elif not isinstance(value, tir.Buffer) and not self._function.is_introduced(value):
                    self._parser.fail(item.context_expr, "this cannot stand in a with")
                if item.optional_vars is not None:
                    self._parser.assign(item.optional_vars, value)
            self._read(node.body)

    def _Assert(self, node: ast.Assert) -> None:
        condition, message, options = self._condition("assert", node.test), node.msg, {}
        if isinstance(message, ast.Tuple) and len(message.elts) == 2:
            options["error"], message = self._parser.evaluate(message.elts[0]), message.elts[1]
        match message:
            case ast.Call(ast.Attribute(ast.Constant(str(template)), "format"), _, []):
                options["values"] = self._parser.arguments(message)[0]
            case None:
                template = f"assertion failed: {ast.unparse(node.test)}".replace("{", "{{")
            case _:
                template = str(self._parser.evaluate(message)).replace("{", "{{")
        if is_symbolic(condition) or not condition:
            truth = condition if is_symbolic(condition) else False
            self._function.emit(make_assertion(truth, template, **options))

    def _FunctionDef(self, node: ast.FunctionDef) -> None:
        if (decorator := decorator_of(self._parser, node))._is_member:
            raise InvalidInputError("only a macro can be defined inside a function")
        self._parser.bind(node.name, decorator._apply(self._parser, node))

    def _Return(self, node: ast.Return) -> None:
        is_nested = len(self._function.frames(entered_only=True)) > self._depth
        value = None if node.value is None else self._parser.evaluate(node.value)
        if self._is_macro:
            if is_nested:
                raise UnsupportedError(
                    "a macro's return cannot stand in a loop, a branch or a with"
                )
        elif self._result is not None:
            if value is None:
                raise InvalidInputError(f"this return needs a value, of {self._result.dtype}")
            self._function.emit(tir.BufferStore(self._result, value, []))
        elif value is not None:
            raise UnsupportedError(
                "a PrimFunc returns nothing, unless it declares a number's type: -> T.int32"
            )
        if not is_nested:
            raise _Returned(value)
        self._is_reachable = False
        self._jumps.leave_function()

    def _Break(self, node: ast.Break | ast.Continue) -> None:
        self._jumps.leave_iteration(is_last=isinstance(node, ast.Break))

    _Continue = _Break
