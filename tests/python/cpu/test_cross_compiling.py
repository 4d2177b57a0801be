"""A library for AArch64, made here and run under qemu."""

import numpy as np
import pytest
from emulated_arm import EmulatedRunError
from onnx_harness import assert_same, parse, run_onnxruntime

import tvm
from tvm.relax.frontend.onnx import from_onnx

MODEL = parse(
    """(float[n, 3] x, int64[m] picks) => (float[m, 3] sines, int64[n, 1] largest)
    <float[3] scale = {1, 2, 3}> {
        scaled = Mul(x, scale)  picked = Gather(scaled, picks)  sines = Sin(picked)
        largest = ArgMax <axis = 1> (scaled) }"""
)
X = np.random.default_rng(0).standard_normal((5, 3), np.float32)
PICKS = np.array([4, 0, -2])


def export(cpu, folder):
    library = str(folder / "model.so")
    tvm.compile(from_onnx(MODEL), f"llvm -mcpu={cpu}").export_library(library)
    return library


def test_a_model_runs_and_reports_its_errors(arm):
    run = arm.compile_model(MODEL, cpu="cortex-a53")
    assert_same(run(X, PICKS), run_onnxruntime(MODEL, X, PICKS))
    with pytest.raises(EmulatedRunError, match="status 1: .*Gather.*5"):
        run(X, PICKS + 1)


def test_arm_refuses_a_library_for_x86(arm, tmp_path):
    with pytest.raises(EmulatedRunError, match="for x86_64.*, but this machine is aarch64"):
        arm.run(export("x86-64", tmp_path), X, PICKS)


def test_an_older_arm_refuses_a_library_for_a_newer(arm, tmp_path):
    with pytest.raises(EmulatedRunError, match="features that this machine lacks: .*dotprod"):
        arm.run(export("neoverse-n1", tmp_path), X, PICKS, cpu="cortex-a72")


def test_this_machine_refuses_the_other_architecture(cross_compiler, tmp_path):
    is_x86 = tvm.target.Target("llvm").mtriple.startswith("x86_64")
    cpu, architecture = ("cortex-a72", "aarch64") if is_x86 else ("x86-64", "x86_64")
    message = f"compiled for {architecture}.*, but this machine is"
    with pytest.raises(tvm.error.DeviceError, match=message):
        tvm.runtime.load_module(export(cpu, tmp_path))
    with pytest.raises(tvm.error.DeviceError, match=message):
        tvm.relax.VirtualMachine(tvm.compile(from_onnx(MODEL), f"llvm -mcpu={cpu}"), tvm.cpu())
