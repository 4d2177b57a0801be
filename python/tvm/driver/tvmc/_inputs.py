"""The inputs of a run: from a file, or made up."""

import argparse
from pathlib import Path
from typing import Any

from tvm.driver.tvmc._items import gathered
from tvm.driver.tvmc._npz import Array, bytes_of, is_numpy_type, read_npz
from tvm.driver.tvmc._random_inputs import numpy_dtype, random_inputs
from tvm.driver.tvmc._shapes import parse_input_shapes
from tvm.error import InvalidInputError
from tvm.runtime._containers import ValueInfo
from tvm.runtime.vm import VirtualMachine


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


def run_on_inputs(
    vm: VirtualMachine, options: argparse.Namespace
) -> tuple[dict[str, Any], list[Any]]:
    """The inputs that the options ask for, and the arrays that `main` makes of them."""
    if not options.inputs:
        return _run_on_random_inputs(vm, options.input_shapes)
    declared = vm._signature("main").inputs
    inputs = gathered(read_npz(options.inputs), declared)
    for info in declared:
        if info.name in inputs:
            inputs[info.name] = _with_dtype_restored(inputs[info.name], info)
    return inputs, vm._call_for_arrays("main", (), inputs)


def _with_dtype_restored(value: Any, info: ValueInfo) -> Any:
    """NumPy saves bfloat16 and the narrower types as bytes with no type."""
    if isinstance(value, list):
        return [_with_dtype_restored(item, info) for item in value]
    wanted = numpy_dtype(info.dtype)
    is_bytes = not is_numpy_type(wanted) and value.dtype == bytes_of(wanted)
    return value.view(wanted) if is_bytes else value


def _run_on_random_inputs(
    vm: VirtualMachine, shapes: dict[str, list[int]]
) -> tuple[dict[str, Array], list[Any]]:
    refusals = []
    for inputs in random_inputs(vm._signature("main").inputs, shapes):
        try:
            return inputs, vm._call_for_arrays("main", (), inputs)
        except InvalidInputError as error:
            refusals.append(error)
    raise InvalidInputError(
        f"the model refuses random inputs, so give it -i or --input-shapes: {refusals[0]}"
    )
