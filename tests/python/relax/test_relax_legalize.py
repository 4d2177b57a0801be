"""Legalized and fused kernels are right, cost nothing until they are edited, and can be edited."""

import re

import numpy as np
import pytest
import relax_models
from onnx.reference import ReferenceEvaluator
from relax_harness import (
    add_function,
    assert_close,
    floats,
    kernel_count,
    machine,
    module_of,
    run,
    size,
    tensor,
)
from relax_models import assert_round_trips

import tvm
from tvm import dlight, relax, te, tir
from tvm.error import InvalidInputError
from tvm.relax import op, transform
from tvm.relax._source_operators import SOURCE, with_source_operators
from tvm.relax.frontend.onnx import from_onnx

ZERO = relax.get_pipeline("zero")
RULES = dlight.ApplyDefaultSchedule(dlight.gpu.Matmul(), dlight.gpu.Fallback())
forget_sources = tir.transform.Apply(lambda func: func.without_attr(SOURCE))


def callees(function):
    """The kernel of each call_tir, and the name of whatever else is called."""
    calls = []
    relax.analysis.post_order_visit(function, calls.append)
    return [
        str(x.args[0]) if x.sinfo_args else getattr(x.op, "name", x.op)
        for x in calls
        if isinstance(x, relax.Call) and getattr(x.op, "name", "") != "libtvm.check"
    ]


def kernels(mod, target="llvm"):
    """What is launched, on which types, in any order and under any names."""
    lines = tvm.compile(mod, target).mod.inspect_source("graph").splitlines()
    return sorted(re.sub(r"%[\w.]+|\{\w+\}| *#.*", "", line) for line in lines)


def dense(activation=op.nn.relu):
    def write(bb, x, w, b):
        with bb.dataflow():
            return bb.emit_output(activation(op.matmul(x, w) + b))

    return module_of([tensor("x", [size("n"), 8]), tensor("w", [8, 6]), tensor("b", [6])], write)


X, W, B = floats(5, 8), floats(8, 6), floats(6)


def test_each_step_shows():
    mod = transform.LegalizeOps()(dense())
    assert callees(mod["main"]) == ["matmul", "add", "relu"]
    mod = transform.AnnotateTIROpPattern()(mod)
    assert [mod[name].attrs["op_pattern"] for name in ("matmul", "add", "relu")] == [4, 1, 0]
    assert callees(transform.FuseOps(0)(mod)["main"]) == ["matmul", "add", "relu"]
    mod = transform.FuseOps()(mod)
    assert callees(mod["main"]) == ["fused_matmul_add_relu"]
    assert callees(mod["fused_matmul_add_relu"]) == ["matmul", "add", "relu"]
    assert relax.analysis.well_formed(mod)
    assert_round_trips(mod)
    mod = transform.FuseTIR()(mod)
    assert list(mod.functions) == ["fused_matmul_add_relu", "main"]
    out = np.empty((5, 6), "float32")
    tvm.compile(mod["fused_matmul_add_relu"])(X, W, B, out)
    assert_close(out, np.maximum(X @ W + B, 0))


def test_a_value_that_others_need_ends_its_group():
    def write(bb, x):
        with bb.dataflow():
            shared = bb.emit_output(op.exp(-x))
            inner = bb.emit(op.tanh(shared))
            return shared, bb.emit_output(op.sum(inner * inner + inner, 0))

    mod = ZERO(module_of([tensor("x", [size("n") + 0, 8])], write))
    assert callees(mod["main"]) == ["fused_negative_exp", "fused_tanh_multiply_add_sum"]
    inner = np.tanh(np.exp(-X))
    for each in (mod, forget_sources(mod)):
        assert_close(run(machine(each), X), [np.exp(-X), (inner * inner + inner).sum(0)])


@pytest.mark.parametrize("name", ["convolutional", "attention"])
def test_the_usual_passes_cost_no_kernels(name):
    model, inputs = getattr(relax_models, name)()
    mod = from_onnx(model)
    first = [transform.DecomposeOpsForInference(), transform.CanonicalizeBindings()]
    fused = tvm.transform.Sequential([*first, ZERO, transform.DeadCodeElimination()])(mod)
    assert all(callee in fused for callee in callees(fused["main"]))
    assert_round_trips(fused)
    with tvm.target.Target("llvm"):
        scheduled = RULES(tvm.script.from_source(fused.script()))
    assert kernels(scheduled) == kernels(mod)
    expected = ReferenceEvaluator(model).run(None, {"x": inputs[0]})[0]
    assert_close(run(machine(forget_sources(fused)), *inputs), expected, 1e-4)


def test_batch_norm_stays_in_its_convolution():
    model, inputs = relax_models.convolutional("BatchNormalization(c, scale, bias, bias, scale)")
    mod = from_onnx(model)
    assert kernels(ZERO(mod)) == kernels(mod)
    decomposed = ZERO(transform.DecomposeOpsForInference()(mod))
    assert kernel_count(decomposed) == kernel_count(mod)
    expected = ReferenceEvaluator(model).run(None, {"x": inputs[0]})[0]
    assert_close(run(machine(decomposed), *inputs), expected, 1e-4)


def test_control_flow_and_sizes_from_data():
    model, inputs = relax_models.irregular()
    steps = [transform.EliminateCommonSubexpr(), transform.CanonicalizeBindings(), ZERO]
    mod = tvm.transform.Sequential([*steps, transform.DeadCodeElimination()])(from_onnx(model))
    assert relax.analysis.well_formed(mod)
    assert_round_trips(mod)
    feeds = dict(zip((each.name for each in model.graph.input), inputs, strict=True))
    expected = ReferenceEvaluator(model).run(None, feeds)
    assert_close(run(machine(forget_sources(mod)), *inputs), expected)


@pytest.mark.parametrize("step", [transform.LegalizeOps(), ZERO], ids=["legalized", "fused"])
def test_an_edit_by_a_pass_reaches_the_binary(step, target):
    @tir.transform.prim_func_pass(opt_level=0)
    def clip_at_one(func, mod, ctx):
        def lower_bound(node):
            return tir.max(node.a, tir.const(1, "float32"))

        return func.with_body(
            tir.stmt_functor.ir_transform(func.body, None, lower_bound, ["tir.Max"])
        )

    mod = ZERO(clip_at_one(step(dense())))
    assert_close(run(machine(mod, target), X, W, B, target=target), np.maximum(X @ W + B, 1))
    assert kernel_count(mod) == kernel_count(dense())


def test_a_schedule_reaches_the_binary():
    schedule = tir.Schedule(transform.LegalizeOps()(dense()))
    rows, _, terms = schedule.get_loops(schedule.get_block("matmul", func_name="matmul"))
    schedule.parallel(rows)
    schedule.unroll(terms)
    mod = ZERO(schedule.mod)
    assert callees(with_source_operators(mod)["main"]) == ["matmul", "relax.add", "relax.nn.relu"]
    assert "call_tir" in "".join(kernels(mod))
    assert_close(run(machine(mod), X, W, B), np.maximum(X @ W + B, 0))


@pytest.mark.parametrize(
    "text", ["lambda A, B, n: R.subtract(A, B)", "lambda: 1", "(", "open('a')"]
)
def test_a_false_source_is_ignored(text):
    mod = transform.LegalizeOps()(dense())
    mod["add"] = mod["add"].with_attr(SOURCE, text)
    assert callees(with_source_operators(mod)["main"]) == ["relax.matmul", "add", "relax.nn.relu"]


def test_a_kernel_keeps_its_operators_checks(target):
    params = [tensor("x", [2, size("n")]), tensor("y", [size("m"), 2])]
    mod = forget_sources(transform.LegalizeOps()(module_of(params, lambda bb, x, y: x @ y)))
    vm, x, y = machine(mod, target), floats(2, 3), floats(4, 2)
    assert_close(run(vm, x, y[:3], target=target), x @ y[:3])
    with pytest.raises(InvalidInputError, match="3.*4"):
        run(vm, x, y, target=target)


def test_custom_legalization_and_what_stays():
    def doubled(bb, call):
        twice = bb.emit_te(lambda x: te.compute(x.shape, lambda *i: x(*i) * 2), call.args[0])
        return op.nn.relu(twice)

    mod = ZERO(transform.LegalizeOps({"relax.nn.relu": doubled})(dense()))
    assert callees(mod["main"]) == ["fused_matmul_add_te_relu"] and relax.analysis.well_formed(mod)
    assert kernel_count(mod) == kernel_count(dense())
    assert_close(run(machine(mod), X, W, B), np.maximum(2 * (X @ W + B), 0))
    with pytest.warns(UserWarning, match="leaves relax.unique"):
        mod = transform.LegalizeOps(skip_ops=["relax.add"], enable_warning=True)(dense(op.unique))
    assert callees(mod["main"]) == ["matmul", "relax.add", "relax.unique"]


def test_default_schedules(target):
    with tvm.target.Target(target):
        mod = RULES(ZERO(dense()))
    assert mod["fused_matmul_add_relu"].attrs["tir.is_scheduled"]
    assert_round_trips(mod)
    assert len(callees(with_source_operators(mod)["main"])) == 3
    vm = machine(forget_sources(mod), target)
    assert_close(run(vm, X, W, B, target=target), np.maximum(X @ W + B, 0))


def test_a_users_rule_comes_first():
    @dlight.ScheduleRule.from_callable("Rows")
    def rows(func, target, tunable):
        if "matmul" not in func.script():
            return None
        schedule = tir.Schedule(func)
        schedule.parallel(schedule.get_loops("matmul")[0])
        return schedule

    step, mod = (
        dlight.ApplyDefaultSchedule(rows, dlight.cpu.GEMV()),
        transform.LegalizeOps()(dense()),
    )
    with pytest.raises(InvalidInputError, match="with target"):
        step(mod)
    with tvm.target.Target("llvm"):
        mod = step(mod)
    assert callees(with_source_operators(mod)["main"]) == ["matmul", "relax.add", "relax.nn.relu"]
    assert_close(run(machine(mod), X, W, B), np.maximum(X @ W + B, 0))


@pytest.mark.large
def test_every_operator():
    pytest.importorskip("torch")
    from relax_table import CASES

    bb = relax.BlockBuilder()
    for name, (write, _, arrays) in CASES.items():
        params = [tensor(f"x{i}", x.shape, x.dtype) for i, x in enumerate(arrays)]
        add_function(bb, name, params, write)
    assert_round_trips(bb.get())
    mod = ZERO(transform.ConvertToDataflow(1)(bb.get()))
    assert_round_trips(mod)
    restored = with_source_operators(mod)
    assert not [callee for name in CASES for callee in callees(restored[name]) if callee in mod]
    left = {callee for name in CASES for callee in callees(mod[name]) if callee not in mod}
    irregular = """dynamic_strided_slice index_put nonzero scatter_elements scatter_nd shape_of
        slice_scatter unique"""
    assert left == {f"relax.{name}" for name in irregular.split()}
    vm = machine(forget_sources(mod))
    for name, (_, oracle, arrays) in CASES.items():
        with np.errstate(invalid="ignore"):
            assert_close(run(vm, *arrays, name=name), oracle(*arrays))
