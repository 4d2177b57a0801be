"""Buffers and tensors whose elements are vectors, and Shuffle."""

import numpy as np
import pytest

import tvm
from tvm import te, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.script import from_source

X = np.arange(32, dtype="float32").reshape(8, 4)

STATEMENTS = """
@T.prim_func
def main(A: T.Buffer((8,), "float32x4"), B: T.Buffer((8, 5, 4)), C: T.Buffer((8,), "int32x4")):
    pairs = T.decl_buffer((15,), "float32x2", data=A.data, elem_offset=1)
    for i in LOOP:
        kept = T.alloc_buffer((1,), "float32x4", scope="local")
        kept[0] = A[i] * 2
        named = kept[0] + 1
        B[i, 0, 0:4] = T.Shuffle([named, A[i], T.float32(7)], [3, 8, 4, 0])
        B[i, 1, 0:4] = A[i]
        B[i, 1, 1:4] = B[i, 1, 0:3]
        B[i, 2, 0:2] = pairs[i]
        B[i, 2, 2] = T.Shuffle([T.max(A[i], 9)], [2])
        B.vstore([i, 3, 0], A[i], predicate=A[i] > 5)
        B[i, 4, T.Ramp(3, -1, 4)] = B.vload([i, 1, 0], "float32x4", predicate=T.Ramp(0, 1, 4) < 3)
        C[i] = T.reinterpret("int32x4", A[i]) + T.Cast("int32x4", A[i])
"""


def vectors(array, device=None):
    dtype = f"{array.dtype}x{array.shape[-1]}"
    return tvm.runtime.empty(array.shape[:-1], dtype, device).copyfrom(array)


def test_statements_on_vectors(target):
    loop = "range(8)" if target == "llvm" else 'T.thread_binding(8, thread="threadIdx.x")'
    func, device = from_source(STATEMENTS.replace("LOOP", loop)), tvm.device(target)
    tvm.ir.assert_structural_equal(from_source(func.script()), func)
    b = tvm.runtime.tensor(np.zeros((8, 5, 4), "float32"), device)
    c = vectors(np.zeros((8, 4), "int32"), device)
    tvm.compile(func, target)(vectors(X, device), b, c)
    zeros = np.zeros(8)
    expected = [
        np.c_[2 * X[:, 3] + 1, zeros + 7, X[:, 0], 2 * X[:, 0] + 1],
        X[:, [0, 0, 1, 2]],
        np.c_[X.reshape(16, 2)[1:9], np.maximum(X[:, 2], 9), zeros],
        np.where(X > 5, X, 0),
        np.c_[zeros, X[:, [1, 0, 0]]],
    ]
    np.testing.assert_array_equal(b.numpy(), np.stack(expected, axis=1))
    np.testing.assert_array_equal(c.numpy(), X.view("int32") + X.astype("int32"))


def test_tensors_of_vectors(target):
    x, scale = te.placeholder((te.var("n"),), "float32x4"), te.placeholder((8,))
    y = te.compute(x.shape, lambda i: x[i] * scale[i % 8] + tir.const(1, x.dtype))
    z = te.compute(x.shape, lambda i: tir.Shuffle([y[i], x[i]], [7, 0]))
    assert (z.dtype, z.ndim) == ("float32x2", 1)
    s, device = te.create_schedule(z.op), tvm.device(target)
    if target == "llvm":
        outer, inner = s[z].split(z.op.axis[0], 3)
        s[z].unroll(inner)
        s[y].compute_at(s[z], outer)
    module, result = tvm.build(s, [x, scale, z], target), vectors(X[:, :2] * 0, device)
    first = tvm.runtime.tensor(X[:, 0], device)
    module(vectors(X, device), first, result)
    np.testing.assert_array_equal(result.numpy(), np.c_[X[:, 3], X[:, 0] ** 2 + 1])
    with pytest.raises(InvalidInputError, match="must have dtype float32x4"):
        module(vectors(X[:, :2], device), first, result)


def test_a_function_of_nodes():
    a, b, pair = tir.Var("a", "int32"), tir.Var("b", "int32"), tir.decl_buffer((1,), "int32x2")
    func = tir.PrimFunc([a, b, pair], pair.vstore(0, tir.Shuffle([a, b], [1, 0])))
    tvm.compile(func.specialize({a: 3}))(4, result := vectors(np.int32([[0, 0]])))
    assert result.numpy().tolist() == [[4, 3]]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("tir.Shuffle([x[0]], [4])", "no constant from 0 to 3"),
        ("tir.Shuffle([x[0], 1], [0])", "one element type"),
        ("tir.Shuffle([tir.Var('v', x.dtype)], [0])", "only in TVMScript"),
        ("x[tir.Ramp(0, 1, 4)]", "an index cannot be a vector"),
        ("tir.decl_buffer(8, x.dtype)[tir.Ramp(0, 1, 4)]", "an index cannot be a vector"),
        ("te.compute((), lambda: te.sum(x[k], k))", "cannot be reduced"),
        ("te.extern((1,), [x], lambda *_: tir.Evaluate(0))", "holds vectors"),
    ],
)
def test_mistakes(mistake, message):
    x, k = te.placeholder((8,), "float32x4"), te.reduce_axis((0, 8))
    with pytest.raises((InvalidInputError, UnsupportedError), match=message):
        exec(mistake, {"te": te, "tir": tir, "x": x, "k": k})
