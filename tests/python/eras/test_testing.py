import subprocess
import sys

import numpy as np
import pytest

import tvm
from tvm.contrib.download import download, download_testdata

USERS_TESTS = """
import pytest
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

def test_every_target(target, dev):
    assert target in ("llvm -mcpu=native", "c") and dev == tvm.cpu()

@pytest.mark.parametrize("target", ["llvm", "metal"])
def test_own_targets(target, dev):
    assert target == "llvm"

class TestRows:
    dtype = tvm.testing.parameter("int8")
    side, area = tvm.testing.parameters((2, 4), (3, 9))

    def test_rows(self, dtype, side, area):
        assert (dtype, area) == ("int8", side * side)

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
    assert "12 passed, 4 skipped, 1 xfailed" in result.stdout, result.stdout + result.stderr
    assert tvm.testing.enabled_targets() == [("llvm -mcpu=native", tvm.cpu()), ("c", tvm.cpu())]


def test_what_can_run_here(monkeypatch):
    monkeypatch.setenv("TVM_TEST_TARGETS", "llvm")
    env = tvm.testing.env
    assert env.has_llvm() and not (env.has_gpu() or env.has_cuda_compute(1))
    assert env.build_flag_enabled("USE_CUDA") == tvm.runtime.enabled("cuda")
    assert tvm.testing.skip_if_32bit(len) is tvm.testing.skip_if_32bit(reason="large")(len) is len


def test_assert_allclose():
    tvm.testing.assert_allclose(tvm.runtime.tensor(np.float32([1e-8])), [0])
    for actual, desired in [([1e-6], [0]), ([1, 1], 1), ([[1]], [1])]:
        with pytest.raises(AssertionError):
            tvm.testing.assert_allclose(actual, desired)


def test_download_keeps_what_it_has_and_leaves_no_part(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_DATA_ROOT_PATH", str(tmp_path / "root"))
    source, copy = tmp_path / "source", tmp_path / "root" / "data" / "copy"
    source.write_text("first")
    assert download_testdata(source.as_uri(), "copy", module="data") == str(copy)
    source.write_text("second")
    download(source.as_uri(), copy)
    assert copy.read_text() == "first"
    download(source.as_uri(), copy, overwrite=True)
    source.unlink()
    with pytest.raises(tvm.error.InvalidInputError, match="cannot download .*No such file"):
        download(source.as_uri(), copy, overwrite=True)
    assert [each.read_text() for each in copy.parent.iterdir()] == ["second"]


def test_what_a_compute_capability_has():
    from tvm.contrib import nvcc

    questions = [nvcc.have_fp16, nvcc.have_int8, nvcc.have_tensorcore, nvcc.have_bf16]
    for count, version in enumerate(["5.2", "6.0", "6.1", "7.5", "10.0"]):
        assert [ask(version) for ask in questions] == [True] * count + [False] * (4 - count)
