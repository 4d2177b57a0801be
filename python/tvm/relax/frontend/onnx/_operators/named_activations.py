"""Activations that an attribute names, as in recurrent layers and fused operators."""

from collections.abc import Iterator
from typing import NamedTuple

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._lowering.emitter import scalar
from tvm.relax.frontend.onnx._node import Node
from tvm.relax.frontend.onnx._operators.operands import times

_KNOWN: dict[str, tuple[str, dict[str, float | None]]] = {
    "affine": ("affine", {"alpha": None, "beta": None}),
    "clip": ("clip", {"alpha": None, "beta": None}),
    "elu": ("elu", {"alpha": 1.0}),
    "hardsigmoid": ("hard_sigmoid", {"alpha": 0.2, "beta": 0.5}),
    "leakyrelu": ("leaky_relu", {"alpha": 0.01}),
    "relu": ("relu", {}),
    "scaledtanh": ("scaled_tanh", {"alpha": None, "beta": None}),
    "sigmoid": ("sigmoid", {}),
    "softplus": ("softplus", {}),
    "softsign": ("softsign", {}),
    "tanh": ("tanh", {}),
    "thresholdedrelu": ("thresholded_relu", {"alpha": 1.0}),
}
"""The operator of each, and the defaults of its parameters."""


class Activation(NamedTuple):
    operator: str
    parameters: dict[str, float]

    def __call__(self, node: Node, x: GraphValue) -> GraphValue:
        match self.operator, list(self.parameters.values()):
            case "affine", [alpha, beta]:
                return node.emit("add", times(node, x, alpha), scalar(beta, x))
            case "scaled_tanh", [alpha, beta]:
                return times(node, node.emit("tanh", times(node, x, beta)), alpha)
            case "clip", [low, high]:
                return clipped(node, x, low, high)
        return node.emit(self.operator, x, **self.parameters)


def activation_named(name: str, alphas: Iterator[float], betas: Iterator[float]) -> Activation:
    """Takes the parameters that it needs from the iterators."""
    if name.lower() not in _KNOWN:
        raise UnsupportedError(f"the activation {name} is not supported")
    operator, defaults = _KNOWN[name.lower()]
    parameters = {}
    for (parameter, default), given in zip(defaults.items(), (alphas, betas), strict=False):
        if (value := next(given, default)) is None:
            raise InvalidInputError(f"the activation {name} lacks a parameter")
        parameters[parameter] = value
    return Activation(operator, parameters)


def clipped(node: Node, x: GraphValue, low: float, high: float) -> GraphValue:
    return node.emit("minimum", node.emit("maximum", x, scalar(low, x)), scalar(high, x))
