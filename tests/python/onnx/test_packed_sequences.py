"""Sequences and optionals whose length or presence only a call knows."""

import numpy as np
import pytest
from onnx import helper
from onnx_harness import assert_same, compile_model, parse, run_onnxruntime

import tvm
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend.onnx import backend, from_onnx

X = np.arange(30, dtype=np.float32).reshape(5, 3, 2)
ROWS = [X[0], X[1, :0], X[2, :1], X[3, :2]]
TRUE, FALSE = np.array(True), np.array(False)


def check(target, graph, *calls):
    model = parse(graph)
    run = compile_model(model, target)
    for values in calls:
        assert_same(run(*values), run_onnxruntime(model, *values))
    return run


def test_a_loop_appends_and_reads_what_it_has(target):
    check(
        target,
        """(int64 trips, float[n] x) => (seq(float[]) all, float[?, ?] y, int64[?] lengths)
            <int64 zero = {0}, int64 last = {-1}> {
            empty = SequenceEmpty()
            all, lengths = Loop (trips, "", empty) <body = step (int64 i, bool c, seq(float[]) old)
                => (bool go, seq(float[]) new, int64 length) {
                go = Identity(c)
                is_later = Greater(i, zero)
                item = If (is_later) <
                    then_branch = t () => (float[?] s) { p = SequenceAt(old, last)  s = Add(p, x) },
                    else_branch = e () => (float[?] f) { f = Neg(x) }>
                new = SequenceInsert(old, item)
                length = SequenceLength(new) }>
            y = ConcatFromSequence <axis = 1, new_axis = 1> (all) }""",
        *[(np.array(trips), X.ravel()[:size]) for trips, size in [(1, 3), (20, 5), (3, 0)]],
    )


def test_edits_at_positions_from_data(target):
    run = check(
        target,
        """(seq(float[?, 2]) s, float[n, 2] new, int64 i, int32 j) =>
            (seq(float[]) more, float[?, 2] y, seq(float[]) fewer, seq(float[]) a, seq(float[]) b) {
            more = SequenceInsert(s, new, i)
            y = SequenceAt(more, j)
            fewer = SequenceErase(more, j)
            shorter = SequenceErase(more)
            a = SequenceInsert(shorter, y)
            b = SequenceInsert(shorter, new) }""",
        *[
            (ROWS[:length], -X[4], np.array(i), np.array(j, np.int32))
            for length, i, j in [
                (4, 0, 4),
                (4, 4, -5),
                (4, -1, 2),
                (3, -3, 1),
                (1, 1, -1),
                (0, 0, 0),
            ]
        ],
    )
    for i, j, message in [
        (0, 5, 'SequenceAt "y".*position 5 is out of range for a length of 5'),
        (-5, 0, 'SequenceInsert "more".*position -5 is out of range for a length of 4'),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            run(ROWS, X[0], np.array(i), np.array(j, np.int32))
    for item, message in [
        (X, "rank 3, not 2"),
        (X[0].T, "axis 1 of an item has the size 3, not 2"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            run([item], X[0], np.array(1), np.array(0, np.int32))


def test_splits_and_joins(target):
    run = check(
        target,
        """(float[a, b, 2] x, int64[k] sizes, int64 size) =>
            (seq(float[]) parts, seq(float[]) chunks,
            seq(float[]) slices, float[?, ?, ?] y, float[?, ?, ?] z, float[?, ?] w) {
            parts = SplitToSequence <axis = 1> (x, sizes)
            chunks = SplitToSequence(x, size)
            slices = SplitToSequence <axis = -2, keepdims = 0> (x)
            y = ConcatFromSequence <axis = 1> (parts)
            z = ConcatFromSequence <axis = 0> (chunks)
            w = ConcatFromSequence <axis = -1> (slices) }""",
        (X, np.array([0, 1, 0, 2, 0]), np.array(2)),
        (X.reshape(3, 5, 2), np.array([3, 2]), np.array(7)),
    )
    with pytest.raises(InvalidInputError, match="parts add up to 2, but the axis has the size 3"):
        run(X, np.array([1, 1]), np.array(1))


def test_a_map_and_a_join_that_checks_its_items():
    run = check(
        "llvm",
        """(seq(float[]) s, seq(float[]) t, float[2] w) => (seq(int64[]) shapes, float[?, ?] y) {
            sums, shapes = SequenceMap <body = f (float[?, ?] a, float[?, ?] b, float[2] c) =>
                (float[?, ?] sum, int64[2] shape) {
                sum = Sum(a, b, c)  shape = Shape(a) }> (s, t, w)
            y = ConcatFromSequence <axis = 0> (sums) }""",
        (ROWS, ROWS, X[0, 1]),
        (ROWS[:1], ROWS[2:3], X[0, 1]),
    )
    with pytest.raises(InvalidInputError, match="have the lengths 4 and 3"):
        run(ROWS, ROWS[1:], X[0, 1])
    with pytest.raises(InvalidInputError, match='ConcatFromSequence "y".*is empty'):
        run([], [], X[0, 1])
    join = compile_model(
        parse("(seq(float[]) s) => (float[?, ?] y) { y = ConcatFromSequence <axis = 0> (s) }")
    )
    for other in (X[0].T, X[0, 0], X):
        with pytest.raises(InvalidInputError, match="may differ only on axis 0"):
            join([X[0], other])


def test_branches_give_different_lengths_and_ranks():
    check(
        "llvm",
        """(bool c, float[n, 2] x, float k) => (seq(float[]) y, int64 length) {
            y = If (c) <then_branch = t () => (seq(float[]) p) { p = SequenceConstruct(x, k, x) },
                        else_branch = e () => (seq(float[]) q) { q = SequenceEmpty() }>
            length = SequenceLength(y) }""",
        *[(c, X[0], np.array(7, np.float32)) for c in (TRUE, FALSE)],
    )


def test_a_carried_list_of_one_length_stays_a_list():
    graph = """(int64 trips, float[n] x) => (float[?] y) <int64 zero = {0}, int64 one = {1}> {
        pair = SequenceConstruct(x, x)
        last = Loop (trips, "", pair) <body = step (int64 i, bool c, seq(float[]) old)
            => (bool go, seq(float[]) new) {
            go = Identity(c)  a = SequenceAt(old, zero)  b = SequenceAt(old, one)
            both = Concat <axis = 0> (b, a)  negated = Neg(both)
            new = SequenceConstruct(b, negated) }>
        y = SequenceAt(last, one) }"""
    check("llvm", graph, (np.array(4), X[0, 1]))
    assert "cumsum" not in repr(from_onnx(parse(graph))["main"])


def test_optionals(target):
    model = parse("""(optional(float[n]) given, float[n] x, int64 trips) =>
        (optional(float[?]) state, optional(seq(float[])) list) {
        state = Loop (trips, "", given) <body = step (int64 i, bool c, optional(float[?]) old)
            => (bool go, optional(float[?]) new) {
            go = Identity(c)  has = OptionalHasElement(old)
            sum = If (has) <
                then_branch = t () => (float[?] s) { v = OptionalGetElement(old)  s = Add(v, x) },
                else_branch = e () => (float[?] f) { f = Identity(x) }>
            new = Optional(sum) }>
        was_given = OptionalHasElement(given)
        list = If (was_given) <
            then_branch = a () => (optional(seq(float[])) p) {
                p = Optional <type = seq(float[])> () },
            else_branch = b () => (optional(seq(float[])) q) {
                pair = SequenceConstruct(x, x)  q = Optional(pair) }> }""")
    run, x = compile_model(model, target), X[0, 1]
    assert_same(run(None, x, np.array(0)), [None, [x, x]])
    assert_same(run(x=x, trips=np.array(3)), [3 * x, [x, x]])
    assert_same(run(-x, x, np.array(0)), [-x, None])
    assert_same(run(-x, x, np.array(3)), [2 * x, None])


def test_an_optional_that_a_loop_fills():
    model = parse("""(float[n, 2] x, int64 trips) => (float[?, 2] y) <int64[1] last = {-1}> {
        none = Optional <type = float[?, 2]> ()
        state = Loop (trips, "", none) <body = step (int64 i, bool c, optional(float[?, 2]) old)
            => (bool go, optional(float[?, 2]) new) {
            go = Identity(c)  has = OptionalHasElement(old)
            rows = If (has) <
                then_branch = t () => (float[?, 2] s) {
                    v = OptionalGetElement(old)  row = Gather(v, last)
                    s = Concat <axis = 0> (v, row) },
                else_branch = e () => (float[?, 2] f) { f = Identity(x) }>
            new = Optional(rows) }>
        y = OptionalGetElement(state) }""")
    run = compile_model(model)
    assert_same(run(X[0], np.array(3)), [X[0][[0, 1, 2, 2, 2]]])
    with pytest.raises(InvalidInputError, match='OptionalGetElement "y".*the optional is empty'):
        run(X[0], np.array(0))


SAME = parse(
    """(seq(float16[]) "in.0", optional(int64[2]) o) =>
    (seq(float16[]) y, optional(int64[2]) z) { y = Identity("in.0")  z = Identity(o) }""",
    23,
)
HALVES = [X.astype(np.float16), np.array(2, np.float16)]


def test_an_exported_library_keeps_the_grouping(tmp_path):
    tvm.compile(from_onnx(SAME)).export_library(tmp_path / "same.so")
    module = tvm.runtime.load_module(tmp_path / "same.so")
    main = tvm.relax.VirtualMachine(module, tvm.cpu())["main"]
    y, z = main(in_0=[tvm.runtime.tensor(HALVES[0]), HALVES[1]])
    assert_same([[item.numpy() for item in y], z], [HALVES, None])
    for values, message in [
        ([X], 'input "in.0" must be a list'),
        ([[X]], 'item 0 of input "in.0" must have dtype float16, but has float32'),
        ([[HALVES[1].reshape([1] * 9)]], "at most 8 dimensions"),
        ([[], None, None], "takes 2 inputs"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            main(*values)


def test_the_tensors_that_stand_for_a_sequence():
    model = parse("""(optional(seq(float[?])) s, int64 i) => (float[?] y) {
        t = OptionalGetElement(s)  y = SequenceAt(t, i) }""")
    executor = tvm.compile(from_onnx(model)).mod["default"](tvm.cpu())
    executor["set_input"]("s (is present)", TRUE)
    executor["set_input"]("s (sequence elements)", X.ravel())
    executor["set_input"]("s (sequence shapes)", np.array([[n] + [-1] * 7 for n in (2, 3, 26)]))
    executor["set_input"]("i", np.array(1))
    executor["run"]()
    assert_same([executor["get_output"](0).numpy()], [X.ravel()[2:5]])
    executor["set_input"]("i", np.array(2))
    with pytest.raises(InvalidInputError, match="take 31 elements, but it has 30"):
        executor["run"]()


def test_a_session_and_the_back_end(tmp_path, monkeypatch):
    monkeypatch.setenv("TVM_CACHE_DIR", str(tmp_path))
    session = tvm.InferenceSession(SAME.SerializeToString())
    assert [(x.shape, x.type) for x in session.get_inputs()] == [
        ([], "seq(tensor(float16))"),
        ([2], "optional(tensor(int64))"),
    ]
    assert_same(session.run(None, {"in.0": HALVES, "o": [3, 4]}), [HALVES, [3, 4]])
    assert_same(session.run(["z"], {"in.0": []}), [None])
    node = helper.make_node("SequenceAt", ["s", "i"], ["y"])
    assert_same(backend.run_node(node, [ROWS, np.array(-1)]), [ROWS[-1]])


def test_items_of_an_unknown_rank_need_a_shape():
    model = parse("(seq(float[]) s, int64 i) => (float y) { x = SequenceAt(s, i)  y = Neg(x) }")
    with pytest.raises(UnsupportedError, match="rank of the sequence's items is not known"):
        from_onnx(model)
    run = compile_model(model, shape_dict={"s": [None, 2]})
    assert_same(run(ROWS, np.array(0)), [-ROWS[0]])


def test_more_parts_and_trips_than_are_kept_as_a_list():
    check(
        "llvm",
        """(float[2, 70] x) => (float[2] y, seq(float[]) z) <int64 count = {70}, int64 k = {-3}> {
            parts = SplitToSequence <axis = 1, keepdims = 0> (x)
            y = SequenceAt(parts, k)
            empty = SequenceEmpty()
            z = Loop (count, "", empty) <body = step (int64 i, bool c, seq(float[]) old)
                => (bool go, seq(float[]) new) {
                go = Identity(c)  part = SequenceAt(parts, i)
                new = SequenceInsert(old, part) }> }""",
        (np.arange(140, dtype=np.float32).reshape(2, 70),),
    )
