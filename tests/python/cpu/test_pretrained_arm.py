"""Real models on NEON under qemu, against ONNX Runtime here."""

import onnx
import pytest
from onnx_harness import run_onnxruntime

import models
from race import relative_error

pytestmark = pytest.mark.large


@pytest.mark.parametrize("name", ["resnet18", "minilm"])
def test_neon_agrees_with_onnx_runtime(arm, name):
    fetched = models.fetch(name)
    model, inputs = onnx.load(fetched.onnx_file), fetched.inputs()
    arrays = [inputs[value.name] for value in model.graph.input]
    got = arm.compile_model(model)(*arrays)[0]
    assert relative_error(got, run_onnxruntime(model, *arrays)[0]) <= 1e-4
