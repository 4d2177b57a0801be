"""The engines that run the models. To add a peer, write a class and list it in ``PEERS``.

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

    @abstractmethod
    def import_library(self) -> None:
        """Imports what ``compile`` needs, so that the compile time leaves it out."""

    @abstractmethod
    def compile(self) -> None:
        """Does all the work between the ONNX file and something that can run."""

    @abstractmethod
    def load(self) -> Workload:
        """Returns one whole call on the sample inputs. A fresh process calls this."""


class Libtvm(Engine):
    name = "libtvm"

    def import_library(self) -> None:
        os.environ["TVM_NUM_THREADS"] = str(self.threads)
        import tvm.relax.frontend.onnx  # noqa: F401

    def compile(self) -> None:
        import tvm
        from tvm.relax.frontend.onnx import from_onnx

        module = from_onnx(str(self.model.onnx_file))
        tvm.compile(module, target="llvm").export_library(str(self.workspace / "model.so"))

    def load(self) -> Workload:
        os.environ["TVM_NUM_THREADS"] = str(self.threads)
        import tvm

        library = tvm.runtime.load_module(str(self.workspace / "model.so"))
        main = tvm.relax.VirtualMachine(library, tvm.cpu())["main"]
        arguments = list(self.model.inputs().values())
        return lambda: main(*arguments)


class OnnxRuntime(Engine):
    name = "onnxruntime"

    @property
    def file(self) -> Path:
        return self.model.onnx_file

    def import_library(self) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime  # noqa: F401

    def compile(self) -> None:
        self.load()

    def load(self) -> Workload:
        self.import_library()
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.intra_op_num_threads = self.threads
        session = onnxruntime.InferenceSession(
            self.file, options, providers=["CPUExecutionProvider"]
        )
        inputs = self.model.inputs()
        return lambda: session.run(None, inputs)[0]


class OptimizedOnnxRuntime(OnnxRuntime):
    """ONNX Runtime after its offline optimizer, which is only for transformers."""

    name = "onnxruntime-optimized"
    kinds: ClassVar = {
        "minilm": ("bert", 12, 384),
        "bert": ("bert", 12, 768),
        "vit": ("vit", 12, 768),
        "gpt2": ("gpt2", 12, 768),
    }
    """The optimizer's name for each model, with its heads and its hidden size."""

    @classmethod
    def suits(cls, model: Model) -> bool:
        return model.folder.name in cls.kinds

    @property
    def file(self) -> Path:
        return self.workspace / "optimized.onnx"

    def compile(self) -> None:
        from onnxruntime.transformers.optimizer import optimize_model

        kind = self.kinds[self.model.folder.name]
        optimize_model(str(self.model.onnx_file), *kind).save_model_to_file(str(self.file))
        super().compile()


class OpenVino(Engine):
    name = "openvino"

    def import_library(self) -> None:
        import openvino  # noqa: F401

    def compile(self) -> None:
        self.load()

    def load(self) -> Workload:
        import openvino

        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": self.threads,
        }
        compiled = openvino.Core().compile_model(self.model.onnx_file, "CPU", settings)
        request = compiled.create_infer_request()
        inputs = self.model.inputs()
        return lambda: request.infer(inputs, share_inputs=True, share_outputs=True)[0]


# These race beside libtvm and ONNX Runtime, against which speed and error are given.
PEERS: dict[str, type[Engine]] = {peer.name: peer for peer in (OptimizedOnnxRuntime, OpenVino)}
