"""Prints what takes lines of its own: functions, blocks, bindings and conditionals."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tvm import tir
from tvm.ir._node import Node
from tvm.relax._expr import DataflowVar, Expr
from tvm.relax._function import (
    Binding,
    BindingBlock,
    DataflowBlock,
    Function,
    If,
    MatchCast,
    SeqExpr,
)
from tvm.relax._printing.expressions import ExprPrinter
from tvm.relax._printing.literals import as_identifier, quoted
from tvm.relax._well_formed import violations
from tvm.relax.frontend._lowering.emitter import MAX_SIZE
from tvm.relax.struct_info import StructInfo

_INDENT = "    "


class StatementPrinter(ExprPrinter):
    def __init__(self, show_meta: bool, in_module: bool) -> None:
        super().__init__(show_meta, in_module)
        self.lines: list[str] = []
        self._depth = 0

    def define(self, value: Any) -> str:
        name = self.fresh_name("kernel" if isinstance(value, tir.PrimFunc) else "nested")
        self._assign(name, "", value)
        return name

    def write_fragment(self, node: Node) -> None:
        match node:
            case StructInfo():
                self._write(self.annotation(node))
            case Binding():
                self._binding(node)
            case BindingBlock():
                self._block(node)
            case SeqExpr():
                self._write(self._sequence(node))
            case Expr():
                self._write(self.expression(node))

    def write_top_function(self, name: str, function: Function) -> None:
        """The parser gives a function that is not private its name as its symbol."""
        attrs = dict(function.attrs)
        options = ["private=True"] * ("global_symbol" not in attrs)
        if attrs.get("global_symbol") == name:
            del attrs["global_symbol"]
        if any(violations(function)):
            options.append("check_well_formed=False")
        if name != as_identifier(name):
            options.append(f"name={quoted(name)}")
        start = self._function(as_identifier(name), function, options, attrs)
        opening = [f"{new.name} = {_declaration(old, new)}" for old, new in self.sizes.items()]
        opening += ["cls = Module"] * self.names_module
        self.lines[start:start] = [_INDENT + line for line in opening]

    def _function(self, name: str, function: Function, options: list[str], attrs: Any) -> int:
        """Gives the number of lines before its body."""
        options = ["pure=False"] * (not function.is_pure) + options
        params = ", ".join(
            f"{self.expression(param)}: {self.annotation(param.struct_info, in_quotes=True)}"
            for param in function.params
        )
        result = self.annotation(function.ret_struct_info, in_quotes=True)
        self._write(f"@R.function({', '.join(options)})" if options else "@R.function")
        with self._suite(f"def {name}({params}) -> {result}"):
            start = len(self.lines)
            if attrs:
                self._write(f"R.func_attr({self.attribute(attrs)})")
            self._write(f"return {self._sequence(function.body)}")
        return start

    def _sequence(self, sequence: SeqExpr) -> str:
        """Writes the blocks, and gives the text of the result."""
        for block in sequence.blocks:
            self._block(block)
        return self.expression(sequence.body)

    def _block(self, block: BindingBlock) -> None:
        if not isinstance(block, DataflowBlock):
            for binding in block.bindings:
                self._binding(binding)
            return
        with self._suite("with R.dataflow()"):
            for binding in block.bindings:
                self._binding(binding)
            outputs = [x.var for x in block.bindings if not isinstance(x.var, DataflowVar)]
            self._write(f"R.output({', '.join(map(self.expression, outputs))})")

    def _binding(self, binding: Binding) -> None:
        name = self.expression(binding.var)
        annotation = f": {self.annotation(binding.var.struct_info)}"
        if not isinstance(binding, MatchCast):
            return self._assign(name, annotation, binding.value)
        value, pattern = self.expression(binding.value), self.annotation(binding.struct_info)
        target = name if annotation == f": {pattern}" else name + annotation
        self._write(f"{target} = R.match_cast({value}, {pattern})")

    def _assign(self, name: str, annotation: str, value: Any) -> None:
        match value:
            case If():
                headers = f"if {self.expression(value.cond)}", "else"
                branches = value.true_branch, value.false_branch
                for header, branch in zip(headers, branches, strict=True):
                    with self._suite(header):
                        self._write(f"{name}{annotation} = {self._sequence(branch)}")
            case Function():
                self._function(name, value, [], value.attrs)
            case tir.PrimFunc():
                for line in value.script(name=name).rstrip("\n").split("\n"):
                    self._write(line)
            case SeqExpr():
                self._write(f"{name}{annotation} = {self._sequence(value)}")
            case _:
                self._write(f"{name}{annotation} = {self.expression(value)}")

    @contextmanager
    def _suite(self, header: str) -> Iterator[None]:
        self._write(header + ":")
        self._depth += 1
        yield
        self._depth -= 1

    def _write(self, line: str) -> None:
        self.lines.append(_INDENT * self._depth + line)


def _declaration(size: tir.Var, renamed: tir.Var) -> str:
    """A variable with no range of its own has that of a dimension, as `T.int64()` does."""
    low, high = (size._node.field(end) for end in ("min", "max"))
    if size.dtype != "int64":
        return f'T.Var("{renamed.name}", "{size.dtype}")'
    if high > MAX_SIZE or (low, high) == (0, MAX_SIZE):
        return "T.int64()"
    return f'T.Var("{renamed.name}", "int64", min={low}, max={high})'
