"""Compares libtvm with the apache-tvm release, whose Python is APACHE_TVM_PYTHON.

`make test-upstream` runs it.
"""

import os
import subprocess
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


def test_a_scheduled_matmul_is_as_fast(tmp_path):
    """They take turns, as the machine's speed drifts. Equal code differs by a few percent."""
    rounds = [
        (float(upstream("matmul_seconds()", tmp_path)), programs.matmul_seconds()) for _ in range(3)
    ]
    theirs, ours = np.min(rounds, axis=0)
    print(f"libtvm {ours * 1e3:.2f} ms, apache-tvm {theirs * 1e3:.2f} ms")
    assert ours <= 1.05 * theirs
