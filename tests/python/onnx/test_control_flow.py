"""If, Loop and sizes that depend on data, each compiled once and run on several inputs."""

import numpy as np
import pytest
from onnx_harness import assert_same, compile_model, parse, run_onnxruntime

import tvm
from tvm.error import InvalidInputError, UnsupportedError
from tvm.relax.frontend.onnx import from_onnx

X = np.array([1, -2, 3], np.float32)
TRUE, FALSE = np.array(True), np.array(False)


@pytest.fixture(params=["llvm", "c"])
def target(request):
    return request.param


def check(target, graph, *calls):
    model = parse(graph)
    run = compile_model(model, target)
    for arrays in calls:
        assert_same(run(*arrays), run_onnxruntime(model, *arrays))


def test_if_with_branches_of_different_shapes(target):
    check(
        target,
        """(bool c, float[n] x) => (float[?] y, int64[1] size) <float[2] w = {5, 6}> {
            e = Exp(x)
            z = If (c) <then_branch = a () => (float[?] t) { t = Concat <axis = 0> (x, e) },
                        else_branch = b () => (float[?] f) { f = Identity(w) }>
            y = Neg(z)
            size = Shape(z) }""",
        (TRUE, X),
        (FALSE, X),
        (TRUE, X[:0]),
    )


def test_if_on_a_shape(target):
    check(
        target,
        """(float[n] x) => (float[n] y) <int64 two = {2}> {
            size = Size(x)
            c = Greater(size, two)
            y = If (c) <then_branch = a () => (float[n] t) { t = Relu(x) },
                        else_branch = b () => (float[n] f) { f = Neg(x) }> }""",
        (X,),
        (X[:2],),
    )


def test_loop_that_stops_itself_and_stacks(target):
    check(
        target,
        """(int64 most, bool go, float[3] x) => (float[3] last, float[?] totals)
            <float limit = {20}> {
            last, totals = Loop (most, go, x) <body = step (int64 i, bool c, float[3] v)
                => (bool more, float[3] next, float total) {
                number = Cast <to = 1> (i)
                moved = Add(v, x)
                next = Add(moved, number)
                total = ReduceSum <keepdims = 0> (next)
                more = Less(total, limit) }> }""",
        (np.array(100), TRUE, X),
        (np.array(2), TRUE, X),
        (np.array(0), TRUE, X),
        (np.array(5), FALSE, X),
    )


def test_loop_that_swaps_its_values_around_an_if(target):
    check(
        target,
        """(int64 trips, float[n] x, float[n] y) => (float[n] p, float[n] q)
            <int64 one = {1}, bool go = {1}> {
            p, q = Loop (trips, go, x, y) <body = step (int64 i, bool c, float[n] a, float[n] b)
                => (bool d, float[n] first, float[n] second) {
                d = Identity(c)
                first = Identity(b)
                is_second_trip = Equal(i, one)
                second = If (is_second_trip) <
                    then_branch = t () => (float[n] sum) { sum = Add(a, x) },
                    else_branch = e () => (float[n] same) { same = Identity(a) }> }> }""",
        *[(np.array(trips), X, X * 7) for trips in range(4)],
    )


def test_loop_that_stacks_a_slice_at_the_trip_number(target):
    check(
        target,
        """(int64 trips, float[n] x) => (float[?, ?] y) <int64[1] one = {1}, bool go = {1}> {
            y = Loop (trips, go) <body = step (int64 i, bool c) => (bool d, float[?] piece) {
                d = Identity(c)
                start = Reshape(i, one)
                end = Add(start, one)
                piece = Slice(x, start, end) }> }""",
        (np.array(3), X),
        (np.array(1), X),
    )


def test_a_size_from_data_flows_through_later_nodes(target):
    check(
        target,
        """(float[n] x) => (float[?] y) <float zero = {0}, int64[1] flat = {-1}> {
            positive = Greater(x, zero)
            where = NonZero(positive)
            indices = Reshape(where, flat)
            chosen = Gather(x, indices)
            y = Softmax(chosen) }""",
        (X,),
        (-X,),
        (X * 0,),
    )


def test_a_decoding_loop_grows_its_tokens_and_its_cache(target):
    check(
        target,
        """(int64 most, int64[1, n] prompt, float[7, 3] table) =>
            (int64[1, ?] y, float[?, 3] cache, float[?, 3] means)
            <bool go = {1}, float[0, 3] none = {}, int64[1] first = {0}, int64[2] one = {1, 1},
             int64 last = {-1}, int64 seven = {7}, int64 zero = {0}> {
            y, cache, means = Loop (most, go, prompt, none) <body = step
                (int64 i, bool c, int64[1, ?] tokens, float[?, 3] past) =>
                (bool more, int64[1, ?] longer, float[?, 3] present, float[3] mean) {
                token = Gather <axis = 1> (tokens, last)
                row = Gather(table, token)
                present = Concat <axis = 0> (past, row)
                mean = ReduceMean <keepdims = 0> (present, first)
                total = ReduceSum <keepdims = 0> (tokens)
                next = Mod(total, seven)
                column = Reshape(next, one)
                longer = Concat <axis = 1> (tokens, column)
                more = Greater(next, zero) }> }""",
        *[
            (np.array(most), np.array([prompt]), np.arange(21, dtype=np.float32).reshape(7, 3))
            for most, prompt in [(9, [1, 2]), (1, [5]), (9, [3, 4])]
        ],
    )


def test_carried_sizes_trade_places_and_shrink_in_nested_loops(target):
    check(
        target,
        """(int64 trips, float[n] x, float[m] y) => (float[?] p, float[?] q)
            <int64[1] one = {1}, int64[1] end = {1000}, bool go = {1}> {
            p, q = Loop (trips, go, x, y) <body = step (int64 i, bool c, float[?] a, float[?] b)
                => (bool d, float[?] first, float[?] second) {
                d = Identity(c)
                first = Loop (i, go, b) <body = inner (int64 j, bool e, float[?] v)
                    => (bool f, float[?] w) { f = Identity(e)  w = Slice(v, one, end) }>
                second = Identity(a) }> }""",
        *[(np.array(trips), X, np.arange(6, dtype=np.float32)) for trips in range(5)],
    )


def test_only_the_sizes_that_change_become_symbols():
    model = parse("""(int64 trips, float[2, 3] x, float[1] y, float[9] z) => (float p, float q) {
        p, q = Loop (trips, "", x, y) <body = step (int64 i, bool c, float[?, ?] a, float[1] b)
            => (bool d, float[?, ?] longer, float[1] sum) <int64[1] one = {1}> {
            d = Identity(c)  longer = Concat <axis = 0> (a, x)
            start = Reshape(i, one)  end = Add(start, one)  piece = Slice(z, start, end)
            sum = Add(b, piece) }> }""")
    p, q = (
        tvm.relax.VirtualMachine(tvm.compile(from_onnx(model)), tvm.cpu())
        ._signature("main")
        .outputs
    )
    assert isinstance(p.shape[0], str) and (p.shape[1], q.shape) == (3, (1,))


def test_a_branch_that_the_first_trip_could_not_take():
    check(
        "llvm",
        """(int64 trips, float[1] x) => (float[?] y)
            <float[0] none = {}, int64 zero = {0}, int64[1] last = {-1}> {
            y = Loop (trips, "", none) <body = step (int64 i, bool c, float[?] v)
                => (bool d, float[?] w) {
                d = Identity(c)
                is_later = Greater(i, zero)
                new = If (is_later) <
                    then_branch = t () => (float[1] s) { g = Gather(v, last)  s = Add(g, g) },
                    else_branch = e () => (float[1] f) { f = Identity(x) }>
                w = Concat <axis = 0> (v, new) }> }""",
        (np.array(4), X[:1]),
    )


def test_deeply_nested_loops_that_all_grow_import_in_polynomial_time():
    nodes = "w0 = Concat <axis = 0> (v0, x)"
    for level in range(24):
        nodes = f"""w{level + 1} = Loop (trips, "", x) <body = step
            (int64 i{level}, bool c{level}, float[?] v{level}) => (bool c{level}, float[?] w{level})
            {{ {nodes} }}>"""
    module = from_onnx(parse(f"(int64 trips, float[3] x) => (float[?] w24) {{ {nodes} }}"))
    assert repr(module["main"]).count("loop(") == 24


def test_a_stacked_shape_may_come_from_data_but_not_change(target):
    run = compile_model(
        parse("""(int64 trips, float[?, 3] x) => (int64[?, 1, ?] y) {
            y = Loop (trips, "") <body = step (int64 i, bool c) => (bool d, int64[1, ?] found) {
                d = Identity(c)  row = Gather(x, i)  found = NonZero(row) }> }"""),
        target,
    )
    x = np.array([[1, 0, 1], [0, 1, 1], [0, 0, 1]], np.float32)
    assert_same(run(np.array(2), x), [[[[0, 2]], [[1, 2]]]])
    with pytest.raises(InvalidInputError, match='Loop "y".*must keep its shape.*2 becomes 1'):
        run(np.array(3), x)
    assert run(np.array(0), x)[0].shape == (0, 1, 0)


def test_a_carried_size_cannot_overflow():
    run = compile_model(
        parse("""(int64 trips, float[0, 1] x) => (float[0, ?] y) {
            y = Loop (trips, "", x) <body = step (int64 i, bool c, float[0, ?] v)
                => (bool d, float[0, ?] w) { d = Identity(c)  w = Concat <axis = 1> (v, v) }> }""")
    )
    with pytest.raises(InvalidInputError, match='Loop "y".*too large'):
        run(np.array(70), np.zeros((0, 1), np.float32))


def test_branches_of_different_ranks_are_refused():
    model = parse("""(bool c, float[1] x) => (float[?] y) {
        y = If (c) <then_branch = a () => (float t) { t = Squeeze(x) },
                    else_branch = b () => (float[1] f) { f = Identity(x) }> }""")
    with pytest.raises(UnsupportedError, match='If "y".*dtype and rank'):
        from_onnx(model)
