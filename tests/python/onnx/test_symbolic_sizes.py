"""Seeded random slices and windows, compiled once for any length and run at every small one."""

import re

import numpy as np
import pytest
from onnx_harness import (
    Case,
    Constant,
    assert_same,
    compile_model,
    model_of,
    parse,
    run_onnxruntime,
)

import tvm
from tvm.relax.frontend.onnx import from_onnx

OPSET = 22


def check_lengths(cases, lengths, target):
    run = compile_model(model_of(cases, OPSET, symbolic=True), target)
    for length in lengths:
        x = np.random.default_rng(length).uniform(-2, 2, (1, 2, length)).astype(np.float32)
        for case in cases:
            case.operands = (x, *case.operands[1:])
        for case, output in zip(cases, run(*[x] * len(cases)), strict=True):
            try:
                assert_same([output], case.expected(OPSET))
            except AssertionError as error:
                pytest.fail(
                    f"{case.operator} {case.operands[1:]} {case.attributes} {length}: {error}"
                )


ANY_LENGTH = np.zeros((1, 2, 1), np.float32)


def test_slices(target):
    random = np.random.default_rng(0)
    cases = []
    for _ in range(24):
        start, end = random.choice([-(2**62), -7, -3, -1, 0, 1, 2, 6, 2**62], 2)
        numbers = (start, end, -1, random.choice([-3, -1, 1, 2]))
        cases.append(Case("Slice", ANY_LENGTH, *[Constant(np.array([each])) for each in numbers]))
    check_lengths(cases, range(9), target)


def test_windows(target):
    random = np.random.default_rng(0)
    cases = []
    for operator in ["MaxPool", "AveragePool", "Conv"] * 5:
        size, stride, dilation = random.integers(1, [4, 4, 3]).tolist()
        operands = [ANY_LENGTH]
        attributes = {"pads": random.integers(0, size, 2).tolist()}
        if operator == "Conv":
            operands.append(Constant(random.uniform(-1, 1, (3, 2, size)).astype(np.float32)))
        else:
            attributes["ceil_mode"] = int(random.integers(2))
        if operator == "AveragePool":
            attributes["count_include_pad"] = int(random.integers(2))
        window = {"kernel_shape": [size], "strides": [stride], "dilations": [dilation]}
        cases.append(Case(operator, *operands, **window, **attributes))
    check_lengths(cases, range(5, 12), target)


def test_a_reduction_over_a_symbolic_axis_and_a_short_one(target):
    graph = "(float[n, 2] x) => (float y) { y = ReduceSum <keepdims = 0> (x) }"
    run = compile_model(parse(graph), target)
    for rows in (0, 1, 5):
        assert_same(run(np.ones((rows, 2), np.float32)), [np.float32(2 * rows)])


def test_a_size_that_passes_through_int32(target):
    run = compile_model(
        parse("""(float[n] x) => (int32[?] y) <int32 one = {1}> {
            size = Size(x)  narrow = Cast <to = 6> (size)  y = Range(one, narrow, one) }"""),
        target,
    )
    for size in (0, 5):
        assert_same(run(np.zeros(size, np.float32)), [np.arange(1, size, dtype=np.int32)])


def test_a_loop_carries_a_size_from_data_that_can_only_be_zero():
    model = parse("""(float[0] x, int64 trips) => (int64[1, 0] y) <bool go = {1}> {
        places = NonZero(x)
        y = Loop (trips, go, places) <body = step (int64 i, bool c, int64[1, ?] v)
            => (bool c, int64[1, ?] next) { next = Neg(v) }> }""")
    outputs = compile_model(model)(np.zeros(0, np.float32), np.array(2))
    assert_same(outputs, [np.zeros((1, 0), np.int64)])


def test_a_chain_of_slices_keeps_its_shapes_small():
    bounds = [(1, -1), (1, 2**62), (-60, -1), (0, 50), (-45, 2**62)] * 5
    nodes = [
        f"""start{i} = Constant <value_ints = [{start}]> ()
            end{i} = Constant <value_ints = [{end}]> ()
            part{i} = Slice(x{i}, start{i}, end{i})  x{i + 1} = Neg(part{i})"""
        for i, (start, end) in enumerate(bounds)
    ]
    run = compile_model(parse(f"(float[N] x0) => (float[M] x25) {{ {' '.join(nodes)} }}"))
    for length in [0, 9, 21, 40, 100]:
        x = expected = np.arange(length, dtype=np.float32)
        for start, end in bounds:
            expected = -expected[start:end]
        assert_same(run(x), [expected])


# The window's result has the length (N - 10) / 5 + 1, which the model also computes itself.
AFTER_A_STRIDED_WINDOW = """(float[1,2,N] x) => (float[1,2,L] y)
    <int64[1] one = {1}, int64[1] five = {5}, int64[1] ten = {10}, int64[1] minus_one = {-1}> {
    pooled = MaxPool <kernel_shape = [10], strides = [5]> (x)
    shape = Shape(pooled)  n = Shape <start = 2> (x)
    rest = Sub(n, ten)  steps = Div(rest, five)  length = Add(steps, one)"""


@pytest.mark.parametrize(
    "nodes",
    [
        "flat = Reshape(pooled, minus_one)  y = Reshape(flat, shape)",
        "other = ConstantOfShape(length)  y = Add(pooled, other)",
        "keeps = Equal(shape, minus_one)  to = Where(keeps, one, shape)  y = Expand(pooled, to)",
    ],
)
def test_a_length_that_a_window_has_checked_leaves_no_choices_in_shapes(nodes):
    model = parse(f"{AFTER_A_STRIDED_WINDOW} {nodes} }}")
    executable = tvm.compile(from_onnx(model), "llvm")
    assert not re.search(r"T\.(Select|Div)", executable.mod.inspect_source("graph"))
    run = tvm.relax.VirtualMachine(executable, tvm.cpu())["main"]
    for length in [10, 14, 15, 41]:
        x = np.random.default_rng(length).standard_normal((1, 2, length), np.float32)
        assert_same([run(x).numpy()], run_onnxruntime(model, x))
    with pytest.raises(tvm.error.InvalidInputError, match="the window spans 10"):
        run(np.zeros((1, 2, 9), np.float32))


def test_a_size_that_the_checks_leave_negative_is_still_truncated_or_inferred():
    model = parse(
        AFTER_A_STRIDED_WINDOW
        + """less = Sub(rest, ten)  part = Div(less, five)  sizes = Min(part, minus_one)
        flat = Reshape(pooled, sizes)  y = Slice(flat, part, ten) }"""
    )
    model.graph.output[0].ClearField("type")
    run = compile_model(model)
    for length in [11, 15, 16, 31]:
        x = np.random.default_rng(length).standard_normal((1, 2, length), np.float32)
        assert_same(run(x), run_onnxruntime(model, x))
