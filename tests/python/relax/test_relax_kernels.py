"""Relax calls kernels of the loop IR, and packed functions."""

import numpy as np
import pytest
from relax_harness import assert_close, floats, kernel_count, machine, module_of, run, size, tensor

import tvm
from tvm import relax, te, tir
from tvm.error import InvalidInputError
from tvm.relax import TensorStructInfo, op
from tvm.script import tir as T


def product(a, b):
    k = te.reduce_axis((0, a.shape[1]), "k")
    return te.compute(
        (a.shape[0], b.shape[1]), lambda i, j: te.sum(a[i, k] * b[k, j], k), "product"
    )


def scaled(x, factor):
    return te.compute(x.shape, lambda *i: x(*i) * factor, "scaled")


def test_a_te_definition_fuses_as_an_operator_does(target):
    params = [tensor("x", [size("n"), 16]), tensor("w", [16, 24])]
    mod = module_of(
        params, lambda bb, x, w: op.nn.relu(bb.emit_te(scaled, bb.emit_te(product, x, w), 2.0))
    )
    assert list(mod.functions) == ["main", "product", "scaled"]
    x, w = floats(9, 16), floats(16, 24)
    assert_close(run(machine(mod, target), x, w, target=target), np.maximum(x @ w * 2, 0))
    if target == "llvm":
        built_in = module_of(params, lambda bb, x, w: op.nn.relu(op.matmul(x, w) * 2))
        assert kernel_count(mod) == kernel_count(built_in)


def test_sizes_that_no_shape_binds_and_several_results():
    n, m = size("n"), size("m")

    def halves(x, offset):
        return te.compute((n + 1,), lambda i: x[i] + offset.astype("float32")), x

    def write(bb, x, shape):
        return bb.emit_te(halves, x, m)

    mod = module_of(
        [tensor("x", [2 * n + 2]), relax.Var("s", relax.ShapeStructInfo([n, m]))], write
    )
    x = floats(8)
    assert_close(run(machine(mod), x, (3, 5)), (x[:4] + 5, x))


def test_a_scheduled_kernel_runs_as_it_is_written(target):
    a = te.placeholder((te.var("rows"), 8), name="a")
    sch = tir.Schedule(te.create_prim_func([a, scaled(a, 3.0)]))
    rows, columns = sch.get_loops(sch.get_block("scaled"))
    if target == "llvm":
        sch.parallel(rows)
        sch.vectorize(columns)
    else:
        sch.bind(rows, "blockIdx.x")
        sch.bind(columns, "threadIdx.x")

    def write(bb, x):
        kernel = bb.add_func(sch.mod["main"], "triple")
        ones = relax.call_tir(kernel, relax.const(np.ones((1, 8), "f")), TensorStructInfo([1, 8]))
        return relax.call_tir(kernel, [op.exp(x)], out_ty=x.ty) + ones

    mod, x = module_of([tensor("x", [size("n"), 8])], write), floats(5, 8)
    assert_close(run(machine(mod, target), x, target=target), np.exp(x) * 3 + 3)
    if target == "llvm":
        assert kernel_count(mod) == 4


@T.prim_func
def running_sum(x: T.Buffer((6,), "float32"), start: T.float32, y: T.Buffer((6,), "float32")):
    y[0] = x[0] + start
    for i in range(1, 6):
        y[i] = y[i - 1] + x[i]


@T.prim_func
def add_to(y: T.Buffer((6,), "float32"), x: T.Buffer((6,), "float32")):
    for i in range(6):
        y[i] = y[i] + x[i]


def test_irregular_and_in_place_kernels(target):
    def write(bb, x):
        sums = bb.emit(op.call_tir(bb.add_func(running_sum, "sums"), [x, 0.5], x.struct_info))
        add = bb.add_func(add_to, "add_to")
        return (
            op.call_tir_inplace(add, [sums, x], 0, x.ty),
            sums,
            op.call_tir_inplace(add, [x, x], 0, x.ty),
        )

    x = floats(6)
    results = run(machine(module_of([tensor("x", [6])], write), target), x, target=target)
    assert_close(results, (x.cumsum() + 0.5 + x, x.cumsum() + 0.5, x * 2))


def test_a_packed_call_finds_the_modules_own_kernel():
    def write(bb, x):
        bb.add_func(running_sum.with_attr("global_symbol", "accumulate"), "sums")
        return op.call_dps_packed("accumulate", [x, 0.0], x.struct_info)

    x = floats(6)
    assert_close(run(machine(module_of([tensor("x", [6])], write)), x), x.cumsum())


@pytest.mark.parametrize(
    ("kernel", "arguments", "message"),
    [
        (running_sum, lambda x: [x], "3 parameters, but .* are 2"),
        (running_sum, lambda x: [x, x], '"start" must be given a number'),
        (running_sum, lambda x: [x.astype("int8"), 1.0], r'"x" must be float32\[6\], but is int8'),
        (running_sum, lambda x: [op.tile(x, 2), 1.0], 'dimension 0 of "x" is 12, but must be 6'),
        (add_to, lambda x: [x], 'writes its input "y"'),
    ],
)
def test_a_call_that_does_not_fit_its_kernel(kernel, arguments, message):
    def write(bb, x):
        return op.call_tir(bb.add_func(kernel, "kernel"), arguments(x), x.struct_info)

    with pytest.raises(InvalidInputError, match=message):
        tvm.compile(module_of([tensor("x", [6])], write))


def test_packed_functions(target, capsys):
    seen = []

    @tvm.register_global_func("test.relax.power", override=True)
    def power(x, exponent, out):
        out.copyfrom(x.numpy() ** exponent)

    @tvm.register_global_func("test.relax.pair", override=True)
    def pair(x):
        return tvm.runtime.tensor(-x.numpy(), x.device), tvm.runtime.tensor(x.numpy()[:1], x.device)

    @tvm.register_global_func("test.relax.note", override=True)
    def note(label, count, x):
        if count == 1:
            raise KeyError(label)
        seen.append((label, count, x.shape))

    n = size("n")

    def write(bb, x):
        cubes = bb.emit(op.call_dps_packed("test.relax.power", [x + 1, 3], x.struct_info))
        for label in ("first", "first", "last"):
            bb.emit(op.call_packed("test.relax.note", label, n, cubes))
        bb.emit(op.print(op.shape_of(x), format="shape: {}"))
        both = op.call_pure_packed(
            "test.relax.pair", cubes, sinfo_args=[x.ty, TensorStructInfo([1])]
        )
        return both[0] + both[1]

    vm, x = machine(module_of([tensor("x", [n])], write), target), floats(4)
    assert_close(run(vm, x, target=target), (x[0] + 1) ** 3 - (x + 1) ** 3)
    assert seen == [("first", 4, (4,)), ("first", 4, (4,)), ("last", 4, (4,))]
    assert capsys.readouterr().out == "shape: [4]\n"
    with pytest.raises(KeyError, match="first"):
        run(vm, x[:1], target=target)
