"""Operators on runs of elements, whose boundaries come from data."""

from tvm.relax.frontend._lowering.emitter import Size
from tvm.relax.frontend._lowering.term import Operand, Term
from tvm.relax.frontend.torch._call import Call, broadcast, table, widened
from tvm.relax.frontend.torch._operators.indexing import scatter, scatter_reduce

_BAG_REDUCTIONS = ("sum", "mean", "amax")


def _passed(call: Call, boundaries: Term, count: Size) -> Term:
    """For each of `count` positions, how many of the boundaries are at or before it."""
    marks = scatter(call, call.full([count + 1], 0, "int64"), 0, boundaries, 1, "add")
    return marks.part(0, 0, count).apply("cumsum", axis=0)


def repeat_interleave(call: Call, repeats: Term, count: Size | None) -> Term:
    repeats = repeats.cast("int64")
    total = repeats.apply("sum", axes=(0,)).size()
    if count is not None:
        call.builder.require_equal(total, count, "the repeats add up to {}, not {}")
    return _passed(call, repeats.apply("cumsum", axis=0), total)


def embedding_bag(
    call: Call,
    weight: Term,
    indices: Term,
    offsets: Term,
    scale_gradient: bool,
    mode: int,
    sparse_gradient: bool,
    factors: Term | None,
    include_last_offset: bool,
    padding_index: int,
) -> list[Term]:
    (count,), width = indices.shape, weight.shape[1]
    rows = widened(weight.apply("take", indices, axis=0))
    if factors is not None:
        rows *= widened(factors).reshape([count, 1])
    # Bags count from 1. Padding goes to bag 0, and what follows the last offset to one more.
    bags = _passed(call, offsets, count)
    if padding_index >= 0:
        bags = bags.like(0).where(indices.equals(padding_index), bags)
    places = broadcast(bags.reshape([count, 1]), rows.shape)
    empty = call.full([offsets.shape[0] + 1, width], 0, rows.dtype)
    result = scatter_reduce(call, empty, 0, places, rows, _BAG_REDUCTIONS[mode], False)
    return [result.part(0, 1, offsets.shape[0] - include_last_offset)]


def search_sorted(
    call: Call,
    boundaries: Term,
    values: Operand,
    out_int32: bool,
    right: bool,
    side: str | None = None,
    sorter: Term | None = None,
) -> Term:
    """Counts the boundaries below each value, for which their order does not matter."""
    x = call.term(values, call.common_dtype())
    boundaries = boundaries.cast(x.dtype)
    if boundaries.value.rank > 1:
        boundaries = boundaries.reshape([*boundaries.shape[:-1], 1, boundaries.shape[-1]])
    x = x.reshape([*x.shape, 1])
    # Asked this way round, a NaN follows every boundary.
    is_ahead = boundaries > x if right or side == "right" else boundaries >= x
    return is_ahead.apply("not").cast("int64").apply("sum", axes=(is_ahead.value.rank - 1,))


CONVERTERS = table(
    {
        "_embedding_bag _embedding_bag_forward_only": embedding_bag,
        "bucketize.Tensor bucketize.Scalar": lambda call, values, boundaries, *how: search_sorted(
            call, boundaries, values, *how
        ),
        "repeat_interleave.Tensor": repeat_interleave,
        "searchsorted.Tensor searchsorted.Scalar": search_sorted,
    }
)
