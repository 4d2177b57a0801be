"""Runs libraries for AArch64 under qemu, on a runtime that is cross-built in build-aarch64."""

import fcntl
import os
import subprocess
import tempfile
from pathlib import Path

import tvm
from tvm.relax.frontend.onnx import from_onnx

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build-aarch64"
PROGRAMS = ["aarch64-linux-gnu-g++", "qemu-aarch64"]
SYSTEM_LIBRARIES = "/usr/aarch64-linux-gnu"


class EmulatedRunError(Exception):
    """Holds what the emulated process said."""


def build_runner():
    """Takes about a minute of CPU at first, and then only what has changed."""
    BUILD.mkdir(exist_ok=True)
    with open(BUILD / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (BUILD / "build.ninja").exists():
            toolchain = ROOT / "cmake" / "aarch64-linux-gnu.cmake"
            project = ["-S", Path(__file__).parent, "-B", BUILD, "-G", "Ninja"]
            subprocess.run(["cmake", *project, "--toolchain", toolchain], check=True)
        subprocess.run(["cmake", "--build", BUILD, "--parallel", str(os.cpu_count())], check=True)


class EmulatedArm:
    """`cpu` is a name that both we and qemu know, so an instruction that it lacks is a fault:
    cortex-a53 and cortex-a72 have only NEON, and cortex-a76 and neoverse-n1 have `sdot` too."""

    def __init__(self, folder):
        self._folder = folder

    def compile_model(self, model, cpu="neoverse-n1", **options):
        """As in onnx_harness, a function from arrays to a list of arrays."""
        library = Path(tempfile.mkdtemp(dir=self._folder)) / "model.so"
        target = f"llvm -mtriple=aarch64-linux-gnu -mcpu={cpu}"
        tvm.compile(from_onnx(model, **options), target).export_library(str(library))
        return lambda *arrays: self.run(library, *arrays, cpu=cpu)

    def run(self, library, *arrays, cpu="neoverse-n1"):
        inputs, outputs = str(self._folder / "inputs"), str(self._folder / "outputs")
        tvm.runtime.save_param_dict_to_file({str(i): x for i, x in enumerate(arrays)}, inputs)
        emulator = ["qemu-aarch64", "-cpu", cpu, "-L", SYSTEM_LIBRARIES]
        command = [*emulator, BUILD / "run_model", library, inputs, outputs]
        process = subprocess.run(command, capture_output=True, text=True)
        if process.returncode != 0:
            raise EmulatedRunError(f"status {process.returncode}: {process.stderr}")
        return [y.numpy() for y in tvm.runtime.load_param_dict_from_file(outputs).values()]
