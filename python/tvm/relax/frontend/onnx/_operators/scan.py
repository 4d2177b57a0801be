"""Scan, as a loop over the slices of its inputs."""

from collections.abc import Sequence

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.checks import require_between, require_shape
from tvm.relax.frontend.onnx._operators.control_flow import call
from tvm.relax.frontend.onnx._values import as_tensor


def _listed(node: Node, name: str, count: int) -> list[int]:
    numbers: list[int] = node.attribute(name, [0] * count)
    if len(numbers) != count:
        raise InvalidInputError(f"{name} has {len(numbers)} entries, but needs {count}")
    if name.endswith("directions") and not set(numbers) <= {0, 1}:
        raise InvalidInputError(f"{name} is {numbers}, but a direction is 0 or 1")
    return numbers


def _states_and_inputs(node: Node, start: int) -> tuple[list[GraphValue], list[GraphValue]]:
    values, count = node.inputs(start), node.attribute("num_scan_inputs")
    if not 1 <= count <= len(values):
        raise InvalidInputError(f"num_scan_inputs is {count}, but it has {len(values)} inputs")
    return values[:-count], values[-count:]


def _common_size(node: Node, sizes: Sequence[Size], what: str) -> Size:
    for size in sizes[1:]:
        node.builder.require_equal(sizes[0], size, f"its inputs have the {what} {{}} and {{}}")
    return sizes[0]


def _steps(
    node: Node,
    builder: GraphBuilder,
    length: Size,
    states: list[GraphValue],
    inputs: Sequence[tuple[GraphValue, int, int]],
    outer_trips: Sequence[GraphValue] = (),
) -> tuple[list[GraphValue], list[GraphValue]]:
    """Each input comes with its axis and direction. Gives the last states, and the stacks."""
    always = GraphValue.scalar("bool", 1)

    def body(nested: GraphBuilder, params: list[GraphValue]) -> list[GraphValue]:
        trip, _, *arguments = params
        (number,) = nested.elements(trip, 0)
        for x, axis, is_backward in inputs:
            position = nested.from_elements([length - 1 - number if is_backward else number], [])
            arguments += nested.emit("take", [x, position], axis=axis)
        results = call(node, node.attribute("body"), nested, arguments, [*outer_trips, trip])
        return [always, *(as_tensor(value, "an output of the body") for value in results)]

    results = builder.emit_loop(builder.from_elements([length], []), always, states, body)
    stacks = [
        builder.emit("reshape", [stack], shape=[length, *stack.shape[1:]])[0]
        for stack in results[len(states) :]
    ]
    return results[: len(states)], stacks


def _batched_scan(node: Node) -> list[GraphValue]:
    """In opset 8 every tensor starts with a batch, each of whose rows has a length of its own."""
    states, inputs = _states_and_inputs(node, 1)
    if any(x.rank < 2 for x in inputs) or any(state.rank < 1 for state in states):
        raise InvalidInputError("its inputs lack the axis of the batch, or that of the sequence")
    directions = _listed(node, "directions", len(inputs))
    batch = _common_size(node, [each.shape[0] for each in states + inputs], "batch sizes")
    longest = _common_size(node, [x.shape[1] for x in inputs], "lengths")
    lengths, always = node.optional(0), GraphValue.scalar("bool", 1)
    if lengths is not None:
        require_shape(node, "the lengths", lengths, [batch])
        require_between(node, "the lengths", lengths, longest)

    def body(builder: GraphBuilder, params: list[GraphValue]) -> list[GraphValue]:
        def row(tensor: GraphValue) -> GraphValue:
            return builder.emit("take", [tensor, params[0]], axis=0)[0]

        length = longest if lengths is None else builder.elements(row(lengths), 0)[0]
        rows = [(row(x), 0, direction) for x, direction in zip(inputs, directions, strict=True)]
        results, stacks = _steps(node, builder, length, list(map(row, states)), rows, params[:1])
        for stack in stacks:
            pads: list[Size] = [0] * (2 * stack.rank)
            pads[stack.rank] = longest - length
            results += builder.emit("pad", [stack], pads=pads, mode="constant")
        return [always, *results]

    results = node.builder.emit_loop(node.builder.from_elements([batch], []), always, [], body)
    return [node.reshape(each, [batch, *each.shape[1:]]) for each in results]


def scan(node: Node) -> list[GraphValue]:
    if node.opset < 9:
        return _batched_scan(node)
    states, inputs = _states_and_inputs(node, 0)
    given = _listed(node, "scan_input_axes", len(inputs))
    axes = [node.axes([axis], x.rank)[0] for x, axis in zip(inputs, given, strict=True)]
    directions = _listed(node, "scan_input_directions", len(inputs))
    scanned = list(zip(inputs, axes, directions, strict=True))
    length = _common_size(node, [x.shape[axis] for x, axis, _ in scanned], "lengths")
    results, stacks = _steps(node, node.builder, length, states, scanned)

    axes = _listed(node, "scan_output_axes", len(stacks))
    directions = _listed(node, "scan_output_directions", len(stacks))
    for stack, axis, is_backward in zip(stacks, axes, directions, strict=True):
        if is_backward:
            others = stack.rank - 1
            begins, steps = [length - 1] + [0] * others, [-1] + [1] * others
            stack = node.emit("slice", stack, begins=begins, extents=stack.shape, steps=steps)
        order = list(range(1, stack.rank))
        order.insert(node.axes([axis], stack.rank)[0], 0)
        results.append(node.emit("transpose", stack, axes=tuple(order)))
    return results


CONVERTERS: dict[str, Converter] = {"Scan": scan}
