"""TVMScript and Schedule, in the spelling from before tirx."""

import numpy as np

import tvm
from tvm.contrib import cc, utils
from tvm.ir.module import IRModule
from tvm.script import tir as T


@tvm.script.ir_module
class Normalize:
    @T.prim_func
    def main(x: T.Buffer((12, 32), "float32"), y: T.Buffer((12, 32), "float32")):
        T.func_attr({"global_symbol": "main", "tir.noalias": True})
        squares = T.alloc_buffer((12,), "float32")
        for i, k in T.grid(12, 32):
            with T.block("squares"):
                vi, vk = T.axis.remap("SR", [i, k])
                with T.init():
                    squares[vi] = T.float32(0)
                squares[vi] = squares[vi] + x[vi, vk] * x[vi, vk]
        for i, j in T.grid(12, 32):
            with T.block("y"):
                vi, vj = T.axis.remap("SS", [i, j])
                y[vi, vj] = x[vi, vj] / T.sqrt(squares[vi])


def run(target, dev):
    sch = tvm.tir.Schedule(Normalize)
    rows, columns = sch.get_loops(sch.get_block("y"))
    sch.compute_at(sch.get_block("squares"), rows)
    if target == "llvm":
        sch.parallel(rows)
        sch.vectorize(sch.split(columns, factors=[None, 8])[1])
    else:
        sch.bind(rows, "threadIdx.x")
    assert isinstance(sch.mod, IRModule)

    folder = utils.tempdir()
    built = tvm.build(sch.mod, target=target)
    built.export_library(folder.relpath("normalize.so"), fcompile=cc.create_shared)
    x = np.random.default_rng(0).standard_normal((12, 32), "float32")
    y = tvm.runtime.empty((12, 32), "float32", dev)
    tvm.runtime.load_module(folder.relpath("normalize.so"))(tvm.runtime.tensor(x, dev), y)
    yield "normalized", y, x / np.linalg.norm(x, axis=1, keepdims=True)
