"""Functions that no one has scheduled run on every GPU."""

import sys
from pathlib import Path

import numpy as np
import pytest

import tvm
from tvm import te, tir
from tvm.error import UnsupportedError

sys.path.append(str(Path(__file__).parents[1] / "te"))

import test_default_schedule  # noqa: E402
import test_external_calls  # noqa: E402
import test_topi  # noqa: E402

# A driver takes a second or so to load each kernel.
QUICK = ["matmul", "cumulative_sum"]
SLOW = [name for name in test_default_schedule.CASES if name not in QUICK]


@pytest.mark.parametrize(
    "name", [*QUICK, *(pytest.param(x, marks=pytest.mark.large) for x in SLOW)]
)
def test_results_are_numpys(name, gpu):
    test_default_schedule.test_results_are_numpys(name, gpu.kind)


@pytest.mark.large
@pytest.mark.parametrize("table", test_topi.TABLES)
def test_topi_operators(table, gpu):
    test_topi.test_operators(table, gpu.kind)


@pytest.mark.large
def test_buffers_that_are_both_read_and_written(gpu):
    test_default_schedule.test_buffers_that_are_both_read_and_written(gpu.kind)


def test_a_callback_runs_between_kernels(gpu):
    test_external_calls.test_a_callback_runs_between_kernels(gpu.kind)


def test_a_kernel_calls_a_function_of_its_language(gpu):
    def compiled(name):
        a = te.placeholder((40,))
        b = te.compute((40,), lambda i: tir.call_pure_extern("float32", name, a[i]))
        return tvm.compile(te.create_prim_func([a, b]), gpu.target)

    if gpu.kind == "rocm":
        pytest.skip("ROCm kernels are linked with no library")
    x = np.linspace(-9, 9, 40, dtype="float32")
    y = gpu.tensor(np.zeros_like(x))
    compiled("floorf" if gpu.kind == "cuda" else "floor")(gpu.tensor(x), y)
    np.testing.assert_array_equal(y.numpy(), np.floor(x))
    with pytest.raises(UnsupportedError, match="not an identifier"):
        compiled("0; //")
