"""Builds, reads and rewrites the loop IR from Python, as a user's pass does."""

import numpy as np
import pytest

import tvm
from tvm import te, tir
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir import stmt_functor


def serial(var, extent, body):
    return tir.For(var, 0, extent, tir.ForKind.SERIAL, body)


def row_sums():
    """With int32 variables and handles, as upstream's users write it."""
    n, i, k, vi, vk = (tir.Var(name, "int32") for name in ("n", "i", "k", "vi", "vk"))
    a, b = tir.Var("a", "handle"), tir.Var("b", "handle")
    x, y = tir.decl_buffer((n, 5), "float32", "x"), tir.decl_buffer((n,), "float32", "y")
    axes = [tir.IterVar((0, n), vi, 0), tir.IterVar((1, 5), vk, tir.IterVar.CommReduce)]
    update = tir.BufferStore(y, tir.Add(y[vi], tir.BufferLoad(x, [vi, vk])), [vi])
    block = tir.Block(axes, [], [], "sum", update, tir.BufferStore(y, 0, [vi]))
    nest = tir.For(k, 1, 4, tir.ForKind.SERIAL, tir.BlockRealize([i, k], True, block))
    return tir.PrimFunc([a, b], serial(i, n, nest), buffer_map={a: x, b: y})


def scaled():
    a = te.placeholder((16,), name="A")
    return te.create_prim_func([a, te.compute((16,), lambda i: a[i] * 3 + 1, name="B")])


def split_loops(op):
    outer, inner = te.var("outer"), te.var("inner")
    body = stmt_functor.substitute(op.body, {op.loop_var: outer * 4 + inner})
    return serial(outer, op.extent // 4, tir.For(inner, 0, 4, tir.ForKind.VECTORIZED, body))


@tir.functor.mutator
class SubtractInstead(tir.PyStmtExprMutator):
    def visit_add_(self, op):
        if op.dtype != "float32":
            return op
        return tir.Sub(self.visit_expr(op.a), self.visit_expr(op.b))

    def visit_block_(self, op):
        return tir.Block(op.iter_vars, op.reads, op.writes, op.name_hint, self.visit_stmt(op.body))


def collatz_steps():
    x, steps = (tir.decl_buffer((8,), "int32", name) for name in ("x", "steps"))
    ib = tir.ir_builder.create()
    counts = ib.buffer_ptr(steps)
    with ib.for_range(0, 8) as i:
        value = ib.allocate("int32", (1,), scope="local")
        value[0], counts[i] = x[i], 0
        with ib.while_loop(value[0] > 1):
            counts[i] += 1
            with ib.if_scope(value[0] % 2 == 0):
                value[0] = value[0] // 2
            with ib.else_scope():
                value[0] = 3 * value[0] + 1
    return tir.PrimFunc([x, steps], ib.get())


def test_built_and_rewritten_functions_run():
    func, sums = scaled(), row_sums()
    split = func.with_body(stmt_functor.ir_transform(func.body, None, split_loops, ["tir.For"]))
    assert split.body.body.kind == tir.ForKind.VECTORIZED
    fixed = sums.specialize({sums.params[0]: tir.decl_buffer((3, 5))})
    assert fixed.buffer_map[fixed.params[1]].shape == (3,)
    functions = {
        "sums": sums,
        "fixed": fixed,
        "split": split,
        "minus": split.with_body(SubtractInstead().visit_stmt(split.body)),
        "twice": func.with_body(tir.SeqStmt([func.body, func.body])),
        "collatz": collatz_steps(),
    }
    library = tvm.compile(tvm.IRModule(functions), "llvm")
    x = np.arange(16, dtype="float32")
    for name, given, expected in [
        ("sums", x[:10].reshape(2, 5), x[:10].reshape(2, 5)[:, 1:].sum(1)),
        ("fixed", x[:15].reshape(3, 5), x[:15].reshape(3, 5)[:, 1:].sum(1)),
        ("split", x, x * 3 + 1),
        ("minus", x, x * 3 - 1),
        ("twice", x, x * 3 + 1),
        ("collatz", np.arange(1, 9, dtype="int32"), np.int32([0, 1, 7, 2, 5, 8, 16, 3])),
    ]:
        result = np.full_like(expected, -1)
        library[name](given, result)
        np.testing.assert_array_equal(result, expected, name)


def test_visits_meet_upstreams_classes_in_order():
    names = []
    stmt_functor.post_order_visit(scaled().body, lambda node: names.append(type(node).__name__))
    compound = [name for name in names if name not in ("Var", "IntImm", "FloatImm")]
    assert compound == ["BufferLoad", "Mul", "Add", "BufferStore", "Block", "BlockRealize", "For"]

    seen = []
    stmt_functor.pre_order_visit(
        scaled().body, lambda node: seen.append(node) or not isinstance(node, tir.Block)
    )
    assert isinstance(seen[0], tir.For)
    assert isinstance(seen[-1], tir.Block)

    class Loops(tir.PyStmtExprVisitor):
        found = ()

        def visit_for_(self, op):
            self.found += (op.loop_var.name,)
            super().visit_for_(op)

        def visit_sblock_(self, op):
            self.found += (op.name_hint,)

    (visitor := Loops()).visit_stmt(row_sums().body)
    assert visitor.found == ("i", "k", "sum")


def test_nothing_changed_is_the_same_node():
    body = row_sums().body
    assert tir.PyStmtExprMutator().visit_stmt(body).same_as(body)
    assert stmt_functor.ir_transform(body, lambda op: None, lambda op: None).same_as(body)
    assert stmt_functor.substitute(body, {te.var("other"): 1}).same_as(body)


def test_fields_have_upstreams_names():
    block = row_sums().body.body.body.block
    assert [(axis.iter_type, str(axis.dom.extent)) for axis in block.iter_vars] == [
        (0, "n"),
        (2, "4"),
    ]
    assert (str(block.reads), str(block.writes[0].buffer.name)) == (
        "[x[vi:vi + 1, vk + 1:vk + 1 + 1]]",
        "y",
    )
    x, i = te.var("x", "float32"), tir.Var("i", "int64")
    assert tir.exp(x).op.name == "tir.exp"
    assert isinstance(~(x < 1), tir.Not)
    assert isinstance((x < 1) & (x > 0), tir.And)
    assert not isinstance(i & 1, tir.And)
    thread = tir.IterVar(None, i, tir.IterVar.ThreadIndex, "threadIdx.x")
    loop = tir.For(i, 0, 4, tir.ForKind.THREAD_BINDING, tir.Evaluate(i), thread)
    assert loop.kind in {tir.ForKind.THREAD_BINDING}
    assert loop.thread_binding.thread_tag == "threadIdx.x"
    assert scaled().with_attr("tirx.is_scheduled", True).attrs["tir.is_scheduled"] == 1


A = tir.decl_buffer((4, 4), name="A")
I, X = tir.Var("i", "int64"), tir.Var("x", "float32")  # noqa: E741
STORE = tir.BufferStore(A, X, [I, I])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: A[I], "needs 2 indices"),
        (lambda: A[I, X], "is an integer"),
        (lambda: tir.BufferLoad(I, [0]), "expected a buffer"),
        (lambda: tir.BufferStore(A, tir.Ramp(0, 1, 4), [0, 0]), "float32x4"),
        (lambda: tir.BufferStore(A, A.data, [0, 0]), "cannot cast"),
        (lambda: tir.Ramp(X, 1, 4), "no ramp"),
        (lambda: tir.Ramp(0, 1, 4) + tir.Ramp(0, 1, 8), "no common type"),
        (lambda: tir.Broadcast(A.data, 4), "not an element type"),
        (lambda: tir.And(I, I), "not bool"),
        (lambda: tir.Call("float32", "tir.exp", []), "cannot call exp"),
        (lambda: tir.Call("float32", "tir.nothing", [X]), "no intrinsic"),
        (lambda: tir.address_of(X), "needs a load"),
        (lambda: tir.For(X, 0, 4, 0, STORE), "is an integer"),
        (lambda: tir.For(I, 0, 4, 9, STORE), "kind"),
        (lambda: tir.For(I, 0, 4, 0, None), "expected a statement"),
        (lambda: tir.For(I + 1, 0, 4, 0, STORE), "binds a Var"),
        (lambda: tir.For(I, 0, I, tir.ForKind.UNROLLED, STORE), "constant extent"),
        (lambda: tir.IfThenElse(X, STORE, None), "not bool"),
        (lambda: tir.SeqStmt([STORE, X]), "expected a statement"),
        (lambda: tir.SeqStmt([tir.Block([tir.IterVar(4, I, 0)], [], [], "b", STORE)]), "Realize"),
        (lambda: tir.decl_buffer((-1,)), "size -1"),
        (lambda: tir.decl_buffer((2**40, 2**40)), "cannot have the size"),
        (lambda: tir.PrimFunc([X, tir.decl_buffer(X.astype("int64"))], STORE), "depend on x"),
        (lambda: tir.PrimFunc([A, I], STORE), "x is not in scope"),
        (lambda: tir.PrimFunc([I, X], STORE), "A is not in scope"),
        (lambda: tir.PrimFunc([A, I, X, X], STORE), "more than once"),
        (lambda: stmt_functor.ir_transform(STORE, None, None, ["tir.Loop"]), "no kind of node"),
        (lambda: stmt_functor.ir_transform(STORE, None, lambda op: STORE), "expected an expr"),
    ],
)
def test_ill_formed_nodes_are_refused(mistake, message):
    with pytest.raises(InvalidInputError, match=message):
        mistake()


def test_depth_and_size_are_limited_before_the_stack_is():
    stmt = STORE
    with pytest.raises(UnsupportedError, match="nested more than"):
        while True:
            stmt = tir.IfThenElse(X > 0, stmt, None)
    func = tir.PrimFunc([A, I, X], stmt)
    assert tvm.ir.structural_equal(func, func.with_body(stmt_functor.substitute(stmt, {X: X})))
    # A node that comes out of a field has to be measured.
    with pytest.raises(UnsupportedError, match="nested more than"):
        tir.While(True, tir.While(True, func.body))

    stmt = STORE
    with pytest.raises(UnsupportedError, match="statements"):
        while True:
            stmt = tir.IfThenElse(X > 0, stmt, stmt)
