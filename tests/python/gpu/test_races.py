"""Each kind of default kernel on Oclgrind, which sees the faults that PoCL hides."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from onnx_harness import Case, Constant, assert_same, model_of, parse, run_onnxruntime

import tvm
from tvm.relax.frontend.onnx import from_onnx

pytestmark = [
    pytest.mark.skipif(not shutil.which("oclgrind"), reason="oclgrind is not installed"),
    pytest.mark.skipif(
        tvm.support.libinfo()["USE_OPENCL"] == "OFF", reason="this build has USE_OPENCL=OFF"
    ),
]

OPSET = 21
RANDOM = np.random.default_rng(0)

RUN = """
import numpy as np, tvm
device = tvm.opencl()
assert "Oclgrind" in device.device_name
main = tvm.relax.VirtualMachine(tvm.runtime.load_module("model.so"), device)["main"]
result = main(*[tvm.runtime.tensor(array, device) for array in np.load("inputs.npz").values()])
np.savez("outputs.npz", *[y.numpy() for y in (result if isinstance(result, tuple) else [result])])
"""


def floats(*shape):
    return RANDOM.uniform(-1, 1, shape).astype(np.float32)


def weights(*shape):
    return Constant(floats(*shape))


# For each kind: the templates that its cases must reach, and the cases. No size fills a tile.
KINDS = {
    "gemm": (
        ["gemm"],
        Case("MatMul", floats(37, 45), floats(45, 35)),
        Case("Gemm", floats(33, 52), weights(20, 52), weights(20), transB=1),
        Case("MatMul", floats(2, 9, 20), floats(2, 20, 12)),
    ),
    "split_k": (["gemm", "sum"], Case("MatMul", floats(7, 1031) / 8, floats(1031, 9))),
    "convolution": (
        ["gemm"],
        Case("Conv", floats(1, 8, 7, 5), weights(12, 8, 3, 3), weights(12), pads=[1] * 4),
        Case("Conv", floats(2, 3, 9, 8), weights(7, 3, 3, 3), strides=[2, 2]),
    ),
    "gemv": (
        ["gemv"],
        Case("MatMul", floats(1, 300), weights(300, 13)),
        Case("MatMul", floats(2, 67), floats(67, 21)),
        Case("MatMul", floats(11, 131), floats(131)),
    ),
    "depthwise": (
        ["window"],
        Case("Conv", floats(1, 12, 7, 5), weights(12, 1, 3, 3), group=12, pads=[1] * 4),
    ),
    "pooling": (
        ["window"],
        Case("MaxPool", floats(1, 6, 9, 7), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4),
        Case("AveragePool", floats(2, 4, 5, 6), kernel_shape=[2, 3]),
        Case("GlobalAveragePool", floats(1, 10, 7, 7)),
    ),
    "reduction": (
        ["rows", "window", "parts"],
        Case("ReduceSum", floats(5, 301), Constant(np.array([1]))),
        Case("ReduceMax", floats(131, 36), Constant(np.array([0]))),
        Case("ReduceMean", floats(70001)),
        Case("ArgMax", floats(3, 130), axis=1),
    ),
    "softmax": (
        ["rows"],
        Case("Softmax", floats(7, 45)),
        Case("LogSoftmax", floats(2, 1028)),
        Case("Softmax", floats(33, 12), axis=0),
    ),
    "normalization": (
        ["rows"],
        Case("LayerNormalization", floats(5, 132), weights(132), weights(132)),
        Case("InstanceNormalization", floats(2, 3, 7, 9), weights(3), weights(3)),
    ),
    "transpose": (
        ["transpose"],
        Case("Transpose", floats(45, 70)),
        Case("Transpose", floats(2, 33, 3, 37), perm=[0, 3, 2, 1]),
    ),
    "gather": (
        ["injective"],
        Case("Gather", floats(11, 20), np.array([[10, 0, -1], [3, 3, -11]])),
        Case("GatherElements", floats(5, 7), RANDOM.integers(-7, 7, (5, 3)), axis=1),
    ),
}


ATTENTION = """
(float[2,37,16] q, float[2,16,70] k, float[2,70,16] v, float[37,70] mask) => (float[2,37,16] y) {
    scores = MatMul(q, k)
    masked = Add(scores, mask)
    weights = Softmax(masked)
    y = MatMul(weights, v)
}
"""


def model_and_inputs(cases):
    return model_of(cases, OPSET, symbolic=False), [x for case in cases for x in case.inputs()]


def run_on_oclgrind(model, inputs, folder, defines=""):
    """The templates that ran, the outputs, and what Oclgrind found. It exits with 0 regardless."""
    executable = tvm.compile(from_onnx(model), target="opencl -mcpu=generic")
    executable.export_library(str(folder / "model.so"))
    np.savez(folder / "inputs.npz", *inputs)
    # It always looks for stray accesses and divergent barriers.
    options = ["--data-races", "--uninitialized", "--check-api", "--log", "log"]
    # The check for uninitialized values stops at an instruction that the optimizer makes.
    options += ["--build-options", f"-cl-opt-disable {defines}"]
    # libtvm opens the loader itself, and so would pass over the library that `oclgrind` preloads.
    driver = {"OCL_ICD_VENDORS": "liboclgrind-rt-icd.so"}
    subprocess.run(
        ["oclgrind", *options, sys.executable, "-c", RUN],
        cwd=folder,
        env=os.environ | driver | {"PYTHONPATH": str(Path(tvm.__file__).parents[1])},
        check=True,
    )
    templates = set(re.findall(r'name="([a-z]+)', executable.mod.inspect_source("graph")))
    return templates, list(np.load(folder / "outputs.npz").values()), (folder / "log").read_text()


def assert_clean(model, inputs, expected_templates, folder):
    templates, outputs, log = run_on_oclgrind(model, inputs, folder)
    if log:
        pytest.fail(f"Oclgrind said:\n{log[:2000]}")
    assert_same(outputs, run_onnxruntime(model, *inputs))
    assert templates >= set(expected_templates)


@pytest.mark.parametrize("kind", KINDS)
def test_oclgrind_finds_nothing(kind, tmp_path):
    templates, *cases = KINDS[kind]
    assert_clean(*model_and_inputs(cases), templates, tmp_path)


def test_oclgrind_finds_nothing_in_attention(tmp_path):
    causal = np.triu(np.full((37, 70), -np.inf, np.float32), 1)
    inputs = [floats(2, 37, 16), floats(2, 16, 70), floats(2, 70, 16), causal]
    assert_clean(parse(ATTENTION), inputs, ["attention"], tmp_path)


def test_oclgrind_finds_the_faults_when_barriers_are_removed(tmp_path):
    model, inputs = model_and_inputs([Case("MatMul", floats(9, 20), floats(20, 12))])
    *_, log = run_on_oclgrind(model, inputs, tmp_path, defines="-Dbarrier=(void)")
    assert "data race at local memory" in log
    assert "Uninitialized value" in log
