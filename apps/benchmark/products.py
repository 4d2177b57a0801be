"""Products with constant weights, as libtvm compiles them by default, beside two libraries."""

import functools
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models import noise
from race import Result, Workload, call_seconds, races
from standings import Row, race_row


class Shape(NamedTuple):
    """An m by k matrix times a k by n one."""

    m: int
    n: int
    k: int

    def __str__(self) -> str:
        return "x".join(map(str, self))

    def operands(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return noise(self.m, self.k), noise(self.k, self.n, seed=1)


# fmt: off
SHAPES = tuple(Shape(*sizes) for sizes in (
    # A few rows, as in decoding.
    (1, 768, 768), (1, 3072, 768), (1, 4096, 4096), (2, 1024, 1024), (4, 768, 3072),
    (8, 768, 768), (16, 2048, 2048),
    # The layers of transformers.
    (32, 768, 768), (64, 3072, 768), (128, 384, 384), (128, 768, 768), (128, 768, 3072),
    (197, 2304, 768), (512, 3072, 768),
    # Pointwise convolutions.
    (3136, 64, 64), (784, 512, 128), (49, 2048, 512),
    # Primes.
    (1, 1009, 1013), (7, 769, 761), (31, 127, 2039), (127, 131, 137), (251, 257, 263),
    (509, 521, 523), (1021, 1031, 1033), (2039, 37, 499),
    # Squares.
    (128, 128, 128), (256, 256, 256), (512, 512, 512), (1024, 1024, 1024), (2048, 2048, 2048),
))
# fmt: on

# A call of this shape is all overhead.
_TRIVIAL = Shape(1, 1, 1)

_BURST_SECONDS = 0.05

# Keeps a tiny product's time positive once the overhead, which is noisy, is taken off.
_SHORTEST_CALL_SECONDS = 1e-6


def measure_products(shapes: Sequence[Shape], threads: int, rounds: int) -> Iterator[Row]:
    # Set here, for the contestants to inherit: BLAS reads its own as soon as NumPy is imported.
    for variable in ("TVM_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ[variable] = str(threads)
    heats = (
        [functools.partial(load, shape) for load in (_load_libtvm, _load_openblas, _load_onednn)]
        for shape in (_TRIVIAL, *shapes)
    )
    results = races(heats, rounds, _BURST_SECONDS)
    # PyTorch describes the primitive anew in each call, which a user of oneDNN need not do.
    *_, overhead = next(results)
    for shape, (ours, openblas, onednn) in zip(shapes, results, strict=True):
        onednn = _less(onednn, overhead.seconds)
        yield race_row(str(shape), {"libtvm": ours, "openblas": openblas, "onednn": onednn})


def _less(result: Result, seconds: float) -> Result:
    times = [max(each - seconds, _SHORTEST_CALL_SECONDS) for each in result.round_seconds]
    return replace(result, round_seconds=times)


def _load_libtvm(shape: Shape) -> Workload:
    import onnx

    import tvm
    from tvm.relax.frontend.onnx import from_onnx

    a, b = shape.operands()
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 18]>
        product (float[{shape.m}, {shape.k}] a) => (float[{shape.m}, {shape.n}] c) {{
            c = MatMul(a, b)
        }}""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(b, "b"))
    main = tvm.relax.VirtualMachine(tvm.compile(from_onnx(model), target="llvm"), tvm.cpu())["main"]
    return lambda: main(a)


def _load_openblas(shape: Shape) -> Workload:
    """NumPy's, with the weights stored by rows or by columns, whichever is the faster."""
    a, b = shape.operands()
    c = np.empty((shape.m, shape.n), np.float32)
    workloads = [functools.partial(np.matmul, a, each, c) for each in (b, np.asfortranarray(b))]
    return min(workloads, key=lambda workload: call_seconds(workload, _BURST_SECONDS))


def _load_onednn(shape: Shape) -> Workload:
    """PyTorch's, with the weights reordered once into the layout that oneDNN asks for."""
    import torch

    a, b = map(torch.from_numpy, shape.operands())
    weights = torch.ops.mkldnn._reorder_linear_weight(b.T.contiguous(), shape.m)
    linear = torch.ops.mkldnn._linear_pointwise.default
    return lambda: linear(a, weights, None, "none", [], "").numpy()
