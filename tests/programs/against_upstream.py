"""Compares libtvm with the apache-tvm release, whose Python is APACHE_TVM_PYTHON.

`make test-upstream` runs its tests, and then runs it as a script, which times a matmul on both.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import programs
import pytest

import tvm
from tvm import te, tir

sys.path.append(str(Path(__file__).parents[1] / "python/runtime"))
from staged_kernel import compile_staged_kernel


def upstream(call, folder):
    """Makes a call of programs.py there, and gives what it returns as text."""
    code = (
        f"import pathlib, sys, tvm, tvm_ffi; sys.path.append({str(programs.HERE)!r}); "
        f"assert tvm.__version__.startswith('0.27'); import programs; folder = pathlib.Path(); "
        f"print(programs.{call})"
    )
    return their_python(["-c", code], folder)


def their_python(arguments, folder):
    """The last line that it prints."""
    python = Path(os.environ["APACHE_TVM_PYTHON"]).absolute()
    ours = ("PYTHONPATH", "TVM_LIBRARY_PATH", "LD_LIBRARY_PATH")
    environment = {name: value for name, value in os.environ.items() if name not in ours}
    result = subprocess.run(
        [python, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()[-1]


@pytest.fixture(scope="module")
def their_results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("upstream")
    upstream("write_results(folder)", folder)
    return folder


@pytest.mark.parametrize("path", programs.CURRENT, ids=lambda path: path.stem)
def test_equal_results(path, their_results, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ours = programs.results_of(path, "llvm")
    with np.load(their_results / f"{path.stem}.npz") as theirs:
        assert list(theirs) == list(ours)
        for name, result in ours.items():
            assert result.dtype == theirs[name].dtype, name
            programs.assert_same(result, theirs[name], name)


def test_they_read_our_parameter_files(tmp_path):
    programs.write_params(tmp_path)
    upstream("check_params(folder)", tmp_path)


def test_we_read_theirs(tmp_path):
    upstream("write_params(folder)", tmp_path)
    programs.check_params(tmp_path)


def failing_kernels():
    size = te.var("size", "int64")
    huge = te.compute((size,), lambda i: i.astype("float32"))
    k = te.reduce_axis((0, size))
    outputs = {
        "huge": [size, te.compute((1,), lambda _: te.sum(huge[k], axis=k))],
        "packed": [
            te.extern(
                (1,), [], lambda _, outs: tir.call_packed("outside", outs[0]), dtype="float32"
            )
        ],
        "extern": [te.compute((1,), lambda _: tir.call_pure_extern("float32", "cbrtf", 8.0))],
    }
    functions = {name: te.create_prim_func(each) for name, each in outputs.items()}
    return tvm.IRModule({name: f.with_attr("tir.is_scheduled", 1) for name, f in functions.items()})


@pytest.mark.parametrize("target", ["llvm", "c"])
def test_our_kernels_run_in_tvm_ffi_alone(target, tmp_path):
    staged = compile_staged_kernel(target)
    source = staged.mod.inspect_source("c" if target == "c" else "ll")
    assert source.count("tvm_parallel_launch(") > 2 and source.count("tvm_allocate_workspace(") > 2
    staged.export_library(tmp_path / "staged.so")

    a, b, k = te.placeholder((200, 200)), te.placeholder((200, 200)), te.reduce_axis((0, 200))
    product = te.compute(a.shape, lambda i, j: te.sum(a[i, k] * b[k, j], axis=k))
    sines = te.compute(a.shape, lambda i, j: te.sin(product[i, j]))
    tvm.compile(te.create_prim_func([a, b, sines]), target).export_library(tmp_path / "default.so")

    tvm.compile(failing_kernels(), target).export_library(tmp_path / "failing.so")
    assert their_python([programs.HERE / "bare_tvm_ffi.py"], tmp_path) == "passed"


def race_matmuls():
    """They take turns, as the machine's speed drifts."""
    with tempfile.TemporaryDirectory() as folder:
        rounds = [
            (float(upstream("matmul_seconds()", folder)), programs.matmul_seconds())
            for _ in range(5)
        ]
    theirs, ours = np.median(rounds, axis=0) * 1e3
    speed = np.median(np.divide(*zip(*rounds, strict=True)))
    print(f"Scheduled matmul: libtvm {ours:.2f} ms, apache-tvm {theirs:.2f} ms, speed {speed:.2f}")


if __name__ == "__main__":
    race_matmuls()
