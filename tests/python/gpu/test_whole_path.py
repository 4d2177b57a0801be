"""Mixed precision, tvmc and InferenceSession on each GPU."""

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx_harness import compile_module, run_onnxruntime
from test_models import convolutional_network, transformer, weight

import tvm
from tvm.driver.tvmc.main import main
from tvm.relax.frontend.onnx import from_onnx
from tvm.relax.transform import ToMixedPrecision

#: Ten times the unit roundoff: each network rounds about that many operands, one after another.
BOUNDS = {"float16": 10 * 2**-11, "bfloat16": 10 * 2**-8}


def assert_within(bound, actual, expected):
    assert actual.dtype == expected.dtype
    assert np.abs(actual - expected).max() <= bound * np.abs(expected).max()


@pytest.mark.parametrize("dtype", ["float16", pytest.param("bfloat16", marks=pytest.mark.large)])
def test_a_transformer_in_mixed_precision(dtype, gpu):
    model = transformer("1,48")
    inputs = np.arange(48)[None], np.where(np.arange(48) < 40, 0, -3e38).astype("float32")[None]
    run = compile_module(ToMixedPrecision(dtype=dtype)(from_onnx(model)), gpu.kind)
    assert_within(BOUNDS[dtype], run(*inputs)[0], run_onnxruntime(model, *inputs)[0])


def test_tvmc_compiles_and_runs_in_mixed_precision(gpu, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model, x = convolutional_network("1,3,20,20"), weight(1, 3, 20, 20)
    onnx.save(model, "model.onnx")
    np.savez("x.npz", x=x)
    assert main(f"compile model.onnx --target {gpu.kind} --mixed-precision".split()) == 0
    assert f"GPU {gpu.kind}" in " ".join(capsys.readouterr().out.split())
    assert main(f"run module.so --device {gpu.kind} -i x.npz -o y.npz --repeat 2".split()) == 0
    assert_within(BOUNDS["float16"], np.load("y.npz")["y"], run_onnxruntime(model, x)[0])
    assert main(["run", "module.so"]) == 1
    assert gpu.kind in capsys.readouterr().err


def test_inference_session(gpu, tmp_path, monkeypatch):
    monkeypatch.setenv("TVM_CACHE_DIR", str(tmp_path))
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["" : 21]> m (float[n] x) => (float[n] y) { y = Neg(x) }'
    )
    (y,) = tvm.InferenceSession(model, target=gpu.kind).run(None, {"x": [1, -2]})
    assert y.tolist() == [-1, 2]
