"""LinearAttention: a loop over the tokens that carries a matrix for each head."""

from tvm._compiler import GraphBuilder, GraphValue
from tvm.error import InvalidInputError
from tvm.relax.frontend._lowering.emitter import Size, scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.operands import (
    as_tensor,
    of_rank,
    of_shape,
    optional_of_shape,
    positive,
    step_of,
    times,
)


def _head_counts(node: Node) -> tuple[int, int, int]:
    """Of the queries, the keys and the values."""
    queries, keys = positive(node, "q_num_heads"), positive(node, "kv_num_heads")
    values = node.attribute("v_num_heads", 0)
    if values < 0 or queries % keys or values % keys or (values and queries != keys):
        raise InvalidInputError(f"{queries}, {keys} and {values} heads do not fit together")
    return queries, keys, values or keys


def _gates(node: Node, tokens: list[Size], heads: int, depth: Size) -> list[GraphValue | None]:
    """The decay and the rate, shaped to multiply a state, where the rule has them."""
    rule = node.choice("update_rule", "gated_delta", "gated", "delta", "linear")
    decay, rate = (optional_of_shape(node, index, [*tokens, None]) for index in (4, 5))
    for name, given, needed in (("decay", decay, "gated" in rule), ("beta", rate, "delta" in rule)):
        if (given is not None) != needed:
            raise InvalidInputError(f"the rule {rule} {'needs' if needed else 'takes no'} {name}")
    if decay is not None:
        decay = node.reshape(decay, [*tokens, heads, decay.shape[2] // heads, 1])
        decay = node.emit("exp", node.cast(decay, "float32"))
        decay = node.emit("broadcast_to", decay, shape=[*tokens, heads, depth, 1])
    if rate is not None:
        rate = node.emit("broadcast_to", node.cast(rate, "float32"), shape=[*tokens, heads])
        rate = node.reshape(rate, [*tokens, heads, 1, 1])
    return [decay, rate]


def linear_attention(outer: Node) -> list[GraphValue]:
    outer.attribute("chunk_size")  # A hint, which changes no result.
    query_heads, key_heads, heads = _head_counts(outer)
    batch, length, hidden = of_rank(outer, 0, 3).shape
    depth, width = hidden // query_heads, of_rank(outer, 2, 3).shape[2] // heads
    group = query_heads // key_heads

    def by_state(index: int, count: int, rows: int, size: Size) -> GraphValue:
        x = outer.cast(of_shape(outer, index, [batch, length, count * rows * size]), "float32")
        x = outer.reshape(x, [batch, length, count, 1, rows, size])
        x = outer.emit("broadcast_to", x, shape=[batch, length, count, heads // count, rows, size])
        return outer.reshape(x, [batch, length, heads, rows, size])

    queries, keys = by_state(0, key_heads, group, depth), by_state(1, key_heads, 1, depth)
    values = by_state(2, heads, 1, width)
    decays, rates = _gates(outer, [batch, length], heads, depth)
    shape = [batch, heads, depth, width]
    past = optional_of_shape(outer, 3, shape)
    past = past or outer.emit("broadcast_to", scalar(0, outer.input(0)), shape=shape)
    always = GraphValue.scalar("bool", 1)

    def body(builder: GraphBuilder, parameters: list[GraphValue]) -> list[GraphValue]:
        node = outer.within(builder)
        token, _, state = parameters

        def current(x: GraphValue) -> GraphValue:
            return step_of(node, x, token, axis=1)

        key, update = current(keys), current(values)
        if decays is not None:
            state = node.emit("multiply", state, current(decays))
        if rates is not None:
            error = node.emit("subtract", update, node.emit("matmul", key, state))
            update = node.emit("multiply", current(rates), error)
        column = node.reshape(key, [batch, heads, depth, 1])
        state = node.emit("add", state, node.emit("multiply", column, update))
        output = node.emit("matmul", current(queries), state)
        return [always, state, output, state] if node.wants(2) else [always, state, output]

    present, *stacks = outer.builder.emit_loop(
        as_tensor(outer, length), always, [outer.cast(past, "float32")], body
    )
    output, *states = (outer.emit("transpose", x, axes=(1, 0, 2, 3, 4)) for x in stacks)
    if scale := outer.attribute("scale"):
        output = times(outer, output, scale)
    else:
        root = outer.emit("sqrt", outer.cast(as_tensor(outer, depth), "float32"))
        output = outer.emit("divide", output, root)
    output = outer.reshape(output, [batch, length, heads * group * width])
    return [
        outer.cast(output, outer.input(0).dtype),
        *(outer.cast(x, past.dtype) for x in (present, *states)),
    ]


CONVERTERS: dict[str, Converter] = {"LinearAttention": linear_attention}
