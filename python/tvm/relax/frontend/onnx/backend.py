"""libtvm as a back end of ONNX. The module itself can be given to `onnx.backend.test`."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

import tvm
from tvm.error import InvalidInputError
from tvm.relax.frontend.onnx._model import from_onnx
from tvm.relax.frontend.onnx._packed import common_shape
from tvm.runtime import Device
from tvm.runtime.vm import VirtualMachine
from tvm.target import Target

__all__ = ["Backend", "BackendRep", "prepare", "run_model", "run_node", "supports_device"]

_RUNNER_OPTIONS = {"atol", "rtol"}
"""ONNX's test runner passes its own tolerances on to `prepare`."""


class BackendRep(base.BackendRep):
    """A compiled model."""

    def __init__(self, machine: VirtualMachine) -> None:
        self._machine = machine
        names = [output.name for output in machine._signature("main").outputs]
        self._outputs = base.namedtupledict("Outputs", names)

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes values in a list or by name, or one array. Outputs can be indexed by name too.

        A value is an array, a list of them for a sequence, or None for an empty optional.
        """
        _refuse_options(kwargs)
        if isinstance(inputs, Mapping):
            return self._outputs(*self._machine._call_for_arrays("main", (), inputs))
        listed = inputs if isinstance(inputs, list | tuple) else [inputs]
        return self._outputs(*self._machine._call_for_arrays("main", listed, {}))


class Backend(base.Backend):
    """A device is "CPU", "CUDA", or one of them with a number, as in "CUDA:1"."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        found = _device(device)
        return found is not None and found.exist

    @classmethod
    def prepare(
        cls,
        model: onnx.ModelProto,
        device: str = "CPU",
        target: Target | str | Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> BackendRep:
        """Compiles the model. A `target`, which may be of any kind, replaces the device."""
        _refuse_options({name: kwargs[name] for name in kwargs.keys() - _RUNNER_OPTIONS})
        place = _device(device) if target is None else Target(target)._device()
        if place is None:
            raise InvalidInputError(f'the device "{device}" is neither CPU nor CUDA')
        chosen = Target.from_device(place) if target is None else Target(target)
        library = tvm.compile(from_onnx(model, sanitize_input_names=False), target=chosen)
        return BackendRep(VirtualMachine(library, place))

    @classmethod
    def run_model(
        cls, model: onnx.ModelProto, inputs: Any, device: str = "CPU", **kwargs: Any
    ) -> tuple[Any, ...]:
        return cls.prepare(model, device, **kwargs).run(inputs)

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Any = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """By the opset `opset_version`, or else the newest. The outputs' types are inferred."""
        names = [name for name in node.input if name]
        if not isinstance(inputs, Mapping):
            if len(inputs) != len(names):
                raise InvalidInputError(f"the node has {len(names)} inputs, but got {len(inputs)}")
            inputs = dict(zip(names, inputs, strict=True))
        declared = [_declaration(name, value) for name, value in inputs.items()]
        outputs = [onnx.ValueInfoProto(name=name) for name in node.output if name]
        version = kwargs.pop("opset_version", onnx.defs.onnx_opset_version())
        opsets = [helper.make_opsetid("", version)]
        if node.domain:
            opsets.append(helper.make_opsetid(node.domain, 1))
        graph = helper.make_graph([node], node.op_type, declared, outputs)
        model = helper.make_model(graph, opset_imports=opsets)
        return cls.run_model(model, inputs, device, **kwargs)


def _device(name: str) -> Device | None:
    match = re.fullmatch(r"(CPU|CUDA)(?::(\d+))?", name)
    return None if match is None else tvm.device(match[1].lower(), int(match[2] or 0))


def _declaration(name: str, value: Any) -> onnx.ValueInfoProto:
    """A list of arrays is a sequence."""
    is_sequence = isinstance(value, list) and any(isinstance(item, np.ndarray) for item in value)
    arrays = [np.asarray(each) for each in (value if is_sequence else [value])]
    element_type = helper.np_dtype_to_tensor_dtype(arrays[0].dtype)
    if not is_sequence:
        return helper.make_tensor_value_info(name, element_type, arrays[0].shape)
    shape = common_shape(array.shape for array in arrays)
    return helper.make_tensor_sequence_value_info(name, element_type, shape)


def _refuse_options(options: Mapping[str, Any]) -> None:
    if options:
        raise InvalidInputError(f'there is no option "{min(options)}"')


prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
