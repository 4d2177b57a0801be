"""The inputs and outputs of a function that the caller sees, which are all tensors with names."""

from typing import Any

from tvm import tir
from tvm._compiler import GraphFunction, GraphValue, SymbolicSize
from tvm.error import UnsupportedError
from tvm.ir import IRModule
from tvm.relax._evaluation import Evaluation
from tvm.relax._inference import parameter_types
from tvm.relax._sizes import variables_of
from tvm.relax._source_operators import with_source_operators
from tvm.relax._values import NeedsObjects, Opaque, RunTimeFloat, Value, has_objects, is_determined
from tvm.relax.frontend._lowering.emitter import MAX_SIZE, Size, is_floating
from tvm.relax.frontend._lowering.term import Term
from tvm.relax.op._definition import standing_for
from tvm.relax.op._packed_inputs import changeable_params
from tvm.relax.struct_info import ShapeStructInfo, TensorStructInfo, TupleStructInfo
from tvm.runtime._containers import ALONE_IN_TUPLE
from tvm.runtime._objects import CALL_INPUT, OBJECT


def lower_entry(mod: IRModule, name: str) -> tuple[GraphFunction, list[str]]:
    """Also gives the functions that the library must have for it."""
    mod = with_source_operators(mod)
    try:
        return _lowered(mod, name, with_objects=False)
    except NeedsObjects:
        return _lowered(mod, name, with_objects=True)


def _lowered(mod: IRModule, name: str, with_objects: bool) -> tuple[GraphFunction, list[str]]:
    function, frame = mod[name], Evaluation(mod)
    inputs, arguments, taken = _Inputs(frame), [], set()
    for param, info in zip(function.params, parameter_types(function), strict=True):
        alias = param.name_hint
        while alias in taken:
            alias += "_"
        taken.add(alias)
        own_name = function.attrs.get("input_names", {}).get(alias, alias)
        with standing_for(frame, [f'input "{own_name}"']):
            arguments.append(inputs.declare(own_name, alias, "", info))
    if with_objects:
        inputs.names.append(CALL_INPUT)
        frame.call_input = Term(frame, frame.builder.parameter(CALL_INPUT, "int64", []))
    elif has_objects(tuple(arguments)):
        raise NeedsObjects
    # The call binds them again, each time if the function calls itself.
    frame.symbols.clear()
    changeable = changeable_params(function)
    for param, argument in zip(function.params, arguments, strict=True):
        if param in changeable and isinstance(argument, Term):
            frame.changeable.add(argument.value.identity)
    result = frame.run(name, function, arguments)
    with standing_for(frame, [f'the result of "{name}"']):
        outputs = dict(frame.tensors_of(result, "output"))
    names = _output_names(result, list(outputs), function.attrs.get("output_names", ()))
    if frame.states and frame.reentered:
        raise UnsupportedError(f'"{name}" has a state, so it can call itself only as its last step')
    first_states = [first for first, _ in frame.states.values()]
    results = [*outputs.values(), *(last for _, last in frame.states.values())]
    graph = frame.builder.finish(results, inputs.names, names, [], first_states)
    frame.changes.warn_of_lost(name, graph.body, inputs.names)
    return graph, frame.reentered


def _output_names(result: Value, nested_names: list[str], given: tuple[str, ...]) -> list[str]:
    items = result if isinstance(result, tuple) else (result,)
    if not items or not all(type(item) is Term for item in items):
        return nested_names
    if isinstance(result, tuple) and len(items) == 1:
        return [ALONE_IN_TUPLE]
    if len(given) == len(items):
        return list(given)
    return [f"output[{n}]" for n in range(len(items))] if len(items) > 1 else nested_names


class _Inputs:
    def __init__(self, frame: Evaluation) -> None:
        self.names: list[str] = []
        self._frame = frame

    def declare(self, name: str, alias: str, path: str, info: Any) -> Value:
        frame = self._frame

        def parameter(kind: str, dtype: str, shape: list[Size]) -> GraphValue:
            self.names.append(name + path + kind)
            return frame.builder.parameter(alias + path + kind, dtype, shape)

        if isinstance(info, TupleStructInfo):
            if not info.fields:
                parameter(" (relax empty tuple)", "bool", [0])
            fields = enumerate(info.fields)
            return tuple(
                self.declare(name, alias, f"{path} (relax item {i})", x) for i, x in fields
            )
        if not is_determined(info):
            return Opaque(f'the parameter "{name}"', Term(frame, parameter(OBJECT, "int64", [])))
        if isinstance(info, ShapeStructInfo):
            return frame.builder.elements(parameter(" (relax shape)", "int64", [info.ndim]), 0)
        if isinstance(info, TensorStructInfo):
            dimensions = info._dimensions or [None] * info.ndim
            shape = [self._size(x, f"{alias}_{axis}") for axis, x in enumerate(dimensions)]
            return Term(frame, parameter("", info.dtype, shape))
        number = parameter(" (relax number)", info.dtype, [])
        if is_floating(info.dtype):
            return RunTimeFloat(frame, number)
        return frame.builder.elements(number, -MAX_SIZE)[0]

    def _size(self, dimension: tir.PrimExpr | None, name: str) -> Size:
        """One whose variables have no values yet is a new symbol, which is checked afterwards."""
        symbols = self._frame.symbols
        if isinstance(dimension, tir.Var):
            return symbols.setdefault(dimension, SymbolicSize.like(dimension))
        if dimension is not None and all(each in symbols for each in variables_of([dimension])):
            size: Size = self._frame.number(dimension)
            return size
        return SymbolicSize(name)
