"""Reads a class as a module, and a text as a function or a module."""

from __future__ import annotations

import ast
import builtins
import functools
import sys
import typing
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from types import FrameType, FunctionType
from typing import Any

from tvm.error import InvalidInputError
from tvm.ir import GlobalVar, IRModule
from tvm.script._core.decorator import FunctionDecorator, decorator_of
from tvm.script._core.limits import BUILTINS, Limits, TextLimits, importable
from tvm.script._core.parser import Captured, Parser, locals_around, source_not_found
from tvm.script._core.source import DiagnosticError, Source, first_line, is_reading_text
from tvm.tir import _builder

_open_module: ContextVar[ModuleScope | None] = ContextVar("module", default=None)


class ModuleScope:
    """The functions of the module that is being read."""

    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        self.definitions: dict[str, tuple[ast.FunctionDef, FunctionDecorator]] = {}
        self.attrs: dict[str, Any] = {}
        self._functions: dict[str, Any] = {}
        self._named: set[str] = set()
        self._expanded: set[str] = set()

    def function(self, name: str) -> Any:
        """Reads it now, if that is still to do. Gives None while it is being read."""
        self._named.add(name)
        return self._read(name)

    def reference(self, name: str) -> Any:
        """What stands for it in another function. The loop IR has no calls, so there it expands."""
        if _builder.current_or_none() is None:
            self._named.add(name)
            return GlobalVar(name)
        node, decorator = self.definitions[name]
        if decorator._expand is None:
            raise InvalidInputError(f"a PrimFunc can call only another, and {name} is none")
        self._expanded.add(name)
        return functools.partial(decorator._expand, self._parser, node)

    def members(self) -> dict[str, Any]:
        """Without the private ones that have become part of their callers."""
        functions = {name: self._read(name) for name in self.definitions}
        return {
            name: function
            for name, function in functions.items()
            if name in self._named
            or name not in self._expanded
            or "global_symbol" in function.attrs
        }

    def _read(self, name: str) -> Any:
        if name not in self._functions:
            self._functions[name] = None
            node, decorator = self.definitions[name]
            self._functions[name] = decorator._apply(self._parser, node)
        return self._functions[name]


class _ModuleName:
    """What the name of the class means inside it."""

    def __init__(self, scope: ModuleScope) -> None:
        self._scope = scope

    def __getattr__(self, name: str) -> Any:
        keys = [key for key, (node, _) in self._scope.definitions.items() if node.name == name]
        if not keys:
            raise InvalidInputError(f"the module has no function {name}")
        return self._scope.reference(name if name in keys else keys[0])


def module_attrs(attrs: Mapping[str, Any]) -> None:
    """Gives attributes to the module in whose class it stands."""
    # Python runs the class's body too, before we read it.
    if (module := _open_module.get()) is not None:
        module.attrs.update(attrs)


def _run(parser: Parser, statement: ast.stmt) -> None:
    """A statement outside all functions."""
    with parser.blaming(statement):
        match statement:
            case ast.Assign(targets, value):
                result = parser.evaluate(value)
                for target in targets:
                    parser.assign(target, result)
            case ast.Expr(value):
                parser.evaluate(value)
            case ast.Import(names):
                for alias in names:
                    name = alias.name if alias.asname else alias.name.partition(".")[0]
                    parser.bind(alias.asname or name, importable(name))
            case ast.ImportFrom(package, names):
                for alias in names:
                    parser.bind(alias.asname or alias.name, importable(f"{package}.{alias.name}"))
            case ast.Pass():
                pass
            case _:
                raise InvalidInputError("this statement cannot stand outside a function")


def _checking(decorator: FunctionDecorator, check_well_formed: bool) -> Any:
    is_as_given = check_well_formed or not decorator._is_member
    return decorator if is_as_given else decorator(check_well_formed=False)


def _parse_module(outer: Parser, node: ast.ClassDef, check_well_formed: bool) -> IRModule:
    parser = outer.for_function()
    module = parser.module = ModuleScope(parser)
    parser.bind(node.name, _ModuleName(module))
    token = _open_module.set(module)
    try:
        for statement in node.body:
            if not isinstance(statement, ast.FunctionDef):
                _run(parser, statement)
            elif not (decorator := decorator_of(parser, statement))._is_member:
                parser.bind(statement.name, decorator._apply(parser, statement))
            else:
                name = str(decorator._options.get("name") or statement.name)
                if name in module.definitions:
                    parser.fail(statement, f"the module has two functions called {name}")
                module.definitions[name] = statement, _checking(decorator, check_well_formed)
    finally:
        _open_module.reset(token)
    with parser.blaming(node):
        return IRModule(module.members(), module.attrs)


def ir_module(mod: type | None = None, check_well_formed: bool = True, s_tir: bool = False) -> Any:
    """Turns a class of `@T.prim_func`s and `@R.function`s into an IRModule.

    Blocks are allowed whatever `s_tir` is.
    """
    if mod is None:
        return functools.partial(ir_module, check_well_formed=check_well_formed)
    return parse_class(mod, sys._getframe(1), check_well_formed)


def parse_class(mod: type, frame: FrameType, check_well_formed: bool = True) -> IRModule:
    """`frame` is the one that defines it."""
    if not isinstance(mod, type):
        raise InvalidInputError(f"ir_module takes a class, not {mod!r}")
    source = Source.of_file(frame.f_code.co_filename, frame.f_globals)
    nodes = [
        node
        for node, _ in source.definitions
        if isinstance(node, ast.ClassDef)
        and node.name == mod.__name__
        and first_line(node) <= frame.f_lineno
    ]
    if not nodes:
        raise source_not_found(mod.__name__)
    methods = [member for member in vars(mod).values() if isinstance(member, FunctionType)]
    scopes: Any = [*map(Captured, methods), dict(frame.f_locals), *locals_around(frame.f_code)]
    parser = Parser(source, ChainMap(*scopes, frame.f_globals, vars(builtins)), Limits())
    return _parse_module(parser, max(nodes, key=first_line), check_well_formed)


class _DefaultNames(Mapping[str, Any]):
    """Printed scripts have their imports in comments. A dialect is loaded when it is named."""

    _MEMBERS = {"T": "script.tir", "I": "script.ir", "R": "script.relax", "tir": "script.tir"}
    _PLAIN = {**BUILTINS, "TypeVar": typing.TypeVar, "staticmethod": staticmethod}

    def __getitem__(self, name: str) -> Any:
        if name == "tvm" or name in self._MEMBERS:
            return importable(name if name == "tvm" else f"tvm.{self._MEMBERS[name]}")
        return self._PLAIN[name]

    def __iter__(self) -> Iterator[str]:
        return iter(["tvm", *self._MEMBERS, *self._PLAIN])

    def __len__(self) -> int:
        return len(list(iter(self)))


def from_source(
    program: str,
    extra_vars: Mapping[str, Any] | None = None,
    check_well_formed: bool = True,
    s_tir: bool = False,
) -> Any:
    """The last function or module that a text defines.

    The text is not run as Python. It can name `T`, `I`, `R`, a few builtins, and `extra_vars`.
    """
    if not isinstance(program, str):
        raise InvalidInputError(f"from_source takes a text, not a {type(program).__name__}")
    extra_vars = dict(extra_vars or {})
    names = ChainMap(extra_vars, _DefaultNames())  # type: ignore[arg-type]
    parser = Parser(Source(program, "<script>"), names, TextLimits(program, extra_vars))
    token = is_reading_text.set(True)
    try:
        return _parse_text(parser, check_well_formed)
    finally:
        is_reading_text.reset(token)


def _parse_text(parser: Parser, check_well_formed: bool) -> Any:
    result = None
    for statement in parser.source.tree.body:
        if isinstance(statement, ast.FunctionDef):
            decorator = _checking(decorator_of(parser, statement), check_well_formed)
            parser.bind(statement.name, defined := decorator._apply(parser, statement))
            result = defined if decorator._is_member else result
        elif isinstance(statement, ast.ClassDef):
            decorators = [parser.evaluate(each) for each in statement.decorator_list]
            if [getattr(each, "func", each) for each in decorators] != [ir_module]:
                parser.fail(statement, f"{statement.name} needs the decorator @I.ir_module")
            asked = getattr(decorators[0], "keywords", {}).get("check_well_formed", True)
            result = _parse_module(parser, statement, check_well_formed and asked)
            parser.bind(statement.name, result)
        else:
            _run(parser, statement)
    if result is None:
        raise DiagnosticError("the text has no @T.prim_func, @R.function or @I.ir_module")
    return result
