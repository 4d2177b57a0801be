"""Choosing tokens by their probabilities. Each row of a matrix is one distribution."""

from typing import Any

from tvm.relax import op


def multinomial_from_uniform(
    prob: Any, uniform_sample: Any, sample_indices: Any = None, dtype: str = "int64"
) -> Any:
    """By default, each sample is for the row of its own number."""
    rows = _rows(uniform_sample, sample_indices)
    return op.multinomial_from_uniform(prob, uniform_sample, rows, dtype)


def sample_top_p_top_k_from_sorted_prob(
    sorted_prob: Any,
    sorted_index: Any,
    top_p: Any,
    top_k: Any,
    uniform_sample: Any,
    sample_indices: Any = None,
) -> Any:
    """Samples among the likeliest `top_k`, or the fewest whose sum reaches `top_p`."""
    sums, rows = op.cumsum(sorted_prob, axis=1), _rows(uniform_sample, sample_indices)
    last = _last_kept(sums, top_p, top_k)
    total = op.gather_elements(sums, last, axis=1)
    places = op.multinomial_from_uniform(sorted_prob / total, uniform_sample, rows)
    # Rounding may leave the sum of those that are kept below a sample.
    kept = op.minimum(places, op.gather_elements(last, rows, axis=0))
    return op.index_tensor(sorted_index, [rows, kept])


def renormalize_top_p_top_k_prob(prob: Any, sorted_prob: Any, top_p: Any, top_k: Any) -> Any:
    """With 0 for all that are less likely than those, and the rest scaled to sum to 1."""
    last = _last_kept(op.cumsum(sorted_prob, axis=1), top_p, top_k)
    kept = op.where(prob >= op.gather_elements(sorted_prob, last, axis=1), prob, 0)
    return kept / op.sum(kept, axis=1, keepdims=True)


def _rows(samples: Any, given: Any) -> Any:
    count = samples.struct_info.shape[0]
    return op.expand_dims(op.arange(count), 1) if given is None else given


def _last_kept(sums: Any, top_p: Any, top_k: Any) -> Any:
    before_last = op.strided_slice(sums, [1], [0], [-1])
    short_of_p = op.sum(op.astype(before_last < top_p, "int64"), axis=1, keepdims=True)
    return op.minimum(short_of_p, op.maximum(op.astype(top_k, "int64") - 1, 0))
