"""The discrete Fourier transform, as matrix products.

A signal is [batch, sample, part], where the parts are the real one and perhaps the imaginary one.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tvm._compiler import larger_size
from tvm.relax.frontend._lowering.emitter import Emitter, Size, product
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend.onnx._tensors import constant

_LONGEST_DIRECT = 512
"""Beyond this, two rounds of short transforms repay the transposes between them."""
_LARGEST_STORED_BASIS = 2**22


class Transform(NamedTuple):
    length: Size
    sign: int
    """Of the exponent: -1 is the forward transform."""
    bins: Size
    """How many of the results are wanted, from the first on."""
    parts: int = 2
    """1 if only their real parts are."""


def _basis(node: Emitter, transform: Transform, samples: Size, parts: Size, dtype: str) -> Term:
    """[sample, its part, bin, its part]. Angles are reduced in integers, and lose no digits."""
    length, sign = larger_size(transform.length, 1), transform.sign
    shape = [samples, parts, transform.bins, transform.parts]

    def quarter_turns(sample: Any, part: Any, frequency: Any, result_part: Any) -> Any:
        """Times the length, and within [-1, 1], where the sine's zero is exact."""
        turn = sample * frequency * (4 * sign) + (part - result_part) * length
        return abs(turn % (4 * length) - 2 * length) - length

    count = product(shape)
    if isinstance(length, int) and isinstance(count, int) and 0 < count <= _LARGEST_STORED_BASIS:
        fixed = [size for size in shape if isinstance(size, int)]
        turns = quarter_turns(*np.indices(fixed, sparse=True))
        return Term(node, constant(np.sin(turns / length * (math.pi / 2)).astype(dtype), "basis"))
    turns = quarter_turns(*(Term.count(node, size, axis, 4) for axis, size in enumerate(shape)))
    angles: Term = turns.cast(dtype) / length * (math.pi / 2)
    return angles.apply("sin")


def _direct(x: Term, transform: Transform) -> Term:
    batch, samples, parts = x.shape
    basis = _basis(x.node, transform, samples, parts, x.dtype)
    matrix = basis.reshape([samples * parts, transform.bins * transform.parts])
    result = x.reshape([batch, samples * parts]).apply("matmul", matrix)
    return result.reshape([batch, transform.bins, transform.parts])


def _by_factors(x: Term, transform: Transform, rows: int, columns: int) -> Term:
    """Cooley and Tukey's method: transform the columns, rotate each result, transform the rows."""
    batch, samples, parts = x.shape
    x = x.apply("pad", pads=[0, 0, 0, 0, rows * columns - samples, 0], mode="constant")
    x = x.reshape([batch, rows, columns, parts]).transpose(0, 2, 1, 3)
    x = transformed(
        x.reshape([batch * columns, rows, parts]), Transform(rows, transform.sign, rows)
    )
    x = x.reshape([batch, columns, rows, 2])
    rotation = _basis(x.node, transform._replace(bins=rows, parts=2), columns, 2, x.dtype)
    real, imaginary = (
        x.part(3, part, 1) * rotation.part(1, part, 1).reshape([columns, rows, 2])
        for part in (0, 1)
    )
    x = (real + imaginary).transpose(0, 2, 1, 3).reshape([batch * rows, columns, 2])
    bins = (transform.bins + rows - 1) // rows
    x = transformed(x, transform._replace(length=columns, bins=bins))
    x = x.reshape([batch, rows, bins, transform.parts]).transpose(0, 2, 1, 3)
    return x.reshape([batch, bins * rows, transform.parts]).part(1, 0, transform.bins)


def transformed(x: Term, transform: Transform) -> Term:
    """Of a signal that is no longer than the transform, and is taken to end in zeros."""
    length = transform.length
    if isinstance(length, int) and length > _LONGEST_DIRECT:
        rows = next(factor for factor in range(math.isqrt(length), 0, -1) if length % factor == 0)
        if rows > 1:
            return _by_factors(x, transform, rows, length // rows)
    return _direct(x, transform)
