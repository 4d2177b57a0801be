"""Operators that make tensors from numbers and shapes, and shapes from tensors."""

import math
from collections.abc import Callable
from typing import Any

from tvm import tir
from tvm._compiler import larger_size
from tvm.error import InvalidInputError, UnsupportedError
from tvm.ir import Op
from tvm.relax._expr import Call
from tvm.relax._values import Frame
from tvm.relax.frontend._lowering.emitter import Size, is_floating, product
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import operator
from tvm.relax.op._parameters import DType, Number, Shape, Tensor, axis_of, scalar_like
from tvm.relax.struct_info import TensorStructInfo


def _filled(value: Term, shape: list[Size], dtype: str | None) -> Term:
    if value.shape:
        raise InvalidInputError(f"the fill must be a scalar, but has the shape {value.shape}")
    return value.cast(dtype or value.dtype).apply("broadcast_to", shape=shape)


@operator("full")
def full(shape: Shape, fill_value: Tensor, dtype: DType = None) -> Term:
    return _filled(fill_value, shape, dtype)


@operator("full_like")
def full_like(x: Tensor, fill_value: Tensor, dtype: DType = None) -> Term:
    return _filled(fill_value, x.shape, dtype or x.dtype)


def _constant_fill(name: str, number: int) -> tuple[Callable[..., Call], Callable[..., Call]]:
    def of_shape(frame: Frame, shape: Shape, dtype: DType) -> Term:
        return _filled(Term.of(frame, number, dtype or "float32"), shape, None)

    def like(x: Tensor, dtype: DType = None) -> Term:
        return _filled(Term.of(x.node, number, dtype or x.dtype), x.shape, None)

    return operator(name)(of_shape), operator(f"{name}_like")(like)


zeros, zeros_like = _constant_fill("zeros", 0)
ones, ones_like = _constant_fill("ones", 1)


@operator("arange")
def _arange(frame: Frame, start: Number, end: Number, step: Number, dtype: DType) -> Term:
    numbers = (start, end, step)
    if not isinstance(step, int | float) or step == 0:
        raise UnsupportedError(f"the step must be a constant other than 0, but is {step}")
    if all(isinstance(each, int | float) for each in numbers) and float in map(type, numbers):
        count: Size = max(math.ceil((end - start) / step), 0)
    elif any(isinstance(each, float | Term) for each in numbers):
        raise UnsupportedError("if one of start, end and step is a float, all must be constants")
    else:
        count = larger_size(0 - (start - end) // step, 0)
    result = dtype or "int64"
    wide = "float64" if float in map(type, numbers) and not is_floating(result) else result
    first, stride = (scalar_like(frame, each, wide) for each in (start, step))
    return first.apply("arange", stride, count=[count]).cast(result)


def arange(start: Any, end: Any = None, step: Any = 1, dtype: Any = None) -> Call:
    """As NumPy's. It is int64 by default, or float32 if any of the numbers is a float."""
    numbers = (0, start, step) if end is None else (start, end, step)
    plain = [getattr(each, "value", each) for each in numbers]
    has_float = any(isinstance(each, float | tir.FloatImm) for each in plain)
    return _arange(*numbers, dtype or ("float32" if has_float else "int64"))


@operator("hamming_window")
def hamming_window(
    frame: Frame, window_size: Number, periodic: Number, alpha: Number, beta: Number, dtype: DType
) -> Term:
    """`alpha - beta * cos(angle)`, over one turn. A window of one element is 1."""
    if isinstance(window_size, float | Term) or not isinstance(periodic, int):
        raise InvalidInputError("window_size must be an integer, and periodic a constant bool")
    steps = Term.of(frame, window_size - int(not periodic), "float64")
    angles = Term.count(frame, window_size).cast("float64") * (2 * math.pi) / steps
    middle, swing = (scalar_like(frame, each, "float64") for each in (alpha, beta))
    window = (middle - swing * angles.apply("cos")).where(Term.of(frame, window_size) > 1, 1)
    return window.cast(dtype or "float32")


def _diagonal(frame: Any, rows: Any, columns: Any, offset: Any, dtype: str) -> Term:
    if any(isinstance(each, float | Term) for each in (rows, columns)):
        raise InvalidInputError("the numbers of rows and columns must be integers")
    distance = Term.count(frame, columns, 1, 2) - Term.count(frame, rows, 0, 2)
    return distance.equals(scalar_like(frame, offset, "int64")).cast(dtype)


@operator("eye")
def _eye(frame: Frame, n: Number, m: Number, k: Number = 0, dtype: DType = "float32") -> Term:
    return _diagonal(frame, n, m, k, dtype or "float32")


def eye(n: Any, m: Any = None, k: Any = 0, dtype: Any = "float32") -> Call:
    return _eye(n, n if m is None else m, k, dtype)


@operator("eye_like")
def eye_like(x: Tensor, k: Number = 0, dtype: DType = None) -> Term:
    if len(x.shape) != 2:
        raise InvalidInputError(f"it takes a matrix, but got the shape {x.shape}")
    return _diagonal(x.node, x.shape[0], x.shape[1], k, dtype or x.dtype)


@operator("tril")
def tril(x: Tensor, k: Number = 0) -> Term:
    return x.apply("triangle", scalar_like(x.node, k, "int64"), upper=False)


@operator("triu")
def triu(x: Tensor, k: Number = 0) -> Term:
    return x.apply("triangle", scalar_like(x.node, k, "int64"), upper=True)


@operator("one_hot")
def one_hot(
    indices: Tensor, on_value: Number, off_value: Number, depth: int, axis: int = -1
) -> Term:
    """Its dtype is int64 for integer values, and float32 for floats."""
    frame, shape = indices.node, indices.shape
    position = axis_of(len(shape) + 1, axis)
    column = indices.cast("int64").reshape([*shape[:position], 1, *shape[position:]])
    is_on = column.equals(Term.count(frame, depth, position, len(shape) + 1))
    dtype = getattr(on_value, "dtype", "float32" if isinstance(on_value, float) else "int64")
    return scalar_like(frame, on_value, dtype).where(is_on, scalar_like(frame, off_value, dtype))


@operator("shape_of")
def shape_of(expr: Tensor) -> list[Size]:
    return expr.shape


@operator("size")
def size(expr: Tensor) -> Term:
    """The number of its elements."""
    return Term.of(expr.node, product(expr.shape))


@operator("shape_to_tensor")
def shape_to_tensor(frame: Frame, expr: Shape) -> Term:
    return Term(frame, frame.builder.from_elements(expr, [len(expr)]))


Op.get("relax.shape_to_tensor")._definition.unknown_result = TensorStructInfo(None, "int64", ndim=1)


@operator("tensor_to_shape")
def tensor_to_shape(expr: Tensor) -> list[Size]:
    if len(expr.shape) != 1:
        raise InvalidInputError(f"it takes a vector, but got the shape {expr.shape}")
    return expr.node.sizes(expr.value)
