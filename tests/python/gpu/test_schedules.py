"""Hand-written GPU schedules against NumPy. Data are small whole numbers, so sums are exact."""

import numpy as np
import pytest

import tvm
from tvm import te
from tvm.error import InvalidInputError

RANDOM = np.random.default_rng(0)
CASES = {}


def case(make):
    """`make` gives a schedule, a NumPy function of its inputs, and lists of their shapes."""
    CASES[make.__name__] = make
    return make


def schedule(*tensors):
    return tvm.tir.Schedule(te.create_prim_func(list(tensors)))


def spread(sch, block, threads=32, lanes=1):
    loop = sch.fuse(*sch.get_loops(block))
    outer, thread, lane = sch.split(loop, [None, threads, lanes])
    sch.bind(outer, "blockIdx.x")
    sch.bind(thread, "threadIdx.x")
    sch.vectorize(lane)


def tiled_matmul(m, n, depth, fetch_threads):
    a, b = te.placeholder((m, depth), name="A"), te.placeholder((depth, n), name="B")
    k = te.reduce_axis((0, depth))
    sch = schedule(a, b, te.compute((m, n), lambda i, j: te.sum(a[i, k] * b[k, j], k), name="C"))
    tile = sch.cache_write("C", 0, "local")
    i, j, k = sch.get_loops("C")
    block_y, thread_y, i = sch.split(i, [None, 4, 2])
    block_x, thread_x, j = sch.split(j, [None, 8, 2])
    k_outer, k = sch.split(k, [None, 8])
    sch.reorder(block_y, block_x, thread_y, thread_x, k_outer, k, i, j)
    sch.reverse_compute_at(tile, thread_x)
    sch.bind(block_y, "blockIdx.y")
    sch.bind(block_x, "blockIdx.x")
    sch.bind(thread_y, "threadIdx.y")
    sch.bind(thread_x, "threadIdx.x")
    for operand in (0, 1):
        fetch = sch.cache_read("C", operand, "shared")
        sch.compute_at(fetch, k_outer)
        loop = sch.fuse(*sch.get_loops(fetch)[-2:])
        _, y, x, lanes = sch.split(loop, [None, *fetch_threads, 4])
        sch.bind(y, "threadIdx.y")
        sch.bind(x, "threadIdx.x")
        sch.vectorize(lanes)
    sch.decompose_reduction("C", k_outer)
    return sch


@case
def matmul():
    return tiled_matmul(16, 32, 24, (4, 8)), np.matmul, [[(16, 24), (24, 32)]]


@case
def ragged_matmul_whose_fetch_has_other_extents():
    return tiled_matmul(13, 21, 19, (2, 11)), np.matmul, [[(13, 19), (19, 21)]]


def pipelined(sch, stages, order):
    k_outer = sch.get_loops("C_update")[4]
    sch.annotate(k_outer, "software_pipeline_stage", stages)
    sch.annotate(k_outer, "software_pipeline_order", order)
    sch.storage_align("A_shared", 0, 0, 8, 4)
    assert f"({max(stages) + 1}, 8, 8)" in sch.mod.script()
    return sch


@case
def pipelined_matmul():
    sch = pipelined(tiled_matmul(16, 32, 40, (4, 8)), [0, 1, 2], [1, 2, 0])
    return sch, np.matmul, [[(16, 40), (40, 32)]]


@case
def pipelined_ragged_matmul_with_an_outer_block():
    sch = tiled_matmul(13, 21, 19, (4, 8))
    sch.blockize(sch.get_loops("C_init")[-2])
    return pipelined(sch, [0, 0, 1], [0, 1, 2]), np.matmul, [[(13, 19), (19, 21)]]


@case
def symbolic_matmul():
    sch = tiled_matmul(te.size_var("m"), te.size_var("n"), te.size_var("k"), (4, 8))
    return sch, np.matmul, [[(9, 17), (17, 33)], [(1, 1), (1, 1)], [(0, 3), (3, 2)]]


def row_reduction(reducer, length, rows, threads, dtype="float32"):
    a = te.placeholder((7, length), dtype, name="A")
    k = te.reduce_axis((0, length))
    sch = schedule(a, te.compute((7,), lambda i: reducer(a[i, k], k), name="R"))
    i, k = sch.get_loops("R")
    block, row = sch.split(i, [None, rows])
    _, thread = sch.split(k, [None, threads])
    sch.bind(block, "blockIdx.x")
    sch.bind(row, "threadIdx.y")
    sch.bind(thread, "threadIdx.x")
    return sch


@case
def sum_over_many_threads():
    return row_reduction(te.sum, 1000, 1, 128), lambda a: a.sum(1), [[(7, 1000)]]


@case
def maximum_over_an_odd_number_of_threads():
    return row_reduction(te.max, 100, 3, 21, "int64"), lambda a: a.max(1), [[(7, 100)]]


@case
def maximum_of_negative_numbers_with_a_thread_for_each():
    a = te.placeholder((4, 11), name="A")
    k = te.reduce_axis((0, 11))
    sch = schedule(a, te.compute((4,), lambda i: te.max(a[i, k] - 10, k), name="R"))
    row, column = sch.get_loops("R")
    sch.bind(row, "blockIdx.x")
    sch.bind(column, "threadIdx.x")
    return sch, lambda a: a.max(1) - 10, [[(4, 11)]]


@case
def minimum_of_halves_in_parts_of_a_subgroup():
    sch = row_reduction(te.min, te.size_var("n"), 4, 24, "float16")
    return sch, lambda a: a.min(1), [[(7, 5)], [(7, 61)]]


@case
def factored_sum_with_no_block_loop():
    a = te.placeholder((320,), name="A")
    k = te.reduce_axis((0, 320))
    sch = schedule(a, te.compute((1,), lambda _: te.sum(a[k], k), name="R"))
    _, inner = sch.split(sch.get_loops("R")[1], [None, 32])
    partial = sch.rfactor(inner, 0)
    thread = sch.get_loops("R")[1]
    sch.bind(thread, "threadIdx.x")
    sch.compute_at(partial, thread)
    return sch, lambda a: a.sum(keepdims=True), [[(320,)]]


@case
def normalization_in_sibling_thread_loops():
    a = te.placeholder((5, 70), name="A")
    k = te.reduce_axis((0, 70))
    peak = te.compute((5,), lambda i: te.max(a[i, k], k), name="peak")
    total = te.compute((5,), lambda i: te.sum(a[i, k] - peak[i], k), name="total")
    sch = schedule(a, te.compute((5, 70), lambda i, j: a[i, j] * total[i] + peak[i], name="B"))
    row = sch.get_loops("B")[0]
    sch.bind(row, "blockIdx.x")
    sch.compute_at("total", row)
    sch.compute_at("peak", row)
    for block, threads in (("peak", 32), ("total", 16), ("B", 64)):
        sch.bind(sch.split(sch.get_loops(block)[-1], [None, threads])[1], "threadIdx.x")

    def expected(a):
        peak = a.max(1, keepdims=True)
        return a * (a - peak).sum(1, keepdims=True) + peak

    return sch, expected, [[(5, 70)]]


@case
def stencil_with_a_halo():
    n = te.size_var("n")
    a = te.placeholder((n,), name="A")
    padded = te.compute(
        (n + 2,), lambda i: te.if_then_else(te.all(i >= 1, i <= n), a[i - 1], 0.0), name="P"
    )
    b = te.compute((n,), lambda i: padded[i] - padded[i + 1] * 2 + padded[i + 2], name="B")
    sch = schedule(a, b)
    block, thread = sch.split(sch.get_loops("B")[0], [None, 32])
    sch.bind(block, "blockIdx.x")
    sch.bind(thread, "threadIdx.x")
    fetch = sch.cache_read("B", 0, "shared")
    sch.compute_inline("P")
    sch.compute_at(fetch, thread)
    sch.bind(sch.split(sch.get_loops(fetch)[-1], [None, 32])[1], "threadIdx.x")
    return sch, lambda a: np.convolve(a, np.float32([1, -2, 1]), "same"), [[(100,)], [(32,)]]


@case
def two_kernels_under_a_host_loop():
    n = te.size_var("n")
    a = te.placeholder((3, n), name="A")
    b = te.compute((3, n), lambda i, j: a[i, j] + 1, name="B")
    sch = schedule(a, te.compute((3, n), lambda i, j: b[i, n - 1 - j] * 2, name="C"))
    sch.compute_at("B", sch.get_loops("C")[0])
    for block in "BC":
        outer, thread, lane = sch.split(sch.get_loops(block)[-1], [None, 8, 4])
        sch.bind(outer, "blockIdx.x")
        sch.bind(thread, "threadIdx.x")
        sch.vectorize(lane)
    return sch, lambda a: (a[:, ::-1] + 1) * 2, [[(3, 77)], [(3, 0)]]


@case
def divisions_by_symbolic_sizes():
    m, n = te.size_var("m"), te.size_var("n")
    a = te.placeholder((m, n), "int8", name="A")
    sch = schedule(a, te.compute((n, m), lambda i, j: a[j, (i - 3) % n], name="B"))
    spread(sch, "B", lanes=4)
    return sch, lambda a: np.roll(a, 3, 1).T, [[(11, 29)], [(0, 4)], [(1, 1)]]


@pytest.fixture(scope="module")
def library(gpu):
    functions = {name: make()[0].mod["main"] for name, make in CASES.items()}
    return tvm.compile(tvm.IRModule(functions), gpu.target)


def run(gpu, function, inputs, like):
    output = gpu.tensor(np.full(like.shape, 99, like.dtype))
    function(*(gpu.tensor(x) if isinstance(x, np.ndarray) else x for x in inputs), output)
    return output.numpy()


@pytest.mark.parametrize("name", CASES)
def test_schedule(gpu, library, name):
    sch, expected, all_shapes = CASES[name]()
    dtype = str(sch.mod["main"].params[0].dtype)
    for shapes in all_shapes:
        inputs = [RANDOM.integers(-9, 9, shape).astype(dtype) for shape in shapes]
        want = expected(*inputs)
        np.testing.assert_array_equal(run(gpu, library[name], inputs, want), want)


def test_more_blocks_than_an_axis_has(gpu):
    functions = {}
    for name, n in {"constant": 65539, "symbolic": te.size_var("n")}.items():
        sch = schedule(te.compute((n,), lambda i: i.astype("int32"), name="B"))
        sch.bind(sch.get_loops("B")[0], "blockIdx.y")
        functions[name] = sch.mod["main"]
    library = tvm.compile(tvm.IRModule(functions), gpu.target)
    want = np.arange(65539, dtype="int32")
    for name in functions:
        np.testing.assert_array_equal(run(gpu, library[name], [], want), want)


def test_scalars_of_any_type(gpu):
    scale, offset, big = (
        te.var("scale", "float32"),
        te.var("offset", "int8"),
        te.var("big", "int64"),
    )
    a = te.placeholder((40,), name="A")
    b = te.compute(
        (40,), lambda i: a[i] * scale + (offset + (big + i) // 2**33).astype("float32"), name="B"
    )
    sch = schedule(a, scale, offset, big, b)
    spread(sch, "B")
    x = np.arange(40, dtype="float32")
    want = x * -0.25 - 3 + (x >= 20) + 4
    got = run(gpu, tvm.compile(sch.mod, gpu.target), [x, -0.25, -3, 5 * 2**33 - 20], want)
    np.testing.assert_array_equal(got, want)


def test_a_bad_index_fails_the_call_and_touches_nothing(gpu):
    table, picks = te.placeholder((te.size_var("n"), 8)), te.placeholder((3,), "int64")
    sch = schedule(table, picks, te.compute((3, 8), lambda i, j: table[picks[i], j], name="B"))
    spread(sch, "B", lanes=4)
    gather = tvm.compile(sch.mod, gpu.target)
    x = np.arange(40, dtype="float32").reshape(5, 8)
    for rows, bad in [(5, 2**40), (5, -6), (0, 0)]:
        with pytest.raises(InvalidInputError, match=f"index {bad} is out of range .* size {rows}"):
            run(gpu, gather, [x[:rows], np.array([0, bad, 0])], x[:3])
    np.testing.assert_array_equal(run(gpu, gather, [x, np.array([4, -5, 1])], x[:3]), x[[4, 0, 1]])


def test_index_arithmetic_that_leaves_32_bits(gpu):
    """From a step of 5839 on, only the wide version of the kernel is right."""
    step = te.var("step", "int64")
    b = te.compute((64,), lambda i: (i * step - 7) // 3 + (i * step * step) % 1001, name="B")
    sch = schedule(step, b)
    spread(sch, "B")
    function = tvm.compile(sch.mod, gpu.target)
    i = np.arange(64)
    for step in (0, -3, 5000, 5839, -5839, 2**26):
        want = (i * step - 7) // 3 + (i * step * step) % 1001
        np.testing.assert_array_equal(run(gpu, function, [step], want), want)
