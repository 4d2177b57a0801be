"""An index, length or axis that is out of range fails its call, and leaves the executor usable."""

import numpy as np
import pytest
from onnx_harness import compile_model, parse

from tvm.error import InvalidInputError

X = np.ones((2, 3), np.float32)
AXES = "axes are not distinct, or not in range"
CASES = [
    ("v = Reshape(x, flat)  y = ScatterElements(v, i, pair)", [0, -7], "index -7 is out"),
    ("j = Reshape(i, column)  y = ScatterND(x, j, x)", [2, 0], "index 2 is out"),
    ("u = Reshape(pair, column)  y = TensorScatter <axis = 1> (x, u, i)", [0, -1], "index -1"),
    ("y = ReverseSequence <batch_axis = 0, time_axis = 1> (x, i)", [-1, 0], "between 0 and 3"),
    # Fused into the Gather, these have no use for the index.
    ("v = Unsqueeze(x, last)  j = Neg(i)  y = Gather <axis = 2> (v, j)", [3, 0], "index -3 is"),
    ("v = Expand(x, stack)  n = Neg(v)  y = Gather(n, i)", [0, 2], "index 2 is out"),
    ("y = ReduceSum(x, i)", [1, -1], AXES),
    ("y = Unsqueeze(x, i)", [0, 4], AXES),
]


@pytest.mark.parametrize(("nodes", "bad", "message"), CASES)
def test_bad_operand(nodes, bad, message, target):
    graph = f"""(float[2, 3] x, int64[2] i) => (float y)
        <int64[1] flat = {{6}}, int64[2] column = {{2, 1}}, float[2] pair = {{5, 5}},
         int64[3] stack = {{2, 1, 1}}, int64[1] last = {{-1}}>
        {{ {nodes} }}"""
    run = compile_model(parse(graph, opset=24), target)
    (good,) = run(X, np.array([0, 1]))
    with pytest.raises(InvalidInputError, match=f'"y".*{message}'):
        run(X, np.array(bad))
    np.testing.assert_array_equal(run(X, np.array([0, 1]))[0], good)
