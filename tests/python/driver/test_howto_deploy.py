"""apps/howto_deploy and apps/c_deploy, built as their READMEs say."""

import subprocess
import sys
from pathlib import Path

import pytest

from tvm import _runtime

APP = Path(__file__).parents[3] / "apps" / "howto_deploy"
BUILD = Path(_runtime.__file__).parent.parent


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.skipif(not (BUILD / "CMakeCache.txt").exists(), reason="tvm is not in a CMake build")
@pytest.mark.parametrize("example", ["howto_deploy", "c_deploy"])
def test_the_example_runs_with_only_the_installed_runtime(example, tmp_path):
    package, build, model = tmp_path / "package", tmp_path / "build", tmp_path / "model.so"
    run("cmake", "--install", BUILD, "--component", "runtime", "--prefix", package)
    assert {path.name for path in package.rglob("libtvm*.so")} == {"libtvm_runtime.so"}
    run("cmake", "-S", APP.parent / example, "-B", build, f"-DCMAKE_PREFIX_PATH={package}")
    run("cmake", "--build", build)
    run(sys.executable, APP / "export_model.py", model)

    assert run(build / "deploy", model).splitlines() == [
        "point 0: 2.5 0.5 0",
        "point 1: 0.5 1.5 0",
        "point 2: 0 0 2.5",
    ]
    refused = subprocess.run([build / "deploy", APP / "README.md"], capture_output=True, text=True)
    assert refused.returncode == 1
    assert "not a compiled library" in refused.stderr
