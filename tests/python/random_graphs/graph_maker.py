"""Makes random values and nodes. Each value knows its right answer, so that steps can suit it."""

import itertools
import math
from dataclasses import dataclass, field

import ml_dtypes
import numpy as np
import onnx
from onnx import helper, numpy_helper
from oracle import Answer, answers, declaration, is_floating, model_of, require

EXTENTS = (1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 13, 15, 16, 17, 33)
MOST_ELEMENTS = 20_000
MOST_AXES = 6
FLOATS = (*[np.float32] * 5, np.float16, np.float64, ml_dtypes.bfloat16)
INTEGERS = (np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64)
DTYPES = (*FLOATS, *FLOATS, *INTEGERS, np.int32, np.int64, bool, bool)


@dataclass(eq=False)
class Value:
    """A node's result, an input of the `declared` shape, or else a constant."""

    name: str
    answer: Answer
    declared: list | None = None
    node: onnx.NodeProto | None = None
    operands: list["Value"] = field(default_factory=list)

    def __post_init__(self):
        self.array = self.answer.array
        self.dtype, self.shape, self.rank = self.array.dtype, [*self.array.shape], self.array.ndim

    @property
    def is_finite(self):
        return np.isfinite(self.array).all()


def ancestry(values, known=()):
    """The values and all that they are made from, each after its operands, without the `known`."""
    found = dict.fromkeys(known, False)

    def visit(value):
        if value not in found:
            for operand in value.operands:
                visit(operand)
            found[value] = True

    for value in values:
        visit(value)
    return [value for value, is_new in found.items() if is_new]


def nodes_of(values):
    return list({value.node.output[0]: value.node for value in values if value.node}.values())


def model_and_feeds(outputs, opset):
    values = ancestry(outputs)
    inputs = [value for value in values if value.declared is not None]
    constants = [value for value in values if value.declared is None and not value.node]
    graph = helper.make_graph(
        nodes_of(values),
        "random",
        [declaration(value.name, value.dtype, value.declared) for value in inputs],
        [declaration(value.name, value.dtype, [None] * value.rank) for value in outputs],
        [numpy_helper.from_array(value.array, value.name) for value in constants],
    )
    return model_of(graph, opset), [value.array for value in inputs]


class GraphMaker:
    def __init__(self, seed, opset):
        self.random = np.random.default_rng(seed)
        self.opset = opset
        self.pool = []
        """The results of the steps so far, which later ones may read again."""
        self.symbolic_share = self.pick(0, 0, 0, 0.3, 0.3, 1)
        self._names = (f"g{seed}_{number}" for number in itertools.count())

    def name(self):
        return next(self._names)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        require(choices)
        return choices[self.random.integers(len(choices))]

    def mostly(self, usual, *others):
        return usual if self.chance(0.85) else self.pick(*others)

    def between(self, least, most):
        require(least <= most)
        return int(self.random.integers(least, most + 1))

    def extent(self):
        return 0 if self.chance(0.025) else self.pick(*EXTENTS)

    def shape(self, rank):
        while math.prod(shape := [self.extent() for _ in range(rank)]) > MOST_ELEMENTS // 10:
            pass
        return shape

    def spelled(self, axis, rank):
        """Counted from either end, in an opset that allows it."""
        return axis - rank if self.opset >= 11 and self.chance(0.4) else axis

    def axis(self, rank):
        return self.spelled(self.between(0, rank - 1), rank)

    def axes(self, rank):
        chosen = self.random.permutation(rank)[: self.between(1, rank)].tolist()
        return [self.spelled(axis, rank) for axis in chosen]

    def data(self, shape, dtype):
        require(math.prod(shape) <= MOST_ELEMENTS)
        if is_floating(dtype):
            numbers = self.random.standard_normal(shape)
            numbers = np.round(numbers * 2) / 2 if self.chance(0.2) else numbers  # With ties.
        elif np.dtype(dtype) == bool:
            numbers = self.random.random(shape) < 0.5
        else:
            limits, reach = np.iinfo(dtype), self.pick(2, 9, 9, 300, 2**64)
            low, high = max(limits.min, -reach), min(limits.max, reach)
            numbers = self.random.integers(low, high, shape, dtype, endpoint=True)
        if self.chance(0.05):
            numbers = np.full(shape, self.pick(0, 1))
        return np.asarray(numbers).astype(dtype)

    def constant(self, array):
        return Value(self.name(), Answer(np.asarray(array)))

    def input(self, array, may_be_symbolic=True):
        """A symbolic dimension has no name, or one that all of its size may share."""
        share = self.symbolic_share * may_be_symbolic
        shape = [self.mostly(f"n{n}", None) if self.chance(share) else n for n in np.shape(array)]
        return Value(self.name(), Answer(np.asarray(array)), shape)

    def tensor(self, array):
        return self.pick(self.constant, self.input)(array)

    def fresh(self, shape, dtype):
        return self.tensor(self.data(shape, dtype))

    def parameter(self, numbers, dtype=np.int64):
        """An operand that steers a node, and so has a fixed shape."""
        array = np.array(numbers, dtype)
        return self.constant(array) if self.chance(0.7) else self.input(array, False)

    def integers(self, numbers):
        """A parameter that may also be computed from shapes, as exporters do."""
        sources = [value for value in self.pool if value.rank]
        if not (sources and numbers and max(map(abs, numbers)) < 2**20 and self.chance(0.25)):
            return self.parameter(numbers)
        source = self.pick(*sources)
        shape = source.shape
        axes = [shape.index(n) if n in shape else self.between(0, source.rank - 1) for n in numbers]
        sizes = self.op("Gather", self.op("Shape", source), self.constant(np.array(axes)))
        return self.op("Add", sizes, self.constant(np.array(numbers) - sizes.array))

    def partner(self, x, shape=None):
        """A value of x's dtype that broadcasts to the shape, or else with x."""
        target = x.shape if shape is None else shape

        def fits(y):
            pairs = list(zip(y.shape[::-1], target[::-1], strict=False))
            if shape is None:
                return all(a == b or 1 in (a, b) for a, b in pairs)
            return y.rank <= len(shape) and all(a in (1, b) for a, b in pairs)

        earlier = [y for y in self.pool if y.dtype == x.dtype and fits(y)]
        if earlier and self.chance(0.35):
            return self.pick(*earlier)
        if self.chance(0.2):  # The numbers that simplifiers look for.
            return self.constant(np.array(self.pick(0, 1, 1, -1, 2)).astype(x.dtype))
        sizes = [n if self.chance(0.7) else 1 for n in target[self.between(0, len(target)) // 2 :]]
        if shape is None and self.chance(0.3):
            sizes = [self.extent() if n == 1 else n for n in [1] * self.between(0, 1) + x.shape]
        return self.fresh(sizes, x.dtype)

    def op(self, op_type, *operands, **options):
        return self.ops(op_type, *operands, **options)[0]

    def ops(self, op_type, *operands, outputs=1, captures=(), ask_onnxruntime=False, **named):
        """The results of a new node.

        Each of `named` is an attribute, an input or nothing, whichever this opset makes it.
        """
        require(onnx.defs.has(op_type, self.opset))
        schema = onnx.defs.get_schema(op_type, self.opset)
        require(not schema.deprecated)
        named = {name: value for name, value in named.items() if value is not None}
        attributes = {name: value for name, value in named.items() if name in schema.attributes}
        require([] not in attributes.values())
        inputs = list(operands)
        for formal in schema.inputs[len(operands) :]:
            given = named.get(formal.name)
            inputs.append(self.integers(given) if isinstance(given, list) else given)
        while inputs and inputs[-1] is None:
            inputs.pop()
        require(schema.min_input <= len(inputs) <= schema.max_input)
        require(schema.min_output <= outputs <= schema.max_output)

        names = [self.name() for _ in range(outputs)]
        node = helper.make_node(op_type, [x.name if x else "" for x in inputs], names, **attributes)
        reads = [*filter(None, inputs), *captures]
        known = {x.name: x.answer for x in reads}
        results = answers(node, self.opset, known, self.random, ask_onnxruntime)
        require(all(y.array.size <= MOST_ELEMENTS and y.array.ndim <= MOST_AXES for y in results))
        return [Value(name, y, None, node, reads) for name, y in zip(names, results, strict=True)]

    def cast(self, x, dtype):
        if is_floating(x.dtype) and np.dtype(dtype).kind in "iu":
            limits, wide = np.iinfo(dtype), x.array.astype(np.float64)
            require(((wide > limits.min - 1) & (wide < limits.max)).all())
        return self.op("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def floating(self, x):
        """Finite floats of modest size, which every formula takes."""
        x = x if is_floating(x.dtype) else self.cast(x, self.pick(*FLOATS))
        require((np.abs(x.array.astype(np.float64)) < 50).all())
        return x

    def of_rank(self, x, rank):
        if x.rank < rank:
            return self.op("Unsqueeze", x, axes=list(range(rank - x.rank)))
        if x.rank > rank:
            # A computed 0 is documented not to mean "copy".
            return self.op("Reshape", x, self.parameter([0] * (rank - 1) + [-1]))
        return x
