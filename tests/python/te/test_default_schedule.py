"""What tvm.compile does with a function that no one has scheduled."""

import platform

import numpy as np
import pytest
from default_schedule_cases import CASES, matmul_of, normal

import tvm
from tvm import _compiler, te, tir
from tvm.script import tir as T


def device_of(target):
    return tvm.cpu() if target == "llvm" else tvm.device(target)


@pytest.mark.parametrize("name", CASES)
def test_results_are_numpys(name, target):
    params, calls = CASES[name]()
    kernel, device = tvm.compile(te.create_prim_func(params), target), device_of(target)
    for arguments, expected in calls:
        inputs = [x if isinstance(x, float) else tvm.runtime.tensor(x, device) for x in arguments]
        outputs = [tvm.runtime.tensor(np.full(y.shape, 99, y.dtype), device) for y in expected]
        kernel(*inputs, *outputs)
        for output, wanted in zip(outputs, expected, strict=True):
            np.testing.assert_allclose(output.numpy(), wanted, rtol=1e-5, atol=2e-5)


def scheduled(func):
    return _compiler.apply_default_schedule(func, tvm.target.Target("llvm"))


@pytest.mark.parametrize("size", [256, te.var("n")])
def test_a_matmul_gets_threads_and_vectors(size):
    func = te.create_prim_func(matmul_of(size, size, size))
    result = scheduled(func)
    assert "T.parallel" in result.script() and "T.vectorized" in result.script()
    assert result.attrs["tir.is_scheduled"] == 1
    assert scheduled(result).same_as(result)


@pytest.mark.parametrize("mark", ["tir.is_scheduled", "tirx.is_scheduled"])
def test_a_marked_function_is_left_alone(mark):
    func = te.create_prim_func(matmul_of(64, 64, 64))
    marked, unmarked = func.with_attr(mark, 1), func.with_attr(mark, 0)
    assert scheduled(marked).same_as(marked)
    assert not scheduled(unmarked).same_as(unmarked)


@pytest.mark.parametrize("step", ["parallel", "split"])
def test_loops_that_show_a_schedule_are_left_alone(step):
    sch = tir.Schedule(te.create_prim_func(matmul_of(64, 64, 64)))
    outer = sch.get_loops("C")[0]
    sch.parallel(outer) if step == "parallel" else sch.split(outer, [None, 8])
    func = sch.mod["main"].with_attr("tir.is_scheduled", 0)
    assert scheduled(func).same_as(func)


def test_arguments_may_alias_and_are_still_checked():
    kernel = tvm.compile(te.create_prim_func(matmul_of(40, 40, 40)), "llvm")
    x = normal(40, 40)
    expected = x @ x
    kernel(x, x, x)
    np.testing.assert_allclose(x, expected, atol=2e-5)

    given = normal(40, 40)
    given.flags.writeable = False
    kernel(given, given, x)
    with pytest.raises(ValueError, match=r'"B"\) must have shape \[40, 40\]'):
        kernel(given, normal(40, 41), x)
    with pytest.raises(ValueError, match="is an output, but is read-only"):
        kernel(x, x, given)


@T.prim_func
def updates(
    a: T.Buffer((20, 12), "float32"),
    b: T.Buffer((12, 33), "float32"),
    c: T.Buffer((20, 33), "float32"),
    d: T.Buffer((33, 20), "float32"),
):
    # It reads c before c changes, and stores transposed.
    for i, j in T.grid(20, 33):
        with T.block("before"):
            vi, vj = T.axis.remap("SS", [i, j])
            d[vj, vi] = c[vi, vj]
    for i, k, j in T.grid(20, 12, 33):
        with T.block("accumulate"):
            vi, vj, vk = T.axis.remap("SSR", [i, j, k])
            c[vi, vj] = c[vi, vj] + a[vi, vk] * b[vk, vj]
    for i, j, k in T.grid(20, 33, 12):
        with T.block("start_from_itself"):
            vi, vj, vk = T.axis.remap("SSR", [i, j, k])
            with T.init():
                c[vi, vj] = c[vi, vj] * T.float32(0.5)
            c[vi, vj] = a[vi, vk] + c[vi, vj]
    for i, j in T.grid(20, 32):
        with T.block("running_sum"):
            vi, vj = T.axis.remap("SS", [i, j])
            d[vj + 1, vi] = d[vj + 1, vi] + d[vj, vi]
    for i, j in T.grid(19, 12):
        with T.block("all_rows_but_one"):
            vi, vj = T.axis.remap("SS", [i, j])
            a[vi, vj] = T.float32(1)
    for k, j in T.grid(12, 33):
        with T.block("in_place"):
            vk, vj = T.axis.remap("SS", [k, j])
            b[vk, vj] = -b[vk, vj]


def test_buffers_that_are_both_read_and_written(target):
    a, b, c, d = normal(20, 12), normal(12, 33), normal(20, 33), normal(33, 20)
    tensors = [tvm.runtime.tensor(x, device_of(target)) for x in (a, b, c, d)]
    tvm.compile(updates, target)(*tensors)
    expected = [
        np.concatenate([np.ones((19, 12)), a[19:]]),
        -b,
        (c + a @ b) * 0.5 + a.sum(1, keepdims=True),
        c.T.cumsum(0),
    ]
    for tensor, wanted in zip(tensors, expected, strict=True):
        np.testing.assert_allclose(tensor.numpy(), wanted, atol=1e-5)


def test_a_symbolic_script_is_a_matmul():
    @T.prim_func
    def matmul(x: T.handle, y: T.handle, z: T.handle):
        m, n = T.int32(), T.int64()
        a, b, c = T.match_buffer(x, (m, 64)), T.match_buffer(y, (64, n)), T.match_buffer(z, (m, n))
        for i, j, k in T.grid(m, n, 64):
            with T.block("c"):
                vi, vj, vk = T.axis.remap("SSR", [i, j, k])
                with T.init():
                    c[vi, vj] = 0.0
                c[vi, vj] += a[vi, vk] * b[vk, vj]

    assert "T.vectorized" in scheduled(matmul).script()
    x, y, z = normal(7, 64), normal(64, 19), normal(7, 19)
    tvm.compile(matmul, "llvm")(x, y, z)
    np.testing.assert_allclose(z, x @ y, atol=2e-5)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it asks for AVX2's cost formula")
def test_the_rows_of_a_large_product_stay_apart():
    a, out = np.ones((1024, 1024), "float32"), np.empty((1024, 1024), "float32")
    a[0] = 1e8
    kernel = tvm.compile(te.create_prim_func(matmul_of(1024, 1024, 1024)), "llvm -mattr=-avx512f")
    kernel(a, np.eye(1024, dtype="float32"), out)
    np.testing.assert_array_equal(out, a)


def test_a_float16_product_is_rounded_before_it_is_summed():
    a, k = te.placeholder((8,), "float16"), te.reduce_axis((0, 8))
    total = te.compute((1,), lambda i: te.sum((a[k] * a[k]).astype("float32"), axis=k))
    out = np.empty(1, "float32")
    tvm.compile(te.create_prim_func([a, total]), "llvm")(np.full(8, 300, "float16"), out)
    assert out[0] == np.inf


def test_a_size_may_be_a_whole_quotient():
    assert [int(size) for size in te.placeholder((1024 / 32, 3)).shape] == [32, 3]
