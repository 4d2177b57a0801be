import ctypes

import numpy as np
import pytest

import tvm
from tvm.error import InvalidInputError


def packed(function):
    return tvm.register_global_func("test.scratch", function, override=True)


@pytest.mark.parametrize(
    "value", [None, True, -(2**63), 2.5, "tëxt\0", b"\xff\0", tvm.cuda(1), (1, ("a", ()))]
)
def test_values_pass_through_unchanged(value):
    result = packed(lambda x: x)(value)
    assert result == value
    assert type(result) is type(value)


def test_values_that_change_their_type():
    identity = packed(lambda x: x)
    array = np.arange(3)
    assert np.shares_memory(identity(array), array)
    assert isinstance(identity(array), tvm.runtime.Tensor)
    assert identity([np.int8(1), np.float32(0.5), np.True_]) == (1, 0.5, True)
    assert identity(ctypes.c_void_p(64)).value == 64
    assert identity(lambda a, b: a - b)(5, 3) == 2


def test_values_that_cannot_pass():
    endless = []
    endless.append(endless)
    for value, message in [({}, "dict"), (2**63, "64 bits"), (endless, "nested")]:
        with pytest.raises(InvalidInputError, match=f"argument 1: .*{message}"):
            packed(lambda x, y: x)(0, value)


def test_callback_exception_keeps_its_type():
    with pytest.raises(ZeroDivisionError):
        packed(lambda inner: inner())(lambda: 1 / 0)


def test_registry():
    @tvm.register_global_func("test.named")
    def first():
        return 1

    @tvm.register_global_func
    def test_unnamed():
        return 2

    assert first() == tvm.get_global_func("test.named")() == 1
    assert tvm.get_global_func("test_unnamed")() == 2
    with pytest.raises(InvalidInputError, match="already registered"):
        tvm.register_global_func("test.named", print)
    with pytest.raises(InvalidInputError, match="expected a function"):
        tvm.register_global_func("test.number", 3)
    with pytest.raises(ValueError, match="test.absent"):
        tvm.get_global_func("test.absent")
    assert tvm.get_global_func("test.absent", allow_missing=True) is None


def test_time_evaluator():
    calls = []
    result = packed(calls.append).time_evaluator(tvm.cpu(), number=3, repeat=5)("x")
    assert calls == ["x"] * (1 + 3 * 5)
    assert len(result.results) == 5
    assert 0 < result.min <= result.median <= result.max


def test_time_evaluator_lengthens_a_short_measurement():
    calls = []
    result = packed(calls.append).time_evaluator(tvm.cpu(), number=1, min_repeat_ms=5)("x")
    assert result.mean * len(calls) >= 0.005


def test_error_with_a_path_that_is_not_utf8():
    with pytest.raises(InvalidInputError, match=r"\\xff.so: No such file"):
        tvm.runtime.load_module(b"\xff.so")
