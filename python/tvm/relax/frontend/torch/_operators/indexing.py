"""Reading and writing at indices that come from data."""

import functools
from collections.abc import Sequence
from typing import Any

from tvm.error import UnsupportedError
from tvm.relax.frontend._lowering.emitter import Size, is_floating, product
from tvm.relax.frontend._lowering.term import Operand, Term, is_same_size
from tvm.relax.frontend.torch._call import Call, at_least_vector, axis_of, broadcast, table
from tvm.relax.frontend.torch._operators.shape import sliced, unsqueeze

_REDUCTIONS = {"sum": "add", "mean": "add", "prod": "mul", "amax": "max", "amin": "min"}


def embedding(call: Call, weight: Term, indices: Term, *gradient_options: Any) -> Term:
    return weight.apply("take", indices, axis=0)


def index_select(call: Call, x: Term, dim: int, indices: Term) -> Term:
    return at_least_vector(x).apply("take", at_least_vector(indices), axis=axis_of(x, dim))


def gather(call: Call, x: Term, dim: int, indices: Term, sparse_gradient: bool) -> Term:
    return at_least_vector(x).apply(
        "take_along_axis", at_least_vector(indices), axis=axis_of(x, dim)
    )


def _is_mask(indices: Term) -> bool:
    return indices.dtype in ("bool", "uint8")


def _by_axis(call: Call, x: Term, indices: Sequence[Term | None]) -> dict[int, Term]:
    """A mask stands for the coordinates of its true elements, on as many axes as it has."""
    by_axis: dict[int, Term] = {}
    axis = 0
    for each in indices:
        if each is None or not _is_mask(each):
            by_axis |= {} if each is None else {axis: each.cast("int64")}
            axis += 1
            continue
        if not each.value.rank:
            raise UnsupportedError("a mask that is a scalar is not supported")
        found = each.apply("nonzero")
        for row, size in enumerate(each.shape):
            call.builder.require_equal(size, x.shape[axis], "a mask has the size {}, not {}")
            by_axis[axis] = found.part(0, row, 1).reshape(found.shape[1:])
            axis += 1
    return by_axis


def index(call: Call, x: Term, indices: Sequence[Term | None]) -> Term:
    """The indices' axes take the place of the indexed ones if those adjoin, or else come first."""
    by_axis = _by_axis(call, x, indices)
    axes, (points, *others) = list(by_axis), by_axis.values()
    if not others:
        return x.apply("take", points, axis=axes[0])
    for each in others:
        points = points.apply("expand", shape=each.shape)
    rank = points.value.rank
    first, *columns = (
        unsqueeze(call, broadcast(each, points.shape), rank) for each in by_axis.values()
    )
    x = x.transpose(*axes, *(axis for axis in range(x.value.rank) if axis not in axes))
    result = x.apply("gather_nd", first.apply("concat", *columns, axis=rank))
    before = axes[0] if axes[-1] - axes[0] == len(axes) - 1 else 0
    return result.transpose(
        *range(rank, rank + before), *range(rank), *range(rank + before, result.value.rank)
    )


def index_put(
    call: Call, x: Term, indices: Sequence[Term | None], values: Term, accumulate: bool
) -> Term:
    values, mask = values.cast(x.dtype), indices[0]
    if len(indices) == 1 and mask and _is_mask(mask) and not values.value.rank and not accumulate:
        mask = mask.cast("bool").reshape(mask.shape + [1] * (x.value.rank - mask.value.rank))
        return values.where(mask, x)
    count = product(x.shape)
    places = index(call, Term.count(call, count).reshape(x.shape), indices)
    # The values may have extra leading axes of size 1.
    values = values.reshape(values.shape[max(values.value.rank - places.value.rank, 0) :])
    flat = [y.reshape([product(places.shape)]) for y in (places, broadcast(values, places.shape))]
    result = x.reshape([count]).apply(
        "scatter", *flat, axis=0, reduction="add" if accumulate else "none"
    )
    return result.reshape(x.shape)


def scatter(
    call: Call, x: Term, dim: int, indices: Term, source: Operand, reduction: str = "none"
) -> Term:
    indices, updates = at_least_vector(indices), call.term(source, x.dtype)
    for axis, (size, wanted) in enumerate(zip(updates.shape, indices.shape, strict=False)):
        updates = (
            updates if is_same_size(size, wanted) else sliced(call, updates, axis, 0, wanted, 1)
        )
        updates = updates.reshape([*updates.shape[:axis], wanted, *updates.shape[axis + 1 :]])
    return at_least_vector(x).apply(
        "scatter",
        indices,
        broadcast(updates, indices.shape),
        axis=axis_of(x, dim),
        reduction=reduction,
    )


def scatter_reduce(
    call: Call, x: Term, dim: int, indices: Term, source: Term, reduce: str, include_self: bool
) -> Term:
    reduction = _REDUCTIONS.get(reduce, reduce)
    if not include_self:
        # Any one of an element's updates does not change their extreme.
        neutral: Operand = {"add": 0, "mul": 1}.get(reduction, source)
        x = scatter(call, x, dim, indices, neutral)
    result = scatter(call, x, dim, indices, source, reduction)
    if reduce != "mean":
        return result
    counts = scatter(call, call.full(x.shape, include_self, "int64"), dim, indices, 1, "add")
    return result / counts.at_least(1) if is_floating(x.dtype) else result // counts.at_least(1)


def slice_scatter(
    call: Call, x: Term, source: Term, dim: int, start: Size | None, end: Size | None, step: Size
) -> Term:
    axis = axis_of(x, dim)
    if step == 1:
        before = sliced(call, x, axis, 0, start or 0, 1)
        after = before.shape[axis] + source.shape[axis]
        rest = x.part(axis, after, x.shape[axis] - after)
        return before.apply("concat", source.cast(x.dtype), rest, axis=axis)
    places = sliced(
        call, Term.count(call, x.shape[axis], axis, x.value.rank), axis, start, end, step
    )
    return x.apply("scatter", places, source.cast(x.dtype), axis=axis, reduction="none")


def select_scatter(call: Call, x: Term, source: Term, dim: int, position: Size) -> Term:
    axis = axis_of(x, dim)
    chosen = Term.count(call, x.shape[axis]).apply("take", call.term(position, "int64"), axis=0)
    is_chosen = Term.count(call, x.shape[axis], axis, x.value.rank).equals(chosen)
    return unsqueeze(call, source.cast(x.dtype), axis).where(is_chosen, x)


def masked_select(call: Call, x: Term, mask: Term) -> Term:
    x = at_least_vector(x).apply("expand", shape=mask.shape)
    return index(call, x, [broadcast(mask, x.shape)])


def masked_scatter(call: Call, x: Term, mask: Term, source: Term) -> Term:
    x = x.apply("expand", shape=mask.shape)
    chosen = broadcast(mask.cast("bool"), x.shape).reshape([product(x.shape)])
    places = chosen.cast("int64").apply("cumsum", axis=0).where(chosen, 0)
    # The elements that stay take a leading zero, which an empty source has too.
    supply = source.reshape([product(source.shape)]).apply("pad", pads=[1, 0], mode="constant")
    return supply.apply("take", places, axis=0).reshape(x.shape).where(chosen.reshape(x.shape), x)


CONVERTERS = table(
    {
        "embedding": embedding,
        "gather": gather,
        "index.Tensor _unsafe_index.Tensor": index,
        "index_put": index_put,
        "index_select": index_select,
        "masked_scatter": masked_scatter,
        "masked_select": masked_select,
        "nonzero": lambda call, x: x.apply("nonzero").transpose(1, 0),
        "scatter.src scatter.value": scatter,
        "scatter_add": functools.partial(scatter, reduction="add"),
        "scatter_reduce.two": scatter_reduce,
        "select_scatter": select_scatter,
        "slice_scatter": slice_scatter,
    }
)
