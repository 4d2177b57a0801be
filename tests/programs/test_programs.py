"""Each era's programs give NumPy's results."""

import programs
import pytest

import tvm


@pytest.mark.parametrize("target", ["llvm", "opencl"])
@pytest.mark.parametrize("path", programs.ALL, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_program(path, target, tmp_path, monkeypatch):
    if not tvm.testing.device_enabled(target):
        pytest.skip(f"there is no {target} device")
    monkeypatch.chdir(tmp_path)
    programs.results_of(path, target)


def test_parameter_files(tmp_path):
    programs.write_params(tmp_path)
    programs.check_params(tmp_path)
