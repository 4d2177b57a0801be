"""Runs parts of an ONNX model here and on a reference, to find where the two part ways."""

import bisect
import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

import tvm
from tvm.driver.tvmc._items import itemized
from tvm.driver.tvmc._npz import Array
from tvm.driver.tvmc._unsigned_weights import make_weights_unsigned
from tvm.error import InvalidInputError
from tvm.relax.frontend.onnx._model import import_model
from tvm.relax.frontend.onnx._open import OpenModel, inline_functions
from tvm.relax.frontend.onnx._order import all_tensors, initialized_names, needs_of, sorted_nodes
from tvm.relax.frontend.onnx._tensors import TensorReader
from tvm.runtime.vm import VirtualMachine

#: By the bytes of a float: some hundreds of its roundings, or a few for the shortest.
_TOLERANCES = {1: 0.2, 2: 2e-2, 4: 1e-4, 8: 1e-10}
#: A value near a tie may round to the other code, and later layers spread that to a few steps.
_QUANTIZED_TOLERANCE = 0.05
_QUANTIZERS = ("Quantize", "DynamicQuantize", "QLinear", "QGemm")


class Difference(NamedTuple):
    name: str
    description: str
    is_too_large: bool


def difference(
    name: str, ours: Array, theirs: Array, tolerance: float | None, is_quantized: bool = False
) -> Difference:
    """Floats, and a quantized model's codes, are measured against the reference's largest
    magnitude. Others must be equal."""
    if ours.shape != theirs.shape:
        return Difference(name, f"shape {list(ours.shape)} for {list(theirs.shape)}", True)
    are_codes = is_quantized and ours.dtype.name in ("int8", "uint8")
    if "float" not in ours.dtype.name and not are_codes:
        count = np.count_nonzero(ours != theirs)
        return Difference(name, f"{count} of {ours.size} elements differ", bool(count))
    usual = _QUANTIZED_TOLERANCE if is_quantized else _TOLERANCES[ours.itemsize]
    limit = usual if tolerance is None else tolerance
    a, b = ours.astype("float64"), theirs.astype("float64")
    finite = np.isfinite(a) & np.isfinite(b)
    if not np.array_equal(a[~finite], b[~finite], equal_nan=True):
        return Difference(name, "the NaNs or infinities differ", True)
    scale = np.abs(b[finite]).max(initial=0) or 1
    error = float(np.abs(a[finite] - b[finite]).max(initial=0) / scale)
    return Difference(name, f"error {error:.1e}, allowed {limit:.1e}", error > limit)


class Comparison:
    def __init__(self, path: Path, model: OpenModel, target: tvm.target.Target) -> None:
        self.reference = "ONNX Runtime" if find_spec("onnxruntime") else "onnx.reference"
        self._model, self._target = model, target
        self._whole = onnx.load(path, "protobuf", load_external_data=False)
        if self._whole.functions:
            self._whole = inline_functions(self._whole)
        self._data_folder = _locate_data(self._whole, model.tensors)
        graph = model.proto.graph
        self.output_names = [output.name for output in graph.output]
        self._nodes = sorted_nodes(
            graph, {each.name for each in graph.input} | initialized_names(graph)
        )
        self._is_quantized = any(node.op_type.startswith(_QUANTIZERS) for node in self._nodes)

    def compile(self, names: Sequence[str]) -> VirtualMachine:
        """The model with these values as its outputs."""
        _set_outputs(self._model.proto, names)
        library = tvm.compile(import_model(self._model), self._target)
        return VirtualMachine(library, self._target._device())

    def differences(
        self, names: Sequence[str], result: Any, inputs: dict[str, Array], tolerance: float | None
    ) -> list[Difference]:
        found = []
        for name, *values in zip(names, result, self._run_reference(names, inputs), strict=True):
            ours, theirs = (itemized({name: value}) for value in values)
            if ours.keys() == theirs.keys():
                found += [
                    difference(k, ours[k], np.asarray(theirs[k]), tolerance, self._is_quantized)
                    for k in ours
                ]
            else:
                found.append(Difference(name, f"{len(ours)} tensors for {len(theirs)}", True))
        return found

    def first_divergence(
        self, inputs: dict[str, Array], tolerance: float | None
    ) -> tuple[onnx.NodeProto, Difference] | None:
        """Searches for the shortest prefix of the nodes that hands a wrong value to the rest.

        Asking for every value at once would keep nodes from fusing, which could hide the fault.
        """
        found: dict[int, Difference] = {}

        def diverges(last: int) -> bool:
            if names := self._live_after(last):
                result = self.compile(names)._call_for_arrays("main", (), inputs)
                for each in self.differences(names, result, inputs, tolerance):
                    if each.is_too_large:
                        found[last] = each
            return last in found

        first = bisect.bisect_left(range(len(self._nodes)), True, key=diverges)
        return (self._nodes[first], found[first]) if first in found else None

    def _live_after(self, last: int) -> list[str]:
        needed = {name for node in self._nodes[last + 1 :] for name in needs_of(node)}
        needed.update(self.output_names)
        return [name for node in self._nodes[: last + 1] for name in node.output if name in needed]

    def _run_reference(self, names: Sequence[str], inputs: dict[str, Array]) -> Any:
        _set_outputs(self._whole, names)
        try:
            if self.reference == "onnx.reference":
                onnx.load_external_data_for_model(self._whole, self._data_folder)
                return ReferenceEvaluator(self._whole).run(None, inputs)
            os.environ["ORT_DISABLE_TELEMETRY"] = "1"
            import onnxruntime

            options = onnxruntime.SessionOptions()
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            options.log_severity_level = 4
            options.add_session_config_entry(
                "session.model_external_initializers_file_folder_path", self._data_folder
            )
            make_weights_unsigned(self._whole)
            model, providers = self._whole.SerializeToString(), ["CPUExecutionProvider"]
            return onnxruntime.InferenceSession(model, options, providers).run(None, inputs)
        except Exception as error:  # Neither library's errors have a narrower base.
            raise InvalidInputError(f"{self.reference} cannot run the model: {error}") from None


def _locate_data(model: onnx.ModelProto, tensors: TensorReader) -> str:
    """A folder that holds the model's external data, from which its locations now lead.

    The data stays out of the model, which holds at most 2 GB. The references follow no links.
    """
    locations = [
        (entry, tensors.path_of(entry.value, f'the tensor "{tensor.name}"'))
        for tensor in all_tensors(model.graph)
        if tensor.data_location == onnx.TensorProto.EXTERNAL
        for entry in tensor.external_data
        if entry.key == "location"
    ]
    folder = os.path.commonpath([path.parent for _, path in locations] or [Path.cwd()])
    for entry, path in locations:
        entry.value = str(path.relative_to(folder))
    return folder


def _set_outputs(model: onnx.ModelProto, names: Sequence[str]) -> None:
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
