"""Matrix products and attention."""

import math

from tvm.error import UnsupportedError
from tvm.relax.frontend._lowering.emitter import Size
from tvm.relax.frontend._lowering.term import Operand, Term, is_same_size
from tvm.relax.frontend.torch._call import Call, at_least_vector, broadcast, table, widened
from tvm.relax.frontend.torch._tensors import arithmetic_dtype


def matmul(call: Call, a: Term, b: Term) -> Term:
    return a.cast(call.dtype).apply("matmul", b.cast(call.dtype))


def _unrounded_product(call: Call, a: Term, b: Term) -> Term:
    """A product may overflow 16 bits, or lose in them the digits that a bias leaves."""
    operator = "matmul" if arithmetic_dtype(call.dtype) == call.dtype else "wide_matmul"
    return a.cast(call.dtype).apply(operator, b.cast(call.dtype))


def linear(call: Call, x: Term, weight: Term, bias: Term | None) -> Term:
    result = _unrounded_product(
        call, x, weight.transpose(1, 0) if weight.value.rank == 2 else weight
    )
    return result if bias is None else result + widened(bias)


def addmm(call: Call, bias: Term, a: Term, b: Term, beta: Operand, alpha: Operand) -> Term:
    result = _unrounded_product(call, a, b)
    if alpha != 1:
        result = result * alpha
    if beta == 0:
        return result
    return result + (widened(bias) if beta == 1 else widened(bias) * beta)


def _repeated_heads(x: Term, heads: Size) -> Term:
    *batch, own, length, depth = x.shape
    if is_same_size(own, heads):
        return x
    groups = x.reshape([*batch, own, 1, length, depth])
    copies = broadcast(groups, [*batch, own, heads // own, length, depth])
    return copies.reshape([*batch, heads, length, depth])


def attention(
    call: Call,
    query: Term,
    key: Term,
    value: Term,
    mask: Term | None,
    dropout: float,
    is_causal: bool,
    scale: Operand | None,
    enable_gqa: bool,
) -> Term:
    if dropout != 0:
        raise UnsupportedError("dropout is only supported after eval()")
    query, key, value = (x.cast(call.dtype) for x in (query, key, value))
    *batch, queries, depth = query.shape
    if enable_gqa:
        key, value = (_repeated_heads(x, batch[-1]) for x in (key, value))
    for x in (key, value):
        query = query.apply("expand", shape=[*x.shape[:-2], 1, 1])
    key, value = (broadcast(x, query.shape[:-2] + x.shape[-2:]) for x in (key, value))

    if scale is None:
        scale = (
            max(depth, 1) ** -0.5
            if isinstance(depth, int)
            else 1 / Term.of(call, depth, "float64").apply("sqrt")
        )
    if not isinstance(scale, int | float):
        query, scale = (widened(query) * scale).cast(query.dtype), 1

    zero, bias = Term.of(call, 0, query.dtype), mask
    if mask is not None and mask.dtype == "bool":
        bias = zero.where(mask, -math.inf)
    if is_causal:
        is_visible = Term.count(call, key.shape[-2], 1, 2) <= Term.count(call, queries, 0, 2)
        bias = (bias or zero).where(is_visible, -math.inf)
    result = query.apply(
        "attention", key, value, *([bias] if bias else []), scale=float(scale), zero_nan_rows=False
    )
    if mask is None or bias is None:
        return result
    # A query that may see no key gives zeros, while a NaN in the operands still shows.
    bias = at_least_vector(bias)
    highest = bias.apply("max", axes=(bias.value.rank - 1,), keepdims=True)
    return zero.where(highest.equals(-math.inf), result)


CONVERTERS = table(
    {
        "addmm": addmm,
        "bmm matmul mm": matmul,
        "linear": linear,
        "scaled_dot_product_attention": attention,
    }
)
