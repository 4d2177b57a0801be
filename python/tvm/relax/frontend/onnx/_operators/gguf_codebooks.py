"""The block formats of GGUF whose codes name vectors in a large codebook."""

import numpy as np

from tvm._compiler import GraphValue
from tvm.error import UnsupportedError
from tvm.relax.frontend.onnx._operators.gguf_blocks import Blocks, Format

_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_SIGNS = 1 - 2.0 * _BITS
"""By the bits of a byte."""
_EVEN_SIGNS = np.column_stack([_SIGNS[:128, :7], _SIGNS[:128].prod(axis=1)])
"""By seven bits, with an eighth sign that makes the number of negative ones even."""


def _vectors(b: Blocks, codebook: str, codes: GraphValue) -> GraphValue:
    """The codebooks are part of the standard, but only its reference code ships them."""
    try:
        from onnx.reference.ops.op_dequantize_packed import _grid
    except ImportError:
        raise UnsupportedError("the installed onnx lacks the codebook of this format") from None
    return b.looked_up(_grid(f"{codebook}_grid"), codes)


def _with_high_bits(b: Blocks, start: int, high: GraphValue) -> GraphValue:
    """Codes whose low bits are the bytes from `start` on."""
    return b.joined(b.words("uint8", start, high.shape[1]), high, 8)


def _scaled(
    b: Blocks, x: GraphValue, factors: GraphValue, scale: GraphValue, unit: float
) -> GraphValue:
    """A factor n stands for 2n + 1 units of the block's scale."""
    return b.spread("multiply", x, b.scaled(factors, b.apply("multiply", scale, 2 * unit), -0.5))


def _signed(
    b: Blocks, x: GraphValue, signs: GraphValue, factors: GraphValue, unit: float
) -> GraphValue:
    return _scaled(b, b.spread("multiply", x, signs), factors, b.half(0), unit)


def _iq2_xxs(b: Blocks) -> GraphValue:
    words = b.words("uint64", 2, 8)
    signs = b.looked_up(_EVEN_SIGNS, b.bits(words, 32, 7, 4))
    x = _vectors(b, "iq2xxs", b.bits(words, 0, 8, 4))
    return _signed(b, x, signs, b.bits(words, 60, 4), 1 / 8)


def _iq2_xs(b: Blocks) -> GraphValue:
    words = b.words("uint16", 2, 32)
    signs = b.looked_up(_EVEN_SIGNS, b.bits(words, 9, 7))
    return _signed(b, _vectors(b, "iq2xs", b.bits(words, 0, 9)), signs, b.fields(66, 16, 4), 1 / 8)


def _iq2_s(b: Blocks) -> GraphValue:
    x = _vectors(b, "iq2s", _with_high_bits(b, 2, b.fields(66, 32, 2)))
    return _signed(b, x, b.looked_up(_SIGNS, b.fields(34, 32, 8)), b.fields(74, 16, 4), 1 / 8)


def _iq3_xxs(b: Blocks) -> GraphValue:
    words = b.words("uint32", 66, 8)
    signs = b.looked_up(_EVEN_SIGNS, b.bits(words, 0, 7, 4))
    return _signed(b, _vectors(b, "iq3xxs", b.fields(2, 64, 8)), signs, b.bits(words, 28, 4), 1 / 4)


def _iq3_s(b: Blocks) -> GraphValue:
    x = _vectors(b, "iq3s", _with_high_bits(b, 2, b.fields(66, 64, 1)))
    return _signed(b, x, b.looked_up(_SIGNS, b.fields(74, 32, 8)), b.fields(106, 8, 4), 1)


def _shifted(b: Blocks, codes: GraphValue, is_down: GraphValue) -> GraphValue:
    return b.spread("add", _vectors(b, "iq1s", codes), b.looked_up((1 / 8, -1 / 8), is_down))


def _iq1_s(b: Blocks) -> GraphValue:
    words = b.words("uint16", 34, 8)
    x = _shifted(b, _with_high_bits(b, 2, b.bits(words, 0, 3, 4)), b.bits(words, 15, 1))
    return _scaled(b, x, b.bits(words, 12, 3), b.half(0), 1)


def _iq1_m(b: Blocks) -> GraphValue:
    nibbles, words = b.fields(32, 32, 4), b.words("uint16", 48, 4)
    x = _shifted(b, _with_high_bits(b, 0, b.bits(nibbles, 0, 3)), b.bits(nibbles, 3, 1))
    scale = b.assembled(b.bits(words, 12, 4), 4, "float16")
    return _scaled(b, x, b.bits(words, 0, 3, 4), scale, 1)


FORMATS = {
    "gguf:iq1_m": Format(256, 56, _iq1_m),
    "gguf:iq1_s": Format(256, 50, _iq1_s),
    "gguf:iq2_s": Format(256, 82, _iq2_s),
    "gguf:iq2_xs": Format(256, 74, _iq2_xs),
    "gguf:iq2_xxs": Format(256, 66, _iq2_xxs),
    "gguf:iq3_s": Format(256, 110, _iq3_s),
    "gguf:iq3_xxs": Format(256, 98, _iq3_xxs),
}
