"""Making and copying tensors, reading their sizes and values, and asserting.

The `options` are a dtype, which the call knows, and where and how a tensor is stored.
"""

from typing import Any

from tvm._compiler import larger_size
from tvm.relax.frontend._lowering.emitter import MAX_SIZE, Size, is_floating, product
from tvm.relax.frontend._lowering.term import Operand, Term
from tvm.relax.frontend.torch._call import Call, broadcast, table
from tvm.relax.frontend.torch._numbers import in_our_names, is_less


def full(call: Call, shape: list[Size], fill: Operand, *options: Any) -> Term:
    return call.full(shape, fill, call.dtype)


def arange(call: Call, start: Operand, end: Operand, step: Operand, *options: Any) -> Term:
    bounds = (start, end, step)
    if isinstance(step, int) and not (
        isinstance(start, float | Term) or isinstance(end, float | Term)
    ):
        count = larger_size(0 - (start - end) // step, 0)
        return call.term(start, "int64").apply("arange", call.term(step, "int64"), count=[count])
    first, last, stride = (
        call.term(x, "float64" if is_floating(call.dtype) else "int64") for x in bounds
    )
    return first.apply("range", last, stride)


def item(call: Call, x: Term) -> Operand:
    if is_floating(x.dtype):
        return x.cast("float64").reshape([])
    return x.size(0 if x.dtype == "bool" else -MAX_SIZE)


def assert_scalar(call: Call, condition: Size, message: str) -> None:
    spelled = in_our_names(message, call.scope.symbols)
    call.builder.require_equal(condition, 1, spelled.replace("{}", "{ }"))


def assert_tensor(call: Call, condition: Term, message: str = "an assertion failed") -> None:
    assert_scalar(call, condition.cast("bool").size(), message)


def constrain(call: Call, size: Size, low: int | None, high: int | None) -> None:
    above = 1 if low is None else is_less(low - 1, size)
    below = 1 if high is None or high >= MAX_SIZE else is_less(size, high + 1)
    assert_scalar(call, above * below, f"a number is not between {low} and {high}")


CONVERTERS = table(
    {
        "_assert_async _assert_async.msg": assert_tensor,
        "_assert_scalar": assert_scalar,
        # The types and ranks that it asserts are fixed, and held when the program was traced.
        "_assert_tensor_metadata": lambda call, *expected: None,
        "_local_scalar_dense": item,
        "_to_copy alias clone detach lift_fresh_copy": lambda call, x, *options: x,
        "arange.start_step": arange,
        "copy": lambda call, x, source, non_blocking: broadcast(source, x.shape),
        "empty.memory_format empty_permuted empty_strided": lambda call, shape, *options: full(
            call, shape, 0
        ),
        "fill.Scalar fill.Tensor full_like": lambda call, x, *rest: full(call, x.shape, *rest),
        "full": full,
        "scalar_tensor": lambda call, *rest: full(call, [], *rest),
        "sym_constrain_range": constrain,
        "sym_constrain_range_for_size": lambda call, size, low, high: constrain(
            call, size, low or 0, high
        ),
        "sym_numel": lambda call, x: product(x.shape),
        "sym_storage_offset": lambda call, x: call.traced(call.example(0).storage_offset()),
        "sym_stride.int": lambda call, x, dim: call.traced(call.example(0).stride(dim)),
        "sym_size.int": lambda call, x, dim: x.shape[dim],
    }
)
# torch.compile passes a Python float that varies as a tensor, and converts that with this.
CONVERTERS["prims.convert_element_type.default"] = lambda call, x, dtype: x
