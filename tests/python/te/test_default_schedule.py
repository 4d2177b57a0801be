"""What tvm.compile does with a function that no one has scheduled."""

import numpy as np
import pytest
from default_schedule_cases import CASES, matmul_of, normal

import tvm
from tvm import _compiler, te, tir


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
