"""Spells batch normalization as arithmetic."""

from typing import Any

from tvm.ir import Op
from tvm.relax import op
from tvm.relax._expr import Call, Expr, Tuple
from tvm.relax._function import Function
from tvm.relax._rewriting import map_values
from tvm.relax._values import is_determined
from tvm.relax.block_builder import BlockBuilder
from tvm.relax.transform._cleanup import canonicalized
from tvm.relax.transform._pass import rewriting_pass
from tvm.transform import Pass

_BATCH_NORM = Op.get("relax.nn.batch_norm")


def DecomposeOpsForInference(func_name: str | None = None) -> Pass:
    """Makes each `batch_norm` arithmetic on its moving statistics, whatever `training` says."""
    return rewriting_pass("DecomposeOpsForInference", _decomposed, func_name=func_name)


def _decomposed(function: Function, builder: BlockBuilder) -> Function:
    rewritten = map_values(function, _arithmetic)
    if rewritten is function:
        return function
    # A tuple between the arithmetic and its reader would keep FuseOps from joining them.
    return canonicalized(builder.normalize(rewritten))


def _arithmetic(call: Expr) -> Expr | None:
    if not isinstance(call, Call) or call.op is not _BATCH_NORM:
        return None
    if not all(is_determined(arg.struct_info) for arg in call.args):
        return call._with(attrs={**call.attrs, "training": False})
    return Tuple([_normalized(*call.args, **call.attrs), *call.args[3:]])


def _normalized(
    data: Any,
    gamma: Expr,
    beta: Expr,
    mean: Expr,
    variance: Expr,
    axis: int,
    epsilon: float = 1e-5,
    center: bool = True,
    scale: bool = True,
    **of_training: Any,
) -> Expr:
    rank, dtype = data.struct_info.ndim, data.struct_info.dtype
    wide = "float32" if dtype in ("float16", "bfloat16") else dtype

    def converted(x: Any, to: str) -> Any:
        return x if x.struct_info.dtype == to else op.astype(x, to)

    def by_channel(vector: Expr) -> Any:
        vector, trailing = converted(vector, wide), range(1, rank - axis % rank)
        return op.expand_dims(vector, trailing) if trailing else vector

    deviation = op.sqrt(converted(variance, wide) + epsilon)
    factor = (converted(gamma, wide) if scale else 1.0) / deviation
    result = (converted(data, wide) - by_channel(mean)) * by_channel(factor)
    return converted(result + by_channel(beta) if center else result, dtype)
