"""Random numbers, as a pure function of a key and of counters.

The counters are the number of calls so far, which is the executor's state, the trip of each loop
around a node, and an element's position. So no pass needs to know that a node is random, and the
draws depend on neither the threads nor the target. The hash is that of SplitMix64.
"""

import hashlib
import math
from collections.abc import Sequence

import numpy as np

from tvm._compiler import GraphBuilder, GraphValue
from tvm.relax.frontend._lowering.emitter import Emitter, Size, product
from tvm.relax.frontend._lowering.term import Term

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
            key = _random_bits(builder, key, counter)
        return key

    def states(self) -> tuple[list[GraphValue], list[GraphValue]]:
        """The first value of each state, and the value that a call leaves in it."""
        if self._calls is None:
            return [], []
        return [_word(0)], self._main.emit("add", [self._calls, _word(1)])


class Draws:
    """Tensors of one shape. Floats are float64 if `dtype` is that, or else float32."""

    def __init__(
        self, node: Emitter, key: GraphValue, shape: Sequence[Size], dtype: str = "float32"
    ) -> None:
        self._node, self._key, self._shape, self._drawn = node, key, shape, 0
        self._dtype, self._digits = ("float64", 53) if dtype == "float64" else ("float32", 24)

    def words(self) -> Term:
        """Any uint64."""
        node = self._node
        self._drawn += 1
        key = _random_bits(node.builder, self._key, GraphValue.scalar("int64", self._drawn))
        bits = _random_bits(node.builder, key, Term.count(node, product(self._shape)).value)
        return Term(node, bits).reshape(self._shape)

    def uniform(self) -> Term:
        """In [0, 1)."""
        words = self.words()
        digits = words.apply("shift_right", words.like(64 - self._digits))
        return digits.cast(self._dtype) * 2.0**-self._digits

    def normal(self) -> Term:
        """By the Box-Muller transform."""
        radius = abs((1 - self.uniform()).apply("log") * -2).apply("sqrt")
        return radius * (self.uniform() * math.tau).apply("cos")


def _random_bits(builder: GraphBuilder, key: GraphValue, counters: GraphValue) -> GraphValue:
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
    return GraphValue.constant("constant", "uint64", [], np.array([number], np.uint64).data)
