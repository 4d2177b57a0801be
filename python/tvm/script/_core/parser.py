"""What a dialect is given to read one function."""

from __future__ import annotations

import ast
import builtins
import sys
from collections import ChainMap
from collections.abc import Iterator, Mapping
from types import CodeType, FrameType, FunctionType
from typing import TYPE_CHECKING, Any, TypeVar

from tvm.error import InvalidInputError
from tvm.script._core.evaluator import Evaluator
from tvm.script._core.limits import Limits, TextLimits
from tvm.script._core.source import Source, first_line
from tvm.tir import _reduction
from tvm.tir._expr import Var
from tvm.tir._function import size_variable

if TYPE_CHECKING:
    from tvm.script._core.module import ModuleScope


class Parser(Evaluator):
    """An evaluator with one function's names and symbolic dimensions."""

    def __init__(
        self,
        source: Source,
        surroundings: Mapping[str, Any],
        limits: Limits,
        module: ModuleScope | None = None,
    ) -> None:
        super().__init__(source, surroundings, limits)
        self.module = module
        self.symbols: dict[str, Var] = {}

    def for_function(self) -> Parser:
        """A parser that sees this one's names, and has symbols of its own."""
        return Parser(self.source, self.scopes.names, self.limits, self.module)

    def symbol(self, name: str, dtype: str = "int64") -> Var:
        """The function's dimension of that name, which is made on first use."""
        if name not in self.symbols:
            self.symbols[name] = size_variable(name, dtype)
        return self.symbols[name]

    def dimension(self, value: Any) -> Any:
        """A TypeVar, or a text such as "n" or "n * 2", as an expression. Others stay as given."""
        if isinstance(value, TypeVar):
            return self.symbol(value.__name__)
        if not isinstance(value, str):
            return value
        source = Source(value.strip(), "<dimension>")
        match source.tree.body:
            case [ast.Expr(value=tree)]:
                pass
            case _:
                raise InvalidInputError(f"the dimension {value!r} is no expression")
        names = {"T": sys.modules["tvm.script.tir"], "min": _reduction.min, "max": _reduction.max}
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and node.id not in names:
                known = self.scopes.names.get(node.id)
                names[node.id] = known if isinstance(known, Var) else self.symbol(node.id)
        limits = self.limits if isinstance(self.limits, TextLimits) else TextLimits(value, {})
        return Parser(source, names, limits).evaluate(tree)

    def declare_ahead(self, function: ast.FunctionDef) -> None:
        """Lets a signature name type parameters, and what the body declares as a size."""
        for parameter in getattr(function, "type_params", ()):
            self.bind(parameter.name, self.symbol(parameter.name))
        annotations = [arg.annotation for arg in function.args.args] + [function.returns]
        used = {
            node.id
            for annotation in filter(None, annotations)
            for node in ast.walk(annotation)
            if isinstance(node, ast.Name)
        }
        for name, dtype in _declared_sizes(function.body):
            if name in used and name not in self.scopes.names:
                self.bind(name, self.symbol(name, dtype))


def _declared_sizes(body: list[ast.stmt]) -> Iterator[tuple[str, str]]:
    for statement in body:
        if not isinstance(statement, ast.Assign):
            continue
        targets, values = (
            getattr(side, "elts", [side]) for side in (statement.targets[0], statement.value)
        )
        for pair in zip(targets, values, strict=False):
            match pair:
                case ast.Name(name), ast.Call(ast.Attribute(attr="int32" | "int64" as dtype), []):
                    yield name, dtype


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        yield frame
        frame = frame.f_back


def locals_around(code: CodeType) -> list[dict[str, Any]]:
    """Those of the running functions and classes whose text holds `code`, innermost first.

    A closure is not enough: Python does not capture what only an annotation names.
    """
    scopes = []
    for frame in _frames():
        if any(constant is code for constant in frame.f_code.co_consts):
            scopes.append(dict(frame.f_locals))
            code = frame.f_code
    return scopes


class Captured(Mapping[str, Any]):
    """A function's closure as it is when it is read, so that a macro can call itself."""

    def __init__(self, function: FunctionType) -> None:
        self._cells = dict(
            zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        )

    def __getitem__(self, name: str) -> Any:
        try:
            return self._cells[name].cell_contents
        except ValueError:
            raise KeyError(name) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def __len__(self) -> int:
        return len(self._cells)


def source_not_found(name: str) -> InvalidInputError:
    return InvalidInputError(
        f"the source of {name} cannot be found. Put it in a file, or give its text to "
        "tvm.script.from_source"
    )


def open_function(function: FunctionType) -> tuple[Parser, ast.FunctionDef, ast.AST]:
    """A parser with a Python function's surroundings, its tree, and the node that holds that."""
    code = function.__code__
    source = Source.of_file(code.co_filename, function.__globals__)
    scopes: Any = (Captured(function), *locals_around(code), function.__globals__, vars(builtins))
    for node, parent in source.definitions:
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            if first_line(node) == code.co_firstlineno:
                return Parser(source, ChainMap(*scopes), Limits()), node, parent
    raise source_not_found(code.co_name)
