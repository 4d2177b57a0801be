"""Operators that read at indices which are data."""

from collections.abc import Sequence
from typing import Any

from tvm import te, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.te._variables import are_equal
from tvm.topi._composition import composed
from tvm.topi._definition import View, apply, axes_of, axis_of, view
from tvm.topi._transform import reshape


def take(
    a: te.Tensor, indices: te.Tensor, axis: Any = None, batch_dims: int = 0, mode: str = "fast"
) -> te.Tensor:
    """As NumPy's. In the mode "fast", an index that is out of range fails the call."""
    if batch_dims != 0:
        raise UnsupportedError("take: batch_dims must be 0")
    if axis is None:
        a, axis = reshape(a, [-1]), 0
    size = a.shape[axis_of(axis, a.ndim)]
    modes: dict[str, Any] = {
        "fast": indices,
        "clip": lambda *i: te.max(te.min(indices(*i), size - 1), 0),
        "wrap": lambda *i: indices(*i) % size,
    }
    if mode not in modes:
        raise UnsupportedError(f'take: the mode must be one of {list(modes)}, not "{mode}"')
    positions = View(indices.shape, modes[mode])
    return apply("take", [a, positions], "T_take", axis=axis_of(axis, a.ndim))


def gather(data: te.Tensor, axis: int, indices: te.Tensor) -> te.Tensor:
    """As NumPy's take_along_axis."""
    return apply("take_along_axis", [data, indices], "T_gather", axis=axis_of(axis, data.ndim))


def gather_nd(a: te.Tensor, indices: te.Tensor, batch_dims: int = 0) -> te.Tensor:
    """The parts of `a` at the points along the first axis of `indices`, which may be floats."""
    whole = view(indices, "int64" if "float" in indices.dtype else None)
    points = whole.permuted([*range(1, indices.ndim), axis_of(0, indices.ndim)])
    return apply("gather_nd", [a, points], "T_gather_nd", batch_dims=batch_dims)


def adv_index(data: te.Tensor, indices: Sequence[te.Tensor]) -> Any:
    """As NumPy's `data[tuple(indices)]`."""
    return composed("advanced_index", lambda op, x, *at: op.index_tensor(x, at), data, *indices)


def unravel_index(indices: te.Tensor, shape: te.Tensor) -> Any:
    """As NumPy's, with the coordinates along a new first axis. An index that is too large wraps."""
    if shape.ndim != 1 or not isinstance(shape.shape[0], tir.IntImm):
        raise InvalidInputError(f"unravel_index needs a fixed number of sizes, not {shape}")

    def element(axis: Any, *i: Any) -> Any:
        rest, chosen = indices(*i).astype("int64"), te.const(0, "int64")
        for each in reversed(range(int(shape.shape[0]))):
            size = shape[each].astype("int64")
            rest, chosen = rest // size, tir.Select(axis == each, rest % size, chosen)
        return chosen.astype(indices.dtype)

    return te.compute([*shape.shape, *indices.shape], element, "T_unravel")


def one_hot(
    indices: te.Tensor, on_value: Any, off_value: Any, depth: int, axis: int, dtype: Any
) -> Any:
    """Has a new axis, along which only the position that an index names is on."""
    new = axis_of(axis, indices.ndim + 1)
    on, off = (view(value, dtype).element() for value in (on_value, off_value))
    return te.compute(
        [*indices.shape[:new], depth, *indices.shape[new:]],
        lambda *i: tir.Select(indices(*i[:new], *i[new + 1 :]) == i[new], on, off),
        "T_one_hot",
    )


def sequence_mask(
    data: te.Tensor, valid_length: te.Tensor, mask_value: Any = 0, axis: int = 0
) -> Any:
    """Overwrites the steps past each sequence's length. `axis` is time: 0 or 1."""
    if data.ndim < 2 or axis not in (0, 1) or valid_length.ndim != 1:
        raise InvalidInputError(f"sequence_mask: {valid_length} does not fit axis {axis} of {data}")
    shape = [*data.shape[:2], *[1] * (data.ndim - 2)]
    shape[1 - axis] = valid_length.shape[0]
    is_valid = View(shape, lambda *i: i[axis] < valid_length(i[1 - axis]))
    return apply("where", [is_valid, data, view(mask_value, data.dtype)], "T_sequence_mask")


def reverse_sequence(
    a: te.Tensor, seq_lengths: te.Tensor, seq_axis: int = 1, batch_axis: int = 0
) -> Any:
    """Reverses the start of each sequence, as far as its length says."""
    along, batch = axes_of([seq_axis, batch_axis], a.ndim)
    if not are_equal(seq_lengths.shape, [a.shape[batch]]):
        raise InvalidInputError(f"reverse_sequence: {seq_lengths} does not fit axis {batch} of {a}")

    def element(*i: Any) -> Any:
        length = te.min(seq_lengths(i[batch]).astype("int64"), a.shape[along])
        source = tir.Select(i[along] < length, length - 1 - i[along], i[along].astype("int64"))
        return a(*i[:along], source, *i[along + 1 :])

    return te.compute(a.shape, element, "T_reverse_sequence")
