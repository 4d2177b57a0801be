"""Layouts such as "NHWC". The graph's operators take the channels first."""

from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._lowering.term import Term


def spatial_axes(rank: int) -> str:
    return "DHW"[-rank:]


def rearranged(x: Term, source: str, target: str) -> Term:
    """Compiling chooses how tensors are stored, so this seldom costs a copy."""
    if sorted(source) != sorted(target):
        raise UnsupportedError(f'the layouts "{source}" and "{target}" must have the same axes')
    if len(x.shape) != len(source):
        raise InvalidInputError(f'the shape {x.shape} does not fit the layout "{source}"')
    return x.transpose(*map(source.index, target))
