"""Runs programs that are written as Apache TVM's users write them, in a folder for each release.

A program's `run(target, dev)` yields (name, result, what NumPy gives). Programs and this file
import only NumPy, ONNX and `tvm`, so either implementation can run them.
"""

import importlib.util
import sys
from pathlib import Path

import numpy as np

import tvm

HERE = Path(__file__).parent
CURRENT = sorted(HERE.glob("v0_27/*.py"))
ALL = sorted(HERE.glob("v*/*.py"))

PARAMS = {
    "weight": np.linspace(-3, 3, 24, dtype="float32").reshape(2, 3, 4),
    "half/bias": np.float16([0.5, -65504]),
    "ids": np.int64([[2**40], [-1]]),
    "mask": np.array([True, False]),
    "bytes": np.uint8([0, 255, 7]),
    "scale": np.array(0.1),
}


def load(path):
    spec = importlib.util.spec_from_file_location(f"{path.parent.name}_{path.stem}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def assert_same(actual, expected, name):
    """Sums may be taken in any order."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape, name
    if actual.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5, err_msg=name)
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=name)


def results_of(path, target):
    """Each has been checked against NumPy's."""
    results = {}
    device = tvm.cpu() if target == "llvm" else tvm.device(target)
    for name, result, expected in load(path).run(target, device):
        assert name not in results
        results[name] = result.numpy() if hasattr(result, "numpy") else np.asarray(result)
        assert_same(results[name], expected, f"{path.name}: {name}")
    assert results
    return results


def write_results(folder):
    for program in CURRENT:
        np.savez(folder / program.stem, **results_of(program, "llvm"))


def write_params(folder):
    from tvm.contrib import tvmjs

    tensors = {name: tvm.runtime.tensor(array) for name, array in PARAMS.items()}
    tvm.runtime.save_param_dict_to_file(tensors, str(folder / "model.params"))
    for encoding in ("raw", "f32-to-bf16"):
        tvmjs.dump_tensor_cache(PARAMS, str(folder / encoding), encoding, show_progress=False)


def check_params(folder):
    from tvm.contrib import tvmjs

    bits = PARAMS["weight"].view("uint32")
    rounded = ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view("float32")
    for loaded, expected in [
        (tvm.runtime.load_param_dict_from_file(str(folder / "model.params")), PARAMS),
        (tvmjs.load_tensor_cache(str(folder / "raw"), tvm.cpu())[0], PARAMS),
        (
            tvmjs.load_tensor_cache(str(folder / "f32-to-bf16"), tvm.cpu())[0],
            PARAMS | {"weight": rounded},
        ),
    ]:
        assert sorted(loaded) == sorted(expected)
        for name, array in expected.items():
            np.testing.assert_array_equal(loaded[name].numpy(), array, name, strict=True)


def matmul_seconds():
    """The best time of the hand-scheduled matmul, compiled for this CPU."""
    size, cpu = 768, tvm.cpu()
    module = load(HERE / "v0_27/matmul_schedule.py").for_cpu(size).mod
    library = tvm.compile(module, tvm.target.Target.from_device(cpu)).jit()
    arrays = [tvm.runtime.tensor(np.ones((size, size), "float32")) for _ in range(3)]
    return library.time_evaluator("main", cpu, number=1, repeat=30)(*arrays).min
