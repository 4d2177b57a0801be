"""Python's operators on expressions: types, folding and mistakes."""

import math

import numpy as np
import pytest

from tvm import te, tir
from tvm.error import InvalidInputError, UnsupportedError


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("int32", "int64", "int64"),
        ("int32", "uint32", "uint32"),
        ("uint8", "int32", "int32"),
        ("int64", "float16", "float16"),
        ("float32", "float64", "float64"),
        ("bool", "int8", "int8"),
        ("int8", 1, "int32"),
        ("int32", 2**40, "int64"),
        ("float16", 1, "float16"),
        ("float16", 0.5, "float32"),
        ("int32", 0.5, "float32"),
        ("float16", np.float16(2), "float16"),
        ("float32", np.float64(2), "float64"),
    ],
)
def test_promotion(left, right, expected):
    a = te.var("a", left)
    b = te.var("b", right) if isinstance(right, str) else right
    assert (a + b).dtype == (b * a).dtype == expected
    assert (a < b).dtype == "bool"


def test_a_python_float_keeps_its_digits_beside_float64():
    assert (te.var("x", "float64") * 0.1).b.value == 0.1


def test_a_shift_that_apache_tvm_would_keep_narrow_warns(recwarn):
    x = te.var("x", "int8")
    assert [(x << te.const(4, dtype)).dtype for dtype in ("int8", "int32")] == ["int8", "int32"]
    assert (te.var("n") << 4).dtype == "int32" and not recwarn.list
    with pytest.warns(UserWarning, match=r"int32 here, but int8 in Apache TVM.*T\.int8\(4\)"):
        assert (x << 4).dtype == "int32"


def test_constants_fold():
    assert (tir.const(-7) // 2).value == -4
    assert (7 % tir.const(-2)).value == -1
    assert tir.truncdiv(-7, 2).value == -3
    assert (~tir.const(5, "uint8")).value == 250
    assert tir.const(2**64 - 1, "uint64").value == 2**64 - 1
    assert tir.const(0.1, "float16").value == float(np.float16(0.1))
    assert tir.const(1e9).astype("int8").value == 127
    assert te.exp(1.0).value == float(np.float32(math.e))
    assert te.max(1, 5, 3).value == 5


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float16", "float32", "float64"])
def test_limits(dtype):
    info = np.finfo(dtype) if "float" in dtype else np.iinfo(dtype)
    assert (te.min_value(dtype).value, te.max_value(dtype).value) == (info.min, info.max)


def test_nodes_show_their_fields():
    x = te.var("x", "float32")
    choice = tir.Select(x > 0, x, 0)
    assert isinstance(choice, tir.Select)
    assert choice.true_value.same_as(x)
    assert isinstance(choice.false_value, tir.FloatImm)
    assert (choice.condition.op, choice.condition.b.name) == ("LT", "x")
    assert str(choice) == "T.Select(T.float32(0.0) < x, x, T.float32(0.0))"


def test_shapes_act_as_tuples_of_numbers():
    n = te.var("n")
    assert te.placeholder((n, 3)).shape == (n, 3)
    assert np.zeros(te.placeholder((2, np.int64(3))).shape).shape == (2, 3)
    assert {n: 1}[te.placeholder(n).shape[0]] == 1


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda i, x: 1 if i == 0 else 2, "no value until the function runs"),
        (lambda i, x: 0 <= i < 3, "te.all"),
        (lambda i, x: max(x, 0), "te.max"),
        (lambda i, x: math.exp(x), "te.exp"),
        (lambda i, x: range(i), "not an integer constant"),
        (lambda i, x: i / 2, "ambiguous"),
        (lambda i, x: x & 1, "does not apply"),
        (lambda i, x: (i < 1) + (i < 2), "does not apply"),
        (lambda i, x: x + "1", "expected an expression"),
        (lambda i, x: te.exp(i), "needs a float"),
        (lambda i, x: te.if_then_else(i, x, x), "not bool"),
        (lambda i, x: x.astype("float33"), "not an element type"),
        (lambda i, x: tir.reinterpret("int8", x), "differ in width"),
        (lambda i, x: tir.const(300, "int8"), "cannot hold"),
        (lambda i, x: te.const(0.5), "cannot hold"),
        (lambda i, x: i + 2**70, "cannot hold"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(InvalidInputError, match=message):
        mistake(te.var("i"), te.var("x", "float32"))


def test_depth_is_limited_before_the_stack_is():
    x = te.var("x", "float32")
    with pytest.raises(UnsupportedError, match="nested more than"):
        sum([x] * 100_000)
