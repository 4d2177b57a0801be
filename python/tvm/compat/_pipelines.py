"""The stages of a target's default pipeline, as lists of passes."""

from tvm import relax
from tvm.target import Target
from tvm.transform import Pass


def legalize_passes(target: Target | str) -> list[Pass]:
    return [relax.get_default_pipeline(target)]


def left_to_compile(target: Target | str) -> list[Pass]:
    """`tvm.compile` takes the steps of the other stages by itself."""
    Target(target)
    return []
