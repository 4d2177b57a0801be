"""If, Loop and sizes that depend on data, each compiled once and run on several inputs."""

import numpy as np
import pytest
from onnx_harness import assert_same, compile_model, parse, run_onnxruntime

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


def test_a_carried_value_cannot_grow():
    run = compile_model(
        parse("""(int64 trips, float[n] x) => (float[?] y) {
            y = Loop (trips, "", x) <body = step (int64 i, bool c, float[?] v)
                => (bool d, float[?] w) { d = Identity(c)  w = Concat <axis = 0> (v, v) }> }""")
    )
    with pytest.raises(InvalidInputError, match='Loop "y".*must keep its shape.*3 becomes 6'):
        run(np.array(1), X)


def test_branches_of_different_ranks_are_refused():
    model = parse("""(bool c, float[1] x) => (float[?] y) {
        y = If (c) <then_branch = a () => (float t) { t = Squeeze(x) },
                    else_branch = b () => (float[1] f) { f = Identity(x) }> }""")
    with pytest.raises(UnsupportedError, match='If "y".*dtype and rank'):
        from_onnx(model)
