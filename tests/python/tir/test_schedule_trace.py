"""Sampling, and traces that are printed, stored, changed and replayed."""

import json
import math

import numpy as np
import pytest

import tvm
from tvm import te
from tvm.error import InvalidInputError, UnsupportedError
from tvm.tir import Schedule, ScheduleError
from tvm.tir.schedule import InstructionKind, Trace
from tvm.tir.schedule.testing import verify_trace_roundtrip


def scaled_matmul(rows=24, columns=32, depth=6):
    a, b = te.placeholder((rows, depth), name="A"), te.placeholder((depth, columns), name="B")
    k = te.reduce_axis((0, depth), name="k")
    s = te.compute(a.shape, lambda i, j: a[i, j] * 2, name="S")
    c = te.compute((rows, columns), lambda i, j: te.sum(s[i, k] * b[k, j], axis=k), name="C")
    d = te.compute(c.shape, lambda i, j: c[i, j] + 1, name="D")
    return te.create_prim_func([a, b, d])


def sampled(seed):
    sch = Schedule(scaled_matmul(), seed=seed)
    i, j, k = sch.get_loops("C")
    i_outer, i_inner = sch.split(i, sch.sample_perfect_tile(i, n=2, max_innermost_factor=4))
    first, second, third = sch.sample_partitioned_tile(j, 3, partition_pos=1, innerpart_factor=8)
    j_outer, j_inner = sch.split(j, [first, second * third])
    sch.reorder(i_outer, j_outer, k, i_inner, j_inner)
    sch.compute_at("S", sch.sample_compute_location("S"), preserve_unit_loops=True)
    sch.transform_layout("C", "C", lambda i, j: (j // third, i, j % third), pad_value=0)
    sch.get_consumers("C")
    steps = sch.sample_categorical([0, 16, 64], [0.25, 0.25, 0.5])
    sch.annotate(i_outer, "pragma_auto_unroll_max_step", steps)
    sch.annotate("root", "meta_schedule.tiling_structure", "SSRSRS")
    sch.enter_postproc()
    sch.parallel(sch.get_loops("D")[0])
    return sch


def check_results(sch):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-9, 9, shape).astype("float32") for shape in [(24, 6), (6, 32)])
    d = np.full((24, 32), np.nan, "float32")
    tvm.compile(sch.mod, target="llvm")(a, b, d)
    np.testing.assert_array_equal(d, 2 * a @ b + 1)


def kinds(trace):
    return [inst.kind.name for inst in trace.insts]


@pytest.mark.parametrize("seed", range(1, 7))
def test_a_sampled_schedule_is_right_and_replays(seed):
    sch = sampled(seed)
    check_results(sch)
    verify_trace_roundtrip(sch, scaled_matmul(), text_format=["json", "python"])
    again = Schedule(scaled_matmul())
    sch.trace.apply_to_schedule(again, remove_postproc=False)
    tvm.ir.assert_structural_equal(again.mod, sch.mod)


def test_the_seed_decides_what_is_drawn():
    assert str(sampled(3).trace) == str(sampled(3).trace)
    assert len({str(sampled(seed).trace) for seed in range(1, 7)}) > 3


def test_tiles_are_perfect_and_all_of_them_are_drawn():
    sch = Schedule(scaled_matmul(), seed=1)
    i, j, _ = sch.get_loops("C")
    drawn = {tuple(map(sch.get, sch.sample_perfect_tile(i, 2, 6))) for _ in range(60)}
    assert drawn == {(24, 1), (12, 2), (8, 3), (6, 4), (4, 6)}
    for _ in range(20):
        tiles = [sch.get(x) for x in sch.sample_partitioned_tile(j, 4, 2, 8)]
        assert math.prod(tiles) == 32 and math.prod(tiles[2:]) % 8 == 0
    assert {sch.get(sch.sample_categorical([5, 6, 7], [0.5, 0, 0.5])) for _ in range(30)} == {5, 7}


def test_a_decision_for_another_extent_is_fitted():
    sch = Schedule(scaled_matmul())
    tiles = sch.sample_perfect_tile(sch.get_loops("C")[0], 3, decision=[4, 16, 4])
    assert [sch.get(tile) for tile in tiles] == [1, 6, 4]


def test_a_symbolic_loop_has_one_tile():
    sch = Schedule(scaled_matmul(rows=te.var("n")))
    i = sch.get_loops("C")[0]
    _, inner = sch.split(i, sch.sample_perfect_tile(i, 2))
    assert int(sch.get(inner).extent) == 1
    check_results(sch)


def test_compute_locations_are_those_that_are_accepted():
    sch = Schedule(scaled_matmul(), seed=1)
    for _ in range(40):
        sch.sample_compute_location("C")
    # A reduction cannot be inlined, and its consumer has two loops.
    assert set(sch.trace.decisions.values()) == {-1, 0, 1}
    sch.compute_at("S", sch.sample_compute_location("S", decision=-2))
    assert [sch.get(x).name for x in sch.get_child_blocks("root")] == ["C", "D"]
    with pytest.raises(ScheduleError, match="only compute_at takes it"):
        sch.unroll(sch.sample_compute_location("C", decision=-1))


def test_a_changed_decision_reaches_the_steps_that_use_it():
    trace = sampled(1).trace
    sample = trace.insts[kinds(trace).index("SamplePerfectTile")]
    changed = trace.with_decision(sample, [2, 12], remove_postproc=True)
    assert trace.get_decision(sample) != [2, 12] and "Parallel" not in kinds(changed)
    sch = Schedule(scaled_matmul())
    changed.apply_to_schedule(sch, remove_postproc=False)
    assert [int(sch.get(x).extent) for x in sch.get_loops("C")[::3]] == [2, 12]
    check_results(sch)

    provided = Schedule(scaled_matmul())
    trace.apply_to_schedule(provided, True, lambda x, _, __, old: [2, 12] if x is sample else old)
    tvm.ir.assert_structural_equal(provided.mod, sch.mod)


def test_simplifying_drops_only_what_nothing_uses():
    sch = sampled(2)
    simplified = sch.trace.simplified(remove_postproc=False)
    assert "GetConsumers" in kinds(sch.trace) and "GetConsumers" not in kinds(simplified)
    again = Schedule(scaled_matmul())
    simplified.apply_to_schedule(again, remove_postproc=False)
    tvm.ir.assert_structural_equal(again.mod, sch.mod)


def test_json_has_the_layout_of_tuning_records():
    record = [
        [
            ["GetBlock", [], ["C", "main"], ["b0"]],
            ["GetLoops", ["b0"], [], ["l1", "l2", "l3"]],
            ["SamplePerfectTile", ["l1"], [2, 64], ["v4", "v5"]],
            ["Split", ["l1", "v4", "v5"], [1, 0], ["l6", "l7"]],
            ["Annotate", ["b0", '"SSRSRS"'], ["meta_schedule.tiling_structure"], []],
            ["ReIndex", ["b0"], [1, 0], ["b8"]],
            ["CacheWrite", ["b0", []], [0, "global"], ["b9"]],
        ],
        [[2, [3, 8]]],
    ]
    sch = Schedule(scaled_matmul())
    Trace.apply_json_to_schedule(record, sch)
    assert json.loads(json.dumps(sch.trace.as_json())) == record
    assert sch.trace.as_python()[3].startswith("l6, l7 = sch.split(loop=l1, factors=[v4, v5], ")
    assert sch.trace.insts[0].kind is InstructionKind.get("GetSBlock")
    check_results(sch)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (7, "a trace is"),
        ([[["Split", [], []]], []], "a trace is"),
        ([[["Explode", [], [], []]], []], "no instruction 'Explode'"),
        ([[["GetLoops", ["b7"], [], []]], []], "b7 is not integer arithmetic"),
        ([[["GetLoops", [], [], []]], []], "GetLoops does not take"),
        ([[["GetLoops", ["print(1)"], [], []]], []], "is not integer arithmetic"),
        ([[["GetBlock", [], ["C", "main"], ["b0", "b1"]]], []], "gave 1 results"),
        ([[["GetBlock", [], ["C", "main"], ["b0"]]], [[0, 1]]], "GetBlock does not take"),
    ],
)
def test_a_bad_record_is_named(record, message):
    with pytest.raises(InvalidInputError, match=message):
        Trace.apply_json_to_schedule(record, Schedule(scaled_matmul()))


def test_json_refuses_a_symbolic_size():
    sch = Schedule(scaled_matmul(rows=te.var("n")))
    n = sch.get(sch.get_loops("C")[0]).extent
    sch.split(sch.get_loops("C")[0], [None, n + 1])
    with pytest.raises(UnsupportedError, match="symbolic size"):
        sch.trace.as_json()


def test_a_refused_step_leaves_no_query_behind():
    sch = Schedule(scaled_matmul())
    with pytest.raises(ScheduleError, match="is a reduction"):
        sch.compute_inline("C")
    assert sch.trace.insts == [] and "tir.is_scheduled" not in sch.mod["main"].attrs
    sch.compute_inline("S")
    assert sch.mod["main"].attrs["tir.is_scheduled"] == 1


def test_queries():
    sch = Schedule(scaled_matmul())

    def names(blocks):
        return [sch.get(block).name for block in blocks]

    assert names(sch.get_child_blocks("root")) == ["S", "C", "D"]
    assert names(sch.get_output_blocks("root")) == ["D"]
    assert (names(sch.get_producers("C")), names(sch.get_consumers("C"))) == (["S"], ["D"])
    assert (sch.get_producers("S"), sch.get_consumers("D"), sch.get_loops("root")) == ([], [], [])
    i, j, _ = sch.get_loops("C")
    sch.compute_at("S", i)
    assert (names(sch.get_child_blocks(i)), names(sch.get_child_blocks(j))) == (["S", "C"], ["C"])
    outer = sch.blockize(j)
    assert names(sch.get_consumers("S")) == ["C_o"] and names(sch.get_child_blocks(outer)) == ["C"]
    assert (len(sch.get_loops(outer)), len(sch.get_loops("C"))) == (1, 2)
    with pytest.raises(AttributeError, match="no Schedule.read_at. Use cache_read"):
        sch.read_at  # noqa: B018
