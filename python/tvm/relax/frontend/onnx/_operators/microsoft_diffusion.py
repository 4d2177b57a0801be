"""The fusions that ONNX Runtime's optimizer leaves in diffusion models."""

from typing import Any

from tvm._compiler import GraphValue
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.channels_last import (
    in_either_layout,
    to_channels_first,
    with_channels_last,
)
from tvm.relax.frontend.onnx._operators.operands import (
    of_rank,
    of_shape,
    optional_of_shape,
    plus,
    positive,
    refuse_other_values,
    split,
)
from tvm.relax.frontend.onnx._operators.window import SLIDING, convolve
from tvm.relax.frontend.onnx._schemas import Required, declare


def _biased(node: Node) -> GraphValue:
    x = of_rank(node, 0, 3)
    return plus(node, x, of_shape(node, 1, x.shape[-1:]))


def bias_split_gelu(node: Node) -> GraphValue:
    x = _biased(node)
    left, right = split(node, x, 2, [x.shape[2] // 2] * 2)
    return node.emit("multiply", left, node.emit("gelu", right, approximate=False))


@in_either_layout
def _group_norm(node: Node, x: GraphValue) -> GraphValue:
    batch, channels, *image = x.shape
    groups = positive(node, "groups")
    grouped = [groups, channels // groups]
    scale, shift = (
        node.reshape(of_shape(node, index, [channels]), [*grouped, 1, 1]) for index in (1, 2)
    )
    rows = node.reshape(x, [batch, *grouped, *image])
    y = node.emit("layer_norm", rows, scale, shift, axis=2, epsilon=node.attribute("epsilon"))
    y = node.reshape(y, x.shape)
    return node.emit("swish", y, alpha=1.0) if node.choice("activation", 0, 1) else y


def skip_group_norm(node: Node) -> list[GraphValue]:
    refuse_other_values(node, channels_last=1)
    x, skip = of_rank(node, 0, 4), of_rank(node, 3, 2, 4)
    if skip.rank == 2:
        skip = node.reshape(skip, [x.shape[0], 1, 1, x.shape[3]])
    total = plus(node, x, node.emit("broadcast_to", skip, shape=x.shape))
    total = plus(node, total, optional_of_shape(node, 4, x.shape[3:]))
    return [_group_norm(node, total), total]


@with_channels_last
def _conv(node: Node, x: GraphValue) -> GraphValue:
    return convolve(node, x, to_channels_first(node, node.input(1)), node.optional(2))


_NORMALIZED = "X:floats gamma:floats beta:floats"
_NORM: dict[str, Any] = {
    "activation": Required(int),
    "channels_last": 1,
    "epsilon": 1e-5,
    "groups": Required(int),
}

CONVERTERS: dict[str, Converter] = {
    declare("com.microsoft.BiasAdd", "X:floats bias:floats skip:floats"): lambda node: plus(
        node, _biased(node), of_shape(node, 2, node.input(0).shape)
    ),
    declare("com.microsoft.BiasSplitGelu", "X:floats bias:floats"): bias_split_gelu,
    declare("com.microsoft.GroupNorm", _NORMALIZED, **_NORM): lambda node: _group_norm(
        node, of_rank(node, 0, 4)
    ),
    declare("com.microsoft.NhwcConv", "X:floats W:floats B:floats?", group=1, **SLIDING): (
        lambda node: _conv(node, node.input(0))
    ),
    declare(
        "com.microsoft.SkipGroupNorm", f"{_NORMALIZED} skip:floats bias:floats?", 2, **_NORM
    ): skip_group_norm,
}
