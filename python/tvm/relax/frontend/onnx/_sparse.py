"""Sparse constants, which become dense as they are read."""

import math
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._lowering.emitter import check_rank
from tvm.relax.frontend.onnx._tensors import TensorReader

MAX_BYTES = 2**32
"""A few bytes of a file could otherwise ask for any amount of memory."""


def dense_array(sparse: onnx.SparseTensorProto, tensors: TensorReader) -> NDArray[Any]:
    owner, shape = f'the sparse tensor "{sparse.values.name}"', list(sparse.dims)
    check_rank(len(shape), owner)
    values = tensors.array(sparse.values)
    indices = tensors.array(sparse.indices) if values.size else np.zeros(0, np.int64)
    if min(shape, default=0) < 0 or math.prod(shape) * values.itemsize > MAX_BYTES:
        raise UnsupportedError(f"{owner} has the shape {shape}, and may take {MAX_BYTES} bytes")
    dense = np.zeros(shape, values.dtype)
    # An index is a position in the flattened tensor, or a coordinate.
    view = dense.reshape(-1) if indices.ndim == 1 else dense
    points = indices[:, None] if indices.ndim == 1 else indices
    if indices.dtype.kind != "i" or points.shape != (*values.shape, view.ndim) or values.ndim != 1:
        raise InvalidInputError(f"{owner} does not have an index for each of its values")
    if ((points < 0) | (points >= view.shape)).any():
        raise InvalidInputError(f"{owner} has an index outside its shape, {shape}")
    view[tuple(points.T)] = values
    return dense
