"""The inputs of a run: from a file, or made up."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tvm.driver.tvmc._npz import Array, bytes_of, is_numpy_type, read_npz
from tvm.driver.tvmc._random_inputs import numpy_dtype, random_inputs
from tvm.driver.tvmc._shapes import parse_input_shapes
from tvm.error import InvalidInputError
from tvm.runtime.vm import VirtualMachine, _TensorInfo


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "-i", "--inputs", type=Path, help="an .npz file of the inputs by name (default: random)"
    )
    source.add_argument(
        "--input-shapes",
        type=parse_input_shapes,
        default={},
        metavar="SHAPES",
        help='the shapes of random inputs, such as "input_ids:[1,128]"',
    )


def run_on_inputs(vm: VirtualMachine, options: argparse.Namespace) -> tuple[dict[str, Array], Any]:
    """The inputs that the options ask for, and what `main` makes of them."""
    if not options.inputs:
        return _run_on_random_inputs(vm, options.input_shapes)
    inputs = _restore_dtypes(read_npz(options.inputs), vm._signature("main").inputs)
    return inputs, vm["main"](**inputs)


def _restore_dtypes(arrays: dict[str, Array], inputs: Sequence[_TensorInfo]) -> dict[str, Array]:
    """NumPy saves bfloat16 and the narrower types as bytes with no type."""
    for name, dtype, _ in inputs:
        wanted = numpy_dtype(dtype)
        if not is_numpy_type(wanted) and name in arrays and arrays[name].dtype == bytes_of(wanted):
            arrays[name] = arrays[name].view(wanted)
    return arrays


def _run_on_random_inputs(
    vm: VirtualMachine, shapes: dict[str, list[int]]
) -> tuple[dict[str, Array], Any]:
    refusals = []
    for inputs in random_inputs(vm._signature("main").inputs, shapes):
        try:
            return inputs, vm["main"](**inputs)
        except InvalidInputError as error:
            refusals.append(error)
    raise InvalidInputError(
        f"the model refuses random inputs, so give it -i or --input-shapes: {refusals[0]}"
    )
