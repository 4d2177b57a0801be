"""tvmc check and tvmc verify."""

import numpy as np
import onnx
import onnx.parser
import pytest

from tvm.driver.tvmc import _comparison
from tvm.driver.tvmc.main import main
from tvm.relax.frontend.onnx._operators import CONVERTERS

CHAIN = """(float[n, 4] x) => (float[n, 4] y) {
    a = Exp(x)  b = Neg(a)  c = Abs(x)  d = Relu(c)  e = Add(b, d)  y = Sigmoid(e)
}"""


@pytest.fixture
def tvmc(tmp_path, capsys):
    """Runs a command on a graph, and gives the exit code and the output on one line."""

    def run(command, graph, *arguments):
        header = '<ir_version: 10, opset_import: ["" : 21, "other" : 1]>'
        onnx.save(onnx.parser.parse_model(f"{header} model {graph}"), tmp_path / "model.onnx")
        code = main([command, str(tmp_path / "model.onnx"), *arguments])
        return code, " ".join(capsys.readouterr().out.split())

    return run


def test_check_describes_a_good_model(tvmc):
    expected = "Inputs x: float32[n, 4] Outputs y: float32[n, 4] Blockers none"
    assert tvmc("check", CHAIN) == (0, expected)
    assert "y: float32[7, 4]" in tvmc("check", CHAIN, "--input-shapes", "x:[7,4]")[1]


def test_check_lists_every_blocker(tvmc):
    code, output = tvmc(
        "check",
        """(float[2, 4] x) => (float[2, 4] y, float[2, 4] z) {
            a = Relu <surprise = 1> (x)
            y = Softmax <axis = 5> (a)
            b = other.Mystery(x)
            c = Neg(b)
            z = other.Riddle(c)
        }""",
    )
    assert code == 1
    for part in ("surprise", "axis 5", 'other.Mystery: "b"', 'other.Riddle: "z"', "Unchecked 1"):
        assert part in output


def test_check_goes_on_past_refused_inputs_and_initializers(tvmc):
    graph = """(string[n] text, float[] shapeless, float[n, 4] x) => (float[n, 4] y, float[] z)
    <string[1] word = {"a"}> {
        y = Softmax <axis = 5> (x)  z = Neg(shapeless)  copy = Identity(word)
    }"""
    code, output = tvmc("check", graph, "--input-shapes", "text:[2] x:[2,4]")
    assert code == 1
    for part in ("x: float32[2, 4]", "declares no shape", "axis 5", "Unchecked 2"):
        assert part in output
    assert output.count("STRING") == 2


@pytest.mark.parametrize("has_onnxruntime", [True, False])
def test_verify_accepts_a_right_model(tvmc, monkeypatch, has_onnxruntime):
    monkeypatch.setattr(_comparison, "find_spec", lambda _: has_onnxruntime)
    code, output = tvmc("verify", CHAIN)
    assert code == 0
    assert ("ONNX Runtime" if has_onnxruntime else "onnx.reference") in output


@pytest.mark.parametrize(("operator", "node"), [("Exp", "a"), ("Abs", "c"), ("Sigmoid", "y")])
def test_verify_names_the_first_wrong_node(tvmc, monkeypatch, operator, node):
    monkeypatch.setitem(CONVERTERS, operator, lambda node: node.emit("tanh", node.input(0)))
    code, output = tvmc("verify", CHAIN, "--input-shapes", "x:[8,4]")
    assert code == 1
    assert f'First to differ {operator} "{node}"' in output


@pytest.mark.parametrize(
    ("ours", "theirs", "differs"),
    [
        ([1.0, np.nan, np.inf], [1.00001, np.nan, np.inf], False),
        ([1.0, np.nan], [1.0, 1.0], True),
        ([np.inf], [-np.inf], True),
        ([1e-3], [0.0], True),
        ([1.0], [1.0, 1.0], True),
        ([], [], False),
    ],
)
def test_what_counts_as_a_difference(ours, theirs, differs):
    found = _comparison.difference("y", np.float32(ours), np.float32(theirs), None)
    assert found.is_too_large == differs


@pytest.mark.parametrize("has_onnxruntime", [True, False])
def test_verify_finds_external_data_through_a_caches_links(tmp_path, monkeypatch, has_onnxruntime):
    monkeypatch.setattr(_comparison, "find_spec", lambda _: has_onnxruntime)
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 21]>
        model (float[2, 3] x) => (float[2, 3] y) { y = Add(x, w) }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([1, 2, 3]), "w"))
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshot"
    blobs.mkdir()
    snapshot.mkdir()
    onnx.save(model, blobs / "a", save_as_external_data=True, location="w", size_threshold=0)
    (snapshot / "model.onnx").symlink_to(blobs / "a")
    (snapshot / "w").symlink_to((blobs / "w").rename(blobs / "b"))
    assert main(["verify", str(snapshot / "model.onnx")]) == 0


def test_verify_names_a_wrong_node_inside_a_function(tvmc, monkeypatch):
    monkeypatch.setitem(CONVERTERS, "Exp", lambda node: node.emit("tanh", node.input(0)))
    code, output = tvmc(
        "verify",
        """(float[4] x) => (float[4] y) { y = other.f(x) }
        <domain: "other", opset_import: ["" : 21]>
        f (x) => (y) { a = Neg(x)  b = Exp(a)  y = Abs(b) }""",
    )
    assert code == 1
    assert "First to differ Exp" in output


@pytest.mark.parametrize(("steps", "expected_code"), [(1, 0), (40, 1)])
def test_verify_allows_a_quantized_model_only_its_roundings(
    tvmc, monkeypatch, steps, expected_code
):
    run_reference = _comparison.Comparison._run_reference

    def with_a_code_moved(self, names, inputs):
        values = dict(zip(names, run_reference(self, names, inputs), strict=True))
        for name, step in {"q": np.uint8(steps), "y": steps / 128}.items():
            if name in values:
                values[name].flat[values[name].argmin()] += step
        return list(values.values())

    monkeypatch.setattr(_comparison.Comparison, "_run_reference", with_a_code_moved)
    graph = """(float[64] x) => (float[64] y) <float scale = {0.0078125}, uint8 zero = {128}> {
        t = Tanh(x)  q = QuantizeLinear(t, scale, zero)  y = DequantizeLinear(q, scale, zero)
    }"""
    code, output = tvmc("verify", graph)
    assert code == expected_code
    assert ("First to differ QuantizeLinear" in output) == bool(code)
    assert tvmc("verify", graph, "--tolerance", "1e-4")[0] == 1


SATURATING = {
    "given": "y = MatMulInteger(a, b)",
    "constant": "w = Constant <value = int8[2, 1] {127, 127}> ()  y = MatMulInteger(a, w, za, zb)",
    "computed": """f = Cast <to = 1> (a)  q, s, z = DynamicQuantizeLinear(f)
        y = MatMulInteger(q, b, z)""",
    "signed": "y = MatMulInteger(b, b, zb)",
    "requantized": "q = QLinearMatMul(a, one, za, b, one, zb, step, za)  y = Cast <to = 6> (q)",
    "in a branch": """y = If(yes) <
        then_branch = t () => (int32[2, 2] p) { p = MatMulInteger(a, b) },
        else_branch = e () => (int32[2, 2] q) { q = MatMulInteger(b, b) }>""",
}


@pytest.mark.parametrize("nodes", SATURATING.values(), ids=SATURATING.keys())
def test_verify_is_not_misled_by_a_reference_that_saturates(tvmc, tmp_path, nodes):
    graph = f"""(uint8[2, 2] a, int8[2, 2] b) => (int32[2, n] y)
        <uint8 za = {{1}}, int8 zb = {{-3}}, float one = {{1}}, float step = {{512}},
         bool yes = {{1}}> {{ {nodes} }}"""
    np.savez(tmp_path / "x.npz", a=np.full((2, 2), 255, "uint8"), b=np.full((2, 2), 127, "int8"))
    code, output = tvmc("verify", graph, "-i", str(tmp_path / "x.npz"))
    assert code == 0, output


def test_verify_says_that_it_takes_only_onnx(tmp_path, capsys):
    assert main(["verify", str(tmp_path / "model.pt2")]) == 1
    assert "only ONNX" in capsys.readouterr().err
