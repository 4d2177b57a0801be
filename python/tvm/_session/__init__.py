"""ONNX Runtime's interface, over models that are compiled once and kept on disk."""

from tvm._session.session import InferenceSession

__all__ = ["InferenceSession"]
