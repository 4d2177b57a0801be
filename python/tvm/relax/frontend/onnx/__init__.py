"""The ONNX importer."""

from tvm.relax.frontend.onnx._model import from_onnx

__all__ = ["from_onnx"]
