"""RNN, GRU and LSTM."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tvm._compiler import GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering import recurrence
from tvm.relax.frontend._lowering.emitter import Size, scalar
from tvm.relax.frontend._lowering.recurrence import Function, Linear, Step
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.checks import require_between
from tvm.relax.frontend.onnx._operators.named_activations import (
    Activation,
    activation_named,
    clipped,
)
from tvm.relax.frontend.onnx._operators.operands import (
    of_rank,
    of_shape,
    optional_of_shape,
    split,
    unstack,
)
from tvm.relax.frontend.onnx._operators.reduction import widened
from tvm.relax.frontend.onnx._operators.shape import stack

Values = list[GraphValue]
Transform = Callable[[Node, GraphValue], GraphValue]


def _on_terms(node: Node, transform: Transform) -> Function:
    return lambda x: Term(x.node, transform(node.within(x.node.builder), x.value))


class Direction(NamedTuple):
    """The parameters of one direction."""

    node: Node
    recur: Linear
    peepholes: GraphValue | None
    activations: list[Activation]
    rounded: Function

    def gate(self, number: int) -> Function:
        def activate(node: Node, x: GraphValue) -> GraphValue:
            if node.has("clip"):
                x = clipped(node, x, -node.attribute("clip"), node.attribute("clip"))
            return self.activations[number](node, x)

        return _on_terms(self.node, activate)


def rnn(cell: Direction) -> Step:
    return recurrence.rnn(cell.recur, cell.gate(0))


def gru(cell: Direction) -> Step:
    resets_first = not cell.node.attribute("linear_before_reset")
    return recurrence.gru(cell.recur, "zrn", cell.gate(0), cell.gate(1), resets_first)


def lstm(cell: Direction) -> Step:
    node, hidden = cell.node, cell.recur.weight.shape[0]
    peepholes = split(node, cell.peepholes, 0, [hidden] * 3) if cell.peepholes else []
    return recurrence.lstm(
        lambda h: cell.recur(cell.rounded(h)),
        "iofc",
        cell.gate(0),
        cell.gate(1),
        _on_terms(node, lambda inner, c: cell.activations[2](inner, c)),
        {name: Term(node, each) for name, each in zip("iof", peepholes, strict=False)},
        coupled=bool(node.attribute("input_forget")),
    )


def _activations(node: Node, defaults: list[str], directions: int) -> list[list[Activation]]:
    count = len(defaults)
    names = defaults * directions
    if node.has("activations"):
        names = [name.decode(errors="replace") for name in node.attribute("activations")]
    # RNN's default in the standard names two, whatever the direction.
    if len(names) != count * directions and (count, len(names)) != (1, 2):
        raise InvalidInputError(f"it has {len(names)} activations, but needs {count * directions}")
    alphas, betas = (iter(node.attribute(f"activation_{x}", [])) for x in ("alpha", "beta"))
    found = [activation_named(name, alphas, betas) for name in names]
    return [found[number * count :][:count] for number in range(directions)]


def _lengths(node: Node, length: Size, batch: Size) -> Term | None:
    lengths = optional_of_shape(node, 4, [batch])
    if lengths is None:
        return None
    lengths = node.reshape(node.cast(lengths, "int64"), [batch, 1])
    require_between(node, "the sequence_lens", lengths, length)
    return Term(node, lengths)


def layer(
    make_step: Callable[[Direction], Step],
    gates: int,
    state_count: int,
    defaults: list[str],
    rounded: Transform = lambda _, x: x,
) -> Callable[[Node], Values]:
    """`rounded` is what becomes of an LSTM's input and hidden state before their products."""

    def convert(node: Node) -> Values:
        direction = node.choice("direction", "forward", "reverse", "bidirectional")
        count = 2 if direction == "bidirectional" else 1
        batch_first = node.choice("layout", 0, 1)
        if node.attribute("clip", 1) <= 0:
            raise InvalidInputError("clip must be positive")
        x = widened(node, of_rank(node, 0, 3))
        x = node.emit("transpose", x, axes=(1, 0, 2)) if batch_first else x
        length, batch, features = x.shape
        hidden = node.attribute("hidden_size", of_rank(node, 2, 3).shape[2])
        width = gates * hidden

        def by_direction(index: int, shape: list[Size], axis: int = 0) -> Values:
            if node.optional(index) is None:
                return [node.emit("broadcast_to", scalar(0, x), shape=shape)] * count
            whole = of_shape(node, index, [*shape[:axis], count, *shape[axis:]])
            return unstack(node, widened(node, whole), axis, count)

        weights, recurrences = (
            [node.emit("transpose", each, axes=(1, 0)) for each in by_direction(index, [width, k])]
            for index, k in ((1, features), (2, hidden))
        )
        biases = by_direction(3, [2 * width])
        initial = [by_direction(5 + n, [batch, hidden], batch_first) for n in range(state_count)]
        peepholes = by_direction(7, [3 * hidden]) if node.optional(7) else [None] * count
        lengths, rounding = _lengths(node, length, batch), _on_terms(node, rounded)
        outputs, finals = [], []
        for n, activations in enumerate(_activations(node, defaults, count)):
            pairs = zip(
                (weights[n], recurrences[n]), split(node, biases[n], 0, [width] * 2), strict=True
            )
            given, recur = (Linear(Term(node, weight), Term(node, bias)) for weight, bias in pairs)
            output, states = recurrence.sweep(
                make_step(Direction(node, recur, peepholes[n], activations, rounding)),
                given(rounding(Term(node, x))),
                [Term(node, state[n]) for state in initial],
                direction == "reverse" or n == 1,
                lengths,
            )
            outputs.append(output.value)
            finals.append(
                [(h if lengths is None else h.where(lengths > 0, 0)).value for h in states]
            )
        y = stack(node, outputs, 1)
        results = [node.emit("transpose", y, axes=(2, 0, 1, 3)) if batch_first else y]
        results += [stack(node, states, batch_first) for states in zip(*finals, strict=True)]
        return [node.cast(result, node.input(0).dtype) for result in results]

    return convert


lstm_layer = partial(layer, lstm, gates=4, state_count=2, defaults=["Sigmoid", "Tanh", "Tanh"])

CONVERTERS: dict[str, Converter] = {
    "GRU": layer(gru, gates=3, state_count=1, defaults=["Sigmoid", "Tanh"]),
    "LSTM": lstm_layer(),
    "RNN": layer(rnn, gates=1, state_count=1, defaults=["Tanh"]),
}
