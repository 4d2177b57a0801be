"""RNN, GRU and LSTM: one product for the whole input, and then a loop for each direction."""

from collections.abc import Callable

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import UnsupportedError
from tvm.relax.frontend._lowering.emitter import Emitter
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend.torch._call import Call, Converter, table, widened
from tvm.relax.frontend.torch._operators.shape import flip, select, unsqueeze

Cell = Callable[[Term, Term, list[Term]], list[Term]]
"""From the input's and the hidden state's shares of the gates, and the states, to the next ones."""


def _gates(x: Term, count: int) -> list[Term]:
    width = x.shape[1] // count
    return [x.part(1, number * width, width) for number in range(count)]


def _plain(activation: str) -> Cell:
    return lambda x, own, states: [(x + own).apply(activation)]


def _gru(x: Term, own: Term, states: list[Term]) -> list[Term]:
    inputs, owns = _gates(x, 3), _gates(own, 3)
    reset, update = ((inputs[n] + owns[n]).apply("sigmoid") for n in (0, 1))
    candidate = (inputs[2] + reset * owns[2]).apply("tanh")
    return [candidate + update * (states[0] - candidate)]


def _lstm(x: Term, own: Term, states: list[Term]) -> list[Term]:
    admit, keep, candidate, show = _gates(x + own, 4)
    cell = keep.apply("sigmoid") * states[1] + admit.apply("sigmoid") * candidate.apply("tanh")
    return [show.apply("sigmoid") * cell.apply("tanh"), cell]


def _sweep(
    call: Call, cell: Cell, x: Term, states: list[Term], parameters: list[Term], has_biases: bool
) -> list[Term]:
    """The last states, and then the output at each position."""
    biases = parameters[2:4] if has_biases else []
    weights = [each.transpose(1, 0) for each in parameters[:2] + parameters[2 + len(biases) :]]

    def affine(operand: Term, number: int) -> Term:
        result = operand.apply("matmul", weights[number])
        return result + biases[number] if number < len(biases) else result

    def step(builder: GraphBuilder, values: list[GraphValue]) -> list[GraphValue]:
        inputs, trip, goes_on, *before = (Term(Emitter(builder), y) for y in (shares, *values))
        hidden, *others = cell(inputs.apply("take", trip, axis=0), affine(before[0], 1), before)
        # An LSTM may have a third weight, which projects its hidden state.
        hidden = affine(hidden, 2) if len(weights) == 3 else hidden
        return [y.value for y in (goes_on, hidden, *others, hidden)]

    shares = affine(x, 0).value
    length, always = call.term(x.shape[0], "int64").value, GraphValue.scalar("bool", 1)
    results = call.builder.emit_loop(length, always, [state.value for state in states], step)
    *last, outputs = (Term(call, y) for y in results)
    return [*last, outputs.reshape([x.shape[0], *states[0].shape])]


def _joined(parts: list[Term], axis: int) -> Term:
    return parts[0].apply("concat", *parts[1:], axis=axis)


def network(cell: Cell) -> Converter:
    def convert(
        call: Call,
        x: Term,
        initial: Term | list[Term],
        parameters: list[Term],
        has_biases: bool,
        layers: int,
        dropout: float,
        train: bool,
        bidirectional: bool,
        batch_first: bool,
    ) -> list[Term]:
        if train and dropout and layers > 1:
            raise UnsupportedError("dropout is only supported after eval()")
        initial = [initial] if isinstance(initial, Term) else initial
        directions = 1 + bidirectional
        count = len(parameters) // (layers * directions)
        x = widened(x.transpose(1, 0, 2) if batch_first else x)
        finals = []
        for layer in range(layers):
            outputs = []
            for number, reversed_axes in enumerate([[], [0]][:directions], layer * directions):
                first = [widened(select(call, each, 0, number)) for each in initial]
                own = [widened(each) for each in parameters[number * count :][:count]]
                *last, y = _sweep(call, cell, flip(call, x, reversed_axes), first, own, has_biases)
                outputs.append(flip(call, y, reversed_axes))
                finals.append([unsqueeze(call, state, 0) for state in last])
            x = _joined(outputs, 2)
        states = [_joined(list(each), 0) for each in zip(*finals, strict=True)]
        return [x.transpose(1, 0, 2) if batch_first else x, *states]

    return convert


CONVERTERS = table(
    {
        "gru.input": network(_gru),
        "lstm.input": network(_lstm),
        "rnn_relu.input": network(_plain("relu")),
        "rnn_tanh.input": network(_plain("tanh")),
    }
)
