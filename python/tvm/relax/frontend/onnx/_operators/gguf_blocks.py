"""Reads the fields of the blocks in which GGUF stores quantized numbers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tvm._compiler import GraphValue
from tvm.relax.frontend._lowering.emitter import Size, product, scalar
from tvm.relax.frontend.onnx._node import Node
from tvm.relax.frontend.onnx._tensors import constant


class Blocks:
    """Reads the same field of every block. Each result has a row for each block."""

    def __init__(self, node: Node, rows: GraphValue) -> None:
        self._node, self._rows, self._count = node, rows, rows.shape[0]

    def columns(self, x: GraphValue, start: int, count: Size) -> GraphValue:
        extents = [self._count, count]
        return self._node.emit("slice", x, begins=[0, start], extents=extents, steps=[1, 1])

    def numbers(self, dtype: str, start: int, count: int = 1) -> GraphValue:
        """As float32."""
        octets = self.columns(self._rows, start, count * np.dtype(dtype).itemsize)
        return self.assembled(octets, 8, dtype)

    def assembled(self, fields: GraphValue, bits: int, dtype: str) -> GraphValue:
        """The numbers whose bits the fields are, as float32."""
        words = self._packed(fields, bits, f"uint{8 * np.dtype(dtype).itemsize}")
        return self._node.cast(self._node.emit("bitcast", words, dtype=dtype), "float32")

    def words(self, dtype: str, start: int, count: Size) -> GraphValue:
        octets = self.columns(self._rows, start, count * np.dtype(dtype).itemsize)
        return self._packed(octets, 8, dtype)

    def bits(self, words: GraphValue, first: int, width: int, count: int = 1) -> GraphValue:
        """From each word, `count` adjacent fields from the bit `first` on."""
        shifts = constant(np.arange(first, first + width * count, width, dtype=words.dtype))
        shifted = self._node.emit(
            "shift_right", self._node.reshape(words, [*words.shape, 1]), shifts
        )
        return self._flat(self._node.cast(self.apply("and", shifted, 2**width - 1), "uint16"))

    def half(self, start: int) -> GraphValue:
        return self.numbers("float16", start)

    def fields(self, start: int, count: int, bits: int, run: int = 1) -> GraphValue:
        """Each `run` bytes hold the lowest field of each, then the next of each, and so on."""
        per_byte = 8 // bits
        octets = self.columns(self._rows, start, count // per_byte)
        runs = self._node.reshape(octets, [self._count, count // per_byte // run, 1, run])
        fields = self._node.emit(
            "unpack_bits", runs, axis=2, bits=bits, count=[per_byte], dtype="uint8"
        )
        return self._node.reshape(fields, [self._count, count])

    def joined(self, low: GraphValue, high: GraphValue, shift: int) -> GraphValue:
        low, high = (self._node.cast(each, "uint16") for each in (low, high))
        return self._node.emit("or", low, self.apply("shift_left", high, shift))

    def apply(self, operator: str, x: GraphValue, number: float) -> GraphValue:
        return self._node.emit(operator, x, scalar(number, x))

    def side_by_side(self, *parts: GraphValue) -> GraphValue:
        alike = [self._node.cast(part, parts[-1].dtype) for part in parts]
        return self._node.emit("concat", *alike, axis=1)

    def looked_up(self, levels: ArrayLike, codes: GraphValue) -> GraphValue:
        """A code may stand for several levels."""
        table = constant(np.array(levels, np.float32))
        return self._flat(self._node.emit("take", table, codes, axis=0))

    def scaled(self, codes: GraphValue, scales: GraphValue, zero: float = 0) -> GraphValue:
        """Each scale covers an equal share of its row of codes."""
        centered = self.apply("subtract", self._node.cast(codes, "float32"), zero)
        return self.spread("multiply", centered, scales)

    def spread(self, operator: str, x: GraphValue, shared: GraphValue) -> GraphValue:
        shares = shared.shape[1]
        grouped = self._node.reshape(x, [self._count, shares, x.shape[1] // shares])
        result = self._node.emit(operator, grouped, self._node.reshape(shared, [*shared.shape, 1]))
        return self._node.reshape(result, x.shape)

    def _packed(self, fields: GraphValue, bits: int, dtype: str) -> GraphValue:
        return self._node.emit("pack_bits", fields, axis=1, bits=bits, dtype=dtype)

    def _flat(self, x: GraphValue) -> GraphValue:
        return self._node.reshape(x, [self._count, product(x.shape[1:])])


class Format(NamedTuple):
    elements: int
    octets: int
    decode: Callable[[Blocks], GraphValue]
