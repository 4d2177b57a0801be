"""Unscheduled functions with NumPy's results, for the CPU's tests and the GPUs'."""

import numpy as np

from tvm import te, tir, topi

RANDOM = np.random.default_rng(0)
CASES = {}


def case(function):
    """A case gives the parameters, and (arguments, expected outputs) for each call."""
    CASES[function.__name__] = function
    return function


def normal(*shape):
    return RANDOM.normal(size=shape).astype("float32")


def matmul_of(rows, depth, columns):
    a, b = te.placeholder((rows, depth), name="A"), te.placeholder((depth, columns), name="B")
    k = te.reduce_axis((0, depth))
    return [a, b, te.compute((rows, columns), lambda i, j: te.sum(a[i, k] * b[k, j], axis=k), "C")]


def matmul_call(rows, depth, columns):
    x, y = normal(rows, depth), normal(depth, columns)
    return [x, y], [x @ y]


@case
def matmul():
    return matmul_of(67, 45, 83), [matmul_call(67, 45, 83)]


@case
def symbolic_matmul():
    sizes = [(33, 17, 65), (1, 1, 1), (0, 2, 3), (2, 0, 3)]
    return matmul_of(te.var("m"), te.var("k"), te.var("n")), [matmul_call(*each) for each in sizes]


@case
def outputs_that_are_read_again():
    a, b, c = matmul_of(9, 20, 33)
    scale = te.var("scale", "float32")
    d = te.compute(c.shape, lambda i, j: te.max(c[i, j], 0) * scale)
    k = te.reduce_axis((0, 33))
    e = te.compute((9,), lambda i: te.max(d[i, k] + c[i, k], axis=k))
    (x, y), (z,) = matmul_call(9, 20, 33)
    scaled = np.maximum(z, 0) * 2.5
    return [a, b, scale, c, d, e], [([x, y, 2.5], [z, scaled, (scaled + z).max(axis=1)])]


@case
def outputs_that_only_move_elements():
    a = te.placeholder((6, 8))
    twice = a * 2.0
    outputs = [topi.identity(a), topi.reshape(twice, (48,)), twice, a * 2.0]
    outputs += [topi.strided_slice(twice, [2], [4]), topi.transpose(a)]
    x = normal(6, 8)
    return [a, *outputs], [([x], [x, 2 * x.ravel(), 2 * x, 2 * x, 2 * x[2:4], x.T])]


@case
def stages_with_no_input():
    a = te.placeholder((5, 7))
    k = te.reduce_axis((0, 4))
    ramp = te.compute((7,), lambda j: j.astype("float32"))
    counts = te.compute((5,), lambda i: te.sum(i * k, axis=k))
    total = te.compute(a.shape, lambda i, j: a[i, j] + ramp[j] + counts[i])
    x, sums = normal(5, 7), np.arange(5, dtype="int32") * 6
    return [a, counts, total], [([x], [sums, (x + np.arange(7) + sums[:, None]).astype("float32")])]


@case
def temporary_of_negative_size():
    n = te.var("n")
    a = te.placeholder((n,))
    steps = te.compute((n - 1,), lambda i: te.abs(a[i + 1] - a[i]))
    k = te.reduce_axis((0, n - 1))
    total = te.compute((), lambda: te.sum(steps[k], axis=k))
    inputs = [normal(size) for size in (0, 1, 40)]
    return [a, total], [([x], [np.abs(np.diff(x)).sum()]) for x in inputs]


@case
def argmax_by_a_reducer_of_tuples():
    def combine(x, y):
        keeps = x[1] >= y[1]
        return tir.Select(keeps, x[0], y[0]), tir.Select(keeps, x[1], y[1])

    argmax = te.comm_reducer(combine, lambda a, b: (tir.const(-1, a), te.min_value(b)), "argmax")
    n = te.var("n")
    a = te.placeholder((5, n))
    k = te.reduce_axis((0, n))
    where, most = te.compute((5,), lambda i: argmax((k, a[i, k]), axis=k))
    only_where = te.compute((5,), lambda i: argmax((k, -a[i, k]), axis=k)[0])
    x = normal(5, 19)
    none, lowest = np.full(5, -1, "int32"), np.full(5, np.finfo("float32").min)
    return [a, where, most, only_where], [
        ([x], [x.argmax(1).astype("int32"), x.max(1), x.argmin(1).astype("int32")]),
        ([normal(5, 0)], [none, lowest, none]),
    ]


@case
def reducers_of_one_value():
    product = te.comm_reducer(lambda x, y: x * y, lambda dtype: tir.const(1, dtype))
    parity = te.comm_reducer(lambda x, y: x ^ y, lambda dtype: tir.const(0, dtype))
    common = te.comm_reducer(lambda x, y: x & y, lambda dtype: tir.const(-1, dtype))
    a, start = te.placeholder((6, 37), "int32"), te.placeholder((6,), "int32")
    k = te.reduce_axis((2, 37))
    outputs = [
        te.compute((6,), lambda i: product(a[i, k], axis=k)),
        te.compute((6,), lambda i: parity(a[i, k], axis=k, where=k % 2 == 0)),
        te.compute((6,), lambda i: common(a[i, k] | 24, axis=k)),
        te.compute((6,), lambda i: te.sum(a[i, k], axis=k, init=start[i])),
    ]
    x, first = RANDOM.integers(0, 9, (6, 37), "int32") * 2 + 1, np.arange(6, dtype="int32")
    expected = [
        x[:, 2:].prod(1, "int32"),
        np.bitwise_xor.reduce(x[:, 2::2], 1),
        np.bitwise_and.reduce(x[:, 2:] | 24, 1),
        x[:, 2:].sum(1, "int32") + first,
    ]
    return [a, start, *outputs], [([x, first], expected)]


@case
def cumulative_sum():
    m, n = te.var("m"), te.var("n")
    a, state = te.placeholder((m, n)), te.placeholder((m, n))
    init = te.compute((1, n), lambda _, i: a[0, i])
    update = te.compute((m, n), lambda t, i: state[t - 1, i] + a[t, i])
    # The stage after the scan reads it, and shares a function with it.
    halved = te.scan(init, update, state, inputs=[a]) * 0.5
    inputs = [normal(10, 70), normal(1, 3)]
    return [a, halved], [([x], [x.cumsum(0) * 0.5]) for x in inputs]


@case
def recurrent_cell_with_two_states():
    a, w = te.placeholder((6, 4)), te.placeholder((4, 4))
    hidden, total = te.placeholder((6, 4)), te.placeholder((6,))
    k = te.reduce_axis((0, 4))
    mixed = te.compute((6, 4), lambda t, i: te.sum(hidden[t - 2, k] * w[k, i], axis=k))
    update = te.compute((6, 4), lambda t, i: te.tanh(mixed[t, i] + a[t, i]))
    summed = te.compute((6,), lambda t: total[t - 1] + update[t, 0])
    inits = [te.compute((2, 4), lambda t, i: a[t, i]), topi.full((2,), "float32", 0)]
    outputs = te.scan(inits, [update, summed], [hidden, total])
    x, weights = normal(6, 4), normal(4, 4)
    rows, sums = x.copy(), np.zeros(6, "float32")
    for t in range(2, 6):
        rows[t] = np.tanh(rows[t - 2] @ weights + x[t])
        sums[t] = sums[t - 1] + rows[t, 0]
    return [a, w, *outputs], [([x, weights], [rows, sums])]


@case
def function_inside_another():
    inner = te.create_prim_func(matmul_of(te.var("m"), 8, 8))
    a, b = te.placeholder((te.var("rows"), 8)), te.placeholder((8, 8))
    once = te.extern_primfunc([a, b], inner)
    (x, y), (z,) = matmul_call(5, 8, 8)
    return [a, b, te.extern_primfunc([once + 1.0, b], inner)], [([x, y], [(z + 1) @ y])]
