"""Scan, in both of its forms."""

import numpy as np
import pytest
from onnx_harness import assert_same, compile_model, parse, run_onnxruntime

from tvm.error import InvalidInputError

random = np.random.default_rng(0)
BODY = """body = step (float[2] total, float[2] a, float[2] b) =>
    (float[2] next, float[2] first, float[2] second) {
    first = Mul(a, total)  next = Add(first, b)  second = Neg(next) }"""


def floats(*shape):
    return random.uniform(-1, 1, shape).astype(np.float32)


def test_axes_and_directions(target):
    model = parse(f"""(float[2] s, float[n, 2] x, float[2, m] y) =>
        (float[2] last, float[2, ?] p, float[?, 2] q) {{
        last, p, q = Scan <num_scan_inputs = 2, scan_input_axes = [0, -1],
            scan_input_directions = [0, 1], scan_output_axes = [-1, 0],
            scan_output_directions = [1, 0], {BODY}> (s, x, y) }}""")
    run = compile_model(model, target)
    inputs = floats(2), floats(3, 2), floats(2, 3)
    assert_same(run(*inputs), run_onnxruntime(model, *inputs))
    assert_same(run(inputs[0], floats(0, 2), floats(2, 0)), [inputs[0], floats(2, 0), floats(0, 2)])
    with pytest.raises(InvalidInputError, match="Scan .*the lengths 3 and 4"):
        run(*inputs[:2], floats(2, 4))


def test_the_batches_of_opset_8(target):
    graph = f"""(int64[b] lengths, float[b, 2] s, float[b, n, 2] x, float[b, n, 2] y) =>
        (float[b, 2] last, float[b, n, 2] p, float[b, n, 2] q) {{
        last, p, q = Scan <num_scan_inputs = 2, directions = [1, 0], {BODY}>
            (lengths, s, x, y) }}"""
    model = parse(graph, opset=8)
    run = compile_model(model, target)
    inputs = np.array([3, 1]), floats(2, 2), floats(2, 3, 2), floats(2, 3, 2)
    assert_same(run(*inputs), run_onnxruntime(model, *inputs))
    with pytest.raises(InvalidInputError, match="the lengths are not all between 0 and n"):
        run(np.array([4, 1]), *inputs[1:])
