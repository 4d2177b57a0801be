"""RNN, GRU and LSTM: one product for the whole input, and then a loop for each direction.

Sequences are [length, batch, features]. Gates lie side by side along each last axis.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tvm._compiler import GraphBuilder, GraphValue
from tvm.relax.frontend._lowering.emitter import Emitter, Size
from tvm.relax.frontend._lowering.term import Term

Function = Callable[[Term], Term]

Step = Callable[[Term, list[Term]], list[Term]]
"""From the input's share of the gates and the states, to the next states. The hidden one is first.

What it captures may have been written outside the loop, and so only stands right of an operator.
"""


@dataclass(frozen=True)
class Linear:
    """The weight is [inputs, outputs]."""

    weight: Term
    bias: Term | None = None

    def __call__(self, x: Term) -> Term:
        product = x.apply("matmul", self.weight)
        return product if self.bias is None else product + self.bias

    def part(self, begin: Size, count: Size) -> "Linear":
        """Some of its outputs."""
        bias = self.bias and self.bias.part(0, begin, count)
        return Linear(self.weight.part(1, begin, count), bias)


def _gates(x: Term, order: str) -> dict[str, Term]:
    width = x.shape[1] // len(order)
    return {name: x.part(1, number * width, width) for number, name in enumerate(order)}


def rnn(recur: Function, activation: Function) -> Step:
    return lambda x, states: [activation(recur(states[0]) + x)]


def gru(recur: Linear, order: str, gate: Function, squash: Function, resets_first: bool) -> Step:
    """`order` has r for the reset gate and z for the update gate, and then n for the candidate."""

    def blend(update: Term, old: Term, new: Term) -> list[Term]:
        return [(1 - update) * new + update * old]

    def reset_after(x: Term, states: list[Term]) -> list[Term]:
        given, own = _gates(x, order), _gates(recur(states[0]), order)
        reset, update = (gate(given[name] + own[name]) for name in "rz")
        return blend(update, states[0], squash(given["n"] + reset * own["n"]))

    if not resets_first:
        return reset_after
    size = recur.weight.shape[0]
    recur_gates, recur_candidate = recur.part(0, 2 * size), recur.part(2 * size, size)

    def reset_first(x: Term, states: list[Term]) -> list[Term]:
        (h,) = states
        gates = _gates(gate(recur_gates(h) + x.part(1, 0, 2 * size)), order[:2])
        candidate = squash(recur_candidate(gates["r"] * h) + x.part(1, 2 * size, size))
        return blend(gates["z"], h, candidate)

    return reset_first


def lstm(
    recur: Function,
    order: str,
    gate: Function,
    squash: Function,
    show: Function,
    peepholes: dict[str, Term] | None = None,
    coupled: bool = False,
    project: Function | None = None,
) -> Step:
    """`order` has i, f and o for the input, forget and output gates, and c for the candidate."""

    def step(x: Term, states: list[Term]) -> list[Term]:
        h, c = states
        sums = _gates(recur(h) + x, order)

        def opening(name: str, seen: Term) -> Term:
            return gate(sums[name] + seen * peepholes[name] if peepholes else sums[name])

        admit = opening("i", c)
        keep = 1 - admit if coupled else opening("f", c)
        c = keep * c + admit * squash(sums["c"])
        h = opening("o", c) * show(c)
        return [project(h) if project else h, c]

    return step


def sweep(
    step: Step, shares: Term, states: Sequence[Term], backward: bool, lengths: Term | None = None
) -> tuple[Term, list[Term]]:
    """The hidden state at each position, and the last states.

    `shares` is the input's share of the gates. From `lengths` [batch, 1] on, a sequence changes no
    state, and gives zeros.
    """
    outer, (length, *row) = shares.node, shares.shape
    always = GraphValue.scalar("bool", 1)

    def body(builder: GraphBuilder, parameters: list[GraphValue]) -> list[GraphValue]:
        inner = Emitter(builder)
        inputs, trip, _, *before = (Term(inner, x) for x in (shares.value, *parameters))
        position = trip.like(length - 1) - trip if backward else trip
        if length == 0:  # The body is written all the same.
            share = inputs.like(0).apply("broadcast_to", shape=row)
        else:
            share = inputs.apply("take", position, axis=0)
        after = step(share, before)
        output = after[0]
        if lengths is not None:
            active = position < lengths
            output = output.where(active, 0)
            after = [new.where(active, old) for new, old in zip(after, before, strict=True)]
        return [always, *(x.value for x in (*after, output))]

    trips = Term.of(outer, length).value
    results = outer.builder.emit_loop(trips, always, [x.value for x in states], body)
    *last, outputs = (Term(outer, x) for x in results)
    outputs = outputs.reshape([length, *states[0].shape])
    return outputs.part(0, length - 1, length, step=-1) if backward else outputs, last
