"""RNN, GRU and LSTM: one product for the whole input, and then a loop for each direction."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size, scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.checks import require_between
from tvm.relax.frontend.onnx._operators.named_activations import (
    Activation,
    activation_named,
    clipped,
)
from tvm.relax.frontend.onnx._operators.operands import (
    as_tensor,
    of_rank,
    of_shape,
    optional_of_shape,
    split,
    step_of,
    unstack,
)
from tvm.relax.frontend.onnx._operators.reduction import widened
from tvm.relax.frontend.onnx._operators.shape import stack

Values = list[GraphValue]
Rounding = Callable[[Node, GraphValue], GraphValue]
"""What becomes of the input and the hidden state before they meet their weights."""


class Direction(NamedTuple):
    """The parameters of one direction. The gates lie side by side along each last axis."""

    hidden: Size
    recurrence: GraphValue
    recurrence_bias: GraphValue
    peepholes: GraphValue | None
    activations: list[Activation]
    rounded: Rounding

    def recur(self, node: Node, h: GraphValue) -> GraphValue:
        return _affine(node, self.rounded(node, h), self.recurrence, self.recurrence_bias)

    def gate(self, node: Node, activation: int, *terms: GraphValue) -> GraphValue:
        x = terms[0]
        for term in terms[1:]:
            x = node.emit("add", x, term)
        if node.has("clip"):
            x = clipped(node, x, -node.attribute("clip"), node.attribute("clip"))
        return self.activations[activation](node, x)


Step = Callable[[Node, GraphValue, Values], Values]
"""From the input's share of the gates and the states, to the next states."""


def _affine(node: Node, x: GraphValue, weight: GraphValue, bias: GraphValue) -> GraphValue:
    return node.emit("add", node.emit("matmul", x, weight), bias)


def rnn(_: Node, cell: Direction) -> Step:
    def step(node: Node, x: GraphValue, states: Values) -> Values:
        return [cell.gate(node, 0, x, cell.recur(node, states[0]))]

    return step


def gru(outer: Node, cell: Direction) -> Step:
    linear_first = outer.attribute("linear_before_reset")
    sizes = [2 * cell.hidden, cell.hidden]
    weights = split(outer, cell.recurrence, 1, sizes)
    biases = split(outer, cell.recurrence_bias, 0, sizes)

    def step(node: Node, x: GraphValue, states: Values) -> Values:
        (h,) = states
        x_gates, x_candidate = split(node, x, 1, sizes)
        gates = cell.gate(node, 0, x_gates, _affine(node, h, weights[0], biases[0]))
        update, reset = split(node, gates, 1, [cell.hidden] * 2)
        if linear_first:
            own = node.emit("multiply", reset, _affine(node, h, weights[1], biases[1]))
        else:
            own = _affine(node, node.emit("multiply", reset, h), weights[1], biases[1])
        candidate = cell.gate(node, 1, x_candidate, own)
        return [_blend(node, _complement(node, update), candidate, update, h)]

    return step


def lstm(outer: Node, cell: Direction) -> Step:
    coupled = outer.attribute("input_forget")
    peepholes = split(outer, cell.peepholes, 0, [cell.hidden] * 3) if cell.peepholes else []

    def step(node: Node, x: GraphValue, states: Values) -> Values:
        h, c = states
        sums = split(node, node.emit("add", x, cell.recur(node, h)), 1, [cell.hidden] * 4)

        def gate(number: int, seen: GraphValue) -> GraphValue:
            peeped = [node.emit("multiply", peepholes[number], seen)] if peepholes else []
            return cell.gate(node, 0, sums[number], *peeped)

        admit = gate(0, c)
        keep = _complement(node, admit) if coupled else gate(2, c)
        c = _blend(node, keep, c, admit, cell.gate(node, 1, sums[3]))
        return [node.emit("multiply", gate(1, c), cell.activations[2](node, c)), c]

    return step


def _complement(node: Node, x: GraphValue) -> GraphValue:
    return node.emit("subtract", scalar(1, x), x)


def _blend(node: Node, a: GraphValue, x: GraphValue, b: GraphValue, y: GraphValue) -> GraphValue:
    return node.emit("add", node.emit("multiply", a, x), node.emit("multiply", b, y))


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


def _sweep(
    outer: Node, step: Step, inputs: GraphValue, states: Values, backward: bool
) -> tuple[GraphValue, Values]:
    """The output at each position, and the last states. Padding changes no state."""
    length, batch, _ = inputs.shape
    lengths = optional_of_shape(outer, 4, [batch])
    if lengths is not None:
        lengths = outer.reshape(outer.cast(lengths, "int64"), [batch, 1])
        require_between(outer, "the sequence_lens", lengths, length)
    last, always = as_tensor(outer, length - 1), GraphValue.scalar("bool", 1)

    def body(builder: GraphBuilder, parameters: Values) -> Values:
        node = outer.within(builder)
        trip, _, *before = parameters
        position = node.emit("subtract", last, trip) if backward else trip
        after = step(node, step_of(node, inputs, position, axis=0), before)
        if lengths is None:
            return [always, *after, after[0]]
        active = node.emit("less", position, lengths)
        kept = [node.emit("where", active, *pair) for pair in zip(after, before, strict=True)]
        return [always, *kept, node.emit("where", active, after[0], scalar(0, inputs))]

    *states, outputs = outer.builder.emit_loop(as_tensor(outer, length), always, states, body)
    outputs = outer.reshape(outputs, [length, *states[0].shape])
    if backward:
        begins, steps = [length - 1, 0, 0], [-1, 1, 1]
        outputs = outer.emit("slice", outputs, begins=begins, extents=outputs.shape, steps=steps)
    if lengths is not None:
        ran = outer.emit("greater", lengths, scalar(0, lengths))
        states = [outer.emit("where", ran, state, scalar(0, state)) for state in states]
    return outputs, states


def layer(
    make_step: Callable[[Node, Direction], Step],
    gates: int,
    state_count: int,
    defaults: list[str],
    rounded: Rounding = lambda _, x: x,
) -> Callable[[Node], Values]:
    def convert(node: Node) -> Values:
        direction = node.choice("direction", "forward", "reverse", "bidirectional")
        count = 2 if direction == "bidirectional" else 1
        batch_first = node.choice("layout", 0, 1)
        if node.attribute("clip", 1) <= 0:
            raise InvalidInputError("clip must be positive")
        x = widened(node, of_rank(node, 0, 3))
        x = node.emit("transpose", x, axes=(1, 0, 2)) if batch_first else x
        _, batch, features = x.shape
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
        outputs, finals = [], []
        for n, activations in enumerate(_activations(node, defaults, count)):
            input_bias, own_bias = split(node, biases[n], 0, [width, width])
            cell = Direction(hidden, recurrences[n], own_bias, peepholes[n], activations, rounded)
            output, states = _sweep(
                node,
                make_step(node, cell),
                _affine(node, rounded(node, x), weights[n], input_bias),
                [state[n] for state in initial],
                backward=direction == "reverse" or n == 1,
            )
            outputs.append(output)
            finals.append(states)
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
