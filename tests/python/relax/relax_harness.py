"""Writes small Relax functions, and runs them."""

import numpy as np

import tvm
from tvm import relax, tir

_random = np.random.default_rng(7)


def floats(*shape, low=-2.0, high=2.0, dtype="float32"):
    return _random.uniform(low, high, shape).astype(dtype)


def integers(*shape, low=-9, high=10, dtype="int32"):
    return _random.integers(low, high, shape).astype(dtype)


def size(name):
    return tir.Var(name, "int64")


def tensor(name, shape, dtype="float32"):
    return relax.Var(name, relax.TensorStructInfo(shape, dtype))


def add_function(bb, name, params, write, **options):
    """`write` takes the parameters, and gives the result."""
    with bb.function(name, params, **options):
        return bb.emit_func_output(write(*params))


def module_of(params, write):
    """`write` also takes the builder."""
    bb = relax.BlockBuilder()
    add_function(bb, "main", params, lambda *args: write(bb, *args))
    return bb.get()


def device_of(target):
    return tvm.cpu() if target == "llvm" else tvm.device(target)


def machine(mod, target="llvm"):
    return relax.VirtualMachine(tvm.compile(mod, target), device_of(target))


def as_numpy(result):
    if isinstance(result, tvm.runtime.Tensor):
        return result.numpy()
    return tuple(map(as_numpy, result)) if type(result) in (tuple, list) else result


def run(vm, *args, name="main", target="llvm"):
    def moved(x):
        return tvm.runtime.tensor(x, device_of(target)) if isinstance(x, np.ndarray) else x

    return as_numpy(vm[name](*map(moved, args)))


def assert_close(actual, expected, tolerance=2e-5):
    if isinstance(expected, tuple | list):
        assert len(actual) == len(expected)
        for pair in zip(actual, expected, strict=True):
            assert_close(*pair, tolerance)
        return
    expected = np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(actual, expected)


def kernel_count(mod):
    from tvm.driver._compile import compile_with_report

    return compile_with_report(mod, "llvm")[1].launch_count
