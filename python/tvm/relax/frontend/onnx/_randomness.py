"""Random numbers, as a pure function of a key and of counters.

The counters are the number of calls so far, which is the executor's state, the trip of each loop
around a node, and an element's position. So no pass needs to know that a node is random, and the
draws depend on neither the threads nor the target. The hash is that of SplitMix64.
"""

import hashlib
from collections.abc import Sequence

import numpy as np

from tvm._compiler import GraphBuilder, GraphValue
from tvm.relax.frontend.onnx._tensors import constant

_GOLDEN_GAMMA = 0x9E3779B97F4A7C15
_MIXING_ROUNDS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))
"""The shift and then the multiplier of each."""


class Randomness:
    """One for each model."""

    def __init__(self, main: GraphBuilder) -> None:
        self._main = main
        self._calls: GraphValue | None = None
        self._unseeded_nodes = 0

    def key(
        self, builder: GraphBuilder, seed: float | None, trips: Sequence[GraphValue]
    ) -> GraphValue:
        """For one node, in this call and on these trips. Nodes of one seed get the same."""
        if self._calls is None:
            self._calls = self._main.parameter("calls", "uint64", [])
        self._unseeded_nodes += seed is None
        name = f"node {self._unseeded_nodes}" if seed is None else f"seed {float(seed)}"
        key = _word(int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "little"))
        for counter in (self._calls, *trips):
            key = random_bits(builder, key, counter)
        return key

    def states(self) -> tuple[list[GraphValue], list[GraphValue]]:
        """The first value of each state, and the value that a call leaves in it."""
        if self._calls is None:
            return [], []
        return [_word(0)], self._main.emit("add", [self._calls, _word(1)])


def random_bits(builder: GraphBuilder, key: GraphValue, counters: GraphValue) -> GraphValue:
    """A uint64 for each of the counters. Any of them can serve as a key."""

    def emit(operator: str, *inputs: GraphValue) -> GraphValue:
        return builder.emit(operator, inputs)[0]

    (counters,) = builder.emit("cast", [counters], dtype="uint64")
    bits = emit("add", key, emit("multiply", counters, _word(_GOLDEN_GAMMA)))
    for shift, multiplier in _MIXING_ROUNDS:
        bits = emit("xor", bits, emit("shift_right", bits, _word(shift)))
        bits = emit("multiply", bits, _word(multiplier))
    return bits


def _word(number: int) -> GraphValue:
    return constant(np.array(number, np.uint64))
