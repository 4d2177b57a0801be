"""Evaluates Python expressions by walking their trees, so that no text is ever compiled."""

from __future__ import annotations

import ast
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from tvm.error import InternalError, InvalidInputError, TVMError, UnsupportedError
from tvm.script._core import operators
from tvm.script._core.closure import Closure
from tvm.script._core.limits import Limits
from tvm.script._core.source import DiagnosticError, Source


class Scopes:
    """The names in sight, innermost first. The outermost are the script's surroundings."""

    def __init__(self, surroundings: Mapping[str, Any]) -> None:
        self.names: ChainMap[str, Any] = ChainMap({}, surroundings)  # type: ignore[arg-type]

    @contextmanager
    def nested(self) -> Iterator[None]:
        outer = self.names
        self.names = outer.new_child()
        try:
            yield
        finally:
            self.names = outer


@dataclass(frozen=True)
class Cell:
    """A variable that changes as the function runs. Its name evaluates to `load`."""

    load: Any


class Evaluator:
    def __init__(self, source: Source, surroundings: Mapping[str, Any], limits: Limits) -> None:
        self.source, self.scopes, self.limits = source, Scopes(surroundings), limits
        #: Whether the expression at hand may run never or often, for one run of its statement.
        self.is_conditional = False

    def symbol(self, name: str) -> Any:
        """The symbolic dimension that a TypeVar stands for."""
        raise NotImplementedError

    def fail(self, node: ast.AST, message: str, unsupported: bool = False) -> NoReturn:
        raise self.source.error(node, message, unsupported)

    def blame(self, node: ast.AST, error: Exception) -> NoReturn:
        """Raises an exception again as a mistake at `node`, unless it has its place already."""
        if isinstance(error, DiagnosticError | InternalError):
            raise error
        if isinstance(error, RecursionError):
            raise self.source.error(node, "this is nested too deeply") from None
        is_ours = isinstance(error, TVMError)
        message = str(error) if is_ours else f"{type(error).__name__}: {error}"
        diagnostic = self.source.error(node, message[:2000], isinstance(error, UnsupportedError))
        raise diagnostic from None if is_ours else error

    @contextmanager
    def blaming(self, node: ast.AST) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.blame(node, error)

    @contextmanager
    def conditionally(self, is_conditional: bool = True) -> Iterator[None]:
        outer = self.is_conditional
        self.is_conditional = outer or is_conditional
        try:
            yield
        finally:
            self.is_conditional = outer

    def evaluate(self, node: ast.expr) -> Any:
        try:
            self.limits.spend(1)
            method = getattr(self, f"_{type(node).__name__}", None)
            if method is None:
                raise InvalidInputError("TVMScript has no such expression")
            return method(node)
        except Exception as error:
            self.blame(node, error)

    def arguments(self, call: ast.Call) -> tuple[list[Any], dict[str, Any]]:
        args = self._items(call.args)
        options: dict[str, Any] = {}
        for keyword in call.keywords:
            value = self.evaluate(keyword.value)
            options.update(value if keyword.arg is None else {keyword.arg: value})
        return args, options

    def bind(self, name: str, value: Any) -> None:
        self.scopes.names[name] = value

    def assign(
        self, target: ast.expr, value: Any, assign_one: Callable[[Any, Any], None] | None = None
    ) -> None:
        """Unpacks `value` as Python does. `assign_one(target, value)` may replace `bind`."""
        with self.blaming(target):
            if isinstance(target, ast.Tuple | ast.List):
                values = self.limits.weigh(list(value))
                for position, part in enumerate(target.elts):
                    rest = slice(position, position + len(values) - len(target.elts) + 1)
                    if isinstance(part, ast.Starred) and rest.start <= rest.stop:
                        values[rest] = [values[rest]]
                if len(values) != len(target.elts):
                    raise InvalidInputError(f"{len(target.elts)} names get {len(values)} values")
                for part, item in zip(target.elts, values, strict=True):
                    name = part.value if isinstance(part, ast.Starred) else part
                    self.assign(name, item, assign_one)
            elif assign_one is not None:
                assign_one(target, value)
            elif isinstance(target, ast.Name):
                self.bind(target.id, value)
            else:
                raise InvalidInputError("only a name can be assigned to here")

    def _items(self, nodes: list[ast.expr]) -> list[Any]:
        items = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items += self.limits.weigh(list(self.evaluate(node.value)))
            else:
                items.append(self.evaluate(node))
        return items

    def _Constant(self, node: ast.Constant) -> Any:
        if isinstance(node.value, bytes | complex):
            raise InvalidInputError(f"TVMScript has no {type(node.value).__name__}")
        return node.value if isinstance(node.value, str) else self.limits.weigh(node.value)

    def _Name(self, node: ast.Name) -> Any:
        try:
            value = self.scopes.names[node.id]
        except KeyError:
            raise InvalidInputError(f"{node.id} is not defined") from None
        if isinstance(value, TypeVar):
            return self.symbol(value.__name__)
        return value.load if isinstance(value, Cell) else value

    def _NamedExpr(self, node: ast.NamedExpr) -> Any:
        self.bind(node.target.id, value := self.evaluate(node.value))
        return value

    def _Attribute(self, node: ast.Attribute) -> Any:
        return self.limits.attribute(self.evaluate(node.value), node.attr)

    def _Subscript(self, node: ast.Subscript) -> Any:
        value, index = self.evaluate(node.value), self.evaluate(node.slice)
        if isinstance(value, type) and not value.__module__.startswith("tvm."):
            raise InvalidInputError(f"{value.__name__} takes no index")
        return self.limits.weigh(value[index])

    def _Slice(self, node: ast.Slice) -> slice:
        parts = (node.lower, node.upper, node.step)
        return slice(*(None if part is None else self.evaluate(part) for part in parts))

    def _Call(self, node: ast.Call) -> Any:
        function = self.evaluate(node.func)
        with self.conditionally(getattr(node.func, "attr", None) == "if_then_else"):
            args, options = self.arguments(node)
        self.limits.weigh([args, options])
        return self.limits.weigh(function(*args, **options))

    def _Tuple(self, node: ast.Tuple) -> Any:
        return self.limits.weigh(tuple(self._items(node.elts)))

    def _List(self, node: ast.List) -> Any:
        return self.limits.weigh(self._items(node.elts))

    def _Dict(self, node: ast.Dict) -> Any:
        entries: dict[Any, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            entries.update(
                self.evaluate(value) if key is None else {self.evaluate(key): self.evaluate(value)}
            )
        return self.limits.weigh(entries)

    def _JoinedStr(self, node: ast.JoinedStr) -> Any:
        return self.limits.weigh("".join(self.evaluate(part) for part in node.values))

    def _FormattedValue(self, node: ast.FormattedValue) -> Any:
        if node.format_spec is not None or node.conversion != -1:
            raise UnsupportedError("an f-string cannot have a format here")
        return self.limits.weigh(str(self.evaluate(node.value)))

    def _UnaryOp(self, node: ast.UnaryOp) -> Any:
        return operators.unary(node.op, self.evaluate(node.operand))

    def _BinOp(self, node: ast.BinOp) -> Any:
        # A long sum leans to the left, and must not take a level of the stack for each term.
        chain = [node]
        while isinstance(chain[-1].left, ast.BinOp):
            chain.append(chain[-1].left)
        value = self.evaluate(chain[-1].left)
        for link in reversed(chain):
            operand = self.evaluate(link.right)
            try:
                value = self.operate(link.op, value, operand)
            except Exception as error:
                self.blame(link, error)
        return value

    def operate(self, op: ast.operator, a: Any, b: Any) -> Any:
        self.limits.check_operation(op, a, b)
        return self.limits.weigh(operators.arithmetic(op, a, b))

    def _Compare(self, node: ast.Compare) -> Any:
        def results() -> Iterator[Any]:
            left = self.evaluate(node.left)
            for op, comparator in zip(node.ops, node.comparators, strict=True):
                right = self.evaluate(comparator)
                yield operators.compare(op, self.limits.weigh(left), self.limits.weigh(right))
                left = right

        return _connected(True, results())

    def _BoolOp(self, node: ast.BoolOp) -> Any:
        return _connected(isinstance(node.op, ast.And), map(self.evaluate, node.values))

    def _IfExp(self, node: ast.IfExp) -> Any:
        test = self.evaluate(node.test)
        if operators.is_symbolic(test):
            with self.conditionally():
                return operators.choose(test, self.evaluate(node.body), self.evaluate(node.orelse))
        return self.evaluate(node.body if test else node.orelse)

    def _ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> Any:
        items = []

        def run(loops: list[ast.comprehension]) -> None:
            if not loops:
                return items.append(self.evaluate(node.elt))
            for item in self.evaluate(loops[0].iter):
                self.limits.spend(1)
                self.assign(loops[0].target, item)
                if all(self.evaluate(test) for test in loops[0].ifs):
                    run(loops[1:])

        with self.scopes.nested():
            run(node.generators)
        return self.limits.weigh(items)

    _GeneratorExp = _ListComp

    def _Lambda(self, node: ast.Lambda) -> Any:
        return Closure(self, node).as_function(lambda: self.evaluate(node.body))


def _connected(is_and: bool, values: Iterator[Any]) -> Any:
    """Stops early, as Python does, only at a value that is known while the script is read."""
    result = next(values)
    while operators.is_symbolic(result) or bool(result) == is_and:
        if (value := next(values, values)) is values:
            break
        is_open = operators.is_symbolic(result)
        result = operators.connect(is_and, result, value) if is_open else value
    return result
