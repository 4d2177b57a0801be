"""Rewriting rules that are written as a pattern and its replacement."""

import numpy as np
import pytest
from relax_harness import assert_close, floats, machine, module_of, run, size, tensor

import tvm
from tvm.error import InvalidInputError
from tvm.relax import op
from tvm.script import relax as R
from tvm.script import tir as T


@R.rewriter
class Doubling:
    """It changes the result, which shows where it applied."""

    @R.function
    def pattern(x: R.Tensor(("n",), "float32")):
        y = R.cumsum(x, axis=0, exclusive=True)
        return y + y

    @R.function
    def replacement(x: R.Tensor(("n",), "float32")):
        n = T.int64()
        return R.call_tir(Doubling.count, [x], R.Tensor((n,), "float32"))

    @T.prim_func(private=True)
    def count(a: T.handle, b: T.handle):
        n = T.int64()
        A, B = T.match_buffer(a, (n,), "float32"), T.match_buffer(b, (n,), "float32")
        for i in range(n):
            B[i] = A[i] + T.Cast("float32", n)


def twice(bb, x, exclusive=True):
    y = bb.emit(op.cumsum(x, axis=0, exclusive=exclusive))
    return y + y


@pytest.mark.parametrize("length", [3, size("k")])
def test_a_match_is_replaced(length):
    mod, x = module_of([tensor("x", [length])], lambda bb, x: twice(bb, op.exp(x))), floats(3)
    assert_close(run(machine(Doubling(mod)), x), np.exp(x) + 3)
    with pytest.raises(InvalidInputError, match="needs a whole module"):
        Doubling(mod["main"])


@pytest.mark.parametrize(
    ("param", "write"),
    [
        (tensor("x", [3], "int32"), twice),
        (tensor("x", [3, 2]), twice),
        (tensor("x", [3]), lambda bb, x: twice(bb, x, exclusive=False)),
        (tensor("x", [3]), lambda bb, x: op.cumsum(x, axis=0, exclusive=True) + x),
    ],
)
def test_a_look_alike_is_left(param, write):
    mod = module_of([param], write)
    tvm.ir.assert_structural_equal(Doubling(mod), mod)


def test_the_functions_must_fit():
    with pytest.raises(InvalidInputError, match='needs an @R.function called "replacement"'):
        R.rewriter(tvm.IRModule({"pattern": module_of([tensor("x", [3])], twice)["main"]}))
    functions = (module_of([tensor("x", [length])], twice)["main"] for length in (2, 3))
    with pytest.raises(InvalidInputError, match="the same parameters"):
        R.rewriter(tvm.IRModule(dict(zip(["pattern", "replacement"], functions, strict=True))))
