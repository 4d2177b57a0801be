"""te.create_schedule: a sum of vectors of any length, a matmul, a sum in two steps, and a pass."""

import numpy as np

import tvm
from tvm import te
from tvm.contrib import cc, utils


def vector_add(target):
    n = te.var("n")
    a, b = te.placeholder((n,), name="A"), te.placeholder((n,), name="B")
    c = te.compute(a.shape, lambda i: a[i] + b[i], name="C")
    s = te.create_schedule(c.op)
    outer, inner = s[c].split(c.op.axis[0], factor=8)
    if target == "llvm":
        s[c].parallel(outer)
        s[c].vectorize(inner)
    else:
        s[c].bind(outer, te.thread_axis("blockIdx.x"))
        s[c].bind(inner, te.thread_axis("threadIdx.x"))
    return tvm.build(s, [a, b, c], tvm.target.Target(target, host="llvm"), name="add")


def cpu_matmul(size):
    a, b = te.placeholder((size, size), name="A"), te.placeholder((size, size), name="B")
    packed = te.compute((size // 8, size, 8), lambda j, k, lane: b[k, j * 8 + lane])
    k = te.reduce_axis((0, size), "k")
    c = te.compute(a.shape, lambda i, j: te.sum(a[i, k] * packed[j // 8, k, j % 8], axis=k))
    s = te.create_schedule(c.op)
    tile = s.cache_write(c, "global")
    # The producer's steps come first here, though its loops depend on the consumer's.
    rows, columns = s[tile].op.axis
    k_outer, k_inner = s[tile].split(s[tile].op.reduce_axis[0], factor=4)
    s[tile].vectorize(columns)
    s[tile].unroll(k_inner)
    s[tile].reorder(k_outer, rows, k_inner, columns)
    i_outer, j_outer, _, j_inner = s[c].tile(c.op.axis[0], c.op.axis[1], 8, 8)
    s[c].parallel(i_outer)
    s[c].vectorize(j_inner)
    s[tile].compute_at(s[c], j_outer)
    s[packed].vectorize(packed.op.axis[2])
    s[packed].parallel(packed.op.axis[0])
    return s, [a, b, c]


def gpu_matmul(size):
    a, b = te.placeholder((size, size), name="A"), te.placeholder((size, size), name="B")
    k = te.reduce_axis((0, size), "k")
    c = te.compute(a.shape, lambda i, j: te.sum(a[i, k] * b[k, j], axis=k), name="C")
    s = te.create_schedule(c.op)
    shared = [s.cache_read(operand, "shared", [c]) for operand in (a, b)]
    local = [s.cache_read(each, "local", [c]) for each in shared]
    tile = s.cache_write(c, "local")

    threads = [te.thread_axis((0, 4), f"threadIdx.{axis}") for axis in "yx"]
    parts = []
    for axis, name, thread in zip(c.op.axis, "yx", threads, strict=True):
        block, rest = s[c].split(axis, factor=16)
        virtual, rest = s[c].split(rest, nparts=2)
        each_thread, rest = s[c].split(rest, nparts=4)
        s[c].bind(block, te.thread_axis(f"blockIdx.{name}"))
        s[c].bind(virtual, te.thread_axis((0, 2), "vthread", name=f"v{name}"))
        s[c].bind(each_thread, thread)
        parts.append((block, virtual, each_thread, rest))
    s[c].reorder(*(axis for level in zip(*parts, strict=True) for axis in level))

    s[tile].compute_at(s[c], parts[1][2])
    k_outer, k_inner = s[tile].split(k, factor=8)
    s[tile].reorder(k_outer, k_inner, *s[tile].op.axis)
    s[tile].pragma(k_outer, "auto_unroll_max_step", 16)
    for each in local:
        s[each].compute_at(s[tile], k_inner)
    for each in shared:
        s[each].compute_at(s[tile], k_outer)
        s[each].storage_align(s[each].op.axis[0], 2, 1)
        for axis, thread in zip(s[each].op.axis, threads, strict=True):
            s[each].bind(s[each].split(axis, nparts=4)[0], thread)
    return s, [a, b, c]


def row_sums(target):
    x = te.placeholder((te.var("rows"), te.var("columns")), name="x")
    squares = te.compute(x.shape, lambda i, j: x[i, j] * x[i, j])
    k = te.reduce_axis((0, x.shape[1]), "k")
    sums = te.compute((x.shape[0],), lambda i: te.sum(squares[i, k], axis=k))
    s = te.create_schedule(sums.op)
    s[squares].compute_inline()
    partial = s.rfactor(sums, s[sums].split(sums.op.reduce_axis[0], factor=16)[1])
    if target == "llvm":
        s[partial].parallel(s[partial].op.axis[0])
    else:
        thread = te.thread_axis("threadIdx.x")
        s[sums].bind(s[sums].op.axis[0], te.thread_axis("blockIdx.x"))
        s[sums].bind(s[sums].op.reduce_axis[0], thread)
        s[partial].compute_at(s[sums], s[sums].op.reduce_axis[0])
        s[sums].set_store_predicate(thread.var.equal(0))
    return tvm.build(tvm.lower(s, [x, sums], simple_mode=True), target=target)


def doubling_constants(f, mod, ctx):
    def double(node):
        return tvm.tir.const(node.value * 2, node.dtype)

    return f.with_body(tvm.tir.stmt_functor.ir_transform(f.body, None, double, ["tir.FloatImm"]))


def under_a_custom_pass(target):
    x = te.placeholder((32,), name="x")
    y = te.compute(x.shape, lambda i: x[i] + 1.5, name="y")
    added = [(1, tvm.tir.transform.prim_func_pass(doubling_constants, opt_level=0))]
    with tvm.transform.PassContext(config={"tir.add_lower_pass": added}):
        return tvm.build(te.create_schedule(y.op), [x, y], target)


def run(target, dev):
    a, b = np.random.default_rng(0).random((2, 32, 32), "float32")

    def call(function, shape, *arrays):
        result = tvm.nd.array(np.zeros(shape, "float32"), dev)
        function(*(tvm.nd.array(each, dev) for each in arrays), result)
        return result.asnumpy()

    add = vector_add(target)
    yield "add", call(add, 21, a[0, :21], b[0, :21]), a[0, :21] + b[0, :21]
    source = add.get_source() if target == "llvm" else add.imported_modules[0].get_source()
    assert "add" in source

    folder = utils.tempdir()
    add.save(folder.relpath("add.o"))
    cc.create_shared(folder.relpath("add.so"), [folder.relpath("add.o")])
    loaded = tvm.runtime.load_module(folder.relpath("add.so"))
    yield "loaded", call(loaded["add"], 32, a[1], b[1]), a[1] + b[1]

    matmul = tvm.build(*(cpu_matmul if target == "llvm" else gpu_matmul)(32), target=target)
    yield "matmul", call(matmul, (32, 32), a, b), a @ b
    timer = matmul.time_evaluator(matmul.entry_name, dev, number=1)
    assert timer(*(tvm.nd.array(each, dev) for each in (a, b, b))).mean > 0

    yield "custom pass", call(under_a_custom_pass(target), 32, a[0]), a[0] + 3
    yield "sums", call(row_sums(target), 7, a[:7, :29]), (a[:7, :29] ** 2).sum(axis=1)
