"""Models past a stated limit are refused, and constants too large to fold stay operators."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import helper
from onnx_harness import assert_same, compile_model, parse, run_reference

import tvm
from tvm.driver._compile import compile_with_report
from tvm.error import DeviceError, InvalidInputError
from tvm.relax.frontend.onnx import from_onnx


def ones(count):
    return ", ".join(["1"] * count)


def test_the_greatest_rank_works():
    model = parse(f"(float[2, {ones(62)}, 3] x) => (y) {{ t = Transpose(x)  y = Softmax(t) }}")
    x = np.arange(6, dtype="float32").reshape(2, *[1] * 62, 3)
    assert_same(compile_model(model)(x), run_reference(model, x))


def test_the_greatest_rank_works_for_a_shape_that_a_call_gives():
    run = compile_model(parse("(float[n] x, int64[64] shape) => (y) { y = Reshape(x, shape) }"))
    x = np.arange(6, dtype="float32")
    for shape in ([2, *[1] * 62, -1], [1, 3, 2, *[1] * 61]):
        assert_same(run(x, np.array(shape)), [x.reshape(shape)])


@pytest.mark.parametrize(
    ("graph", "culprit"),
    [
        (f"(float[{ones(65)}] x) => (y) {{ y = Relu(x) }}", 'the input "x"'),
        (f"() => (y) <float[{ones(65)}] w = {{1}}> {{ y = Relu(w) }}", 'the tensor "w"'),
        (f"(float[{ones(64)}] x) => (y) <int64[1] a = {{0}}> {{ y = Unsqueeze(x, a) }}", "Unsq"),
        (f"(float[{ones(40)}] x, int64[{ones(40)}] i) => (y) {{ y = Gather(x, i) }}", "Gather"),
        ("(float[n] x, int64[4000] shape) => (y) { y = Reshape(x, shape) }", "Reshape"),
        ("(float[n] x, int64[4000] shape) => (y) { y = Expand(x, shape) }", "Expand"),
        ("(int64[4000] shape) => (y) { y = ConstantOfShape(shape) }", "ConstantOfShape"),
        ("(float[n] x, int64[4000] axes) => (y) { y = Unsqueeze(x, axes) }", "Unsqueeze"),
    ],
    ids=[
        "input",
        "initializer",
        "unsqueeze",
        "gather",
        "reshape",
        "expand",
        "fill",
        "run-time axes",
    ],
)
def test_a_greater_rank_is_refused(graph, culprit):
    with pytest.raises(InvalidInputError, match=f"{culprit}.*rank .* too large: the limit is 64"):
        from_onnx(parse(graph))


@pytest.mark.parametrize(
    "graph",
    [
        f"(float[{2**40 + 1}] x) => (y) {{ y = Relu(x) }}",
        f"(float[{2**28}, {2**28}] x) => (x) {{ }}",
        f"(float[{2**28}, 1] a, float[{2**28}] b) => (y) {{ y = Add(a, b) }}",
        f"() => (y) <int64[2] s = {{{2**40}, {2**40}}}> {{ y = ConstantOfShape(s) }}",
        f"() => (y) <int64[1] s = {{{2**62}}}> {{ y = ConstantOfShape(s) }}",
        f"(float[2] x) => (y) <int64[1] r = {{{2**40}}}> {{ y = Tile(x, r) }}",
        f"() => (y) <int64 one = {{1}}, int64 end = {{{2**62}}}> {{ y = Range(one, end, one) }}",
    ],
)
def test_a_huge_shape_is_refused(graph):
    with pytest.raises(InvalidInputError, match=r"2\^40"):
        from_onnx(parse(graph))


def test_a_tensor_that_no_memory_can_hold_is_refused():
    model = parse(f"(float[{2**24}, 1] a, float[{2**24}] b) => (y) {{ y = Add(a, b) }}")
    with pytest.raises(InvalidInputError, match=rf"takes {2**50} bytes.*the limit is 2\^48"):
        compile_model(model)


def test_a_call_that_needs_a_huge_tensor_fails_and_the_next_works():
    run = compile_model(parse("(int64[2] shape) => (y) { y = ConstantOfShape(shape) }"))
    with pytest.raises(InvalidInputError, match="no memory can hold"):
        run(np.array([2**30, 2**30]))
    with pytest.raises(DeviceError, match="memory"):
        run(np.array([2**23, 2**23]))
    assert_same(run(np.array([1, 2])), [np.zeros((1, 2), "float32")])


def nested_ifs(depth):
    """Negates x if c holds. The nodes are made in place, since protobuf copies by parsing."""
    model = parse("(bool c, float[2] x) => (y0) { }")
    graph = model.graph
    for level in range(depth):
        node = graph.node.add(op_type="If", input=["c"], output=[f"y{level}"])
        graph, other = (
            node.attribute.add(name=name, type=onnx.AttributeProto.GRAPH).g
            for name in ("then_branch", "else_branch")
        )
        other.output.add(name="x")
        graph.output.append(helper.make_tensor_value_info(f"y{level + 1}", 1, [2]))
    graph.node.add(op_type="Neg", input=["x"], output=[f"y{depth}"])
    return model


def test_the_deepest_subgraphs_work():
    run, x = compile_model(nested_ifs(30).SerializeToString()), np.float32([1, 2])
    assert_same(run(np.array(True), x) + run(np.array(False), x), [-x, x])


@pytest.mark.parametrize("depth", [31, 40, 1000])
@pytest.mark.parametrize("is_file", [False, True])
def test_deeper_subgraphs_are_refused(depth, is_file):
    model = nested_ifs(depth)
    with pytest.raises(InvalidInputError, match="nested too deeply: the limit is 30"):
        from_onnx(model.SerializeToString() if is_file else model)


@pytest.mark.parametrize("depth", [31, 40])
def test_subgraphs_count_through_functions(depth):
    model = parse("(bool c, float[2] x) => (y) { y = com.microsoft.f0(c, x) }")
    for level in range(depth):
        inner = f"com.microsoft.f{level + 1}(c, x)" if level + 1 < depth else "Neg(x)"
        text = f"""<domain: "com.microsoft", opset_import: ["" : 21, "com.microsoft" : 1]>
            f{level} (c, x) => (y) {{ y = If(c) <
                then_branch = a () => (a) {{ a = {inner} }},
                else_branch = b () => (b) {{ b = Abs(x) }}> }}"""
        model.functions.append(onnx.parser.parse_function(text))
    with pytest.raises(InvalidInputError, match="nested too deeply"):
        from_onnx(model)


def doubling(step, count):
    """A constant of 1, 2, 3 grown by `step`, from "a" to "b", and one element of it."""
    steps = " ".join(step.format(a=f"w{i}", b=f"w{i + 1}") for i in range(count))
    return parse(f"""(int64 i) => (y) <float[3] w0 = {{1, 2, 3}}, int64[1] two = {{2}}>
        {{ {steps}  y = Gather(w{count}, i) }}""")


@pytest.mark.parametrize(
    "step",
    ["{b} = Tile({a}, two)", "{b}_ = Abs({a})  {b} = Concat <axis = 0> ({a}, {b}_)"],
    ids=["tile", "concat"],
)
def test_a_constant_that_grows_by_steps_stays_an_operator(step):
    _, report = compile_with_report(from_onnx(doubling(step, 36)), "llvm")
    assert report.constant_bytes < 8 << 20
    run = compile_model(doubling(step, 20))
    assert_same(run(np.array(3 * 2**20 - 2)), [np.float32(2)])


def test_a_huge_constant_stays_an_operator():
    model = parse(f"""(int64[2] i) => (y) <int64[2] s = {{{2**20}, {2**20}}}> {{
        w = ConstantOfShape <value = float[1] {{7}}> (s)  y = GatherND(w, i)
    }}""")
    library, report = compile_with_report(from_onnx(model), "llvm")
    assert report.library_bytes < 1 << 20
    assert tvm.relax.VirtualMachine(library, tvm.cpu())["main"](np.array([5, -1])).numpy() == 7


@pytest.mark.parametrize(("size", "folds"), [(256, True), (2048, False)])
def test_a_constant_that_takes_too_long_stays_an_operator(size, folds):
    model = parse("() => (y) { y = MatMul(w, w) }")
    weight = np.zeros((size, size), "float32")
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
    assert ("= matmul(" not in str(from_onnx(model)["main"])) == folds


def test_a_long_chain_of_constants_needs_no_deep_stack():
    program = """
import threading
from tvm._compiler import GraphBuilder, GraphValue

def make_and_drop():
    builder = GraphBuilder()
    x = GraphValue.constant("w", "float32", [10000], memoryview(bytes(40000)))
    for _ in range(20000):
        (x,) = builder.emit("negative", [x])
    del x
    print("dropped")

threading.stack_size(256 << 10)
threading.Thread(target=make_and_drop).start()
"""
    assert subprocess.check_output([sys.executable, "-c", program]) == b"dropped\n"
