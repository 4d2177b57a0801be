"""What the rows of attention, recurrent layers and function bodies cannot show."""

import numpy as np
import pytest
from microsoft_table import int32, microsoft
from onnx_harness import Case, assert_same, compile_model, model_of, parse, run_onnxruntime
from sequence_model_table import layer, small

from tvm.error import InvalidInputError, TVMError, UnsupportedError
from tvm.relax.frontend.onnx import from_onnx


def run(case, opset=23, symbolic=False):
    return compile_model(model_of([case], opset, symbolic))(*case.inputs())


def group_query(lengths, total, *rest, queries=3, past=None, **options):
    x = [small(len(lengths), queries, 16) for _ in range(3)]
    operands = (*x, past, past, int32(lengths) - 1, int32(total), *rest)
    return microsoft("GroupQueryAttention", *operands, num_heads=1, kv_num_heads=1, **options)


@pytest.mark.parametrize(
    "case",
    [
        layer("LSTM", 4, 1, input_forget=1, outputs=3),
        layer("GRU", 3, 1, small(1, 30), outputs=2),
        group_query(
            *([3], 3, small(9, 8), small(9, 8), np.array([[4, 0, 1]])), do_rotary=1, outputs=3
        ),
        group_query([5], 5, past=small(1, 1, 7, 16), softcap=0.5, outputs=3),
    ],
    ids=["coupled gates", "reset first", "positions of a prompt", "a chunk in a large cache"],
)
def test_agrees_with_onnxruntime(case):
    assert_same(run(case), case.expected(23))


def test_a_padded_prompt_agrees_on_its_tokens():
    case = group_query([3, 2], 3, outputs=3)
    is_token = np.arange(3) < np.array([[3], [2]])
    assert_same([run(case)[0][is_token]], [case.expected(23)[0][is_token]])


def test_packed_projections_mean_the_same_as_separate_ones():
    packed = small(2, 3, 2, 3, 4)
    parts = [packed[:, :, :, part].reshape(2, 3, 8) for part in range(3)]
    expected = microsoft("MultiHeadAttention", *parts, num_heads=2).expected(23)
    for operands in ([packed], [parts[0], packed[:, :, :, 1:].copy()]):
        assert_same(run(microsoft("MultiHeadAttention", *operands, num_heads=2)), expected)


def test_a_skip_norm_gives_its_sum():
    model = parse("""(float[2, 3, 4] x, float[2, 3, 4] skip, float[4] g) => (float[] y, float[] s)
        { y, , , s = com.microsoft.SkipSimplifiedLayerNormalization(x, skip, g, g) }""")
    for output in model.graph.output:
        output.ClearField("type")
    arrays = small(2, 3, 4), small(2, 3, 4), small(4)
    assert_same(compile_model(model)(*arrays), run_onnxruntime(model, *arrays))


def test_only_a_masked_row_hides_a_nan():
    query, ones = np.full((1, 1, 2, 4), np.nan, np.float32), np.ones((1, 1, 3, 4), np.float32)
    mask = np.array([[False] * 3, [True] * 3])
    (y,) = run(Case("Attention", query, ones, ones, mask))
    np.testing.assert_array_equal(y[0, 0], [[0] * 4, [np.nan] * 4])


@pytest.mark.parametrize("symbolic", [False, True])
def test_a_sequence_of_no_steps_keeps_the_state(symbolic):
    state = small(2, 3, 5)
    operands = small(0, 3, 2), small(2, 15, 2), small(2, 15, 5), None, None, state
    case = Case("GRU", *operands, direction="bidirectional", outputs=2)
    assert_same(run(case, symbolic=symbolic), [small(0, 2, 3, 5), state])


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (layer("RNN", 1, 1, None, int32([1, 5, 2])), "sequence_lens are not all between 0 and 4"),
        (layer("RNN", 1, 1, None, int32([1, -1, 2])), "sequence_lens"),
        (group_query([4], 4, queries=1, past=small(1, 1, 2, 16)), "4 keys, but there are only 3"),
        (Case("NegativeLogLikelihoodLoss", small(1, 3), np.array([3])), '"y0_0"'),
    ],
)
def test_bad_values_fail_the_call(case, message):
    with pytest.raises(TVMError, match=message):
        run(case)


X, HEADS = small(2, 3, 4), small(2, 3, 4, 4)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (layer("LSTM", 3, 1), "axis 1 of the input W has the size 15, not 20"),
        (layer("GRU", 3, 1, activations=["Tanh"]), "1 activations, but needs 2"),
        (Case("Attention", X, X, X), "positive q_num_heads"),
        (Case("Attention", HEADS, HEADS[:, :2], HEADS[:, :2]), "3 query heads are not a multiple"),
        (Case("Attention", HEADS, HEADS, HEADS, small(4, 5)), "covers 5 keys, but there are 4"),
        (Case("Attention", HEADS, HEADS, HEADS, None, HEADS), "both past_key and past_value"),
        (Case("NegativeLogLikelihoodLoss", X, int32([0])), r'^NegativeLogLikelihoodLoss "y0_0"'),
        (microsoft("Gelu", X, X), "it has 2 inputs, but takes at most 1"),
        (microsoft("Gelu", int32([1])), "the input X cannot be int32"),
        (microsoft("QuickGelu", X, beta=1.0), "no attribute beta"),
        (microsoft("MultiHeadAttention", X, X, X), "num_heads is missing"),
    ],
)
def test_invalid_node(case, message):
    with pytest.raises(InvalidInputError, match=message):
        from_onnx(model_of([case], 23, symbolic=False))


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (layer("RNN", 1, 1, activations=["Sin"]), "activation Sin"),
        (microsoft("Attention", X, small(4, 12), num_heads=1, do_rotary=1), "do_rotary=1"),
        (microsoft("SkipLayerNormalization", X, X, small(4), outputs=2), "statistics"),
        (group_query([3], 3, k_quant_type="PER_TENSOR"), "k_quant_type=PER_TENSOR"),
        (group_query([3], 3, *[None] * 9, int32([3])), "the input query_seqlens"),
    ],
)
def test_unsupported_form(case, message):
    with pytest.raises(UnsupportedError, match=message):
        from_onnx(model_of([case], 23, symbolic=False))
