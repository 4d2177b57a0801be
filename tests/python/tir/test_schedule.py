import numpy as np
import pytest

import tvm
from tvm import te
from tvm.tir import Schedule, ScheduleError


def matmul(rows, columns, depth):
    a = te.placeholder((rows, depth), name="A")
    b = te.placeholder((depth, columns), name="B")
    k = te.reduce_axis((0, depth), name="k")
    c = te.compute((rows, columns), lambda i, j: te.sum(a[i, k] * b[k, j], axis=k), name="C")
    return te.create_prim_func([a, b, c])


def tile_matmul(sch):
    block = sch.get_block("C")
    panel = sch.cache_read(block, 1, "global")
    tile = sch.cache_write(block, 0, storage_scope="local")
    i, j, k = sch.get_loops(block)
    i_outer, i_inner = sch.split(i, [None, 6])
    j_outer, j_inner = sch.split(j, factors=[None, np.int64(16)])
    sch.reorder(j_outer, i_outer, k, i_inner, j_inner)
    sch.unroll(i_inner)
    sch.vectorize(j_inner)
    sch.reverse_compute_at(tile, i_outer)
    sch.compute_at(panel, j_outer)
    sch.vectorize(sch.get_loops(tile)[-1])
    sch.parallel(j_outer)
    return block, sch.decompose_reduction(block, k)


@pytest.mark.parametrize("symbolic", [False, True])
def test_tiled_matmul_matches_numpy(symbolic):
    shapes = [(13, 33, 7)] + symbolic * [(1, 1, 1), (6, 16, 2), (0, 5, 3), (5, 17, 0)]
    sch = Schedule(matmul(*(map(te.var, "mnp") if symbolic else shapes[0])))
    tile_matmul(sch)
    compiled = tvm.compile(sch.mod, target="llvm")
    rng = np.random.default_rng(0)
    for rows, columns, depth in shapes:
        a = rng.integers(-9, 9, (rows, depth)).astype("float32")
        b = rng.integers(-9, 9, (depth, columns)).astype("float32")
        c = np.full((rows, columns), np.nan, "float32")
        compiled(a, b, c)
        np.testing.assert_array_equal(c, a @ b)


def test_write_cache_after_an_uneven_split_leaves_what_follows_alone():
    y = te.compute((20,), lambda i: i.astype("int32"), name="Y")
    sch = Schedule(te.create_prim_func([y]))
    outer, _ = sch.split(sch.get_loops("Y")[0], [None, 8])
    sch.reverse_compute_at(sch.cache_write("Y", 0, "local"), outer)
    sch.vectorize(sch.get_loops("Y_local")[-1])
    memory = np.full(32, -1, "int32")
    tvm.compile(sch.mod, target="llvm")(memory[:20])
    assert memory.tolist() == list(range(20)) + [-1] * 12


@pytest.mark.parametrize("lanes_are_factored", [False, True])
def test_factored_sum_counts_each_pixel_once(lanes_are_factored):
    image = te.placeholder((3, 19), "uint16", name="image")
    y, x = te.reduce_axis((0, 3), name="y"), te.reduce_axis((0, 19), name="x")
    total = te.compute((), lambda: te.sum(image[y, x], axis=[y, x]), name="total")
    sch = Schedule(te.create_prim_func([image, total]))
    _, columns = sch.get_loops("total")
    if lanes_are_factored:
        _, lanes = sch.split(columns, [None, 16])
        sch.rfactor(lanes, 0)
    else:
        partial = sch.rfactor(columns, 0)
        _, lanes = sch.split(sch.get_loops(partial)[1], [None, 16])
    sch.vectorize(lanes)
    result = np.full((), 999, "uint16")
    tvm.compile(sch.mod, target="llvm")(np.ones((3, 19), "uint16"), result)
    assert result == 57


def test_inlining_from_both_sides():
    a = te.placeholder((3, 5), name="A")
    b = te.compute((3, 5), lambda i, j: a[i, j] * 2, name="B")
    c = te.compute((3, 5), lambda i, j: b[i, 4 - j] + 1, name="C")
    d = te.compute((5, 3), lambda i, j: c[j, i] * 3, name="D")
    sch = Schedule(te.create_prim_func([a, d]))
    sch.compute_inline("B")
    sch.reverse_compute_inline("D")
    sch.parallel(sch.fuse(*sch.get_loops("C")))
    x = np.arange(15, dtype="float32").reshape(3, 5)
    result = np.empty((5, 3), "float32")
    tvm.compile(sch.mod, target="llvm")(x, result)
    np.testing.assert_array_equal(result, ((x * 2)[:, ::-1] + 1).T * 3)


def test_a_handle_follows_its_block():
    sch = Schedule(matmul(12, 32, 8))
    block, init = tile_matmul(sch)
    assert [sch.get(block).name, sch.get(init).name] == ["C_update", "C_init"]
    assert [int(sch.get(loop).extent) for loop in sch.get_loops(block)] == [2, 2, 8, 6, 16]


def test_the_printed_trace_takes_the_same_steps():
    func = matmul(13, 33, 7)
    sch, again = Schedule(func), Schedule(func)
    tile_matmul(sch)
    exec(str(sch.trace), {"sch": again})
    assert tvm.ir.structural_equal(sch.mod["main"], again.mod["main"])
    assert not tvm.ir.structural_equal(sch.mod["main"], func)


def test_a_refused_step_changes_nothing():
    func = matmul(4, 4, 4)
    sch = Schedule(func)
    k = sch.get_loops("C")[2]
    trace = str(sch.trace)
    with pytest.raises(ScheduleError, match=r'parallel\(k\): .* all write C\[.*"C". Use rfactor'):
        sch.parallel(k)
    assert sch.mod["main"].same_as(func)
    assert str(sch.trace) == trace


def test_a_copy_goes_on_by_itself():
    sch = Schedule(matmul(4, 4, 4))
    i = sch.get_loops("C")[0]
    other = sch.copy()
    outer, _ = other.split(i, [2, 2])
    assert (len(sch.get_loops("C")), len(other.get_loops("C"))) == (3, 4)
    assert "split" not in str(sch.trace)
    with pytest.raises(ScheduleError, match="another schedule"):
        sch.unroll(outer)


def test_a_module_of_several_functions():
    sch = Schedule(tvm.IRModule({"small": matmul(2, 2, 2), "large": matmul(8, 8, 8)}))
    with pytest.raises(ScheduleError, match="call work_on first"):
        sch.get_block("C")
    small = sch.get_loops(sch.get_block("C", func_name="small"))
    sch.work_on("large")
    large = sch.get_loops("C")
    assert (int(sch.get(small[0]).extent), int(sch.get(large[0]).extent)) == (2, 8)
    with pytest.raises(ScheduleError, match="different functions"):
        sch.reorder(small[0], large[0])


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda sch, i: sch.get_block("D"), r"The blocks are \[C\]"),
        (lambda sch, i: sch.work_on("other"), "no PrimFunc 'other'"),
        (lambda sch, i: sch.cache_read("C", 0, "warp"), "storage_scope is 'warp'"),
        (lambda sch, i: sch.bind(i, "threadIdx.w"), 'thread_axis is "threadIdx.w"'),
        (lambda sch, i: sch.bind(i, 0), "thread_axis must be a string"),
        (lambda sch, i: sch.cache_write("C", 1, "local"), "there is no buffer 1"),
        (lambda sch, i: sch.split(i, [None, 2.5]), "a factor must be"),
        (lambda sch, i: sch.split(i, [None, 2**70]), "a factor must be"),
        (lambda sch, i: sch.parallel("C"), "expected a LoopRV"),
        (lambda sch, i: sch.fuse(), "no loops"),
    ],
)
def test_a_bad_argument_is_named(step, message):
    sch = Schedule(matmul(4, 4, 4))
    with pytest.raises(ScheduleError, match=message):
        step(sch, sch.get_loops("C")[0])
