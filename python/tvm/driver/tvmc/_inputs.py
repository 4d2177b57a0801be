"""The inputs of a run: from a file, or made up."""

import argparse
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tvm.driver.tvmc._items import gathered
from tvm.driver.tvmc._npz import Array, bytes_of, is_numpy_type, read_npz
from tvm.driver.tvmc._random_inputs import numpy_dtype, random_inputs
from tvm.driver.tvmc._shapes import parse_input_shapes
from tvm.error import InvalidInputError
from tvm.runtime._containers import ValueInfo
from tvm.runtime.vm import VirtualMachine

_FILLS: dict[str, Callable[[Array], Array]] = {
    "random": lambda array: array,
    "zeros": np.zeros_like,
    "ones": np.ones_like,
}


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
    parser.add_argument(
        "--fill-mode", choices=list(_FILLS), help="make up the inputs that are not given, this way"
    )


def run_on_inputs(
    vm: VirtualMachine, options: argparse.Namespace
) -> tuple[dict[str, Any], list[Any]]:
    """The inputs that the options ask for, and the arrays that `main` makes of them."""
    if not options.inputs:
        return run_on_made_up_inputs(vm, options.input_shapes, options.fill_mode or "random", {})
    declared = vm._signature("main").inputs
    inputs = gathered(read_npz(options.inputs), declared)
    for info in declared:
        if info.name in inputs:
            inputs[info.name] = _with_dtype_restored(inputs[info.name], info)
    if options.fill_mode:
        return run_on_made_up_inputs(vm, {}, options.fill_mode, inputs)
    return inputs, vm._call_for_arrays("main", (), inputs)


def _with_dtype_restored(value: Any, info: ValueInfo) -> Any:
    """NumPy saves bfloat16 and the narrower types as bytes with no type."""
    if isinstance(value, list):
        return [_with_dtype_restored(item, info) for item in value]
    wanted = numpy_dtype(info.dtype)
    is_bytes = not is_numpy_type(wanted) and value.dtype == bytes_of(wanted)
    return value.view(wanted) if is_bytes else value


def run_on_made_up_inputs(
    vm: VirtualMachine, shapes: dict[str, list[int]], fill_mode: str, given: Mapping[str, Any]
) -> tuple[dict[str, Array], list[Any]]:
    """Those that are given stay, and decide the symbolic sizes that they have."""
    if fill_mode not in _FILLS:
        raise InvalidInputError(f"fill_mode is {fill_mode!r}, but must be in {list(_FILLS)}")
    declared = vm._signature("main").inputs
    if all(info.name in given for info in declared):
        return dict(given), vm._call_for_arrays("main", (), given)
    shapes = shapes | {name: list(np.shape(array)) for name, array in given.items()}
    refusals = []
    for made_up in random_inputs(declared, shapes):
        inputs = {name: _FILLS[fill_mode](array) for name, array in made_up.items()} | dict(given)
        try:
            return inputs, vm._call_for_arrays("main", (), inputs)
        except InvalidInputError as error:
            refusals.append(error)
    raise InvalidInputError(
        f"the model refuses random inputs, so give it -i or --input-shapes: {refusals[0]}"
    )
