"""Real models on OpenCL and Vulkan, against ONNX Runtime."""

import numpy as np
import onnx
import pytest
from test_pretrained import ERROR_BOUND, error, onnx_runtime

import models
import tvm
from tvm.relax.frontend.onnx import from_onnx

pytestmark = pytest.mark.large

# All that a Vulkan device has to allow in one binding, and all that lavapipe does.
BINDING_BYTES = 128 << 20


def compile_and_reload(model, kind, folder):
    device = tvm.device(kind)
    if not device.exist:
        pytest.skip(f"there is no {kind} device")
    library = str(folder / "model.so")
    tvm.compile(from_onnx(str(model.onnx_file)), target=kind).export_library(library)
    main = tvm.relax.VirtualMachine(tvm.runtime.load_module(library), device)["main"]
    return lambda **inputs: main(
        **{name: tvm.runtime.tensor(array, device) for name, array in inputs.items()}
    ).numpy()


@pytest.mark.parametrize("kind", ["opencl", "vulkan"])
def test_resnet18(kind, tmp_path):
    model = models.fetch("resnet18")
    engines = compile_and_reload(model, kind, tmp_path), onnx_runtime(model)
    inputs = model.inputs()
    assert error(*engines, inputs) <= ERROR_BOUND
    # A repeated run is a replay, which must read the new input.
    mirrored = {name: np.flip(image, -1).copy() for name, image in inputs.items()}
    assert error(*engines, mirrored) <= ERROR_BOUND


@pytest.fixture(scope="module", params=["opencl", "vulkan"])
def published_minilm(request, tmp_path_factory):
    """Both engines. Ours is compiled once, with symbolic batch and length."""
    model = models.fetch(models.PUBLISHED_MINILM)
    ours = compile_and_reload(model, request.param, tmp_path_factory.mktemp("minilm"))
    return ours, onnx_runtime(model)


@pytest.mark.parametrize("batch, length", [(1, 1), (3, 7), (2, 33), (1, 64), (1, 131)])
def test_published_minilm_at_any_size(published_minilm, batch, length):
    inputs = models.published_minilm_inputs(batch, length)
    for row in range(1, batch):
        inputs["attention_mask"][row, 1 + length * row // batch :] = 0
        inputs["token_type_ids"][row, length // 2 :] = 1
    assert error(*published_minilm, inputs) <= ERROR_BOUND


def test_gpt2_whose_embedding_exceeds_a_binding(tmp_path):
    model = models.fetch("gpt2")
    weights = onnx.load(model.onnx_file).graph.initializer
    assert max(4 * np.prod(weight.dims) for weight in weights) > BINDING_BYTES
    del weights
    ours = compile_and_reload(model, "vulkan", tmp_path)
    assert error(ours, onnx_runtime(model), model.inputs()) <= ERROR_BOUND
