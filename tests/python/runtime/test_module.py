"""Compiled kernels, called and exported from Python."""

import multiprocessing
import platform
import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import tvm
from tvm import te
from tvm.error import DeviceError, InvalidInputError
from tvm.runtime import load_module

X = np.arange(24, dtype="float32").reshape(4, 6)


def compile_flip_and_add(addend):
    x = te.placeholder(X.shape, "float32", "x")
    y = te.compute(X.shape, lambda i, j: x[3 - i, j] + addend, "y")
    schedule = tvm.tir.Schedule(te.create_prim_func([x, y]))
    rows, columns = schedule.get_loops(schedule.get_block("y"))
    schedule.parallel(rows)
    schedule.vectorize(columns)
    return tvm.compile(schedule.mod, target="llvm")


@pytest.fixture(scope="module")
def compiled():
    return compile_flip_and_add(1)


@pytest.fixture
def path(compiled, tmp_path):
    compiled.export_library(tmp_path / "kernel.so")
    return tmp_path / "kernel.so"


def adds(module, addend):
    y = np.full_like(X, np.nan)
    module(X, y)
    return np.array_equal(y, X[::-1] + addend)


def unaligned(array):
    return np.frombuffer(bytearray(b"\0" + array.tobytes()), "float32", offset=1).reshape(X.shape)


WRITABLE_FORMS = {
    "plain": np.copy,
    "tensor": tvm.runtime.tensor,
    "column-major": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=1)[:, ::2],
    "reversed": lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
}
READ_ONLY_FORMS = {
    "read-only": lambda array: np.frombuffer(array.tobytes(), "float32").reshape(X.shape),
    "byte-swapped": lambda array: array.astype(">f4"),
}


@pytest.mark.parametrize("form", WRITABLE_FORMS)
def test_any_writable_array_is_an_input_or_an_output(path, form):
    y = WRITABLE_FORMS[form](np.zeros_like(X))
    load_module(path)["main"](WRITABLE_FORMS[form](X), y)
    np.testing.assert_array_equal(y, X[::-1] + 1)


@pytest.mark.parametrize("form", READ_ONLY_FORMS)
def test_other_arrays_are_only_inputs(path, form):
    x, y = READ_ONLY_FORMS[form](X), np.zeros_like(X)
    load_module(path)(x, y)
    np.testing.assert_array_equal(y, X[::-1] + 1)
    with pytest.raises(InvalidInputError, match="is an output, but is read-only"):
        load_module(path)(y, x)


def test_output_may_be_the_input(path):
    both = X.copy()
    load_module(path)(both, both)
    np.testing.assert_array_equal(both, X[::-1] + 1)


def test_wrong_arguments_are_named(path):
    module, y = load_module(path), np.zeros_like(X)
    with pytest.raises(TypeError, match="takes 2 arguments, but got 1"):
        module(X)
    with pytest.raises(TypeError, match="float64"):
        module(X.astype("float64"), y)
    with pytest.raises(ValueError, match=r"\[4, 5\]"):
        module(X[:, 1:], y)
    with pytest.raises(AttributeError, match='no function "other"'):
        module["other"]
    assert adds(module, 1)


def test_exporting_over_a_loaded_library(path):
    old = load_module(path)
    compile_flip_and_add(2).export_library(path)
    assert adds(load_module(path), 2)
    assert adds(old, 1)


def test_failed_export_leaves_the_previous_file(path):
    other = compile_flip_and_add(2)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(DeviceError, match="kernel.so: File too large"):
            other.export_library(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(path.parent.iterdir()) == [path]
    assert adds(load_module(path), 1)


def test_stripped_library_is_reported(path):
    subprocess.run(["strip", path], check=True)
    with pytest.raises(InvalidInputError, match="stripped"):
        load_module(path)


def test_many_threads_call_one_module(path):
    module = load_module(path)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: adds(module, 1), range(400)))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_child_calls_a_loaded_module(path):
    module = load_module(path)
    assert adds(module, 1)

    def in_child():
        assert adds(module, 1)

    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_time_evaluator(path):
    y = np.zeros_like(X)
    result = load_module(path).time_evaluator("main", tvm.cpu(), number=2, repeat=3)(X, y)
    assert len(result.results) == 3
    np.testing.assert_array_equal(y, X[::-1] + 1)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the fixture is x86-64 code")
def test_library_of_format_version_1_still_runs():
    assert adds(load_module(Path(__file__).parents[2] / "data/kernel_v1.so"), 1)
