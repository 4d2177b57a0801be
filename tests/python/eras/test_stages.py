"""te.create_schedule. tests/programs has whole schedules; these check that each step is taken."""

import numpy as np
import pytest

import tvm
from tvm import te
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir import ForKind, ScheduleError

X = np.random.default_rng(0).random((12, 20), "float32")


@pytest.fixture
def chain():
    """Its three stages have one name."""
    x = te.placeholder(X.shape)
    raised = te.compute(X.shape, lambda i, j: x[i, j] + 1)
    k = te.reduce_axis((0, 20), "k")
    sums = te.compute((12,), lambda i: te.sum(raised[i, k], axis=k))
    y = te.compute(X.shape, lambda i, j: x[i, j] / sums[i])
    return te.create_schedule(y.op), x, raised, sums, y


def nests(s, x, y):
    """For each block, the extents of the loops around it, once the result is checked."""
    mod = tvm.lower(s, [x, y])
    result = np.empty_like(X)
    tvm.build(mod, target="llvm")(X, result)
    np.testing.assert_allclose(result, X / (X + 1).sum(axis=1, keepdims=True), rtol=1e-5)
    sch = tvm.tir.Schedule(mod)
    marks = {ForKind.PARALLEL: "p", ForKind.VECTORIZED: "v", ForKind.UNROLLED: "u"}
    return [
        " ".join(f"{x.extent}{marks.get(x.kind, '')}" for x in map(sch.get, sch.get_loops(block)))
        for block in sch.get_child_blocks(sch.get_block("root"))
    ]


def test_loops(chain):
    s, x, raised, sums, y = chain
    s[raised].parallel(s[raised].fuse(*reversed(raised.op.axis)))
    outer, inner = s[sums].split(sums.op.reduce_axis[0], nparts=4)
    s[sums].unroll(inner)
    s[sums].reorder(outer, sums.op.axis[0])
    s[y].unroll(y.op.axis[1])
    s[y].vectorize(s[y].tile(*y.op.axis, 5, 4)[-1])
    s[y].fuse()
    assert nests(s, x, y) == ["240p", "4 12 5u", "1 3 5 5 4v"]


def test_moves_in_any_order(chain):
    s, x, raised, sums, y = chain
    s[raised].vectorize(s[raised].split(raised.op.axis[1], 2)[1])
    s[raised].compute_inline()
    s[raised].compute_at(s[sums], s[sums].split(sums.op.reduce_axis[0], 10)[0])
    s[sums].compute_at(s[y], s[y].split(y.op.axis[0], 3)[0])
    assert nests(s, x, y) == ["4 3 2 1 5 2v", "4 3 2 10", "4 3 20"]
    s[sums].compute_root()
    s[raised].compute_inline()
    assert nests(s, x, y) == ["12 2 10", "4 3 20"]


def test_caches(chain):
    s, x, raised, sums, y = chain
    s[y].split(y.op.axis[1], 5)
    written = s.cache_write(y, "local")
    read = s.cache_read(x, "local", [written])
    s[written].compute_at(s[y], y.op.axis[0])
    s[read].compute_at(s[written], written.op.axis[1])
    te.schedule.AutoInlineInjective(s)
    assert nests(s, x, y) == ["12 20", "12 1 4 1 5", "12 1 4 5", "12 20"]


@pytest.mark.parametrize("is_moved", [False, True])
def test_rfactor(chain, is_moved):
    s, x, raised, sums, y = chain
    partial = s.rfactor(sums, s[sums].split(sums.op.reduce_axis[0], 4)[1], factor_axis=1)
    rows, lanes = partial.op.axis
    s[partial].reorder(partial.op.reduce_axis[0], lanes)
    s[partial].vectorize(lanes)
    s[sums].unroll(s[sums].op.reduce_axis[0])
    if is_moved:
        s[sums].compute_at(s[y], y.op.axis[0])
        s[partial].compute_at(s[y], y.op.axis[0])
    rows = "12 1" if is_moved else "12"
    assert nests(s, x, y) == ["12 20", f"{rows} 5 4v", f"{rows} 4u", "12 20"]


ARGMAX = te.comm_reducer(
    lambda a, b: tuple(tvm.tir.Select(a[1] >= b[1], x, y) for x, y in zip(a, b, strict=True)),
    lambda index, value: (te.const(-1, index), te.min_value(value)),
)


@pytest.mark.parametrize("factor_axis", [0, 1])
def test_rfactor_of_a_tuple(factor_axis):
    x = te.placeholder((te.var("rows"), 4, te.var("columns")))
    j, k = te.reduce_axis((1, 4), "j"), te.reduce_axis((0, x.shape[2]), "k")
    position, largest = te.compute(
        x.shape[:1], lambda i: ARGMAX((j * 5 + k, x[i, j, k]), [j, k], where=x[i, j, k] < 0.9)
    )
    s = te.create_schedule(position.op)
    positions, _ = s.rfactor(largest, s[largest].split(s[largest].fuse(j, k), 4)[1], factor_axis)
    assert int(positions.shape[factor_axis]) == 4
    s[positions].parallel(positions.op.axis[factor_axis])
    s[largest].unroll(s[largest].op.reduce_axis[0])
    results = np.empty(12, "int32"), np.empty(12, "float32")
    tvm.build(s, [x, position, largest])(X.reshape(12, 4, 5), *results)
    candidates = np.where(X < 0.9, X, -1)[:, 5:]
    np.testing.assert_array_equal(results[0], 5 + candidates.argmax(1))
    np.testing.assert_array_equal(results[1], candidates.max(1))


@pytest.mark.filterwarnings("error")
def test_a_plain_reducer_of_ones_own_is_moved():
    largest = te.comm_reducer(te.max, te.min_value)
    x, k = te.placeholder(X.shape), te.reduce_axis((0, 20))
    y = te.compute((12,), lambda i: largest(x[i, k], k))
    s = te.create_schedule(y.op)
    s[s.rfactor(y, s[y].split(k, 8)[1])].compute_at(s[y], s[y].op.axis[0])
    tvm.build(s, [x, y])(X, result := np.empty(12, "float32"))
    np.testing.assert_array_equal(result, X.max(1))


def test_an_argument_of_size_one_is_broadcast():
    x = te.placeholder((te.var("a"), te.var("b")))
    y = te.compute((te.var("c"), te.var("d")), lambda i, j: x[i, j] * 2)
    s = te.create_schedule(y.op)
    s[y].vectorize(s[y].split(y.op.axis[1], 8)[1])
    module, result = tvm.build(s, [x, y]), np.empty_like(X)
    for part in X, X[:1], X[:, :1].copy():
        module(part, result)
        np.testing.assert_array_equal(result, np.broadcast_to(2 * part, X.shape))
    with pytest.raises(InvalidInputError, match="index"):
        module(X[:2], result)


def test_operations_with_several_blocks():
    x = te.placeholder(X.shape, "float16")
    low, high = te.compute(X.shape, lambda i, j: (x[i, j] - x[i, 0], x[i, j] + x[i, 0]))
    k = te.reduce_axis((0, 20))
    y = te.compute((12,), lambda i: te.sum(te.max(low[i, k], high[i, k]), axis=k))
    s = te.create_schedule(y.op)
    s[y].split(k, 4)
    s[s.cache_read(high, "local", [y])].compute_at(s[y], y.op.axis[0])
    s[low].compute_at(s[y], y.op.axis[0])
    halves, result = X.astype("float16"), np.empty(12, "float16")
    tvm.build(s, [x, y])(halves, result)
    np.testing.assert_allclose(result, (halves + halves[:, :1]).sum(1, "float32"), rtol=1e-3)


def test_an_argument_is_computed_in_full():
    x = te.placeholder(X.shape)
    low, high = te.compute(X.shape, lambda i, j: (x[i, j] - 1, x[i, j] + 1))
    y = te.compute((12,), lambda i: low[i, 0] * high[i, 1])
    s = te.create_schedule(y.op)
    written, second = s.cache_write([low, high], "local")
    assert second.op is written.op and second.op.output(1) is second
    s[written].vectorize(written.op.axis[1])
    s[low].compute_at(s[y], y.op.axis[0])
    with pytest.warns(match="is an argument"):
        module = tvm.build(s, [x, low, y])
    module(X, lows := np.empty_like(X), products := np.empty(12, "float32"))
    np.testing.assert_array_equal(lows, X - 1)
    np.testing.assert_array_equal(products, (X[:, 0] - 1) * (X[:, 1] + 1))


def test_steps_in_a_scan_after_an_extern():
    def negate(ins, outs):
        builder = tvm.tir.ir_builder.create()
        with builder.for_range(0, X.size) as i:
            builder.buffer_ptr(outs[0])[i] = -builder.buffer_ptr(ins[0])[i]
        return builder.get()

    x, state = te.placeholder(X.shape), te.placeholder(X.shape)
    negated = te.extern(X.shape, [x], negate)
    init = te.compute((1, 20), lambda _, i: negated[0, i])
    doubled = te.compute(X.shape, lambda t, i: state[t - 1, i] * 2)
    update = te.compute(X.shape, lambda t, i: doubled[t, i] + negated[t, i])
    scan = te.scan(init, update, state)
    y = te.compute(X.shape, lambda t, i: scan[t, i] + negated[t, i])
    s = te.create_schedule(y.op)
    s[s.cache_read(negated, "local", [y])].compute_at(s[y], y.op.axis[0])
    outer, inner = s[update].split(update.op.axis[1], 8)
    s[update].vectorize(inner)
    s[doubled].compute_at(s[update], outer)
    with pytest.warns(match="reads the state of a scan"):
        mod = tvm.lower(s, [x, y])
    assert "T.vectorized(8)" in mod.script()
    tvm.build(mod)(X, result := np.empty_like(X))
    weights = np.tril(2.0 ** np.subtract.outer(range(12), range(12)))
    np.testing.assert_allclose(result, -(weights @ X) - X, rtol=1e-6)


def test_the_arguments_of_build(chain):
    s, x, _, _, y = chain
    first, second = (tvm.lower(s, [x, y], name=name) for name in "ab")
    for module, names in [
        (tvm.build(s, [x, y], "llvm", "llvm"), ["default_function"]),
        (tvm.build([first, second], None, "llvm"), ["a", "b"]),
        (tvm.build({"llvm": first}), ["a"]),
        (tvm.build(first["a"], name="c", target="llvm"), ["c"]),
    ]:
        assert all(map(module.implements_function, names))
    with pytest.raises(InvalidInputError, match="needs args"):
        tvm.build(s, target="llvm")
    buffer = tvm.tir.decl_buffer(X.shape, strides=[te.var("stride"), 1])
    assert len(tvm.lower(s, [buffer, y], binds={x: buffer})["main"].params) == 2
    with pytest.raises(InvalidInputError, match="binds"):
        tvm.build(s, [x, y], binds={y: tvm.tir.decl_buffer((12,))})


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("s[sums].parallel(sums.op.reduce_axis[0])", "rfactor"),
        ("s[sums].compute_inline()", "compute_inline"),
        ("s[y].compute_at(s[sums], sums.op.axis[0])", "does not come after it"),
        ("s[y].split(sums.op.axis[0], 2)", "not among the loops"),
        ("s[y].split(y.op.axis[0])", "either factor or nparts"),
        ("s[y].fuse(s[y].split(y.op.axis[0], 2)[0], y.op.axis[1])", "not neighbours"),
        ("s[y].bind(y.op.axis[0], 'threadIdx.x')", "takes a te.thread_axis"),
        ("s[sums].compute_at(s[y], y.op.axis[0]); s[y].fuse(*y.op.axis)", "split or fused"),
        ("s.cache_read(raised, 'local', [y])", "do not read"),
        ("s.rfactor(sums, sums.op.axis[0])", "not a reduction axis"),
        ("s[te.placeholder((1,))]", "has no stage"),
        ("s[y].set_store_predicate(te.thread_axis('threadIdx.x').var.equal(0))", "takes only"),
    ],
)
def test_mistakes(chain, mistake, message):
    s, x, raised, sums, y = chain
    with pytest.raises((ScheduleError, UnsupportedError), match=message):
        exec(mistake)
        tvm.lower(s, [x, y])
