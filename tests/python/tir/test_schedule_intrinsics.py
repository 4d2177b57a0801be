"""Outer blocks, tensor intrinsics and annotations, against NumPy."""

import numpy as np
import pytest

import tvm
from tvm import te
from tvm.error import InvalidInputError
from tvm.script import tir as T
from tvm.tir import Schedule, ScheduleError, TensorIntrin
from tvm.tir.schedule.testing import verify_trace_roundtrip

TILE = (4, 4)


@T.prim_func
def tile_product(
    A: T.Buffer(TILE, "float32"), B: T.Buffer(TILE, "float32"), C: T.Buffer(TILE, "float32")
):
    with T.block("root"):
        for i, j, k in T.grid(4, 4, 4):
            with T.block("update"):
                vi, vj, vk = T.axis.remap("SSR", [i, j, k])
                C[vi, vj] = C[vi, vj] + A[vi, vk] * B[vk, vj]


@T.prim_func
def by_rows(
    A: T.Buffer(TILE, "float32"), B: T.Buffer(TILE, "float32"), C: T.Buffer(TILE, "float32")
):
    for k, i in T.grid(4, 4):
        C[i, T.ramp(0, 1, 4)] += T.broadcast(A[i, k], 4) * B[k, T.ramp(0, 1, 4)]


@T.prim_func
def row_copy(A: T.Buffer((4,), "float32"), B: T.Buffer((4,), "float32")):
    for i in range(4):
        B[i] = A[i]


@T.prim_func
def row_memcpy(A: T.Buffer((4,), "float32"), B: T.Buffer((4,), "float32")):
    T.evaluate(T.call_extern("handle", "memcpy", B.access_ptr("w"), A.access_ptr("r"), T.int64(16)))


@T.prim_func
def tile_copy(A: T.Buffer(TILE, "float32"), B: T.Buffer(TILE, "float32")):
    for i, j in T.grid(4, 4):
        B[i, j] = A[i, j]


@T.prim_func
def dense_memcpy(A: T.Buffer(TILE, "float32"), B: T.Buffer(TILE, "float32")):
    T.evaluate(T.call_extern("handle", "memcpy", B.access_ptr("w"), A.access_ptr("r"), T.int64(64)))


@T.prim_func
def strided_copy(a: T.handle, b: T.handle):
    sa, sb = T.int64(), T.int64()
    A = T.match_buffer(a, TILE, "float32", strides=[sa, 1], offset_factor=1)
    B = T.match_buffer(b, TILE, "float32", strides=[sb, 1], offset_factor=1)
    source = T.decl_buffer((3 * sa + 4,), "float32", data=A.data)
    target = T.decl_buffer((3 * sb + 4,), "float32", data=B.data)
    for i, j in T.grid(4, 4):
        target[i * sb + j] = source[i * sa + j]


for name, description, implementation in [
    ("test_product", tile_product, by_rows),
    ("test_row_copy", row_copy, row_memcpy),
    ("test_dense_copy", tile_copy, dense_memcpy),
    ("test_strided_copy", tile_copy, strided_copy),
]:
    TensorIntrin.register(name, description, implementation, override=True)


def matmul(rows=8, columns=12, depth=8):
    a, b = te.placeholder((rows, depth), name="A"), te.placeholder((depth, columns), name="B")
    k = te.reduce_axis((0, depth), name="k")
    c = te.compute((rows, columns), lambda i, j: te.sum(a[i, k] * b[k, j], axis=k), name="C")
    return te.create_prim_func([a, b, c])


def tiled(func):
    sch = Schedule(func)
    outer, inner = zip(*(sch.split(loop, [None, 4]) for loop in sch.get_loops("C")), strict=True)
    sch.reorder(*outer, *inner)
    return sch, outer, inner


def check(sch, rows=8, columns=12, depth=8):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-9, 9, x).astype("float32") for x in [(rows, depth), (depth, columns)])
    c = np.full((rows, columns), np.nan, "float32")
    tvm.compile(sch.mod, target="llvm")(a, b, c)
    np.testing.assert_array_equal(c, a @ b)


def test_a_loop_with_an_init_is_tensorized():
    sch, (i, _, _), inner = tiled(matmul())
    sch.tensorize(inner[0], "test_product")
    sch.parallel(i)
    assert "T.Broadcast(" in sch.mod.script()
    check(sch)
    verify_trace_roundtrip(sch, matmul(), text_format=["json", "python"])
    tvm.ir.assert_structural_equal(tvm.script.from_source(sch.mod.script()), sch.mod)


def test_an_outer_block_is_cached_decomposed_and_tensorized():
    sch, (_, j, k), inner = tiled(matmul())
    block = sch.blockize(inner[0])
    fetches = [sch.cache_read(block, operand, "global.operand") for operand in (0, 1)]
    for fetch in fetches:
        sch.compute_at(fetch, k)
    sch.reverse_compute_at(sch.cache_write(block, 0, "local"), j)
    init = sch.decompose_reduction(block, k)
    assert [sch.get(x).name for x in (init, block)] == ["C_o_init", "C_o_update"]
    assert [len(sch.get_loops(x)) for x in (init, "C_init", block, "C_update")] == [2, 2, 3, 3]
    check(sch)
    sch.tensorize(block, "test_product")
    sch.tensorize(sch.get_loops(fetches[0])[-1], "test_row_copy")
    sch.tensorize(sch.get_loops(fetches[1])[-2], "test_strided_copy")
    assert "memcpy" in sch.mod.script()
    check(sch)


def test_an_address_needs_the_strides_that_the_implementation_expects():
    def fetch_tiles(columns):
        sch, (_, _, k), _ = tiled(matmul(columns=columns))
        fetch = sch.cache_read("C", 1, "local")
        sch.compute_at(fetch, k, preserve_unit_loops=True)
        sch.tensorize(sch.get_loops(fetch)[-2], "test_dense_copy")
        return sch

    check(fetch_tiles(4), columns=4)
    with pytest.raises(ScheduleError, match="to have the stride 4, but in B it is 12"):
        fetch_tiles(12)


def test_look_alikes_are_refused():
    sch, _, (i, j, k) = tiled(matmul())
    with pytest.raises(ScheduleError, match="the intrinsic has"):
        sch.tensorize(j, "test_product")
    with pytest.raises(ScheduleError, match="no TensorIntrin is registered as 'other'"):
        sch.tensorize(i, "other")
    sch.reorder(j, i)
    with pytest.raises(ScheduleError, match=r"the intrinsic has `C\["):
        sch.tensorize(j, "test_product")
    ragged, _, inner = tiled(matmul(rows=7))
    with pytest.raises(ScheduleError, match="where the function has `if "):
        ragged.tensorize(inner[0], "test_product")
    with pytest.raises(InvalidInputError, match="override=True"):
        TensorIntrin.register("test_product", tile_product, by_rows)
    assert TensorIntrin.get("other", allow_missing=True) is None


def test_a_later_step_may_not_undo_an_intrinsic():
    sch, outer, inner = tiled(matmul())
    sch.tensorize(inner[0], "test_product")
    with pytest.raises(ScheduleError, match="split: it would undo an earlier step"):
        sch.split(inner[1], [2, 2])
    with pytest.raises(ScheduleError, match="different blocks"):
        sch.reorder(inner[0], outer[0])
    check(sch)


def test_an_outer_block_follows_its_loops():
    sch, _, (i, j, k) = tiled(matmul())
    block = sch.blockize(i)
    sch.reorder(k, i, j)
    sch.fuse(*sch.split(k, [2, 2]), i)
    assert [len(sch.get_loops(x)) for x in (block, "C")] == [3, 2]
    check(sch)


def test_annotations_unroll_and_pipeline():
    sch, (i, _, k), _ = tiled(matmul())
    sch.compute_at(sch.cache_read("C", 0, "local"), k)
    sch.annotate(i, "pragma_auto_unroll_max_step", 16)
    sch.annotate(i, "pragma_unroll_explicit", 1)
    sch.annotate(k, "software_pipeline_stage", [0, 1])
    sch.annotate(k, "software_pipeline_order", [0, 1])
    assert "T.unroll(4)" in sch.mod.script() and "(2, 4, 4)" in sch.mod.script()
    check(sch)

    sch.unannotate(i, "pragma_auto_unroll_max_step")
    sch.annotate(k, "software_pipeline_order", [0, 1, 2])
    with pytest.warns(UserWarning, match="not pipelined.* has 2 statements"):
        assert "T.unroll" not in sch.mod.script()
    with pytest.raises(ScheduleError, match="has no annotation"):
        sch.unannotate(i, "pragma_auto_unroll_max_step")
    with pytest.raises(ScheduleError, match="pragma_import_c is not supported"):
        sch.annotate(i, "pragma_import_c", "")


def test_padding_is_decomposed():
    a = te.placeholder((6,), name="A")
    b = te.compute((9,), lambda i: te.if_then_else(te.all(i >= 1, i < 7), a[i - 1], 5), name="B")
    sch = Schedule(te.create_prim_func([a, b]))
    (loop,) = sch.get_loops("B")
    assert sch.can_decompose_padding("B", loop)
    assert sch.get(sch.decompose_padding("B", loop)).name == "B_pad_const"
    assert not sch.can_decompose_padding("B", loop)
    x, y = np.arange(6, dtype="float32"), np.empty(9, "float32")
    tvm.compile(sch.mod, target="llvm")(x, y)
    np.testing.assert_array_equal(y, np.pad(x, (1, 2), constant_values=5))
