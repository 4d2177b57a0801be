"""The CUDA emulator passes libtvm's own kernels, and fails them once a line is taken out."""

import functools
import re

import numpy as np
import pytest
from bare_cuda import MAX_DYNAMIC_SHARED_SIZE_BYTES, BareCuda, CudaError
from onnx_harness import parse

import tvm
from tvm.relax.frontend.onnx import from_onnx

ROWS, DEPTH = 64, 192
SHARED_BYTES = 96 << 10


@pytest.fixture(scope="module")
def source_of(emulator):
    """Compiles a matrix product, checks it through libtvm's driver, and gives its source."""

    @functools.cache
    def compile_and_check(dtype):
        name = {"float32": "float", "float16": "float16"}[dtype]
        inputs = f"{name}[{ROWS}, {DEPTH}] a, {name}[{DEPTH}, {ROWS}] b"
        model = parse(f"({inputs}) => ({name}[{ROWS}, {ROWS}] c) {{ c = MatMul(a, b) }}")
        executable = tvm.compile(from_onnx(model), "cuda -arch=sm_80")
        random = np.random.default_rng(0)
        a, b = (random.integers(-3, 4, shape) for shape in [(ROWS, DEPTH), (DEPTH, ROWS)])
        main = tvm.relax.VirtualMachine(executable, tvm.cuda())["main"]
        np.testing.assert_array_equal(main(a.astype(dtype), b.astype(dtype)).numpy(), a @ b)
        return executable.mod.inspect_source("cu")

    return compile_and_check


def run_first_block(emulator, source):
    """Of the first kernel, whose parameters must all be tensors."""
    signature = re.search(r"__launch_bounds__\((\d+), 1\) (\w+)\((.*)\)", source)
    threads, name, parameters = signature.groups()
    tensors = [np.zeros(ROWS * DEPTH, "float32") for _ in parameters.split(",")]
    with emulator.settings(real_nvrtc=0), BareCuda(emulator).current() as cuda:
        kernel = cuda.load(source)(name)
        cuda.call("cuFuncSetAttribute", kernel, MAX_DYNAMIC_SHARED_SIZE_BYTES, SHARED_BYTES)
        cuda.run(kernel, *tensors, threads=int(threads), shared=SHARED_BYTES)


def without_first(statement, source):
    changed, count = re.subn(statement, "", source, count=1)
    assert count == 1
    return changed


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_catches_a_removed_barrier(emulator, source_of, dtype):
    run_first_block(emulator, source_of(dtype))
    with pytest.raises(CudaError, match="races with"):
        run_first_block(emulator, without_first(r"__syncthreads\(\);", source_of(dtype)))


def test_catches_a_removed_wait_for_copies(emulator, source_of):
    broken = without_first(r"tvm_await_copies<\d+>\(\);", source_of("float16"))
    with pytest.raises(CudaError, match="cp.async that thread .* has not waited for"):
        run_first_block(emulator, broken)


def test_a_pipeline_is_also_right_when_copies_arrive_at_once(emulator, source_of):
    with emulator.settings(eager_copies=1):
        run_first_block(emulator, source_of("float16"))
