import subprocess
import sys

import numpy as np
import pytest

import tvm

USERS_TESTS = """
import tvm.testing

size = tvm.testing.parameter(1, 2)

@tvm.testing.fixture
def doubled(size):
    return 2 * size

def test_sizes(size, doubled):
    assert doubled == 2 * size

@tvm.testing.parametrize_targets("llvm", "metal", {"kind": "cuda"})
def test_listed(target, dev):
    assert (target, dev) == ("llvm", tvm.cpu())

@tvm.testing.parametrize_targets
def test_chosen(target):
    assert target in ("llvm -mcpu=native", "c")

@tvm.testing.known_failing_targets("c")
def test_failing(target):
    assert target != "c"

@tvm.testing.requires_llvm
def test_runs():
    pass

@tvm.testing.requires_gpu
def test_skipped():
    assert False

tvm.testing.main() if __name__ == "__main__" else None
"""


def test_a_users_test_file(tmp_path, monkeypatch):
    monkeypatch.setenv("TVM_TEST_TARGETS", "llvm -mcpu=native;c")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (tmp_path / "test_user.py").write_text(USERS_TESTS)
    command = [sys.executable, "test_user.py", "-q"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "7 passed, 3 skipped, 1 xfailed" in result.stdout, result.stdout + result.stderr
    assert tvm.testing.enabled_targets() == [("llvm -mcpu=native", tvm.cpu()), ("c", tvm.cpu())]


def test_assert_allclose():
    tvm.testing.assert_allclose(tvm.runtime.tensor(np.float32([1e-8])), [0])
    for actual, desired in [([1e-6], [0]), ([1, 1], 1), ([[1]], [1])]:
        with pytest.raises(AssertionError):
            tvm.testing.assert_allclose(actual, desired)
