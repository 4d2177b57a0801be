"""Calls our exported kernels with only `tvm_ffi` and NumPy. against_upstream.py exports them."""

import sys
from pathlib import Path

import numpy as np
import tvm_ffi


def error_of(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return "no error"


def check_results():
    staged = tvm_ffi.load_module("./staged.so")["main"]
    for shape in [(1, 1), (7, 13), (500, 1000)]:
        x = np.random.default_rng(0).integers(-99, 99, shape).astype("float32")
        y = np.full_like(x, np.nan)
        staged(x, y)
        np.testing.assert_array_equal(y, (2 * x + 1)[::-1, ::-1])

    a, b = (
        np.random.default_rng(seed).normal(size=(200, 200)).astype("float32") for seed in (1, 2)
    )
    c = np.full_like(a, np.nan)
    tvm_ffi.load_module("./default.so")["main"](a, b, c)
    np.testing.assert_allclose(c, np.sin(a.astype("float64") @ b), rtol=0, atol=1e-4)


def check_errors():
    staged = tvm_ffi.load_module("./staged.so")["main"]
    x = np.ones((2, 3), "float32")
    assert error_of(staged, x) == "ValueError: main takes 2 arguments, but got {}"
    for y, problem in [
        (1, "must be a tensor"),
        (np.ones((2, 40), "float32"), "must have shape [{}, {}], but has {shape}"),
        (np.ones((), "float32"), "must have rank 2, but has shape {shape}"),
        (np.ones((3, 2), "float32").T, "must be contiguous in row-major order"),
        (x.astype("int8"), "must have dtype float32, but has {dtype}"),
    ]:
        error = error_of(staged, x, y)
        assert error == f'ValueError: main: argument 1 ("y") {problem}', error

    failing = tvm_ffi.load_module("./failing.so")
    one = np.ones(1, "float32")
    for arguments, expected in [
        (["huge", 2**60, one], "RuntimeError: out of memory"),
        (["packed", one], 'ValueError: calling "outside" needs libtvm\'s runtime'),
        (["extern", one], 'ValueError: calling "cbrtf" needs libtvm\'s runtime'),
    ]:
        error = error_of(failing[arguments[0]], *arguments[1:])
        assert error == expected, error


def check_nothing_else_is_loaded():
    libraries = {Path(line).name for line in Path("/proc/self/maps").read_text().splitlines()}
    assert "tvm" not in sys.modules
    assert {name for name in libraries if name.startswith("libtvm") and "ffi" not in name} == set()


if __name__ == "__main__":
    check_results()
    check_errors()
    check_nothing_else_is_loaded()
    print("passed")
