"""Operators that combine or order the elements along axes."""

from collections.abc import Callable
from typing import Any

from tvm.error import InvalidInputError
from tvm.relax._expr import Call
from tvm.relax.frontend._lowering import unique as shared
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import operator
from tvm.relax.op._elementwise import expect_dtype, widened
from tvm.relax.op._manipulation import along
from tvm.relax.op._parameters import Axes, Axis, Counts, DType, Tensor, axes_of, axis_of, choice


def _reduction(name: str) -> Callable[..., Call]:
    def emit(x: Tensor, axis: Axes = None, keepdims: bool = False) -> Term:
        return x.apply(name, axes=axes_of(len(x.shape), axis), keepdims=keepdims)

    return operator(name)(emit)


def _search(name: str) -> Callable[..., Call]:
    def emit(x: Tensor, axis: Axis = None, keepdims: bool = False) -> Term:
        line, position = along(x, axis)
        found = line.apply(name, axis=position, keepdims=keepdims)
        return found.reshape([1] * len(x.shape)) if axis is None and keepdims else found

    return operator(name)(emit)


def _scan(name: str) -> Callable[..., Call]:
    def emit(data: Tensor, axis: Axis = None, dtype: DType = None, exclusive: bool = False) -> Term:
        x, position = along(data, axis)
        x = x.cast(dtype or x.dtype)
        expect_dtype("numbers", x)
        return x.apply(name, axis=position, exclusive=exclusive)

    return operator(name)(emit)


sum, prod, max, min, mean = map(_reduction, ("sum", "prod", "max", "min", "mean"))
argmax, argmin = map(_search, ("argmax", "argmin"))
cumsum, cumprod = map(_scan, ("cumsum", "cumprod"))


def variance_of(x: Term, axes: tuple[int, ...], keepdims: bool) -> Term:
    """In at least float32."""
    deviation = widened(x) - widened(x).apply("mean", axes=axes, keepdims=True)
    return (deviation * deviation).apply("mean", axes=axes, keepdims=keepdims)


@operator("variance")
def variance(x: Tensor, axis: Axes = None, keepdims: bool = False) -> Term:
    return variance_of(x, axes_of(len(x.shape), axis), keepdims).cast(x.dtype)


@operator("std")
def std(x: Tensor, axis: Axes = None, keepdims: bool = False) -> Term:
    return variance_of(x, axes_of(len(x.shape), axis), keepdims).apply("sqrt").cast(x.dtype)


def _best(x: Term, axis: int, count: Any, largest: bool) -> list[Term]:
    """The values and their indices. A count that is not positive means all."""
    position = axis_of(len(x.shape), axis)
    count = x.shape[position] if isinstance(count, int) and count < 1 else count
    results = x.node.builder.emit("top_k", [x.value], axis=position, k=[count], largest=largest)
    return [Term(x.node, each) for each in results]


@operator("sort")
def sort(x: Tensor, axis: int = -1, descending: bool = False) -> Term:
    return _best(x, axis, 0, descending)[0]


@operator("argsort")
def argsort(data: Tensor, axis: int = -1, descending: bool = False, dtype: DType = "int32") -> Term:
    """Equal elements keep their order."""
    return _best(data, axis, 0, descending)[1].cast(dtype or "int32")


@operator("topk")
def topk(
    data: Tensor,
    k: Counts = 1,
    axis: int = -1,
    ret_type: str = "both",
    largest: bool = True,
    dtype: DType = "int32",
) -> Any:
    values, indices = _best(data, axis, k, largest)
    indices = indices.cast(dtype or "int32")
    results = {"both": (values, indices), "values": values, "indices": indices}
    return results[choice("ret_type", ret_type, list(results))]


@operator("median")
def median(x: Tensor, axis: Axes = None, keepdims: bool = False) -> Any:
    """The lower of two middle values, or NaN if any is. Along an axis, also their indices."""
    if axis is not None and len(axis) != 1:
        raise InvalidInputError(f"it takes one axis or none, not {list(axis)}")
    line, position = along(x, None if axis is None else axis[0])
    length = line.shape[position]
    x.node.builder.require_less(0, length, "a median needs more than {} elements, but has {}")
    kept = [1 if axis is None or i == position else size for i, size in enumerate(x.shape)]
    shape = kept if keepdims else line.shape[:position] + line.shape[position + 1 :]
    ordered = _best(line, position, 0, largest=False)
    # NaNs sort last.
    greatest = ordered[0].part(position, length - 1, 1)
    values, indices = (
        each.part(position, (length - 1) // 2, 1)
        .where(greatest.equals(greatest), each.part(position, length - 1, 1))
        .reshape(shape)
        for each in ordered
    )
    return values if axis is None else (values, indices)


@operator("unique")
def unique(
    x: Tensor,
    sorted: bool = True,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Axis = None,
) -> Any:
    """As NumPy's. Unless `sorted`, values come in the order in which they first occur."""
    slices, position = along(x, axis)
    results = shared.unique(x.node, slices.value, position, sorted)
    wanted = zip(results, (True, return_index, return_inverse, return_counts), strict=True)
    chosen = tuple(Term(x.node, value) for value, is_wanted in wanted if is_wanted)
    return chosen if len(chosen) > 1 else chosen[0]
