"""The demo and the benchmark's harness, on models small enough to need no network."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import tvm
from compare import compare_engines
from matmul import scheduled_matmul
from models import Model
from race import Result, race, relative_error

DEMO = Path(__file__).parents[3] / "apps" / "demo" / "demo.py"


def test_demo_without_a_network_says_so_and_still_ranks(tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    lines = subprocess.check_output([sys.executable, DEMO], env=offline, text=True).splitlines()
    assert lines[0].startswith("Cannot fetch")
    heading = next(index for index, line in enumerate(lines) if line.startswith("Most like"))
    assert lines[heading + 1].endswith("Fusing operators can make a model run faster.")
    assert float(lines[-1].split()[-1].rstrip(".")) < 1e-4


def test_engines_are_compared_on_a_small_model(tmp_path):
    model = Model(tmp_path)
    text = '<ir_version: 8, opset_import: ["": 18]> g (float[9] x) => (float[9] y) { y = Exp(x) }'
    onnx.save(onnx.parser.parse_model(text), model.onnx_file)
    model.save_inputs({"x": np.linspace(-1, 1, 9, dtype=np.float32)})
    figures = compare_engines(model, threads=1, rounds=1)
    assert list(figures) == ["libtvm", "onnxruntime"]
    assert figures["libtvm"].error < 1e-6
    assert figures["onnxruntime"].speed == 1


def test_the_scheduled_matmul_is_right():
    a, b = np.random.default_rng(0).standard_normal((2, 48, 48), np.float32)
    c = np.full_like(a, np.nan)
    tvm.compile(scheduled_matmul(48), target="llvm")(a, b, c)
    assert relative_error(c, a @ b) < 1e-5


def test_speed_is_the_median_of_the_rounds_ratios():
    ours = Result(np.ones(1), [1.0, 2.0, 10.0], peak_bytes=0)
    theirs = Result(np.ones(1), [3.0, 1.0, 20.0], peak_bytes=0)
    assert ours.speed_over(theirs) == 2.0


def test_a_contestant_that_dies_is_reported():
    with pytest.raises(RuntimeError, match="ended before it answered"):
        race([sys.exit], rounds=1)
