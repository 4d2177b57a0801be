"""TfIdfVectorizer, on integers."""

import numpy as np

from tvm._compiler import GraphValue, larger_size
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend._lowering.emitter import scalar
from tvm.relax.frontend.onnx._node import Converter, Node
from tvm.relax.frontend.onnx._operators.creation import positions
from tvm.relax.frontend.onnx._tensors import constant


def _occurrences(node: Node, rows: GraphValue, grams: GraphValue, gap: int) -> GraphValue:
    """How often each of the grams is in each row, with its items `gap` apart."""
    length = grams.shape[1]
    count = larger_size(rows.shape[1] - (length - 1) * gap, 0)
    starts = positions(node, count, 0, 3)
    offsets = node.emit("multiply", positions(node, length, 0, 1), scalar(gap, starts))
    windows = node.emit("take", rows, node.emit("add", starts, offsets), axis=1)
    matches = node.emit("min", node.emit("equal", windows, grams), axes=(3,))
    return node.emit("sum", node.cast(matches, "float32"), axes=(1,))


def _counts(node: Node, rows: GraphValue) -> GraphValue:
    """For each row, and each gram of the pool."""
    pool, bounds = node.attribute("pool_int64s"), node.attribute("ngram_counts")
    shortest, longest = node.attribute("min_gram_length"), node.attribute("max_gram_length")
    most_skipped = node.attribute("max_skip_count")
    if pool is None:
        raise UnsupportedError("it has no pool of integers, and strings are not supported")
    if not 1 <= shortest <= longest <= len(bounds) or most_skipped < 0:
        raise InvalidInputError("its lengths of grams, or its number of skips, are out of range")
    if isinstance(rows.shape[1], int):
        most_skipped = min(most_skipped, rows.shape[1])
    parts = []
    for length, (begin, end) in enumerate(zip(bounds, [*bounds[1:], len(pool)], strict=True), 1):
        if not 0 <= begin <= end <= len(pool) or (end - begin) % length:
            raise InvalidInputError(f"ngram_counts, {bounds}, does not divide the pool into grams")
        grams = constant(np.array(pool[begin:end], np.int64).reshape(-1, length))
        zero = GraphValue.scalar("float32", 0)
        total = node.emit("broadcast_to", zero, shape=[rows.shape[0], grams.shape[0]])
        if shortest <= length <= longest:
            for skipped in range(most_skipped + 1 if length > 1 else 1):
                total = node.emit("add", total, _occurrences(node, rows, grams, skipped + 1))
        parts.append(total)
    return node.emit("concat", *parts, axis=1)


def tf_idf_vectorizer(node: Node) -> GraphValue:
    x = node.cast(node.input(0), "int64")
    if x.rank not in (1, 2):
        raise InvalidInputError(f"it takes a vector or a matrix, but got the shape {x.shape}")
    counts = _counts(node, node.reshape(x, [1, *x.shape][-2:]))
    places = node.attribute("ngram_indexes")
    weights = node.attribute("weights") or [1] * len(places)
    if not places or not counts.shape[1] == len(places) == len(weights):
        raise InvalidInputError("it needs an index and a weight for each gram of the pool")
    mode = node.choice("mode", "TF", "IDF", "TFIDF")
    if mode == "IDF":
        counts = node.emit("minimum", counts, scalar(1, counts))
    if mode != "TF":
        counts = node.emit("multiply", counts, constant(np.array(weights, np.float32)))
    width = max(places) + 1
    zeros = node.emit("broadcast_to", scalar(0, counts), shape=[counts.shape[0], width])
    indices = constant(np.array(places, np.int64))
    result = node.emit("scatter", zeros, indices, counts, axis=1, reduction="add")
    return node.reshape(result, [*x.shape[:-1], width])


CONVERTERS: dict[str, Converter] = {"TfIdfVectorizer": tf_idf_vectorizer}
