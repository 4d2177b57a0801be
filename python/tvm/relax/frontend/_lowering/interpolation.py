"""The filters by which an image is read between its pixels."""

from tvm._compiler import GraphValue
from tvm.relax.frontend._lowering.emitter import is_floating
from tvm.relax.frontend._lowering.term import Term

RADIUS = {"linear": 1, "cubic": 2}
"""The distance at which each filter ends."""


def filter_weights(mode: str, offset: Term, cubic_coefficient: float = -0.75) -> Term:
    """The weight of a pixel this far from the sample. It is exactly 0 at other whole numbers."""
    distance = abs(offset).at_most(RADIUS[mode])
    if mode == "linear":
        return 1 - distance
    near = (distance * (cubic_coefficient + 2) - 1) * distance - 1
    far = (distance - 2) * (distance - 2) * cubic_coefficient
    return (distance - 1) * near.where(distance <= 1, far)


def rounded_to(result: Term, dtype: str) -> GraphValue:
    is_exact = is_floating(dtype) or not is_floating(result.dtype)
    return (result if is_exact else result.apply("round")).cast(dtype).value
