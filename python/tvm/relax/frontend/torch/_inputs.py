"""A program's inputs, and what it assumes of their sizes, which each call checks."""

from typing import Any

import torch

from tvm._compiler import SymbolicSize, larger_size
from tvm.error import UnsupportedError
from tvm.relax.frontend._lowering.emitter import MAX_SIZE, Emitter, Size, smaller_size
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend.torch._numbers import Symbols, in_our_names, size_of
from tvm.relax.frontend.torch._tensors import dtype_of_tensor


class Inputs:
    """Declares the function's parameters."""

    def __init__(self, emitter: Emitter) -> None:
        self.names: list[str] = []
        self.symbols: Symbols = {}
        self._emitter = emitter
        self._derived: list[tuple[str, Size, Any]] = []

    def declare(self, name: str, example: Any) -> Any:
        """An argument that the export fixed, such as a flag, is no input."""
        if isinstance(example, torch.Tensor):
            shape = [self._size(f"{name}_{axis}", size) for axis, size in enumerate(example.shape)]
            return self.parameter(name, dtype_of_tensor(example), shape)
        if isinstance(example, torch.SymInt):
            if example.node.expr.is_Integer:
                return int(example.node.expr)
            size = self.parameter(name, "int64", []).size(-MAX_SIZE)
            self._derived.append((name, size, example.node.expr))
            return size
        if example is None or isinstance(example, int | float | str):
            return example
        raise UnsupportedError(f'the input "{name}" is a {type(example).__name__}')

    def parameter(self, name: str, dtype: str, shape: list[Size]) -> Term:
        self.names.append(name)
        return Term(self._emitter, self._emitter.builder.parameter(name, dtype, shape))

    def require_ranges(self, ranges: dict[Any, Any]) -> None:
        builder = self._emitter.builder
        builder.set_sources(["the inputs"])
        for name, size, formula in sorted(self._derived, key=lambda x: not x[2].is_Symbol):
            for symbol in formula.free_symbols - self.symbols.keys():
                # A derived dimension is a * symbol + b.
                offset, factor = int(formula.subs(symbol, 0)), int(formula.coeff(symbol))
                self.symbols[symbol] = (size - offset) // factor
            expected = size_of(formula, self.symbols)
            if expected is None:
                spelled = in_our_names(formula, self.symbols)
                raise UnsupportedError(f"the size {spelled} of {name} is not supported")
            builder.require_equal(size, expected, f"{name} is {{}}, but must be {{}}")
        for symbol, size in self.symbols.items():
            if symbol not in ranges:
                continue
            lower, upper = ranges[symbol].lower, ranges[symbol].upper
            # The export assumes 2 or more of every size, but PyTorch runs it on 0 and 1 too.
            if lower.is_Integer and lower > 2:
                message = f"{size} is {{}}, but the program was exported for {lower} or more"
                builder.require_equal(size, larger_size(size, int(lower)), message)
            if upper.is_Integer and upper < MAX_SIZE:
                message = f"{size} is {{}}, but the program was exported for {upper} or less"
                builder.require_equal(size, smaller_size(size, int(upper)), message)

    def _size(self, name: str, size: Any) -> Size:
        if isinstance(size, int):
            return size
        formula = size.node.expr
        if formula.is_Integer:
            return int(formula)
        if formula.is_Symbol:
            return self.symbols.setdefault(formula, SymbolicSize(name))
        own = SymbolicSize(name)
        self._derived.append((name, own, formula))
        return own
