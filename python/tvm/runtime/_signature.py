"""From the arguments of a call to a compiled function's tensors, and back from its results."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tvm._runtime import Device
from tvm.error import InvalidInputError
from tvm.runtime._containers import ValueInfo, as_array, group, without_suffix
from tvm.runtime._objects import CALL_INPUT, Call, ticket_for
from tvm.runtime._tensor import tensor


class Signature:
    """A function's inputs and outputs, under the model's own names."""

    def __init__(
        self,
        name: str,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        aliases: Sequence[str],
        inner_machine: Callable[[], Any],
    ) -> None:
        self.name, self._inner_machine = name, inner_machine
        self._has_objects = bool(inputs) and inputs[-1][0] == CALL_INPUT
        grouped = group(inputs[: len(inputs) - self._has_objects])
        self.inputs, self.outputs = list(grouped.values()), list(group(outputs).values())
        self.has_only_tensors = not self._has_objects and all(
            each.is_tensor for each in self.inputs + self.outputs
        )
        self._positions = {without_suffix(aliases[first]): i for i, first in enumerate(grouped)}
        self._positions |= {each.name: position for position, each in enumerate(self.inputs)}
        self._names = dict.fromkeys(each.name for each in self.inputs).keys()

    def plain_arrays(self, by_name: Mapping[str, Any]) -> list[Any] | None:
        """The tensors to call with, in the common case that each input is an array by its name."""
        if not self.has_only_tensors or by_name.keys() != self._names:
            return None
        arrays = []
        for name in self._names:
            if type(array := by_name[name]) is not np.ndarray:
                return None
            arrays.append(array)
        return arrays

    def order(self, by_position: Sequence[Any], by_name: Mapping[str, Any]) -> list[Any]:
        """A value for each input. An optional that is left out is empty."""
        if len(by_position) > len(self.inputs):
            count = f"{len(self.inputs)} input{'s' * (len(self.inputs) != 1)}"
            raise InvalidInputError(
                f"{self.name} takes {count} ({_names(self.inputs)}), "
                f"but was given {len(by_position)}"
            )
        given = dict(enumerate(by_position))
        for name, value in by_name.items():
            position = self._positions.get(name)
            if position is None:
                raise InvalidInputError(
                    f'{self.name} has no input "{name}". Its inputs are {_names(self.inputs)}'
                )
            if position in given:
                raise InvalidInputError(f'input "{name}" is given twice')
            given[position] = value
        absent = (each for position, each in enumerate(self.inputs) if position not in given)
        if missing := [each for each in absent if not each.is_optional]:
            raise InvalidInputError(f"{self.name} was given no value for {_names(missing)}")
        return [given.get(position) for position in range(len(self.inputs))]

    def arrange(self, by_position: Sequence[Any], by_name: Mapping[str, Any]) -> list[Any]:
        """The tensors to call the function with. Objects among its results last only as they do."""
        pairs = zip(self.inputs, self.order(by_position, by_name), strict=True)
        tensors = [each for info, value in pairs for each in info.to_tensors(value)]
        return [*tensors, ticket_for(Call(self._inner_machine))] if self._has_objects else tensors

    def with_lists_as_arrays(self, values: Sequence[Any]) -> list[Any]:
        """Python's numbers, and nested lists of them, take the dtype of their input."""
        return [
            [_as_array_of(info, item) for item in value]
            if info.is_sequence and isinstance(value, list | tuple)
            else _as_array_of(info, value)
            for info, value in zip(self.inputs, values, strict=True)
        ]

    def as_tensors(self, result: Any, device: Device) -> Any:
        """What the function gave, with a list for a sequence and None for an empty optional."""
        tensors = iter(result if isinstance(result, tuple) else [result])
        values = tuple(
            info.from_tensors(tensors, lambda same: same, lambda item: tensor(item, device))
            for info in self.outputs
        )
        return values[0] if len(values) == 1 else values

    def as_arrays(self, result: Any) -> list[Any]:
        """The same, with NumPy's arrays, and in a list even if there is one output."""
        tensors = iter(result if isinstance(result, tuple) else [result])
        return [info.from_tensors(tensors, as_array, lambda same: same) for info in self.outputs]


def _as_array_of(info: ValueInfo, value: Any) -> Any:
    if info.leaves or type(value) not in (list, tuple, int, float, bool):
        return value
    try:
        return np.array(value, info.dtype)
    except (ValueError, TypeError, OverflowError) as error:
        raise InvalidInputError(f'input "{info.name}" is no {info.dtype} tensor: {error}') from None


def _names(values: Sequence[ValueInfo]) -> str:
    return ", ".join(f'"{value.name}"' for value in values) or "none"
