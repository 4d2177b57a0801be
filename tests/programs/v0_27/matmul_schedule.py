"""A matmul that is scheduled by hand, for a CPU or a GPU."""

import numpy as np

import tvm
from tvm import te
from tvm.s_tir import Schedule


def matmul(size):
    a = te.placeholder((size, size), name="A")
    b = te.placeholder((size, size), name="B")
    k = te.reduce_axis((0, size), name="k")
    c = te.compute((size, size), lambda i, j: te.sum(a[i, k] * b[k, j], axis=k), name="C")
    return Schedule(te.create_prim_func([a, b, c]))


def for_cpu(size):
    sch = matmul(size)
    block = sch.get_sblock("C")
    panel = sch.cache_read(block, 1, "global")
    tile = sch.cache_write(block, 0, "local")
    i, j, k = sch.get_loops(block)
    i_outer, i_inner = sch.split(i, [None, 6])
    j_outer, j_inner = sch.split(j, [None, 16])
    sch.reorder(j_outer, i_outer, k, i_inner, j_inner)
    sch.reverse_compute_at(tile, i_outer)
    sch.compute_at(panel, j_outer)
    for each in (block, tile):
        rows, columns = sch.get_loops(each)[-2:]
        sch.unroll(rows)
        sch.vectorize(columns)
    sch.vectorize(sch.get_loops(panel)[-1])
    sch.parallel(j_outer)
    sch.decompose_reduction(block, k)
    return sch


def for_gpu(size):
    sch = matmul(size)
    tile = sch.cache_write("C", 0, "local")
    i, j, k = sch.get_loops("C")
    block_y, thread_y = sch.split(i, [None, 8])
    block_x, thread_x = sch.split(j, [None, 8])
    k_outer, k_inner = sch.split(k, [None, 8])
    sch.reorder(block_y, block_x, thread_y, thread_x, k_outer, k_inner)
    sch.reverse_compute_at(tile, thread_x)
    for loop, axis in [(block_y, "blockIdx.y"), (block_x, "blockIdx.x")]:
        sch.bind(loop, axis)
    for loop, axis in [(thread_y, "threadIdx.y"), (thread_x, "threadIdx.x")]:
        sch.bind(loop, axis)
    for operand in (0, 1):
        fetch = sch.cache_read("C", operand, "shared")
        sch.compute_at(fetch, k_outer)
        for loop, axis in zip(sch.get_loops(fetch)[-2:], "yx", strict=True):
            sch.bind(loop, f"threadIdx.{axis}")
    return sch


def run(target, dev):
    a, b = np.random.default_rng(0).random((2, 48, 48), "float32")
    sch = for_cpu(48) if target == "llvm" else for_gpu(48)
    again = matmul(48)
    sch.trace.apply_to_schedule(again, remove_postproc=False)
    for name, module in [("scheduled", sch.mod), ("replayed", again.mod)]:
        c = tvm.runtime.empty((48, 48), "float32", dev)
        tvm.compile(module, target)(tvm.runtime.tensor(a, dev), tvm.runtime.tensor(b, dev), c)
        yield name, c, a @ b
