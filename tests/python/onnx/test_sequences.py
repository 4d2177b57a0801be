"""Sequences and optionals whose structure is known at compile time."""

import numpy as np
import pytest
from onnx_harness import assert_same, compile_model, parse, run_onnxruntime

from tvm.error import InvalidInputError
from tvm.relax.frontend.onnx import from_onnx

X = np.arange(10, dtype=np.float32).reshape(5, 2)
APPEND = """body = step (int64 i, bool c, seq(float) before) =>
    (bool go, seq(float) after, int64 length) {
    go = Identity(c)  row = Gather(x, i)  after = SequenceInsert(before, row)
    length = SequenceLength(after) }"""


def test_positions_from_data(target):
    model = parse("""(float[5, 2] x, float[n, 2] new, int64 i, int32 j) =>
        (float[?, 2] y, float[?, 2] z) <int64 two = {2}> {
        parts = SplitToSequence(x, two)
        more = SequenceInsert(parts, new, i)
        y = SequenceAt(more, j)
        fewer = SequenceErase(more, j)
        z = ConcatFromSequence <axis = -2> (fewer) }""")
    run = compile_model(model, target)
    for i, j in [(0, 0), (0, 3), (1, 2), (3, -1), (-1, 1), (-3, -4), (2, 2)]:
        inputs = X, -X[:3], np.array(i), np.array(j, np.int32)
        assert_same(run(*inputs), run_onnxruntime(model, *inputs))
    with pytest.raises(InvalidInputError, match='SequenceAt "y".*out of range for a length of 4'):
        run(X, X, np.array(0), np.array(4, np.int32))


def test_through_loops_maps_and_branches(target):
    model = parse(f"""(float[n, 2] x, bool flag) => (float[?, ?] y, int64[?] lengths)
        <int64 three = {{3}}, bool yes = {{1}}> {{
        empty = SequenceEmpty()
        rows, lengths = Loop <{APPEND}> (three, yes, empty)
        mapped = SequenceMap <body = f (float[2] a, float[n, 2] b) => (float[2] c) {{
            c = MatMul(b, a) }}> (rows, x)
        chosen = If (flag) <
            then_branch = t () => (seq(float) p) {{ p = SequenceErase(mapped) }},
            else_branch = e () => (seq(float) q) {{
                q = SplitToSequence <axis = 1, keepdims = 0> (x) }}>
        y = ConcatFromSequence <axis = -1, new_axis = 1> (chosen) }}""")
    run = compile_model(model, target)
    rows = X[:3] @ X.T
    assert_same(run(X, np.array(True)), [rows[:2].T, [1, 2, 3]])
    assert_same(run(X, np.array(False)), [X, [1, 2, 3]])


def test_optionals():
    model = parse("""(float[5, 2] x) => (float[5, 2] y, bool has, bool lacks) {
        pair = SequenceConstruct(x, x)
        full = Optional(pair)
        same = Identity(full)
        nothing = Optional <type = float[5, 2]> ()
        has = OptionalHasElement(same)
        lacks = OptionalHasElement(nothing)
        content = OptionalGetElement(same)
        y = ConcatFromSequence <axis = 0> (content) }""")
    assert_same(compile_model(model)(X), [np.concatenate([X, X]), True, False])


@pytest.mark.parametrize(
    ("nodes", "error", "message"),
    [
        ("s = SequenceConstruct(x)  y = Relu(s)", InvalidInputError, r"cannot be seq\(float32\)"),
        ("y = SequenceLength(x)", InvalidInputError, "cannot be float32"),
        ("y = SequenceConstruct(x, n)", InvalidInputError, "of float32 cannot hold int64"),
        ("s = SequenceEmpty()  y = SequenceAt(s, n)", InvalidInputError, "the sequence is empty"),
        ("o = Optional <type = float> ()  y = OptionalGetElement(o)", InvalidInputError, "empty"),
    ],
)
def test_refusal(nodes, error, message):
    with pytest.raises(error, match=message):
        from_onnx(parse(f"(float[rows, 2] x, int64 n) => (float y) {{ {nodes} }}"))
