"""Index maps, and the steps that change layouts, against NumPy."""

import itertools

import numpy as np
import pytest

import tvm
from tvm import te
from tvm.error import InvalidInputError
from tvm.tir import IndexMap, Schedule, ScheduleError
from tvm.tir.schedule.testing import verify_trace_roundtrip

RANDOM = np.random.default_rng(0)


def whole_numbers(*shape):
    return RANDOM.integers(-9, 9, shape).astype("float32")


def run(sch, *inputs, shape):
    result = np.full(shape, np.nan, "float32")
    tvm.compile(sch.mod, target="llvm")(*inputs, result)
    return result


def matmul(rows, columns, depth):
    a, b = te.placeholder((rows, depth), name="A"), te.placeholder((depth, columns), name="B")
    k = te.reduce_axis((0, depth), name="k")
    c = te.compute((rows, columns), lambda i, j: te.sum(a[i, k] * b[k, j], axis=k), name="C")
    return te.create_prim_func([a, b, c])


def doubled(*shape):
    a = te.placeholder(shape, name="A")
    return te.create_prim_func([a, te.compute(shape, lambda *i: a[i] * 2, name="B")])


def extents(sch, block):
    return [int(sch.get(loop).extent) for loop in sch.get_loops(block)]


@pytest.mark.parametrize(
    ("function", "shape", "mapped"),
    [
        (lambda i, j: (j, i), (3, 5), (5, 3)),
        (lambda i: (i // 4, i % 4), (14,), (4, 4)),
        (lambda i: (i // 4, i % 4), (2,), (1, 4)),
        (lambda i: ((i + 2) // 4, (i + 2) % 4), (7,), (3, 4)),
        (lambda i: (i // 8, i % 8 // 2, i % 2), (16,), (2, 4, 2)),
        (lambda i: (i % 2, i // 2 % 4, i // 8), (20,), (2, 4, 3)),
        (lambda i, j: (i * 5 + j,), (3, 5), (15,)),
        (lambda i, j: ((i * 5 + j) // 4, (i * 5 + j) % 4), (3, 5), (4, 4)),
        (lambda i, j: (i // 2, j // 2, i % 2 * 2 + j % 2), (4, 4), (2, 2, 4)),
        (lambda i, j: (2 - i, 0, 2 * j), (3, 3), (3, 1, 5)),
        (lambda i, j: (i + j, j), (3, 2), (4, 2)),
    ],
)
def test_an_inverse_undoes_its_map_and_knows_the_padding(function, shape, mapped):
    index_map = IndexMap.from_func(function)
    assert tuple(map(int, index_map.map_shape(shape))) == mapped
    inverse, is_padding = index_map.non_surjective_inverse(shape)
    padding = IndexMap(inverse.initial_indices, [is_padding.astype("int64")])
    sources = {function(*x): x for x in itertools.product(*map(range, shape))}
    for place in itertools.product(*map(range, mapped)):
        assert int(padding.map_indices(place)[0]) == (place not in sources)
        if place in sources:
            assert tuple(map(int, inverse.map_indices(place))) == sources[place]


def test_index_map_methods():
    blocked = IndexMap.from_func(lambda *i: (*i[:-1], i[-1] // 4, i[-1] % 4), ndim=2)
    x = whole_numbers(3, 8)
    np.testing.assert_array_equal(blocked.map_tensor(x).numpy(), x.reshape(3, 2, 4))
    assert blocked.inverse([3, 8]).is_equivalent_to(
        IndexMap.from_func(lambda a, b, c: (a, 4 * b + c))
    )
    assert not blocked.is_equivalent_to(IndexMap.from_func(lambda i, j: (i, j % 4, j // 4)))
    assert IndexMap.from_func_with_separators(lambda i: [i, IndexMap.AXIS_SEPARATOR, 0])[1] == [1]
    with pytest.raises(InvalidInputError, match="leaves padding"):
        blocked.inverse([3, 7])
    with pytest.raises(InvalidInputError, match="takes 2 indices, not 1"):
        blocked.map_indices([1])


def test_parameters_take_their_new_layouts():
    func = doubled(3, 14)
    sch = Schedule(func)
    sch.transform_layout("B", ("read", 0), lambda i, j: (j, i))
    sch.transform_layout("B", "B", lambda i, j: (i, j // 4, j % 4), lambda i, j, k: i + 100)
    x = whole_numbers(3, 14)
    expected = np.hstack([2 * x, np.repeat([[100], [101], [102]], 2, axis=1)]).reshape(3, 4, 4)
    np.testing.assert_array_equal(run(sch, x.T.copy(), shape=(3, 4, 4)), expected)
    verify_trace_roundtrip(sch, func, text_format=["json", "python"])


def test_a_swizzle_must_be_vouched_for():
    sch = Schedule(doubled(4, 4))
    with pytest.raises(ScheduleError, match="is different for each"):
        sch.transform_layout("B", "B", lambda i, j: (i, (i + j) % 4))
    sch.transform_layout("B", "B", lambda i, j: (i, (i + j) % 4), assume_injective_transform=True)
    x = whole_numbers(4, 4)
    expected = [np.roll(2 * row, shift) for shift, row in enumerate(x)]
    np.testing.assert_array_equal(run(sch, x, shape=(4, 4)), expected)


def test_a_packed_operand_can_still_be_moved():
    sch = Schedule(matmul(6, 32, 5))
    packed = sch.cache_read("C", 1, "global")
    sch.transform_layout(packed, ("write", 0), lambda k, j: (j // 8, k, j % 8))
    i, j, k = sch.get_loops("C")
    j_outer, j_inner = sch.split(j, [None, 8])
    sch.reorder(j_outer, i, k, j_inner)
    sch.compute_at(packed, j_outer)
    sch.parallel(j_outer)
    assert extents(sch, packed) == [4, 5, 8]
    a, b = whole_numbers(6, 5), whole_numbers(5, 32)
    np.testing.assert_array_equal(run(sch, a, b, shape=(6, 32)), a @ b)


def test_a_convolution_becomes_a_padded_matmul():
    x, w = te.placeholder((9, 3), name="X"), te.placeholder((5, 3, 3), name="W")
    r, c = te.reduce_axis((0, 3), name="r"), te.reduce_axis((0, 3), name="c")
    y = te.compute((7, 5), lambda i, f: te.sum(x[i + r, c] * w[f, r, c], [r, c]), name="Y")
    func = te.create_prim_func([x, w, y])
    sch = Schedule(func)
    with pytest.raises(ScheduleError, match="Use reindex first"):
        sch.pad_einsum("Y", [4, 4, 4, 4])
    for operand in (0, 1):
        copy = sch.reindex("Y", ("read", operand))
        sch.transform_layout(copy, ("write", 0), lambda i, r, c: (i, r * 3 + c))
    sch.transform_block_layout("Y", lambda i, f, r, c: (i, f, r * 3 + c))
    assert extents(sch, "Y") == [7, 5, 9]
    sch.pad_einsum("Y", [4, 4, 4])
    assert extents(sch, "Y") == [8, 8, 12]
    sch.compute_inline("X_reindex")
    sch.cache_write("Y", 0, "local")
    sch.reverse_compute_inline("Y_pad")
    image, filters = whole_numbers(9, 3), whole_numbers(5, 3, 3)
    expected = sum(image[r : r + 7] @ filters[:, r].T for r in range(3))
    np.testing.assert_array_equal(run(sch, image, filters, shape=(7, 5)), expected)
    verify_trace_roundtrip(sch, func, text_format=["json", "python"])


def test_axes_of_one_element_do_not_get_in_the_way():
    sch = Schedule(matmul(6, 7, 5))
    for access, index, side in [("read", 0, "write"), ("read", 1, "write"), ("write", 0, "read")]:
        sch.transform_layout(sch.reindex("C", (access, index)), (side, 0), lambda a, b: (0, a, b))
    sch.transform_block_layout("C", lambda i, j, k: (0, i, j, k))
    with pytest.raises(ScheduleError, match="the axis v0 is no index of C_reindex"):
        sch.pad_einsum("C", [2, 4, 4, 4])
    sch.pad_einsum("C", [1, 4, 4, 4])
    _, i, _, _ = sch.get_loops("C")
    tile = sch.cache_write("C", 0, "local")
    sch.reverse_compute_at(tile, i)
    for consumer in ("C_reindex_pad", "C_reindex"):
        sch.reverse_compute_inline(consumer)
    sch.compute_inline("A_reindex")
    sch.compute_at("A_reindex_pad", i)
    a, b = whole_numbers(6, 5), whole_numbers(5, 7)
    np.testing.assert_array_equal(run(sch, a, b, shape=(6, 7)), a @ b)


def test_padding_a_symbolic_matmul():
    sch = Schedule(matmul(te.var("m"), 3, te.var("p")))
    sch.pad_einsum("C", [4, 1, 8])
    compiled = tvm.compile(sch.mod, target="llvm")
    for rows, depth in [(5, 9), (4, 8), (0, 2), (3, 0)]:
        a, b, c = whole_numbers(rows, depth), whole_numbers(depth, 3), whole_numbers(rows, 3)
        compiled(a, b, c)
        np.testing.assert_array_equal(c, a @ b)


@pytest.mark.parametrize("reducer", ["sum", "max"])
def test_padded_terms_count_for_nothing(reducer):
    a, scale = te.placeholder((2, 3), name="A"), te.placeholder((2,), name="S")
    k = te.reduce_axis((0, 3), name="k")
    c = te.compute((2,), lambda i: getattr(te, reducer)(a[i, k] * scale[i], k), name="C")
    sch = Schedule(te.create_prim_func([a, scale, c]))
    sch.pad_einsum("C", [1, 4])
    x, s = -np.arange(1, 7, dtype="float32").reshape(2, 3), np.float32([2, np.inf])
    np.testing.assert_array_equal(run(sch, x, s, shape=2), getattr(np, reducer)(x * s[:, None], 1))


def test_caches_with_layouts_of_their_own():
    func = matmul(6, 8, 5)
    sch = Schedule(func)
    sch.reindex_cache_read("C", 1, "local", lambda i, j, k: (j // 4, k, j % 4))
    sch.reindex_cache_write("C", 0, "local", lambda i, j, k: (j, i))
    assert "B_local[v_j // 4, v_k, v_j % 4]" in sch.mod.script()
    a, b = whole_numbers(6, 5), whole_numbers(5, 8)
    np.testing.assert_array_equal(run(sch, a, b, shape=(6, 8)), a @ b)
    verify_trace_roundtrip(sch, func, text_format=["json", "python"])


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda s: s.transform_layout("C", "A", lambda i, k: (i + k,)), "different for each"),
        (lambda s: s.transform_layout("C", "A", lambda i, k: (i - 1, k)), "not negative"),
        (
            lambda s: s.transform_layout("C", "A", lambda i: (i,)),
            "takes 1 indices, but there are 2",
        ),
        (lambda s: s.transform_layout("C", "A", lambda i, k: (i, 0.5)), "must be an integer"),
        (lambda s: s.transform_layout("C", ("read", 2), lambda i, k: (k, i)), "has no buffer"),
        (lambda s: s.transform_layout("C", "C", lambda *i: i, pad_value="x"), "pad_value"),
        (lambda s: s.transform_block_layout("C", lambda i, j, k: (i, j * 6 + k)), "mixes spatial"),
        (
            lambda s: s.transform_block_layout("C", lambda i, j, k: (i // 4, i % 4, j, k)),
            "not fill",
        ),
        (lambda s: s.reindex_cache_read("C", 0, "local", lambda i, j, k: (i,)), "different for"),
        (lambda s: s.reindex_cache_write("C", 0, "local", lambda *i: i), "reduction axis v_k"),
        (lambda s: s.pad_einsum("C", [4, 4]), "has 3 axes"),
        (lambda s: s.pad_einsum("C", [4, 4, 0]), "padding 0"),
        (lambda s: s.set_scope("C", 0, "local"), "C is a parameter"),
        (lambda s: s.storage_align("C", 0, 0, 8, 1), "C is a parameter"),
        (lambda s: s.rolling_buffer("C", 0), "C is an output"),
        (lambda s: s.reorder_block_iter_var("C", [0, 0, 1]), "not an order"),
    ],
)
def test_a_refusal_names_its_cause(step, message):
    with pytest.raises(ScheduleError, match=message):
        step(Schedule(matmul(6, 6, 6)))


def test_a_size_must_stay_a_dimension():
    sch = Schedule(doubled(te.var("n")))
    sch.transform_layout("B", "A", lambda i: (i // 4, i % 4))
    with pytest.raises(ScheduleError, match="no parameter would give the size n"):
        sch.transform_layout("B", "B", lambda i: (i // 4, i % 4))
