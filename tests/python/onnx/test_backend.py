"""The back end for ONNX's own interface."""

import numpy as np
import onnx.backend.base
import pytest
from onnx import helper
from onnx_harness import assert_same, parse

from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend.onnx import backend

X = np.array([-1, 2], np.float32)
MODEL = parse("(float[n] x) => (float[n] y, float[n] z) { y = Relu(x)  z = Neg(x) }")


def test_inputs_and_outputs_by_position_and_by_name():
    compiled = backend.prepare(MODEL, "CPU")
    assert isinstance(compiled, onnx.backend.base.BackendRep)
    for inputs in (X, [X], {"x": X}):
        assert_same(compiled.run(inputs), [np.maximum(X, 0), -X])
    assert_same([compiled.run(X)["z"]], [-X])


def test_a_node_by_its_opset():
    node = helper.make_node("Clip", ["x"], ["y"], max=1.0)
    assert_same(backend.run_node(node, [X], opset_version=10), [np.minimum(X, 1)])


def test_what_is_wrong_is_found_before_any_input():
    assert backend.supports_device("CPU") and not backend.supports_device("TPU")
    with pytest.raises(UnsupportedError, match="Mystery"):
        backend.prepare(parse("(float x) => (float y) { y = Mystery(x) }"))
    with pytest.raises(InvalidInputError, match='"TPU" is neither'):
        backend.prepare(MODEL, "TPU")
    with pytest.raises(InvalidInputError, match='no option "speed"'):
        backend.prepare(MODEL, speed=11)
