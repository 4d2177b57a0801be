"""The node tests of the onnx package, and which of them are in scope."""

import os
import pickle
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import onnx

CACHE = Path(__file__).parents[2] / ".conformance_cache"
SIGNAL_ATOL = 1e-3
"""DFT and STFT expect the rounding errors of one FFT where the exact answer is 0."""

RANDOM_DRAWS = "particular random draws"
NARROW_CASTS = "out-of-range casts to 2- or 4-bit integers"

DISPUTED = {
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": (
        "its divisor counts cells beyond the padding, which ONNX Runtime's and ours do not"
    )
}
"""Tests in scope whose expected values go against a documented policy. They count as not passed."""


@dataclass(frozen=True)
class NodeCase:
    name: str
    operator: str
    """The one under test, even if the model holds its function body in its place."""
    model: onnx.ModelProto
    data_sets: list[tuple[list[Any], list[Any]]]
    rtol: float
    atol: float

    def exclusion(self) -> str | None:
        """Why it is out of scope, if it is."""
        if self.operator.startswith("ai.onnx.ml."):
            return "ai.onnx.ml"
        if self.operator.startswith("ai.onnx.preview.training."):
            return "training"
        if self.operator == "ImageDecoder":
            return "image decoding"
        kinds = {array.dtype.kind for data in self.data_sets for array in _arrays(data)}
        if kinds & set("OSU"):
            return "strings"
        if "c" in kinds:
            return "complex numbers"
        if any(not each.domain and each.version < 7 for each in self.model.opset_import):
            return "opsets before 7"
        if self._is_random():
            return RANDOM_DRAWS
        return NARROW_CASTS if self._casts_out_of_range() else None

    def _is_random(self) -> bool:
        inputs, _ = self.data_sets[0]
        if self.operator == "Dropout" and len(inputs) == 3:
            _, ratio, is_training = inputs
            return bool(is_training and ratio > 0)
        return self.operator in ("Bernoulli", "Multinomial") or self.operator.startswith("Random")

    def _casts_out_of_range(self) -> bool:
        if self.operator not in ("Cast", "CastLike"):
            return False
        (source, *_), (result,) = self.data_sets[0]
        if result.dtype.name not in ("int2", "int4", "uint2", "uint4"):
            return False
        limits, values = ml_dtypes.iinfo(result.dtype), source.astype(np.float64)
        return not np.all((limits.min <= values) & (values <= limits.max))


def load_cases() -> list[NodeCase]:
    """By name."""
    tests = _collected()
    nodes = {test.name: test.model.graph.node for test in tests}
    cases = []
    for test in sorted(tests, key=lambda test: test.name):
        node = nodes[test.name.partition("_expanded")[0]][-1]
        operator = f"{node.domain}.{node.op_type}" if node.domain else node.op_type
        data_sets = [(_plain(inputs), _plain(outputs)) for inputs, outputs in test.data_sets]
        atol = SIGNAL_ATOL if operator in ("DFT", "STFT") else test.atol
        cases.append(NodeCase(test.name, operator, test.model, data_sets, test.rtol, atol))
    return cases


def _collected() -> list[Any]:
    """The package computes its tests on import, which is slow, so they are kept on disk."""
    path = CACHE / f"onnx-{onnx.__version__}-numpy-{np.__version__}.pickle"
    if not path.exists():
        from onnx.backend.test.case.node import collect_testcases

        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            tests = collect_testcases()
        CACHE.mkdir(exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_bytes(pickle.dumps(tests))
        partial.replace(path)
    return pickle.loads(path.read_bytes())


def _plain(value: Any) -> Any:
    """An array, a list for a sequence, or None for an empty optional."""
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if value is None else np.asarray(value)


def _arrays(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for each in value:
            yield from _arrays(each)
    elif value is not None:
        yield value
