"""From tensors to a function and a module, and what is refused on the way."""

import ast

import pytest

import tvm
from tvm import te
from tvm.error import InvalidInputError, UnsupportedError


def matmul(name="C", size=8):
    a = te.placeholder((size, 4), name="A")
    b = te.placeholder((4, 2), name="B")
    k = te.reduce_axis((0, 4), name="k")
    c = te.compute((size, 2), lambda i, j: te.sum(a[i, k] * b[k][j], axis=k), name=name)
    return te.create_prim_func([a, b, c])


def test_a_stage_is_a_block_in_a_loop_nest():
    assert matmul().script().splitlines()[3:] == [
        "    for i, j, k in T.grid(8, 2, 4):",
        '        with T.block("C"):',
        '            v_i, v_j, v_k = T.axis.remap("SSR", [i, j, k])',
        "            with T.init():",
        "                C[v_i, v_j] = T.float32(0.0)",
        "            C[v_i, v_j] = C[v_i, v_j] + A[v_i, v_k] * B[v_k, v_j]",
    ]
    block = matmul().body.body.body.body
    assert [axis.kind for axis in block.iters] == ["spatial", "spatial", "reduce"]
    assert [buffer.name for buffer in matmul().params] == ["A", "B", "C"]


def test_names_stay_data():
    name = 'x"):\n import os #'
    tree = ast.parse(tvm.IRModule({name: matmul(name, te.var("lambda"))}).script())
    assert name in [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    assert not any(isinstance(node, ast.Import) for node in ast.walk(tree))


def test_blocks_have_distinct_names():
    a = te.placeholder((4,))
    b = te.compute((4,), lambda i: a[i] + 1)
    script = te.create_prim_func([a, te.compute((4,), lambda i: b[i] * 2)]).script()
    assert script.index('T.block("compute")') < script.index('T.block("compute_1")')


def test_provable_reads_need_no_check():
    n = te.var("n")
    a = te.placeholder((n,))
    k = te.reduce_axis((0, 3))
    padded = te.compute((n + 2,), lambda i: te.if_then_else(te.all(i >= 1, i <= n), a[i - 1], 0))
    window = te.compute((n,), lambda i: te.sum(padded[i + k], axis=k))
    halved = te.compute((n // 2,), lambda i: window[n - 1 - i] + window[2 * i + 1])
    script = te.create_prim_func([a, halved]).script()
    assert "checked_index" not in script
    assert "Cast" not in script


def test_modules_and_attributes():
    func = matmul()
    named = func.with_attr("global_symbol", "product").with_attr({"flag": True})
    assert named.attrs == {"flag": 1, "global_symbol": "product", "tir.noalias": 1}
    assert "flag" not in func.attrs
    assert tvm.IRModule.from_expr(func)["main"].same_as(func)
    mod = tvm.IRModule.from_expr(named)
    mod["other"] = func
    assert list(mod.functions) == ["other", "product"]
    with pytest.raises(InvalidInputError, match=r'no function "main".*"other", "product"'):
        mod["main"]
    with pytest.raises(InvalidInputError, match="not int"):
        tvm.IRModule({"main": 1})


def test_structural_equality():
    first, second = (tvm.IRModule.from_expr(matmul(name, te.var(name))) for name in "CD")
    tvm.ir.assert_structural_equal(first, second)
    assert tvm.ir.structural_hash(first) == tvm.ir.structural_hash(second)
    assert tvm.ir.structural_hash(matmul()) != tvm.ir.structural_hash(matmul(size=9))
    assert not tvm.ir.structural_equal(first, first["main"])
    with pytest.raises(ValueError, match=r"\+ +for i, j, k in T.grid\(9"):
        tvm.ir.assert_structural_equal(matmul(), matmul(size=9))


N = te.var("n")
A = te.placeholder((N,), name="A")
M = te.placeholder((4, 4), name="M")
K = te.reduce_axis((0, 4), name="k")


@pytest.mark.parametrize(
    ("shape", "element", "message"),
    [
        ((4,), lambda i: M[i], "needs 2 indices, but got 1"),
        ((4,), lambda i: M[i] + 1, "needs 2 indices, but got 1"),
        ((4,), lambda i: M[i, i, i], "needs 2 indices, but got 3"),
        ((4,), lambda i: M[i, :], "expected an expression"),
        ((4,), lambda i: A[M[i, i]], "not an integer"),
        ((4, 4), lambda i: M[i, i], "2 dimensions, but fcompute takes 1"),
        ((4,), lambda i: None, "expected an expression"),
        ((-1,), lambda i: i, "negative"),
        ((2.5,), lambda i: i, "int32 or int64"),
        ((4,), lambda i: te.sum(M[i, K], axis=K) / 4, "whole body"),
        ((4,), lambda i: te.exp(te.max(M[i, K], K)), "whole body"),
        ((4,), lambda i: te.sum(te.sum(M[i, K], K), K), "whole body"),
        ((4,), lambda i: te.sum(M[i, i], axis=i), "must come from te.reduce_axis"),
        ((4,), lambda i: te.sum(M[i, K], axis=[K, K]), "repeated"),
        ((4,), lambda i: M[i, K], 'variable "k", which has no value'),
        ((4,), lambda i: i * te.var("free"), 'variable "free"'),
        ((te.var("m") + 1,), lambda i: i, 'variable "m"'),
        ((4,), lambda i: te.placeholder((4,), name="lost")[i], '"lost", which is not in the list'),
        ((5,), lambda i: M[i, 0], r"reaches \[4, 0\], outside the shape \[4, 4\]"),
        ((2,), lambda i: te.sum(M[0, K - i], K), r"reaches \[0, -1\]"),
        ((N,), lambda i: A[i + 1], r"reaches \[n\], outside the shape \[n\]"),
        ((4,), lambda i: te.if_then_else(i > 0, M[i + 1, 0], 0), r"reaches \[4, 0\]"),
        ((4,), lambda i: tvm.tir.Select(i > 0, M[i - 1, 0], 0), "te.if_then_else"),
    ],
)
def test_mistakes_are_named(shape, element, message):
    with pytest.raises(InvalidInputError, match=message):
        te.create_prim_func([A, M, te.compute(shape, element)])


@pytest.mark.parametrize(("ops", "message"), [([A, A], "twice"), ([A, 3], "takes tensors")])
def test_bad_lists(ops, message):
    with pytest.raises(InvalidInputError, match=message):
        te.create_prim_func(ops)


def test_a_triangular_reduction_points_to_where():
    def prefix_sum(i):
        k = te.reduce_axis((0, i + 1))
        return te.sum(A[k], k)

    with pytest.raises(UnsupportedError, match="where="):
        te.create_prim_func([A, te.compute((N,), prefix_sum)])
