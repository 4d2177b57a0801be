"""RNN, GRU and LSTM."""

from collections.abc import Callable

from tvm.error import UnsupportedError
from tvm.relax.frontend._lowering import recurrence
from tvm.relax.frontend._lowering.recurrence import Function, Linear, Step
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.frontend.torch._call import Call, Converter, table, widened
from tvm.relax.frontend.torch._operators.shape import select, unsqueeze

Cell = Callable[[list[Linear]], Step]
"""Takes the layer for the hidden state, and then the projection that an LSTM may have."""


def _activation(name: str) -> Function:
    return lambda x: x.apply(name)


_SIGMOID, _TANH = _activation("sigmoid"), _activation("tanh")


def _plain(activation: str) -> Cell:
    return lambda layers: recurrence.rnn(layers[0], _activation(activation))


def _gru(layers: list[Linear]) -> Step:
    return recurrence.gru(layers[0], "rzn", _SIGMOID, _TANH, resets_first=False)


def _lstm(layers: list[Linear]) -> Step:
    project = layers[1] if len(layers) > 1 else None
    return recurrence.lstm(layers[0], "ifco", _SIGMOID, _TANH, _TANH, project=project)


def _layers(parameters: list[Term], has_biases: bool) -> list[Linear]:
    """From one direction's two weights, their biases if there are any, and any projection."""
    biases = parameters[2:4] if has_biases else []
    weights = [each.transpose(1, 0) for each in parameters[:2] + parameters[2 + len(biases) :]]
    return [Linear(weight, *biases[n : n + 1]) for n, weight in enumerate(weights)]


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
            for number, backward in enumerate([False, True][:directions], layer * directions):
                first = [widened(select(call, each, 0, number)) for each in initial]
                own = [widened(each) for each in parameters[number * count :][:count]]
                given, *others = _layers(own, has_biases)
                y, last = recurrence.sweep(cell(others), given(x), first, backward)
                outputs.append(y)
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
