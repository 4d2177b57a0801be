"""The passes that only steer how fast a function runs. The compiler decides that as it builds.

So each takes any arguments, and gives a function back as it is.
"""

from collections.abc import Callable
from typing import Any

from tvm.compat._relay.transform.passes import built_in
from tvm.transform import Pass

_OPT_LEVELS = {
    "AlterOpLayout": 3,
    "BackwardFoldScaleAxis": 3,
    "CanonicalizeCast": 3,
    "CanonicalizeOps": 3,
    "CombineParallelBatchMatmul": 4,
    "CombineParallelConv2D": 4,
    "CombineParallelDense": 4,
    "ConvertLayout": 3,
    "DynamicToStatic": 2,
    "FastMath": 4,
    "FoldExplicitPadding": 0,
    "FoldScaleAxis": 3,
    "ForwardFoldScaleAxis": 3,
    "FuseOps": 0,
    "Legalize": 1,
    "SimplifyExpr": 0,
    "SimplifyInference": 0,
}

__all__ = list(_OPT_LEVELS)


def _left_to_the_compiler(name: str) -> Callable[..., Pass]:
    def make(*args: Any, **kwargs: Any) -> Pass:
        return built_in(name, _OPT_LEVELS[name], lambda function: function)

    return make


globals().update({name: _left_to_the_compiler(name) for name in _OPT_LEVELS})
