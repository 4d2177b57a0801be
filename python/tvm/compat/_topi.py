"""topi's modules for each target, up to 0.19, such as `topi.cuda`.

Their operators are the generic ones. Each `schedule_*` gives a te schedule with no steps, which is
what has the compiler choose the kernels for the target that it is built for.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tvm
from tvm import te, topi
from tvm.compat._te.building import lower
from tvm.compat._te.schedule import Schedule, create_schedule
from tvm.error import InvalidInputError
from tvm.runtime import Device
from tvm.testing import assert_allclose

#: These named one of several ways to compute an operator.
_VARIANTS = (
    "_direct _dynamic _gemm _large_batch _nopack _pack _small_batch _spatial_pack _winograd".split()
)


def default_schedule(outs: Any, layout: str | None = None) -> Schedule:
    """The compiler reads the layout from the tensors' definitions."""
    tensors = [outs] if isinstance(outs, te.Tensor) else outs
    return create_schedule([each.op for each in tensors])


def schedule_for(target: Any) -> Callable[..., Schedule]:
    return default_schedule


def conv2d_nchw_implement(target: Any) -> tuple[Callable[..., Any], Callable[..., Schedule]]:
    return topi.nn.conv2d_nchw, default_schedule


def dispatch(target: Any, dispatch_map: Mapping[str, Any]) -> Any:
    """The entry for the first of the target's keys that has one, or else "generic"."""
    keys = [*tvm.target.Target(target).keys, "generic"]
    for key in keys:
        if key in dispatch_map:
            return dispatch_map[key]
    raise InvalidInputError(f"dispatch: none of {keys} is among {list(dispatch_map)}")


def compare_numpy_tvm(
    inputs: Sequence[Any],
    output: Any,
    target: Any,
    device: Device,
    compute: Callable[..., te.Tensor],
    schedule: Callable[..., Schedule],
) -> None:
    """Asserts that an operator, built and run on the arrays, gives `output`."""
    placeholders = [te.placeholder(each.shape, str(each.dtype)) for each in inputs]
    with tvm.target.Target(target):
        result = compute(*placeholders)
        kernel = tvm.build(lower(schedule([result]), [*placeholders, result]))
    actual = tvm.runtime.empty(output.shape, str(output.dtype), device)
    kernel(*(tvm.runtime.tensor(each, device) for each in inputs), actual)
    assert_allclose(actual, output, rtol=1e-4, atol=1e-4)


def __getattr__(name: str) -> Any:
    if name.startswith("schedule_"):
        return default_schedule
    generic = min((name.removesuffix(variant) for variant in _VARIANTS), key=len)
    for module in (topi.nn, topi):
        if generic in module.__all__:
            return getattr(module, generic)
    raise AttributeError(f"libtvm's topi has no operator {name}. See docs/from-apache-tvm.md")
