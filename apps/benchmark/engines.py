"""What an engine is, and the two that are in every race: libtvm and ONNX Runtime.

An engine imports its library inside its methods, which run in the engine's own process.
"""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from models import Model
from race import Workload


@dataclass(frozen=True)
class Engine(ABC):
    name: ClassVar[str]

    model: Model
    threads: int
    workspace: Path
    """A folder in which ``compile`` may leave files for ``load``."""

    @classmethod
    def suits(cls, model: Model) -> bool:
        return True

    @property
    def artifact(self) -> Path | None:
        """What ``compile`` leaves for ``load``, if anything."""
        return None

    @abstractmethod
    def import_runtime(self) -> None:
        """Imports what ``load`` needs, so that the load time leaves it out."""

    def import_compiler(self) -> None:
        """Imports what ``compile`` needs, so that the compile time leaves it out."""
        self.import_runtime()

    def compile(self) -> None:
        """Does all the work between the ONNX file and something that can run."""
        self.load()

    @abstractmethod
    def load(self) -> Workload:
        """Returns one whole call on the sample inputs. A fresh process calls this."""


class Libtvm(Engine):
    name = "libtvm"
    target: ClassVar[dict[str, str | bool]] = {"kind": "llvm"}

    @property
    def artifact(self) -> Path:
        return self.workspace / f"{self.model.name}-{self.name}-{self.threads}.so"

    def import_runtime(self) -> None:
        os.environ["TVM_NUM_THREADS"] = str(self.threads)
        import tvm  # noqa: F401

    def import_compiler(self) -> None:
        self.import_runtime()
        import tvm.relax.frontend.onnx  # noqa: F401

    def compile(self) -> None:
        import tvm
        from tvm.relax.frontend.onnx import from_onnx

        module = from_onnx(str(self.model.onnx_file))
        tvm.compile(module, target=self.target).export_library(str(self.artifact))

    def load(self) -> Workload:
        return self.load_with_inputs_of(self.model)

    def load_with_inputs_of(self, model: Model) -> Workload:
        self.import_runtime()
        import tvm

        library = tvm.runtime.load_module(str(self.artifact))
        main = tvm.relax.VirtualMachine(library, tvm.cpu())["main"]
        arguments = list(model.inputs().values())
        return lambda: main(*arguments)


class StrictLibtvm(Libtvm):
    name = "libtvm-strict"
    target: ClassVar = {"kind": "llvm", "strict_math": True}


class OnnxRuntime(Engine):
    name = "onnxruntime"

    @property
    def file(self) -> Path:
        return self.model.onnx_file

    def import_runtime(self) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime  # noqa: F401

    def load(self) -> Workload:
        self.import_runtime()
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.intra_op_num_threads = self.threads
        session = onnxruntime.InferenceSession(
            self.file, options, providers=["CPUExecutionProvider"]
        )
        inputs = self.model.inputs()
        return lambda: session.run(None, inputs)[0]
