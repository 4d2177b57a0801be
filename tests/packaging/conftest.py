"""These tests build and install the project as its users do. The Makefile runs them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def _run(*command, succeeds=True, **options):
    hidden = ("PYTHONPATH", "TVM_LIBRARY_PATH", "LD_LIBRARY_PATH")
    result = subprocess.run(
        [str(word) for word in command],
        env={name: value for name, value in os.environ.items() if name not in hidden},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )
    assert (result.returncode == 0) == succeeds, result.stdout
    return " ".join(result.stdout.split())


@pytest.fixture(scope="session")
def run():
    """Runs a command that must succeed, or must not, and returns its output on one line."""
    return _run


@pytest.fixture
def checkout(tmp_path):
    """A new repository with the working tree's files, and nothing built or configured."""
    copy = tmp_path / "checkout"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, copy / name)
    _run("git", "init", cwd=copy)
    _run("git", "add", ".", cwd=copy)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    _run("git", *identity, "commit", "--no-gpg-sign", "-m", "Test", cwd=copy)
    return copy


@pytest.fixture(scope="session")
def run_consumer(tmp_path_factory):
    """Builds and runs the application in consumer/ with these CMake options."""

    def build_and_run(*options, program="uses_runtime"):
        build = tmp_path_factory.mktemp("consumer")
        _run("cmake", "-S", Path(__file__).parent / "consumer", "-B", build, "-GNinja", *options)
        _run("cmake", "--build", build, "--target", program)
        return _run(build / program).split()

    return build_and_run
