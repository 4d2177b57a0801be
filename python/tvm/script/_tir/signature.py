"""The builder of a whole function: its parameters and attributes, and what they imply."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import Any

from tvm.error import InvalidInputError
from tvm.script._core.parser import Parser
from tvm.script._core.source import is_reading_text
from tvm.tir._builder import Builder, Frame, current
from tvm.tir._expr import PrimExpr, Var
from tvm.tir._function import PrimFunc, as_attributes, dimensions_of
from tvm.tir._imported_code import llvm_text, with_imports
from tvm.tir._node import Buffer
from tvm.tir._rewrite import free_inputs
from tvm.tir._stmt import LetStmt, stmt_seq


class _Match(Frame):
    """Gives a variable the value that it stands for in a `T.match_buffer`."""

    def __init__(self, var: Var, value: PrimExpr) -> None:
        super().__init__(lambda body: LetStmt(var, value, body), var)


class FunctionBuilder(Builder):
    def __init__(self, parser: Parser, check_well_formed: bool) -> None:
        super().__init__()
        self.parser, self.check_well_formed = parser, check_well_formed
        self.params: list[Any] = []
        self.attrs: dict[str, Any] = {}
        self.declarations: dict[Var, Any] = {}  # The file and place of each symbolic variable.
        self.callees: list[ast.FunctionDef] = []  # Those whose bodies are being read.
        self._implied: list[tuple[Var, PrimExpr, str | None]] = []
        self._imports: list[str] = []

    def import_llvm(self, source: Any) -> None:
        self._imports.append(llvm_text(source, may_read_files=not is_reading_text.get()))

    def position_of_handle(self, param: Any) -> int:
        for position, other in enumerate(self.params):
            if isinstance(other, Var) and other.dtype == "handle" and other.same_as(param):
                return position
        raise InvalidInputError(
            f"T.match_buffer takes a region, or a T.handle parameter once, not {param!r}"
        )

    def imply(self, var: Any, value: PrimExpr, attribute: str | None = None) -> None:
        """If `var` is a variable to which no argument gives a value, it is `value` throughout."""
        if isinstance(var, Var):
            self._implied.append((var, value, attribute))

    def bind_if_unknown(self, var: Any, value: PrimExpr) -> None:
        """The same, for the rest of the scope."""
        symbols = {*self.declarations, *self.parser.symbols.values()}
        if not isinstance(var, Var) or var not in symbols or var.same_as(value):
            return
        matched = [frame._value for frame in self.frames() if isinstance(frame, _Match)]
        if var not in {*self._given(), *matched, *(var for var, _, _ in self._implied)}:
            self.open(_Match(var, value))

    def _given(self) -> set[Any]:
        return {*self.params, *dimensions_of(self.params)}

    def finish(self) -> PrimFunc:
        body, given, bound = self.get(), self._given(), set()
        for var, value, attribute in self._implied:
            if var in given:
                continue
            if attribute is not None:
                self.attrs[attribute] = var.name
            if var not in bound:
                bound.add(var)
                body = LetStmt(var, value, body)
        extents = [size for each in self.params if isinstance(each, Buffer) for size in each.shape]
        for used in free_inputs(stmt_seq(*extents, body)):
            if isinstance(used, Var) and used not in given:
                raise self._without_value(used)
        return with_imports(PrimFunc(self.params, body, attrs=self.attrs), self._imports)

    def _without_value(self, var: Var) -> Exception:
        message = f"nothing gives {var.name} a value. It must be a parameter, or a dimension of one"
        if var not in self.declarations:
            return InvalidInputError(message)
        source, node = self.declarations[var]
        return source.error(node, message)


def in_reading_order(parser: Parser, node: ast.FunctionDef) -> list[tuple[int, ast.arg]]:
    """The parameters with their positions. A shape may name a scalar that comes after it."""
    args = node.args
    if args.vararg or args.kwarg or args.kwonlyargs or args.posonlyargs or args.defaults:
        parser.fail(node, "a function takes only plain parameters, without defaults")
    names: set[str] = set()
    for arg in args.args:
        if arg.annotation is None or arg.arg in names:
            parser.fail(arg, f"{arg.arg} needs a name of its own, and a type such as T.handle")
        names.add(arg.arg)

    def is_buffer(entry: tuple[int, ast.arg]) -> bool:
        return getattr(getattr(entry[1].annotation, "func", None), "attr", None) in (
            "Buffer",
            "Tensor",
        )

    return sorted(enumerate(args.args), key=is_buffer)


def current_function(user: str) -> FunctionBuilder:
    if not isinstance(builder := current(), FunctionBuilder):
        raise InvalidInputError(f"T.{user} can only be used in a @T.prim_func")
    return builder


def func_attr(attrs: Mapping[str, Any]) -> None:
    """Gives attributes to the function."""
    current_function("func_attr").attrs.update(as_attributes(attrs))
