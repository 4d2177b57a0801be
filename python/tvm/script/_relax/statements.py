"""Turns the statements of an `@R.function` into bindings in normal form."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tvm import tir
from tvm.error import InvalidInputError
from tvm.ir import GlobalVar, IRModule
from tvm.relax._expr import DataflowVar, Expr, Var, as_expr
from tvm.relax._function import BindingBlock, If, MatchCast, SeqExpr, VarBinding
from tvm.relax._inference import matched_sizes
from tvm.relax._normal_form import Normalizer, merged
from tvm.relax._rewriting import with_kinds
from tvm.relax.struct_info import StructInfo
from tvm.script._core import Parser
from tvm.script._relax import annotations, values
from tvm.script._tir.types import MetaValue, is_declaration


@dataclass
class Ending:
    """What a list of statements comes to: the value that it returns, or gives to a name."""

    name: str | None
    value: Any
    annotation: StructInfo | None = None


class StatementReader(Normalizer):
    def __init__(self, parser: Parser, read_definition: Callable[[ast.FunctionDef], Any]) -> None:
        super().__init__(IRModule())
        self.parser, self._read_definition = parser, read_definition
        self.places: dict[Var | None, ast.AST] = {}
        """Where each variable is bound."""
        self._closed_blocks: list[BindingBlock] = []
        self._statement: ast.stmt = ast.Pass()

    def read_sequence(self, statements: Sequence[ast.stmt]) -> tuple[SeqExpr, Ending]:
        """A scope of its own, whose last statement returns or assigns its result."""
        outer = self._closed_blocks, self._statement
        self._closed_blocks = []
        self._begin_binding_block()
        with self.parser.scopes.nested():
            self.read_all(statements[:-1])
            ending = self._ending(statements[-1])
            with self.parser.blaming(statements[-1]):
                is_cast = isinstance(ending.value, values.Cast)
                body = self.emit(ending.value) if is_cast else self._leaf(ending.value)
        sequence = SeqExpr(merged([*self._closed_blocks, self._end_block()]), body)
        self._closed_blocks, self._statement = outer
        return sequence, ending

    def read_macro(self, statements: Sequence[ast.stmt]) -> Any:
        """Its bindings join those of the caller, whose place they take in messages."""
        caller, known = self._statement, len(self.places)
        self.read_all(statements[:-1])
        ending = self._ending(statements[-1])
        if ending.name is not None:
            self.parser.fail(statements[-1], "a macro must end with a return")
        self.places |= dict.fromkeys(list(self.places)[known:], caller)
        self._statement = caller
        return ending.value

    def read_all(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self._statement = statement
            with self.parser.blaming(statement):
                self._read(statement)

    def _ending(self, statement: ast.stmt) -> Ending:
        self._statement, evaluate = statement, self.parser.evaluate
        with self.parser.blaming(statement):
            match statement:
                case ast.Return(value):
                    return Ending(None, () if value is None else evaluate(value))
                case ast.Assign([ast.Name(name)], value):
                    return Ending(name, evaluate(value))
                case ast.AnnAssign(ast.Name(name), annotation, value) if value:
                    return Ending(name, evaluate(value), self.annotation(annotation))
                case ast.If(test, body, orelse):
                    if _is_symbolic(condition := evaluate(test)):
                        return self._conditional(statement, condition)
                    if taken := body if condition else orelse:
                        self.read_all(taken[:-1])
                        return self._ending(taken[-1])
            raise InvalidInputError(
                "a function must end with a return, and a branch with one or with an assignment"
            )

    def annotation(self, node: ast.expr) -> StructInfo:
        with self.parser.blaming(node):
            return annotations.read(self.parser.evaluate(node))

    def emit(self, value: Any, annotation: StructInfo | None = None, name: str = "lv") -> Var:
        is_cast = isinstance(value, values.Cast)
        expr = self._leaf(value._value) if is_cast else self.normalize(value)
        inferred = value._pattern if is_cast else expr.struct_info
        if is_cast:
            matched_sizes([inferred], [expr.struct_info])
        if annotation is not None:
            matched_sizes([annotation], [inferred])
        kind = DataflowVar if self.current_block_is_dataflow() else Var
        variable = kind(name, annotation or inferred)
        binding = MatchCast(variable, expr, inferred) if is_cast else VarBinding(variable, expr)
        self.emit_normalized(binding)
        return variable

    def emit_normalized(self, binding: Any) -> None:
        self.places.setdefault(binding.var, self._statement)
        super().emit_normalized(binding)

    def _read(self, statement: ast.stmt) -> None:
        parser = self.parser
        match statement:
            case ast.Assign(targets, value):
                result = parser.evaluate(value)
                for target in targets:
                    if not isinstance(target, ast.Name) and isinstance(result, Expr):
                        result = self._leaf(result)
                    parser.assign(target, result, self._assign)
            case ast.AnnAssign(target, annotation, value) if value:
                self._assign(target, parser.evaluate(value), self.annotation(annotation))
            case ast.AugAssign(target, op, value):
                operands = parser.evaluate(target), parser.evaluate(value)
                self._assign(target, parser.operate(op, *operands))
            case ast.Expr(value):
                if _is_bound(result := parser.evaluate(value)):
                    self.emit(result, name="_")
            case ast.If(test, body, orelse):
                if not _is_symbolic(condition := parser.evaluate(test)):
                    return self.read_all(body if condition else orelse)
                ending = self._conditional(statement, condition)
                if ending.name is None:
                    parser.fail(statement, "only a function's last statement can return")
                self._bind_name(ending.name, ending.value, ending.annotation)
            case ast.With([ast.withitem(context, None)], body):
                if not isinstance(parser.evaluate(context), values.Dataflow):
                    parser.fail(context, "only R.dataflow() can follow `with` here")
                self._dataflow(body)
            case ast.FunctionDef(name):
                self._bind_name(name, self._read_definition(statement))
            case ast.Return():
                parser.fail(statement, "only a function's last statement can return")
            case ast.Pass():
                pass
            case _:
                parser.fail(statement, "an @R.function cannot have this kind of statement")

    def _assign(self, target: ast.expr, value: Any, annotation: StructInfo | None = None) -> None:
        if not isinstance(target, ast.Name):
            raise InvalidInputError("only a name can be assigned to, since values never change")
        given = getattr(self._statement, "value", None)
        if is_declaration(value) and not isinstance(given, ast.Name):
            if value.dtype != "int64":
                raise InvalidInputError(f"a size must be an integer, not {value.dtype}")
            value = self.parser.symbol(target.id)
        elif declares_range(self._statement):
            value = self.parser.symbols.setdefault(target.id, value)
        self._bind_name(target.id, value, annotation)

    def _bind_name(self, name: str, value: Any, annotation: StructInfo | None = None) -> None:
        """What is no value of Relax's, such as a size or a Python number, is only named."""
        if isinstance(value, MetaValue):
            value = value.value
        elif annotation is not None or _is_bound(value):
            value = self.emit(value, annotation, name)
        self.parser.bind(name, value)

    def _conditional(self, node: ast.If, condition: Any) -> Ending:
        if not node.orelse:
            self.parser.fail(node, "an if needs an else, since it always has a result")
        with self.parser.blaming(node.test):
            flag = self._leaf(as_expr(condition))
        (true_branch, first), (false_branch, second) = map(
            self.read_sequence, (node.body, node.orelse)
        )
        if first.name != second.name:
            self.parser.fail(node.orelse[-1], "both branches must return, or assign the same name")
        annotation = first.annotation if first.annotation == second.annotation else None
        return Ending(first.name, If(flag, true_branch, false_branch), annotation)

    def _dataflow(self, statements: list[ast.stmt]) -> None:
        """Only the last statement says which variables are outputs, so they are made anew then."""
        if self.current_block_is_dataflow():
            raise InvalidInputError("dataflow blocks cannot be nested")
        self._closed_blocks.append(self._end_block())
        self._begin_dataflow_block()
        with self.parser.scopes.nested():
            named = _output_arguments(statements[-1])
            self.read_all(statements if named is None else statements[:-1])
            outputs = set(map(self._output, named or ()))
            assigned = self.parser.scopes.names.maps[0]
        block = self._end_block()
        old = [binding.var for binding in block.bindings]
        block = with_kinds(block, {x: Var if x in outputs else DataflowVar for x in old})
        new = dict(zip(old, (binding.var for binding in block.bindings), strict=True))
        self.places |= {new[variable]: self.places[variable] for variable in old}
        for name, value in assigned.items():
            if not isinstance(value, DataflowVar):
                self.parser.bind(name, value)
            elif value in outputs:
                self.parser.bind(name, new[value])
        self._closed_blocks.append(block)
        self._begin_binding_block()

    def _output(self, node: ast.expr) -> Var:
        if not isinstance(variable := self.parser.evaluate(node), DataflowVar):
            self.parser.fail(node, "R.output takes the variables that its block binds")
        return variable


def _output_arguments(statement: ast.stmt) -> list[ast.expr] | None:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(attr="output") | ast.Name("output"), args, [])):
            return args
    return None


def declares_range(statement: ast.stmt) -> bool:
    """Whether it is `n = T.Var(...)`, as a size with a range of its own is printed."""
    match statement:
        case ast.Assign([ast.Name()], ast.Call(ast.Attribute(attr="Var"), [_, _])):
            return True
    return False


def _is_symbolic(condition: Any) -> bool:
    return isinstance(condition, Expr | tir.PrimExpr)


def _is_bound(value: Any) -> bool:
    if isinstance(value, tuple):
        return any(map(_is_bound, value))
    return isinstance(value, Expr | values.Cast) and not isinstance(value, GlobalVar)
