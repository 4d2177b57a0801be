"""The text of a script, its syntax tree, and errors that point into it."""

from __future__ import annotations

import ast
import io
import linecache
import sys
import tokenize
import warnings
from contextvars import ContextVar
from functools import cached_property, lru_cache
from typing import Any

from tvm.error import InvalidInputError, UnsupportedError
from tvm.runtime._printable import printable

_MOST_CHARACTERS = 1 << 26
# Python 3.10 builds the tree of a chain such as 1 + 1 + ... by unchecked recursion.
_MOST_CHAINED_TOKENS = 20_000
_WIDEST_EXCERPT = 160

is_reading_text = ContextVar("is_reading_text", default=False)


class DiagnosticError(InvalidInputError):
    """A mistake in TVMScript. The message has the file, the line and a caret."""


class UnsupportedSyntaxError(DiagnosticError, UnsupportedError):
    """TVMScript that is right, but that we cannot compile."""


class Source:
    """A whole file, or the text given to `from_source`."""

    def __init__(self, text: str, filename: str) -> None:
        self.text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.filename = filename

    @staticmethod
    def of_file(filename: str, module_globals: dict[str, Any]) -> Source:
        if is_reading_text.get():
            raise InvalidInputError("from_source can only decorate what its own text defines")
        linecache.checkcache(filename)
        text = "".join(linecache.getlines(filename, module_globals))
        if not text and filename == "<string>" and sys.argv[:1] == ["-c"]:
            text = sys.orig_argv[-len(sys.argv)]
        return _shared_source(text, filename)

    @cached_property
    def tree(self) -> ast.Module:
        """Text that is indented as a whole is read as the body of an `if`."""
        if len(self.text) > _MOST_CHARACTERS:
            raise InvalidInputError(f"a script cannot be longer than {_MOST_CHARACTERS} characters")
        lines = (line for line in self.text.split("\n") if line.strip()[:1] not in ("", "#"))
        is_indented = next(lines, "").startswith((" ", "\t"))
        text = "if 1:\n" * is_indented + self.text
        try:
            if len(text) > _MOST_CHAINED_TOKENS:
                _refuse_long_chains(text)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(text, "<script>")
        except SyntaxError as error:
            line, column = (error.lineno or 1) - is_indented, (error.offset or 1) - 1
            raise DiagnosticError(self._describe(error.msg, line, column, column + 1)) from None
        except (RecursionError, MemoryError):
            raise DiagnosticError(f"{self.filename}: the script is nested too deeply") from None
        except ValueError as error:
            raise DiagnosticError(f"{self.filename}: {error}") from None
        if is_indented and isinstance(first := tree.body[0], ast.If):
            tree.body[:1] = first.body
            ast.increment_lineno(tree, -1)
        return tree

    @cached_property
    def definitions(self) -> list[tuple[ast.FunctionDef | ast.ClassDef, ast.AST]]:
        """Each function and class, with the node that holds it."""
        return [
            (child, parent)
            for parent in ast.walk(self.tree)
            for child in ast.iter_child_nodes(parent)
            if isinstance(child, ast.FunctionDef | ast.ClassDef)
        ]

    def error(self, node: Any, message: str, unsupported: bool = False) -> DiagnosticError:
        """An exception that shows `message` with a caret under `node`."""
        encoded = self._line(node.lineno).encode(errors="replace")
        stop = node.end_col_offset if node.end_lineno == node.lineno else len(encoded)
        # The tree counts bytes.
        start, stop = (len(encoded[:at].decode(errors="ignore")) for at in (node.col_offset, stop))
        text = self._describe(message, node.lineno, start, stop)
        return UnsupportedSyntaxError(text) if unsupported else DiagnosticError(text)

    def _line(self, number: int) -> str:
        return "".join(self.text.split("\n")[max(number, 1) - 1 :][:1])

    def _describe(self, message: str, number: int, start: int, stop: int) -> str:
        line = self._line(number).replace("\t", " ")
        first = 0 if start < _WIDEST_EXCERPT // 2 else start - _WIDEST_EXCERPT // 4
        last = first + _WIDEST_EXCERPT
        indent = len(printable(line[first:start]))
        width = len(printable(line[start : min(stop, last)]))
        return (
            f"{self.filename}:{number}:{start + 1}: {message}\n"
            f"    {printable(line[first:last])}\n"
            f"    {' ' * indent}{'^' * max(width, 1)}"
        )


_shared_source = lru_cache(maxsize=8)(Source)


def _refuse_long_chains(text: str) -> None:
    lengths = [0]  # Of the current item in each open bracket.
    try:
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type == tokenize.NEWLINE or token.string == ",":
                lengths[-1] = 0
            elif token.string in (")", "]", "}") and len(lengths) > 1:
                lengths.pop()
            elif token.type not in (tokenize.NL, tokenize.COMMENT):
                lengths[-1] += 1
                if lengths[-1] > _MOST_CHAINED_TOKENS:
                    raise RecursionError
                if token.string in ("(", "[", "{"):
                    lengths.append(0)
    except tokenize.TokenError:
        pass  # The parser says it better.


def first_line(node: ast.FunctionDef | ast.ClassDef) -> int:
    return min(part.lineno for part in (node, *node.decorator_list))
