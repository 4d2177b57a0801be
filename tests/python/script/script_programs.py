"""Kernels in TVMScript, each with its inputs and with NumPy's result. The last tensor is that."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

import tvm
from tvm import te
from tvm.script import tir as T

RANDOM = np.random.default_rng(7)


@dataclass
class Program:
    func: tvm.tir.PrimFunc
    inputs: tuple
    expected: np.ndarray


CPU, GPU = {}, {}


def floats(*shape):
    """Whole numbers, so that no sum depends on its order."""
    return RANDOM.integers(-8, 9, shape).astype("float32")


def gives(oracle, *inputs, table=CPU):
    def register(func):
        expected = np.asarray(oracle(*inputs), func.params[-1].dtype)
        table[func.attrs["global_symbol"]] = Program(func, inputs, expected)
        return func

    return register


@gives(lambda a, b: np.maximum(a @ b, 0), floats(16, 12), floats(12, 8))
@T.prim_func
def mm_relu(
    A: T.Buffer((16, 12), "float32"), B: T.Buffer((12, 8), "float32"), C: T.Buffer((16, 8))
):
    T.func_attr({"tir.noalias": T.bool(True)})
    with T.block("root"):
        T.reads()
        Y = T.alloc_buffer((16, 8), dtype="float32")
        for i, j, k in T.grid(16, 8, 12):
            with T.block("Y"):
                vi, vj, vk = T.axis.remap("SSR", [i, j, k])
                T.reads(A[vi, vk], B[0:12, vj])
                T.writes(Y[vi, vj])
                with T.init():
                    Y[vi, vj] = 0
                Y[vi, vj] += A[vi, vk] * B[vk, vj]
        for i, j in T.grid(T.int64(16), T.int64(8)):
            with T.block("C"):
                vi = T.axis.spatial(16, i)
                vj = T.axis.S(8, j)
                C[vi, vj] = T.max(Y[vi, vj], T.float32(0))


@gives(lambda a: a[:, 1:].sum(1), floats(5, 7))
@T.prim_func
def symbolic(a: T.handle, b: T.handle) -> None:
    """A docstring."""
    m, n = T.int32(), T.int64()
    A = T.match_buffer(a, [m, n])
    B = T.match_buffer(b, (m,), "float32")
    for i in T.parallel(m):
        for k in range(1, n):
            with T.block("B"):
                vi, vk = T.axis.remap("SR", [i, k])
                with T.init():
                    B[vi] = T.float32(0)
                B[vi] = B[vi] + A[vi, vk]


rows = TypeVar("rows")


@gives(lambda a: np.tile(a + 1, (2, 1)), floats(3, 4))
@T.prim_func(s_tir=True)
def later_era(A: T.Buffer((rows, 4), "float32"), B: T.Buffer(("rows * 2", 4), "float32")):
    T.func_attr({"tirx.noalias": True})
    plus = T.sblock_alloc_buffer((rows, 4))
    for i, j in T.grid(rows, 4):
        with T.sblock("plus"):
            vi, vj = T.axis.remap("SS", [i, j])
            T.sblock_attr({"meta_schedule.tiling_structure": "SS"})
            plus[vi, vj] = A[vi, vj] + 1.0
    for i, j in T.grid(rows * 2, 4):
        B[i, j] = plus[i % rows, j]


@gives(lambda a: np.where(a > 0, np.abs(a), -1) * 2, floats(4, 6))
@T.prim_func
def earlier_era(A: T.Buffer[(4, 6), "float32"], B: T.Buffer[(4, 6), "float32"]):  # noqa: F821
    flat_a = T.buffer_decl([24], dtype="float32", data=A.data)
    flat_b = T.Buffer((24,), data=B.data)
    with T.allocate([24], "float32", "global") as storage:
        chosen = T.decl_buffer((24,), data=storage)
        for i in T.serial(0, 24, annotations={"pragma_auto_unroll_max_step": 4}):
            size = T.fabs(flat_a[i], dtype="float32")
            chosen[i] = T.if_then_else(0 < flat_a[i], size, T.float32(-1), dtype="float32")
        for i in range(0, 24, 4):
            flat_b[T.ramp(i, 1, 4)] = chosen[i : i + 4] * T.broadcast(T.float32(2), 4)


def make_polynomial(coefficients, size, negate):
    count = te.var("count")

    def term(x, power):
        return coefficients[power] * x if power else coefficients[0]

    @T.macro
    def horner(total, x, power):
        if power >= 0:
            total[()] = total[()] * x + coefficients[power]
            horner(total, x, power - 1)

    @T.prim_func
    def polynomial(A: T.Buffer((count, size)), B: T.Buffer((count, size))):
        for *outer, j in T.grid(count, size):
            at = T.meta_var((*outer, j))
            total = T.alloc_buffer((), scope="local")
            total[()] = 0
            horner(total, A[at], len(coefficients) - 1)
            B[at] = (-total[()] if negate else total[()]) + term(A[at], 1)

    return polynomial


gives(lambda a: -(3 * a * a + 2 * a + 1) + 2 * a, floats(2, 3))(make_polynomial([1, 2, 3], 3, True))


@gives(np.searchsorted, np.sort(floats(13)), floats(9))
@T.prim_func
def search(A: T.Buffer((13,)), B: T.Buffer((9,)), C: T.Buffer((9,), "int32")):
    for i in T.parallel(9):
        low, high = 0, 13
        while low < high:
            middle = (low + high) // 2
            if A[middle] < B[i]:
                low = middle + 1
            else:
                high = middle
        C[i] = low


@gives(lambda a: a[::-1] * np.where(np.arange(7) % 3 == 1, 10, 1), floats(7))
@T.prim_func
def lets(A: T.Buffer((7,)), B: T.Buffer((7,))):
    x = T.int32()
    for i in range(6, -1, -1):
        B[i] = A[i]
    for i in T.unroll(3):
        B[i], B[6 - i] = B[6 - i], B[i]
    for i in range(7):
        before = B[i]
        B[i] = 0
        with T.LetStmt(T.Let(x * x, where={x: i % 3 - 2})) as square:
            if 0 < square <= 1 and not i == 100:
                B[i] = before * 10
            elif square != 1 or i > 7:
                B[i] = before


@gives(lambda a, n, scale: a[:n] * scale, floats(8), 5, 0.5)
@T.prim_func
def scalars(A: T.Buffer((8,)), n: T.int32, scale: T.float32, b: T.handle):
    B = T.match_buffer(b, (n,))
    assert n <= 8, "n is {too} large"
    for i in range(n):
        B[i] = A[i] * scale


@gives(lambda a: a[1].T + 8 + 8, floats(2, 8, 8))
@T.prim_func
def windows(a: T.handle, B: T.Buffer((8, 8))):
    stride, inner, size = T.int32(), T.int32(), T.int32()
    A = T.match_buffer(a, (2, 8, 8), strides=[64, stride, 1], offset_factor=1)
    for i, j in T.grid(2, 2):
        with T.block("tile"):
            vi, vj = T.axis.remap("SS", [i, j])
            source = T.match_buffer(
                A[1, vi * 4 : (vi + 1) * 4, vj * 4 : vj * 4 + 4], (4, size), strides=[inner, 1]
            )
            target = T.match_buffer(B[vj * 4 : vj * 4 + 4, vi * 4 : vi * 4 + 4], (4, 4))
            turned = T.decl_buffer((4, 4), data=source.data, strides=[1, inner])
            for y, x in T.grid(size, 4):
                target[y, x] = turned[y, x] + stride + inner + source.elem_offset


@gives(lambda a: a.view("int32")[3:7], floats(8))
@T.prim_func
def bits(A: T.Buffer((8,)), B: T.Buffer((4,), "int32")):
    start = T.tvm_access_ptr(T.type_annotation("int16"), A.access_ptr("r", offset=1), 2, 8, 1)
    words = T.decl_buffer((4,), "int32", data=start, elem_offset=1)
    B.vstore([0], words.vload([0], "int32x4"))


@gives(lambda a, at: a[at], floats(6), np.int32([5, 0, -1, 2]))
@T.prim_func
def gather(A: T.Buffer((6,)), at: T.Buffer((4,), "int32"), B: T.Buffer((4,))):
    for i in T.vectorized(4):
        B[i] = A[T.checked_index(at[i], 6)]


@gives(np.add, floats(100), floats(100), table=GPU)
@T.prim_func
def vector_add(a: T.handle, b: T.handle, c: T.handle):
    n = T.int32()
    A, B, C = T.match_buffer(a, (n,)), T.match_buffer(b, (n,)), T.match_buffer(c, (n,))
    for block in T.thread_binding(T.ceildiv(n, 32), thread="blockIdx.x"):
        for thread in T.thread_binding(0, 32, "threadIdx.x"):
            with T.block("C"):
                vi = T.axis.spatial(n, block * 32 + thread)
                T.where(block * 32 + thread < n)
                C[vi] = A[vi] + B[vi]


@gives(lambda a: a.sum(1), floats(3, 64), table=GPU)
@T.prim_func
def tree_sum(A: T.Buffer((3, 64)), B: T.Buffer((3,))):
    row = T.launch_thread("blockIdx.x", 3)
    partial = T.alloc_buffer((32,), scope="shared")
    lane = T.env_thread("threadIdx.x")
    T.launch_thread(lane, 32)
    partial[lane] = A[row, lane] + A[row, lane + 32]
    for step in T.unroll(5):
        T.tvm_storage_sync("shared")
        if lane < 16 >> step:
            partial[lane] += partial[lane + (16 >> step)]
    T.evaluate(T.tvm_storage_sync("shared"))
    if lane == 0:
        B[row] = partial[0]


@gives(np.matmul, floats(8, 12), floats(12, 8), table=GPU)
@T.prim_func
def tiled_matmul(A: T.Buffer((8, 12)), B: T.Buffer((12, 8)), C: T.Buffer((8, 8))):
    with T.launch_thread("blockIdx.y", 2) as by, T.launch_thread("blockIdx.x", 2) as bx:
        ty = T.launch_thread("threadIdx.y", 4)
        tx = T.launch_thread("threadIdx.x", 4)
        left, right = T.alloc_shared((4, 4)), T.decl_buffer((4, 4), scope="shared")
        total = T.float32(0)
        for step in range(3):
            left[ty, tx] = A[by * 4 + ty, step * 4 + tx]
            right[ty, tx] = B[step * 4 + ty, bx * 4 + tx]
            T.tvm_storage_sync("shared")
            for k in range(4):
                total += left[ty, k] * right[k, tx]
            T.tvm_storage_sync("shared")
        C[by * 4 + ty, bx * 4 + tx] = total


def scheduled_mm_relu(on_gpu):
    """The schedule after each step."""
    sch = tvm.tir.Schedule(mm_relu)
    i, j, k = sch.get_loops(sch.get_block("Y"))
    i0, i1 = sch.split(i, [None, 5])
    yield sch
    sch.reverse_compute_at(sch.get_block("C"), i0)
    yield sch
    cached = sch.cache_read(sch.get_block("Y"), 1, "shared" if on_gpu else "local")
    yield sch
    sch.compute_at(cached, i0)
    yield sch
    if on_gpu:
        sch.bind(i0, "blockIdx.x")
        sch.bind(j, "threadIdx.x")
        sch.bind(sch.get_loops(sch.get_block("C"))[-1], "threadIdx.x")
    else:
        sch.reorder(k, j)
        yield sch
        sch.vectorize(j)
        sch.parallel(i0)
    yield sch
    sch.decompose_reduction(sch.get_block("Y"), k)
    yield sch


for table in (CPU, GPU):
    *_, last = scheduled_mm_relu(on_gpu=table is GPU)
    func = last.mod["main"].with_attr("global_symbol", "scheduled")
    table["scheduled"] = Program(func, CPU["mm_relu"].inputs, CPU["mm_relu"].expected)


def check(programs, target):
    device = tvm.device(target)
    library = tvm.compile(tvm.IRModule({name: p.func for name, p in programs.items()}), target)
    for name, program in programs.items():
        arrays = (*program.inputs, np.full_like(program.expected, -99))
        args = [tvm.runtime.tensor(x, device) if isinstance(x, np.ndarray) else x for x in arrays]
        library[name](*args)
        np.testing.assert_array_equal(args[-1].numpy(), program.expected, name)
    return library
