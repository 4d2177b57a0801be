"""Operators that run as fast from the standard's function bodies as they would from our own."""

from tvm.relax.frontend.onnx._function_body import expand_body
from tvm.relax.frontend.onnx._node import Converter

_NAMES = "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss SwiGLU"

CONVERTERS: dict[str, Converter] = dict.fromkeys(_NAMES.split(), expand_body)
