"""Models that are large in some way give right answers. The benchmark shows time and memory."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest

import tvm
from large_graphs import GRAPHS, write_heavy_model
from race import relative_error
from scaling import measure_compile
from tvm.driver.tvmc.main import main as tvmc
from tvm.relax.frontend.onnx import from_onnx


def compiled(model):
    return tvm.relax.VirtualMachine(tvm.compile(from_onnx(model), "llvm"), tvm.cpu())["main"]


def assert_agrees(model, **symbols):
    """With ONNX Runtime, at each of the sizes that are given for the symbolic dimensions."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    main, random = compiled(model), np.random.default_rng(0)
    for sizes in zip(*symbols.values(), strict=True):
        named = dict(zip(symbols, sizes, strict=True))
        inputs = {
            x.name: random.standard_normal([named.get(size, size) for size in x.shape], "float32")
            for x in session.get_inputs()
        }
        assert relative_error(main(**inputs).numpy(), session.run(None, inputs)[0]) < 1e-4


@pytest.mark.parametrize("nodes", [200, pytest.param(2000, marks=pytest.mark.large)])
@pytest.mark.parametrize("name", GRAPHS)
def test_the_benchmarks_graphs(name, nodes):
    assert_agrees(GRAPHS[name](nodes), batch=(1, 3), length=(7, 2))


def parse(inputs, constants, nodes):
    header = '<ir_version: 10, opset_import: ["" : 18]>'
    return onnx.parser.parse_model(f"{header} g ({inputs}) => (y) <{constants}> {{ {nodes} }}")


def repeated(step, count):
    """From v0 to the last value, where each step leads from {a} to {b}."""
    return " ".join(step.format(a=f"v{i}", b=f"v{i + 1}") for i in range(count))


def test_a_chain_of_choices_between_sizes():
    step = """{b}_c = Less({a}, bound)  {b}_t = Add({a}, up)  {b}_f = Sub({a}, down)
        {b} = Where({b}_c, {b}_t, {b}_f)"""
    constants = "int64[1] bound = {20}, int64[1] up = {3}, int64[1] down = {7}"
    nodes = f"v0 = Shape(x)  {repeated(step, 40)}  y = Tile(x, v40)"
    assert_agrees(parse("float[n] x", constants, nodes), n=(1, 9, 400))


def test_a_chain_of_slices_of_a_symbolic_length():
    nodes = repeated("{b} = Slice({a}, first, last)", 50) + " y = Relu(v50)"
    constants = "int64[1] first = {1}, int64[1] last = {-1}"
    assert_agrees(parse("float[n, 8] v0", constants, nodes), n=(101, 130))


def test_a_chain_of_reflections():
    nodes = repeated('{b} = Pad <mode = "reflect"> ({a}, pads)', 40) + " y = Neg(v40)"
    assert_agrees(parse("float[n, 50] v0", "int64[4] pads = {0, 1, 0, 2}", nodes), n=(2,))


@pytest.mark.parametrize(("operator", "count"), [("Sum", 30), ("Concat <axis = 0>", 70)])
def test_many_inputs_of_unrelated_lengths(operator, count):
    inputs = ", ".join(f"float[n{i}, 4] x{i}" for i in range(count))
    nodes = f"y = {operator}({', '.join(f'x{i}' for i in range(count))})"
    sizes = {f"n{i}": (1 + 2 * (i % 3 == 1), 1 + (i == count - 2)) for i in range(count)}
    assert_agrees(parse(inputs, "float unused = {0}", nodes), **sizes)


def test_many_live_values_of_symbolic_size():
    count = 300
    nodes = repeated("{b} = Softmax({a})", count)
    nodes += f" y = Concat <axis = 1> ({', '.join(f'v{i}' for i in range(count + 1))})"
    assert_agrees(parse("float[n, 3] v0", "float unused = {0}", nodes), n=(2, 40, 40, 1))


def product_with_weights(path, x, matrices):
    """What the heavy model computes."""
    width = x.shape[1]
    weights = np.memmap(path.with_suffix(".data"), "float32", "r", shape=(matrices, width, width))
    for number, weight in enumerate(weights):
        x = x @ (weight.T if number % 2 else weight)
    return x


def resident_bytes_of(path):
    mappings = Path("/proc/self/smaps").read_text().split(str(path))[1:]
    assert mappings
    return sum(int(each.partition("Rss:")[2].split()[0]) << 10 for each in mappings)


def test_a_compile_gives_back_the_weights_pages_and_the_next_reads_them_again(tmp_path):
    path, x = tmp_path / "model.onnx", np.ones((1, 1000), "float32")
    weight_bytes = write_heavy_model(path, matrices=4, width=1000)
    expected, mod = product_with_weights(path, x, 4), from_onnx(path)
    for _ in range(2):
        main = tvm.relax.VirtualMachine(tvm.compile(mod, "llvm"), tvm.cpu())["main"]
        assert resident_bytes_of(path.with_suffix(".data")) < weight_bytes / 2
        assert relative_error(main(x).numpy(), expected) < 1e-4


@pytest.fixture
def emptied_folder(tmp_path):
    """pytest would keep it for several runs."""
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.mark.large
def test_a_model_of_over_two_gigabytes(emptied_folder, monkeypatch):
    path, matrices, width = emptied_folder / "model.onnx", 9, 8192
    assert write_heavy_model(path, matrices, width) > 2**31
    x = np.random.default_rng(0).standard_normal((1, width), "float32")
    expected = product_with_weights(path, x, matrices)

    assert tvmc(["check", str(path)]) == 0
    assert tvmc(["verify", str(path)]) == 0

    measure_compile(path)
    library = tvm.runtime.load_module(path.with_suffix(".so"))
    y = tvm.relax.VirtualMachine(library, tvm.cpu())["main"](x).numpy()
    assert relative_error(y, expected) < 1e-4

    monkeypatch.setenv("TVM_CACHE_DIR", str(emptied_folder))
    (y,) = tvm.InferenceSession(path).run(None, {"x": x})
    assert relative_error(y, expected) < 1e-4
