"""Compares libtvm with the apache-tvm release, whose Python is APACHE_TVM_PYTHON.

`make test-upstream` runs its tests, and then runs it as a script, which times a matmul on both.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import programs
import pytest


def upstream(call, folder):
    """Makes a call of programs.py there, and gives what it returns as text."""
    code = (
        f"import pathlib, sys, tvm, tvm_ffi; sys.path.append({str(programs.HERE)!r}); "
        f"assert tvm.__version__.startswith('0.27'); import programs; folder = pathlib.Path(); "
        f"print(programs.{call})"
    )
    python = Path(os.environ["APACHE_TVM_PYTHON"]).absolute()
    ours = ("PYTHONPATH", "TVM_LIBRARY_PATH", "LD_LIBRARY_PATH")
    environment = {name: value for name, value in os.environ.items() if name not in ours}
    result = subprocess.run(
        [python, "-c", code], cwd=folder, env=environment, capture_output=True, text=True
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
