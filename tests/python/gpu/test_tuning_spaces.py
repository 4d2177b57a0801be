"""Candidates from the tuner's spaces of schedules run on every GPU."""

import sys
from pathlib import Path
from random import Random

import pytest

from tvm._tuning.schedules import kernel_task

sys.path.append(str(Path(__file__).parents[1] / "tuning"))

from random_kernels import random_kernel  # noqa: E402
from unscheduled_kernels import KERNELS, check_configs, check_generated  # noqa: E402

# A driver takes a second or so to load each kernel.
on_opencl = pytest.mark.parametrize("gpu", ["opencl"], indirect=True)


@on_opencl
@pytest.mark.parametrize("name", ["distances", "script_in_place"])
def test_random_candidates_give_numpys_results(name, gpu):
    check_generated(name, gpu.kind, 3)


@on_opencl
def test_a_guarded_store_after_a_loop_with_barriers(gpu):
    def nest(host, level, tile, group):
        rest = {"order": list(range(len(tile))), "vector": None, "lanes": 1}
        return {"host": host, "level": level, "tile": tile, "group": group, **rest}

    config = {
        "plan": 1,
        "rewrites": [["factor", "out", 3], ["cache", "out"], ["copy", "out", 1]],
        "nests": {
            "out_global": nest(None, None, [1, 1], [4, 16]),
            "out": nest("out_global", "tile", [1, 1, 4], [1, 1, 1]),
            "B_global": nest("out", "chunk", [1, 1], [1, 1]),
            "out_inner": nest(None, None, [1, 1, 1, 1], [2, 2, 7, 1]),
        },
    }
    check_configs(*KERNELS["three_operands"](), gpu.kind, [config])


@pytest.mark.large
@pytest.mark.parametrize("name", KERNELS)
def test_many_random_candidates_give_numpys_results(name, gpu):
    check_generated(name, gpu.kind, 8)


@pytest.mark.large
@pytest.mark.parametrize("seed", range(20))
def test_random_kernels_keep_their_results(seed, gpu):
    func, expected = random_kernel(seed)
    task, rng = kernel_task(func, gpu.target), Random(seed)
    check_configs(func, expected, gpu.kind, [task.sample(rng) or {} for _ in range(2)])


@on_opencl
def test_a_users_space(gpu):
    def space(sch):
        fused = sch.fuse(*sch.get_loops("out"))
        blocks, threads = sch.split(fused, [None, sch.sample_categorical([16, 48], [0.5, 0.5])])
        sch.bind(blocks, "blockIdx.x")
        sch.bind(threads, "threadIdx.x")

    func, expected = KERNELS["transpose"]()
    task, rng = kernel_task(func, gpu.target, space=space), Random(0)
    configs = list({str(config): config for config in map(task.sample, [rng] * 10)}.values())
    assert len(configs) == 2
    check_configs(func, expected, gpu.kind, configs)
