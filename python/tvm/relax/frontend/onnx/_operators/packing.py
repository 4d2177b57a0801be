"""Pack and Unpack. A group of codes is the digits of one number, which fills a field of bits."""

from typing import NamedTuple

import numpy as np

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._tensors import constant, dtype_of


class _Groups(NamedTuple):
    radix: int
    size: int

    @property
    def bits(self) -> int:
        return int(self.radix**self.size - 1).bit_length()

    @property
    def dtype(self) -> str:
        return "uint32" if self.bits <= 32 else "uint64"

    def powers(self, axes_after: int) -> GraphValue:
        powers = np.array([self.radix**place for place in range(self.size)], self.dtype)
        return constant(powers.reshape([-1] + [1] * axes_after))


def _groups(node: Node) -> _Groups:
    bits, radix, size = (node.attribute(name) for name in ("bits", "radix", "group_size"))
    if bits in range(1, 9) and radix is None and size is None:
        return _Groups(2**bits, 1)
    if bits is None and radix in range(2, 257) and size in range(1, 63) and radix**size < 2**63:
        return _Groups(radix, size)
    raise InvalidInputError(f"bits is {bits}, radix is {radix} and group_size is {size}")


def _with(shape: list[Size], axis: int, *sizes: Size) -> list[Size]:
    return [*shape[:axis], *sizes, *shape[axis + 1 :]]


def pack(node: Node) -> GraphValue:
    x, groups = node.input(0), _groups(node)
    axis, word = node.axis(x.rank), dtype_of(node.attribute("output_type"), "output_type")
    if word not in ("uint8", "uint32"):
        raise InvalidInputError(f"it cannot pack into {word}")
    if groups.size > 1:
        length = x.shape[axis]
        count = (length + (groups.size - 1)) // groups.size
        pads = _with([0] * (2 * x.rank), x.rank + axis, count * groups.size - length)
        padded = node.emit("pad", x, pads=pads, mode="constant")
        digits = node.reshape(padded, _with(x.shape, axis, count, groups.size))
        powers = groups.powers(x.rank - 1 - axis)
        terms = node.emit("multiply", node.cast(digits, groups.dtype), powers)
        x = node.emit("sum", terms, axes=(axis + 1,))
    return node.emit("pack_bits", x, axis=axis, bits=groups.bits, dtype=word)


def unpack(node: Node) -> GraphValue:
    x, groups = node.input(0), _groups(node)
    axis = node.axis(x.rank)
    (length,) = node.sizes(node.reshape(node.input(1), []))
    count = (length + (groups.size - 1)) // groups.size
    fields = node.emit(
        "unpack_bits", x, axis=axis, bits=groups.bits, count=[count], dtype=groups.dtype
    )
    if groups.size == 1:
        return node.cast(fields, "uint8")
    numbers = node.reshape(fields, _with(x.shape, axis, count, 1))
    shifted = node.emit("divide", numbers, groups.powers(x.rank - 1 - axis))
    digits = node.emit("mod", shifted, GraphValue.scalar(groups.dtype, groups.radix))
    codes = node.reshape(node.cast(digits, "uint8"), _with(x.shape, axis, count * groups.size))
    extents = _with(x.shape, axis, length)
    return node.emit("slice", codes, begins=[0] * x.rank, extents=extents, steps=[1] * x.rank)


CONVERTERS: dict[str, Converter] = {"Pack": pack, "Unpack": unpack}
