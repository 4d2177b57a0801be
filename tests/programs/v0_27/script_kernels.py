"""Kernels in TVMScript: a closure, a symbolic size, a scratch buffer, and text parsed back."""

from __future__ import annotations

from typing import TypeVar

import numpy as np

import tvm
from tvm.script import ir as I
from tvm.script import tirx as T

n = TypeVar("n")


@I.ir_module
class Kernels:
    @T.prim_func(s_tir=True)
    def row_sums(x: T.Buffer((n, 8), "float32"), sums: T.Buffer((n,), "float32")):
        T.func_attr({"tirx.noalias": True})
        for i, k in T.grid(n, 8):
            with T.sblock("sums"):
                vi, vk = T.axis.remap("SR", [i, k])
                with T.init():
                    sums[vi] = T.float32(0)
                sums[vi] = sums[vi] + x[vi, vk]

    @T.prim_func(s_tir=True)
    def softplus(source: T.handle, result: T.handle):
        count = T.int64()
        x = T.match_buffer(source, (count,), "float32")
        y = T.match_buffer(result, (count,), "float32")
        raised = T.sblock_alloc_buffer((count,), "float32")
        for i in range(count):
            with T.sblock("raised"):
                vi = T.axis.spatial(count, i)
                raised[vi] = T.exp(x[vi])
        for i in range(count):
            with T.sblock("y"):
                vi = T.axis.spatial(count, i)
                y[vi] = T.log(raised[vi] + T.float32(1))


def shifted_by(offset, size):
    @T.prim_func(s_tir=True)
    def shifted(x: T.Buffer((size,), "int32"), y: T.Buffer((size,), "int32")):
        for i in range(size):
            with T.sblock("y"):
                vi = T.axis.spatial(size, i)
                y[vi] = T.if_then_else(vi >= offset, x[vi - offset], -1)

    return shifted


def run(target, dev):
    def call(kernel, x, shape):
        y = tvm.runtime.empty(shape, str(x.dtype), dev)
        kernel(tvm.runtime.tensor(x, dev), y)
        return y

    parsed = tvm.script.from_source(Kernels.script())
    tvm.ir.assert_structural_equal(parsed, Kernels)
    library = tvm.compile(parsed, target)
    x = np.random.default_rng(0).standard_normal((13, 8), "float32")
    yield "row sums", call(library["row_sums"], x, (13,)), x.sum(axis=1)
    yield "softplus", call(library["softplus"], x[0], (8,)), np.log1p(np.exp(x[0]))

    numbers = np.arange(6, dtype="int32")
    shifted = tvm.compile(shifted_by(2, 6), target)
    yield "shifted", call(shifted["shifted"], numbers, (6,)), [-1, -1, 0, 1, 2, 3]
