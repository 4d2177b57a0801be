"""Operators that users define with te."""

import re

import numpy as np
import onnx
import pytest
from onnx_harness import assert_same, compile_model, model_of, parse
from user_definitions import CASES, DEFINITIONS, floats

import tvm
from tvm import te
from tvm._session import session
from tvm.driver.tvmc.main import main as tvmc
from tvm.error import InvalidInputError, TVMError
from tvm.relax.frontend import register_operator
from tvm.relax.frontend.onnx import from_onnx

pytestmark = pytest.mark.usefixtures("no_registered_operators")


def one_node(node="y = test.Op(x)", shape="4"):
    return parse(f"(float[{shape}] x) => (float[?] y) {{ {node} }}")


def scaled_by(factor):
    return lambda x: te.compute(x.shape, lambda *i: x[i] * factor)


@pytest.mark.parametrize("symbolic", [False, True])
def test_definitions(symbolic, target):
    for name, definition in DEFINITIONS.items():
        register_operator(name, definition)
    run = compile_model(model_of(CASES, 21, symbolic), target)
    outputs = run(*[array for case in CASES for array in case.inputs()])
    assert_same(outputs, [y for case in CASES for y in case.expected(21)])


def test_definitions_fuse_and_get_the_default_kernels():
    register_operator("test.Product", DEFINITIONS["test.half_product"])
    register_operator("test.Softmax", DEFINITIONS["test.softmax"])
    register_operator("test.Double", scaled_by(2.0))
    model = parse("""(float[m, k] a, float[k, n] b) => (float[m, n] y) {
        p = test.Product(a, b)  d = test.Double(p)  r = Relu(d)
        s = test.Softmax(r)  y = Neg(s) }""")
    graph = tvm.compile(from_onnx(model), "llvm").mod.inspect_source("graph")
    kernels = [name for name in re.findall(r'name="(\w+)"', graph) if not name.startswith("pack")]
    assert kernels == ["gemm_te_relu", "rows_te_negative"]


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        (lambda x: te.compute((1,), lambda i: x[5]), "index 5 is out of range"),
        (lambda x: te.compute((3,), lambda i: x[i * 2] + 1), "index 4 is out of range"),
        (lambda x: te.compute((x.shape[0] - 5,), lambda i: x[i] + 1), "would have the size -1"),
    ],
)
def test_what_only_a_call_can_show_fails_the_call(definition, message):
    register_operator("test.Op", definition)
    with pytest.raises(InvalidInputError, match=f'Op "y".*{message}'):
        compile_model(one_node(shape="n"))(floats(4))


def newton(x):
    def element(i):
        root = x[i]
        for _ in range(40):
            root = (root + x[i] / root) / 2
        return root

    return te.compute(x.shape, element, name="root")


STRAY = te.placeholder((4,), name="stray")
AXIS = te.reduce_axis((0, 4), name="k")


@pytest.mark.parametrize(
    ("node", "definition", "message"),
    [
        ("y = test.Op(x)", lambda x, w: x, r"<lambda>\(x, w\): missing a required argument: 'w'"),
        ("y = test.Op <alpha = 1> (x)", lambda x: x, "unexpected keyword argument 'alpha'"),
        ("y, z = test.Op(x)", lambda x: x, "it has 2 outputs, but its definition gives 1"),
        ("y = test.Op(x)", lambda x: None, "must return the result of te.compute.* None"),
        ("y = test.Op(x)", lambda x: x[0] + 1, "must return the result of te.compute"),
        ("y = test.Op(x)", lambda x: x.shape[1], r"test_user_operators.py:\d+\): IndexError"),
        (
            "y = test.Op(x)",
            lambda x: x[0, 0, 0],
            r"test_user_operators.py:\d+\): .*needs 1 indices",
        ),
        ("y = test.Op(x)", lambda x: te.compute((4,), lambda i: x[i + 1]), r"reaches \[4\]"),
        ("y = test.Op(x)", lambda x: te.compute((4,), lambda i: STRAY[i]), 'placeholder "stray"'),
        ("y = test.Op(x)", lambda x: te.compute((4,), lambda i: x[AXIS]), 'variable "k"'),
        ("y = test.Op(x)", lambda x: te.compute((te.var("n"),), lambda i: x[0]), 'variable "n"'),
        ("y = test.Op(x)", newton, '"root" has over 20000 terms'),
        ("y = test.Op <g = g () => () {}> (x)", lambda x, g: x, "cannot take g, a GraphProto"),
    ],
)
def test_a_mistake_names_its_node_and_its_cause(node, definition, message):
    register_operator("test.Op", definition)
    with pytest.raises(TVMError, match=rf'^Op "y" \(opset 21\): .*{message}'):
        from_onnx(one_node(node))


def test_bad_registrations():
    register_operator("test.Op", abs)
    for arguments, message in [
        (("test.Op", abs), "already registered. Pass override=True"),
        ((abs,), "takes a name such as"),
        (("test.Other", 3), "must be a function"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            register_operator(*arguments)


def test_a_definition_replaces_ours_and_the_models_own_but_not_in_a_standard_body():
    register_operator("Neg", scaled_by(3.0))
    register_operator("local.Same", scaled_by(5.0))
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["" : 21, "local" : 1]>
        model (float[1, 2] x) => (float[1, 2] y, float z) <int64[1] label = {1}> {
            a = Neg(x)  b = local.Same(a)  y = local.Twice(b)
            z = NegativeLogLikelihoodLoss(x, label) }
        <domain: "local", opset_import: ["" : 21]> Same (p) => (q) { q = Identity(p) }
        <domain: "local", opset_import: ["" : 21]> Twice (p) => (q) { q = Add(p, p) }""")
    x = floats(1, 2)
    assert_same(compile_model(model)(x), [x * 30, -x[0, 1]])


@pytest.mark.parametrize(
    "node", ["y = test.Op(x)", "c = Constant <value_float = 1.0> () y = test.Op(c)"]
)
def test_a_session_compiles_again_when_a_definition_changes(node, tmp_path, monkeypatch):
    monkeypatch.setenv("TVM_CACHE_DIR", str(tmp_path))
    compiles, original = [], session.compile_with_report
    monkeypatch.setattr(
        session, "compile_with_report", lambda *a: compiles.append(a) or original(*a)
    )
    model, ones = one_node(node).SerializeToString(), np.ones(4, np.float32)
    for factor in np.float32([1, 1 + 2**-23, 1]):
        register_operator("test.Op", scaled_by(factor), override=True)
        assert (tvm.InferenceSession(model).run(None, {"x": ones})[0] == factor).all()
    assert len(compiles) == 2


def test_tvmc_runs_plugins(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    onnx.save(one_node(), "model.onnx")
    (tmp_path / "plugin.py").write_text(
        "import tvm\n"
        "double = lambda x: tvm.te.compute(x.shape, lambda i: x[i] * 2)\n"
        "tvm.relax.frontend.register_operator('test.Op', double, override=True)\n"
    )
    assert tvmc(["check", "model.onnx"]) == 1
    assert tvmc(["check", "model.onnx", "--plugin", "plugin.py"]) == 0
    assert tvmc(["compile", "model.onnx", "--plugin", "plugin.py"]) == 0
    main = tvm.relax.VirtualMachine(tvm.runtime.load_module("module.so"), tvm.cpu())["main"]
    x = floats(4)
    assert_same([main(x).numpy()], [x * 2])
    assert tvmc(["compile", "model.onnx", "--plugin", "absent.py"]) == 1
    assert "the plugin absent.py failed: FileNotFoundError" in capsys.readouterr().err
