"""Using libtvm from another CMake project."""

from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"


def test_find_package_after_moving_the_installation(run, run_consumer, tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "installed")
    prefix = (tmp_path / "installed").rename(tmp_path / "moved")
    for program in ("uses_runtime", "uses_compiler"):
        assert "USE_SORT=ON" in run_consumer(f"-DCMAKE_PREFIX_PATH={prefix}", program=program)


def test_add_subdirectory(run_consumer, checkout):
    libinfo = run_consumer(f"-DLIBTVM_CHECKOUT={checkout}", "-DUSE_THREADS=OFF")
    assert {"USE_THREADS=OFF", "USE_GTEST=OFF"} <= set(libinfo)
