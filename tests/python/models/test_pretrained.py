"""Real models against ONNX Runtime. They come from the benchmark's cache, filled on first use."""

import os
import re

import numpy as np
import onnx
import pytest

import models
import tvm
from race import relative_error
from tvm.relax.frontend.onnx import from_onnx

pytestmark = pytest.mark.large

ERROR_BOUND = 1e-4
# Activations are rounded to bytes in each layer, so the engines agree only in direction.
INT8_COSINE = 0.995

# Every length up to 17 meets each remainder of a register tile. The rest straddle larger blocks.
LENGTHS = [*range(1, 18), 31, 32, 33, 63, 64, 65, 97, 127, 128, 129, 255, 256, 257, 383, 511, 512]


def compile_and_reload(model, folder):
    library = str(folder / "model.so")
    tvm.compile(from_onnx(str(model.onnx_file)), target="llvm").export_library(library)
    return tvm.relax.VirtualMachine(tvm.runtime.load_module(library), tvm.cpu())["main"]


def onnx_runtime(model):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    session = onnxruntime.InferenceSession(model.onnx_file)
    return lambda **inputs: session.run(None, inputs)[0]


def error(ours, theirs, inputs):
    return relative_error(np.asarray(ours(**inputs)), theirs(**inputs))


def cosine(a, b):
    """Along the last axis."""
    return (a * b).sum(axis=-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


@pytest.mark.parametrize(
    "name", [*models.SPEED_MODELS, *models.OTHER_MODELS, "whisper", "t5", "detr", "wav2vec2"]
)
def test_exported_model_matches_onnx_runtime(name, tmp_path):
    model = models.fetch(name)
    ours = compile_and_reload(model, tmp_path)
    assert error(ours, onnx_runtime(model), model.inputs()) <= ERROR_BOUND


@pytest.mark.parametrize("name", ["minilm", "resnet18"])
def test_symbolic_export_and_its_static_variant_match_onnx_runtime(name, tmp_path):
    symbolic = models.fetch(name + models.SYMBOLIC)
    static = models.fetch_static(name, models.Size(batch=8))
    theirs = onnx_runtime(symbolic)
    for model in symbolic, static:
        assert error(compile_and_reload(model, tmp_path), theirs, static.inputs()) <= ERROR_BOUND


@pytest.fixture(scope="module")
def published_minilm(tmp_path_factory):
    """Both engines. Ours is compiled once, with symbolic batch and length."""
    model = models.fetch(models.PUBLISHED_MINILM)
    return compile_and_reload(model, tmp_path_factory.mktemp("minilm")), onnx_runtime(model)


@pytest.mark.parametrize(
    "batch, length",
    [(1 + index % 8, length) for index, length in enumerate(LENGTHS)] + [(8, 1), (8, 512)],
)
def test_published_minilm_at_any_size(published_minilm, batch, length):
    inputs = models.published_minilm_inputs(batch, length)
    for row in range(1, batch):
        inputs["attention_mask"][row, 1 + length * row // batch :] = 0
        inputs["token_type_ids"][row, length // 2 :] = 1
    assert error(*published_minilm, inputs) <= ERROR_BOUND


def test_published_minilm_with_every_token_masked(published_minilm):
    inputs = models.published_minilm_inputs(batch=2, length=9)
    inputs["attention_mask"][1] = 0
    assert error(*published_minilm, inputs) <= ERROR_BOUND


@pytest.mark.parametrize("name", ["minilm", models.PUBLISHED_MINILM, "gpt2"])
def test_every_layer_is_recognized(name):
    onnx_file = models.fetch(name).onnx_file
    layers = sum(node.op_type == "Softmax" for node in onnx.load(onnx_file).graph.node)
    listing = tvm.compile(from_onnx(str(onnx_file)), target="llvm").mod.inspect_source("graph")
    kernels = re.findall(r'name="(\w+)"', listing)
    assert sum(kernel.startswith("attention") for kernel in kernels) == layers
    assert sum("gelu" in kernel for kernel in kernels) == layers
    assert sum("layer_norm" in kernel for kernel in kernels) == 2 * layers + 1


def test_piper_at_several_sizes(tmp_path):
    """It amplifies rounding: ONNX Runtime differs from its own unoptimized run by nearly 1e-4."""
    model = models.fetch("piper")
    ours, theirs = compile_and_reload(model, tmp_path), onnx_runtime(model)
    padded = models.piper_inputs(batch=2, length=21)
    padded["input_lengths"][1] = 13
    # Below five phonemes, the pads around the table of relative positions are negative.
    for inputs in [model.inputs(), padded, models.piper_inputs(length=3)]:
        assert error(ours, theirs, inputs) <= 1e-3


def test_kokoro_at_several_sizes(tmp_path):
    """Its phase is chaotic, so the engines agree only in length and in each frame's loudness."""
    model = models.fetch("kokoro")
    engines = compile_and_reload(model, tmp_path), onnx_runtime(model)
    for inputs in [model.inputs(), models.kokoro_inputs(length=11)]:
        ours, theirs = (np.asarray(engine(**inputs)) for engine in engines)
        assert ours.shape == theirs.shape
        loudness = [np.linalg.norm(sound.reshape(-1, 600), axis=1) for sound in (ours, theirs)]
        assert cosine(*loudness) >= 0.95


def test_quantized_resnet(tmp_path):
    model = models.fetch("resnet50-int8")
    ours, theirs = compile_and_reload(model, tmp_path), onnx_runtime(model)
    assert cosine(ours(**model.inputs()).numpy(), theirs(**model.inputs())) >= INT8_COSINE


def test_quantized_minilm(tmp_path):
    model = models.fetch("minilm-int8")
    ours, theirs = compile_and_reload(model, tmp_path), onnx_runtime(model)
    for batch, length in [(1, 9), (2, 33)]:
        inputs = models.published_minilm_inputs(batch, length)
        a, b = ours(**inputs).numpy().mean(axis=1), theirs(**inputs).mean(axis=1)
        assert cosine(a, b).min() >= INT8_COSINE
