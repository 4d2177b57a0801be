"""`tir.ret`, buffers that broadcast, and other spellings of the loop IR."""

import numpy as np
import pytest

import tvm
from tvm import te, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.script import from_source

SEARCH = """
@I.ir_module(s_tir=True)
class Module:
    @T.prim_func
    def main(A: T.Buffer((4,), "int32"), wanted: T.int32):
        for i in range(4):
            while A[i] > 0:
                if A[i] == wanted:
                    T.ret(i)
                A[i] -= 1
            A[i] = -1
        if wanted > 0:
            T.evaluate(T.ret(-1))
"""


def test_nothing_runs_after_ret():
    search = tvm.compile(from_source(SEARCH))
    assert search(values := np.int32([2, 7, 9, 9]), 5) == 1
    assert values.tolist() == [-1, 5, 9, 9]
    assert search(values, 10) == -1
    with pytest.raises(InvalidInputError, match="without reaching a tir.ret"):
        search(values, 0)


def test_ret_among_nodes():
    x, builder = tir.Var("x", "float32"), tir.ir_builder.create()
    with builder.if_scope(x < 0):
        builder.emit(tir.ret(0))
    builder.emit(tir.Call("float32", "tir.ret", [x / 2]))
    half = tvm.compile(tir.PrimFunc([x], builder.get()))
    assert (half(-1), half(3)) == (0, 1.5)


def test_any_integer_is_a_bool():
    flag = tir.Var("flag", "bool")
    same = tvm.compile(tir.PrimFunc([flag], tir.Evaluate(tir.ret(flag))))
    assert [same(value) for value in (0, 256, -1, True)] == [False, True, True, True]


def test_a_callee_cannot_end_its_caller():
    callee = "\n    @T.prim_func\n    def other():\n        T.ret(1)\n"
    with pytest.raises(UnsupportedError, match="cannot use T.ret"):
        from_source(SEARCH.replace("T.ret(i)", "Module.other()") + callee)


def test_a_buffer_that_broadcasts():
    copy = tvm.compile(
        from_source("""
@T.prim_func
def main(a: T.handle, B: T.Buffer((2, 4))):
    A = T.match_buffer(a, ("m", "n"), buffer_type="auto")
    for i in range(2):
        B[i, 0:4] = A[i, 0:4]
""")
    )
    for shape in (2, 4), (1, 4), (2, 1):
        source = np.random.default_rng(0).random(shape, "float32")
        copy(source, result := np.empty((2, 4), "float32"))
        np.testing.assert_array_equal(result, np.broadcast_to(source, (2, 4)))


def test_binds_cannot_change_an_extern():
    x = te.placeholder((te.var("n"),))
    y = te.extern((4,), [x], lambda ins, outs: outs[0].vstore(3, ins[0][3]))
    binds = {x: tir.decl_buffer(x.shape, buffer_type="auto_broadcast")}
    with pytest.raises(UnsupportedError, match="in_buffers"):
        tvm.lower(te.create_schedule(y.op), [x, y], binds=binds)


def test_older_spellings():
    n = te.size_var("n")
    x = te.placeholder((n,))
    assert tuple(tir.decl_buffer((n, 2)).shape) == (n, 2)
    tvm.ir.assert_structural_equal(tir.expr.ProducerLoad(x, [n]), x[n])
    assert tvm.context("llvm", 0) == tvm.device("stackvm") == tvm.cpu()
    assert tvm.device("nvptx -mcpu=sm_20", 1) == tvm.cuda(1)
