"""Makes up inputs for a model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

import tvm
from tvm.driver.tvmc._npz import Array
from tvm.error import InvalidInputError
from tvm.runtime._containers import ValueInfo


class _Guess(NamedTuple):
    first_axis: int  #: The size of a symbol that is only ever a first dimension, as a batch is.
    other_axes: int
    largest_integer: int


#: A model does not say which sizes and integers it takes. 0 and 1 are valid as token ids, masks and
#: segment numbers alike, and 224 survives the strides of any image model.
_GUESSES = (_Guess(1, 32, 1), _Guess(1, 224, 1), _Guess(32, 32, 1), _Guess(1, 1, 0))


def random_inputs(
    inputs: Sequence[ValueInfo], shapes: dict[str, list[int]]
) -> Iterator[dict[str, Array]]:
    """Sets of inputs to try, the most plausible first. `shapes` fixes some of their shapes."""
    for tensor in inputs:
        if tensor.is_sequence:
            raise InvalidInputError(f'input "{tensor.name}" is a sequence, so give its items by -i')
    symbols = _given_symbols(inputs, shapes)
    inner_symbols = {size for tensor in inputs for size in tensor.shape[1:]}
    for guess in _GUESSES:
        generator = np.random.default_rng(0)
        arrays = {}
        for tensor in inputs:
            shape = []
            for axis, size in enumerate(tensor.shape):
                guessed = guess.other_axes if size in inner_symbols else guess.first_axis
                usual = size if isinstance(size, int) else symbols.get(size, guessed)
                given = shapes[tensor.name][axis] if tensor.name in shapes else -1
                shape.append(usual if given == -1 else given)
            dtype = numpy_dtype(tensor.dtype)
            if dtype.kind in "biu":
                values: Array = generator.integers(guess.largest_integer + 1, size=shape)
            else:
                values = generator.standard_normal(shape, np.float32)
            arrays[tensor.name] = np.asarray(values).astype(dtype)
        yield arrays


def numpy_dtype(name: str) -> np.dtype[np.generic]:
    return tvm.runtime.empty((0,), name).numpy().dtype


def _given_symbols(inputs: Sequence[ValueInfo], shapes: dict[str, list[int]]) -> dict[str, int]:
    declared = {tensor.name: tensor.shape for tensor in inputs}
    symbols = {}
    for name, shape in shapes.items():
        if name not in declared:
            names = ", ".join(f'"{each}"' for each in declared)
            raise InvalidInputError(f'the model has no input "{name}". Its inputs are {names}')
        if len(shape) != len(declared[name]):
            raise InvalidInputError(
                f'input "{name}" has {len(declared[name])} dimensions, but its shape is {shape}'
            )
        for symbol, size in zip(declared[name], shape, strict=True):
            if isinstance(symbol, str) and size != -1:
                symbols[symbol] = size
    return symbols
