"""The fusions that ONNX Runtime's optimizer leaves in a model, taken apart for our own passes."""

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._lowering.emitter import scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.contraction import gemm
from tvm.relax.frontend.onnx._operators.creation import positions
from tvm.relax.frontend.onnx._operators.named_activations import activation_named
from tvm.relax.frontend.onnx._operators.normalization import rms_norm
from tvm.relax.frontend.onnx._operators.operands import (
    of_rank,
    of_shape,
    optional_of_shape,
    plus,
    times,
)
from tvm.relax.frontend.onnx._operators.window import SLIDING, conv
from tvm.relax.frontend.onnx._schemas import declare


def gelu(approximate: bool) -> Converter:
    def convert(node: Node) -> GraphValue:
        x = node.input(0)
        biased = plus(node, x, optional_of_shape(node, 1, x.shape[-1:]))
        return node.emit("gelu", biased, approximate=approximate)

    return convert


def gemm_fast_gelu(node: Node) -> GraphValue:
    x = node.emit("matmul", node.input(0), of_rank(node, 1, 2))
    biased = plus(node, x, optional_of_shape(node, 2, x.shape[-1:]))
    return node.emit("gelu", biased, approximate=True)


def _normalized(node: Node, x: GraphValue, operator: str, *parameters: GraphValue) -> GraphValue:
    return node.emit(operator, x, *parameters, axis=x.rank - 1, epsilon=node.attribute("epsilon"))


def skip_norm(centered: bool) -> Converter:
    def convert(node: Node) -> list[GraphValue]:
        if any(node.outputs[1:3]):
            raise UnsupportedError("the statistics, which are for training, are not supported")
        x = of_rank(node, 0, 2, 3)
        row = x.shape[-1:]
        skip = node.emit("broadcast_to", node.input(1), shape=x.shape)
        bias = optional_of_shape(node, 4 if centered else 3, row)
        total = node.emit("add", plus(node, x, bias), skip)
        scale = of_shape(node, 2, row)
        if centered:
            shift = optional_of_shape(node, 3, row) or scalar(0, x)
            result = _normalized(node, total, "layer_norm", scale, shift)
        else:
            result = _normalized(node, total, "rms_norm", scale)
        return [result, total, total, total]

    return convert


def embed_layer_norm(node: Node) -> list[GraphValue]:
    node.choice("mask_index_type", 1, 0)  # It only tells shape inference about the second output.
    words = of_rank(node, 0, 2)
    batch, length = words.shape
    hidden = of_rank(node, 2, 2).shape[1]

    def embedded(table: int, indices: GraphValue) -> GraphValue:
        return node.emit("take", of_shape(node, table, [None, hidden]), indices, axis=0)

    places = optional_of_shape(node, 8, [None, length]) or positions(node, length, 0, 1)
    total = node.emit("add", embedded(2, words), embedded(3, places))
    if node.optional(1) or node.optional(4):
        total = node.emit("add", total, embedded(4, of_shape(node, 1, words.shape)))
    total = node.reshape(total, [batch, length, hidden])
    scale, shift = (of_shape(node, index, [hidden]) for index in (5, 6))
    mask = optional_of_shape(node, 7, words.shape)
    if mask is None:
        counts = node.emit("broadcast_to", scalar(0, words), shape=[batch])
    else:
        is_word = node.cast(node.emit("equal", mask, scalar(1, mask)), mask.dtype)
        counts = node.emit("sum", is_word, axes=(1,), keepdims=False)
    return [_normalized(node, total, "layer_norm", scale, shift), counts, total]


def _matrices(node: Node, index: int, name: str) -> GraphValue:
    x = node.input(index)
    axes = list(range(x.rank))
    if node.attribute(f"transBatch{name}"):
        if x.rank < 3:
            raise InvalidInputError(f"transBatch{name} cannot apply to the shape {x.shape}")
        axes = [*axes[1:-1], 0, axes[-1]]
    if node.attribute(f"trans{name}"):
        axes[-2:] = axes[-2:][::-1]
    return node.emit("transpose", x, axes=tuple(axes))


def fused_matmul(node: Node) -> GraphValue:
    a, b, alpha = _matrices(node, 0, "A"), _matrices(node, 1, "B"), node.attribute("alpha")
    # A product may overflow 16 bits before a small alpha brings it back into range.
    matmul = "wide_matmul" if alpha != 1 and a.dtype == "float16" else "matmul"
    return node.cast(times(node, node.emit(matmul, a, b), alpha), a.dtype)


def _activated(node: Node, x: GraphValue, alphas: list[float], betas: list[float]) -> GraphValue:
    name = node.attribute("activation")
    return activation_named(name, iter(alphas), iter(betas))(node, x) if name else x


def fused_gemm(node: Node) -> GraphValue:
    names = ("activation_alpha", "activation_beta")
    alphas, betas = ([node.attribute(name)] if node.has(name) else [] for name in names)
    return _activated(node, gemm(node), alphas, betas)


def fused_conv(node: Node) -> GraphValue:
    result = conv(node)
    total = plus(node, result, optional_of_shape(node, 3, result.shape))
    parameters = node.attribute("activation_params", [])
    return _activated(node, total, parameters[:1], parameters[1:])


CONVERTERS: dict[str, Converter] = {
    declare("com.microsoft.Gelu", "X:floats"): gelu(approximate=False),
    declare("com.microsoft.BiasGelu", "A:floats B:floats"): gelu(approximate=False),
    declare("com.microsoft.FastGelu", "X:floats bias:floats?"): gelu(approximate=True),
    declare("com.microsoft.GemmFastGelu", "X:floats W:floats bias:floats?"): gemm_fast_gelu,
    declare("com.microsoft.QuickGelu", "X:floats", alpha=1.702): lambda node: node.emit(
        "swish", node.input(0), alpha=node.attribute("alpha")
    ),
    # ONNX Runtime puts this one in the default domain.
    declare(
        "SimplifiedLayerNormalization",
        "X:floats scale:floats",
        outputs=2,
        axis=-1,
        epsilon=1e-5,
        stash_type=1,
    ): rms_norm,
    declare(
        "com.microsoft.SkipLayerNormalization",
        "input:floats skip:floats gamma:floats beta:floats? bias:floats?",
        outputs=4,
        epsilon=1e-12,
    ): skip_norm(centered=True),
    declare(
        "com.microsoft.SkipSimplifiedLayerNormalization",
        "input:floats skip:floats gamma:floats bias:floats?",
        outputs=4,
        epsilon=1e-12,
    ): skip_norm(centered=False),
    declare(
        "com.microsoft.EmbedLayerNormalization",
        "input_ids:int32 segment_ids:int32? word_embedding:floats position_embedding:floats "
        "segment_embedding:floats? gamma:floats beta:floats mask:int32? position_ids:int32?",
        outputs=3,
        epsilon=1e-12,
        mask_index_type=int,
    ): embed_layer_norm,
    declare(
        "com.microsoft.FusedMatMul",
        "A:floats B:floats",
        alpha=1.0,
        transA=0,
        transB=0,
        transBatchA=0,
        transBatchB=0,
    ): fused_matmul,
    declare(
        "com.microsoft.FusedGemm",
        "A:floats B:floats C:floats?",
        activation=str,
        activation_alpha=float,
        activation_beta=float,
        activation_gamma=float,
        alpha=1.0,
        beta=1.0,
        transA=0,
        transB=0,
    ): fused_gemm,
    declare(
        "com.microsoft.FusedConv",
        "X:floats W:floats B:floats? Z:floats?",
        activation=str,
        activation_params=list[float],
        group=1,
        **SLIDING,
    ): fused_conv,
}
