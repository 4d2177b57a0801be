"""DequantizePacked, and the block formats of GGUF that need no large codebook."""

import math

import ml_dtypes
import numpy as np

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._lowering.emitter import MAX_SIZE
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators import gguf_codebooks
from tvm.relax.frontend.onnx._operators.gguf_blocks import Blocks, Format
from tvm.relax.frontend.onnx._tensors import dtype_of

_NONLINEAR_LEVELS = (-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113)
_DOUBLED_FLOAT4 = [sign * level for sign in (1, -1) for level in (0, 1, 2, 3, 4, 6, 8, 12)]
"""The scales that go with them are halved."""


def _five_bit_codes(b: Blocks, start: int) -> GraphValue:
    return b.joined(b.fields(start + 4, 32, 4, 16), b.fields(start, 32, 1), 4)


def _with_minimum(b: Blocks, codes: GraphValue) -> GraphValue:
    return b.spread("add", b.scaled(codes, b.half(0)), b.half(2))


def _q2_k(b: Blocks) -> GraphValue:
    factors = b.fields(0, 32, 4, 16)
    scales = b.scaled(b.columns(factors, 0, 16), b.half(80))
    minima = b.scaled(b.columns(factors, 16, 16), b.half(82))
    return b.spread("subtract", b.scaled(b.fields(16, 256, 2, 32), scales), minima)


def _q3_k(b: Blocks) -> GraphValue:
    factors = b.joined(b.fields(96, 16, 4, 8), b.fields(104, 16, 2, 4), 4)
    codes = b.joined(b.fields(32, 256, 2, 32), b.fields(0, 256, 1, 32), 2)
    return b.scaled(codes, b.scaled(factors, b.half(108), 32), 4)


def _with_six_bit_factors(b: Blocks, codes: GraphValue) -> GraphValue:
    def factors(which: int) -> GraphValue:
        """The last four borrow the top two bits of the bytes of the first four."""
        octets = b.fields(4 + 4 * which, 4, 8)
        nibbles = b.columns(b.fields(12, 8, 4, 4), 4 * which, 4)
        last = b.joined(nibbles, b.apply("shift_right", octets, 6), 4)
        return b.scaled(b.side_by_side(b.apply("and", octets, 63), last), b.half(2 * which))

    return b.spread("subtract", b.scaled(codes, factors(0)), factors(1))


def _q5_k(b: Blocks) -> GraphValue:
    return _with_six_bit_factors(b, b.joined(b.fields(48, 256, 4, 32), b.fields(16, 256, 1, 32), 4))


def _q6_k(b: Blocks) -> GraphValue:
    codes = b.joined(b.fields(0, 256, 4, 64), b.fields(128, 256, 2, 32), 4)
    return b.scaled(codes, b.scaled(b.numbers("int8", 192, 16), b.half(208)), 32)


def _iq4_nl(b: Blocks) -> GraphValue:
    return b.scaled(b.looked_up(_NONLINEAR_LEVELS, b.fields(2, 32, 4, 16)), b.half(0))


def _iq4_xs(b: Blocks) -> GraphValue:
    scales = b.scaled(b.joined(b.fields(4, 8, 4), b.fields(2, 8, 2), 4), b.half(0), 32)
    return b.scaled(b.looked_up(_NONLINEAR_LEVELS, b.fields(8, 256, 4, 16)), scales)


def _mxfp4(b: Blocks) -> GraphValue:
    # Here the exponent 255 is a number.
    scales = b.looked_up([2.0**e for e in range(-128, 128)], b.fields(0, 1, 8))
    return b.scaled(b.looked_up(_DOUBLED_FLOAT4, b.fields(1, 32, 4, 16)), scales)


def _nvfp4(b: Blocks) -> GraphValue:
    # A scale is a float8 whose sign is ignored, but of the two NaNs one is 0 and the other 480.
    magnitudes = np.arange(128, dtype=np.uint8).view(ml_dtypes.float8_e4m3fn).astype(np.float32)
    halved = np.concatenate([magnitudes[:-1], [0], magnitudes[:-1], [480]]) / 2
    scales = b.looked_up(halved, b.fields(0, 4, 8))
    return b.scaled(b.looked_up(_DOUBLED_FLOAT4, b.fields(4, 64, 4, 8)), scales)


def _tq1_0(b: Blocks) -> GraphValue:
    """A byte is a fraction of 256, whose leading digits in base 3 are the codes."""
    runs = [(0, 32, 5), (32, 16, 5), (48, 4, 4)]
    digits = [
        b.looked_up(np.arange(256) * 3**place % 256 * 3 // 256, b.fields(start, count, 8))
        for start, count, places in runs
        for place in range(places)
    ]
    return b.scaled(b.side_by_side(*digits), b.half(52), 1)


FORMATS = {
    **gguf_codebooks.FORMATS,
    "gguf:iq4_nl": Format(32, 18, _iq4_nl),
    "gguf:iq4_xs": Format(256, 136, _iq4_xs),
    "gguf:mxfp4": Format(32, 17, _mxfp4),
    "gguf:nvfp4": Format(64, 36, _nvfp4),
    "gguf:q1_0": Format(
        128, 18, lambda b: b.scaled(b.looked_up((-1, 1), b.fields(2, 128, 1)), b.half(0))
    ),
    "gguf:q2_0": Format(64, 18, lambda b: b.scaled(b.fields(2, 64, 2), b.half(0), 1)),
    "gguf:q2_k": Format(256, 84, _q2_k),
    "gguf:q3_k": Format(256, 110, _q3_k),
    "gguf:q4_0": Format(32, 18, lambda b: b.scaled(b.fields(2, 32, 4, 16), b.half(0), 8)),
    "gguf:q4_1": Format(32, 20, lambda b: _with_minimum(b, b.fields(4, 32, 4, 16))),
    "gguf:q4_k": Format(256, 144, lambda b: _with_six_bit_factors(b, b.fields(16, 256, 4, 32))),
    "gguf:q5_0": Format(32, 22, lambda b: b.scaled(_five_bit_codes(b, 2), b.half(0), 16)),
    "gguf:q5_1": Format(32, 24, lambda b: _with_minimum(b, _five_bit_codes(b, 4))),
    "gguf:q5_k": Format(256, 176, _q5_k),
    "gguf:q6_k": Format(256, 210, _q6_k),
    "gguf:q8_0": Format(32, 34, lambda b: b.scaled(b.numbers("int8", 2, 32), b.half(0))),
    "gguf:q8_1": Format(32, 36, lambda b: b.scaled(b.numbers("int8", 4, 32), b.half(0))),
    "gguf:q8_k": Format(
        256, 292, lambda b: b.scaled(b.numbers("int8", 4, 256), b.numbers("float32", 0))
    ),
    "gguf:tq1_0": Format(256, 54, _tq1_0),
    "gguf:tq2_0": Format(256, 66, lambda b: b.scaled(b.fields(0, 256, 2, 32), b.half(64), 1)),
}


def dequantize_packed(node: Node) -> GraphValue:
    x, name, shape = node.input(0), node.attribute("format"), node.attribute("shape")
    dtype = dtype_of(node.attribute("output_dtype"), "output_dtype")
    if name not in FORMATS:
        raise UnsupportedError(f'the format "{name}" is not one of {", ".join(FORMATS)}')
    elements, octets, decode = FORMATS[name]
    if x.rank != 1 or not shape or min(shape) < 0 or shape[-1] % elements:
        raise InvalidInputError(f"bytes {x.shape} cannot be blocks of {elements} in {shape}")
    if dtype not in ("float16", "bfloat16", "float32", "float64"):
        raise InvalidInputError(f"it cannot dequantize to {dtype}")
    count = math.prod(shape) // elements
    if count * octets > MAX_SIZE:
        raise InvalidInputError(f"the shape {shape} is too large")
    node.builder.require_equal(x.shape[0], count * octets, "it has {} bytes, but needs {}")
    values = decode(Blocks(node, node.reshape(x, [count, octets])))
    return node.reshape(node.cast(values, dtype), shape)


CONVERTERS: dict[str, Converter] = {"DequantizePacked": dequantize_packed}
