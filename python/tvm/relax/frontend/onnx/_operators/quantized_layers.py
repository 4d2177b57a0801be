"""Whole layers that ONNX Runtime's quantizer gives 8-bit weights. They compute in floats here."""

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import product
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators import recurrent
from tvm.relax.frontend.onnx._operators.microsoft_attention import projected_attention
from tvm.relax.frontend.onnx._operators.microsoft_layers import embed_layer_norm
from tvm.relax.frontend.onnx._operators.operands import of_rank, of_shape
from tvm.relax.frontend.onnx._operators.quantization import dequantize, quantize_dynamically
from tvm.relax.frontend.onnx._schemas import Required, declare


def _real(node: Node, x: GraphValue, scale: int, zero: int, by_column: bool = False) -> GraphValue:
    """By the scale and the zero point that are those inputs."""

    def shaped(parameter: GraphValue) -> GraphValue:
        is_vector = by_column and product(parameter.shape) != 1
        return node.reshape(parameter, x.shape[-1:] if is_vector else [])

    given = node.optional(zero)
    return dequantize(node, x, shaped(node.input(scale)), given and shaped(given))


def attention(node: Node) -> list[GraphValue]:
    dtype = node.input(2).dtype
    x = of_rank(node, 0, 3)
    weights = _real(node, of_shape(node, 1, [x.shape[2], None]), 4, 7, by_column=True)
    x, weights = (node.cast(each, dtype) for each in (_real(node, x, 3, 6), weights))
    return projected_attention(node, x, weights, mask_index=5, past_index=8, bias_index=None)


def embedding(node: Node) -> list[GraphValue]:
    tables = {
        index: _real(node, table, index + 6, index + 11)
        for index in range(2, 7)
        if (table := node.optional(index))
    }
    return embed_layer_norm(node.replacing({**tables, 8: None}))[:2]


def lstm(node: Node) -> list[GraphValue]:
    def weights(index: int, scale: int) -> GraphValue:
        """The standard's LSTM has them transposed."""
        codes = of_rank(node, index, 3)
        parameters = [of_rank(node, each, 1, 2) for each in (scale, scale + 1)]
        if parameters[0].rank != parameters[1].rank:
            raise InvalidInputError("a scale and its zero point must have one shape")
        shape = [codes.shape[0], 1, codes.shape[2] if parameters[0].rank == 2 else 1]
        step, zero = (node.reshape(each, shape) for each in parameters)
        return node.emit("transpose", dequantize(node, codes, step, zero), axes=(0, 2, 1))

    return _rounding_lstm(node.replacing({1: weights(1, 8), 2: weights(2, 10)}))


def _rounded(node: Node, x: GraphValue) -> GraphValue:
    return dequantize(node, *quantize_dynamically(node, x))


_rounding_lstm = recurrent.lstm_layer(rounded=_rounded)

_BYTE = "int8|uint8"
_REAL = "float|float16"
_TABLES = ("word_embedding", "position_embedding", "segment_embedding", "gamma", "beta")


def _for_each_table(suffix: str, types: str) -> str:
    return " ".join(f"{name}{suffix}:{types}{'?' * name.startswith('segment')}" for name in _TABLES)


CONVERTERS: dict[str, Converter] = {
    declare(
        "com.microsoft.DynamicQuantizeLSTM",
        f"X:float W:{_BYTE} R:{_BYTE} B:float? sequence_lens:int32? initial_h:float? "
        f"initial_c:float? P:float? W_scale:float W_zero_point:{_BYTE} R_scale:float "
        f"R_zero_point:{_BYTE}",
        outputs=3,
        activation_alpha=list[float],
        activation_beta=list[float],
        activations=list[str],
        clip=float,
        direction="forward",
        hidden_size=int,
        input_forget=0,
    ): lstm,
    declare(
        "com.microsoft.QAttention",
        f"input:{_BYTE} weight:{_BYTE} bias:{_REAL} input_scale:{_REAL} weight_scale:{_REAL} "
        f"mask_index:int32? input_zero_point:{_BYTE}? weight_zero_point:{_BYTE}? past:{_REAL}?",
        outputs=2,
        do_rotary=0,
        mask_filter_value=-10000.0,
        num_heads=Required(int),
        past_present_share_buffer=0,
        scale=0.0,
        unidirectional=0,
    ): attention,
    declare(
        "com.microsoft.QEmbedLayerNormalization",
        f"input_ids:int32 segment_ids:int32? {_for_each_table('', _BYTE)} mask:int32? "
        f"{_for_each_table('_scale', 'float')} {_for_each_table('_zero_point', _BYTE)}",
        outputs=2,
        epsilon=1e-12,
    ): embedding,
}
