"""Run a compiled model."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tvm
from tvm.driver.tvmc._npz import Array, read_npz, write_npz
from tvm.driver.tvmc._random_inputs import numpy_dtype, random_inputs
from tvm.driver.tvmc._shapes import parse_input_shapes
from tvm.driver.tvmc._text import print_sections
from tvm.error import InvalidInputError
from tvm.runtime.vm import VirtualMachine, _TensorInfo

_LARGEST_COUNT = 2**31 - 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("library", type=Path, metavar="PATH", help="the compiled library")
    parser.add_argument("--device", default="cpu", help="where to run (default: cpu)")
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
    parser.add_argument("-o", "--outputs", type=Path, help="an .npz file to write the outputs to")
    parser.add_argument("--print-time", action="store_true", help="time the model")
    parser.add_argument(
        "--repeat", type=_count, metavar="N", help="time it with N measurements (default: 10)"
    )
    parser.add_argument(
        "--number", type=_count, metavar="N", help="time it with N runs in each (default: 1)"
    )


def execute(options: argparse.Namespace) -> None:
    device = tvm.device(options.device)
    vm = VirtualMachine(tvm.runtime.load_module(options.library), device)
    if "main" not in vm._signatures:
        raise InvalidInputError(f'{options.library} has no function "main"')
    signature = vm._signature("main")
    if options.inputs:
        inputs = _restore_dtypes(read_npz(options.inputs), signature.inputs)
        result = vm["main"](**inputs)
    else:
        inputs, result = _run_on_random_inputs(vm, options.input_shapes)

    tensors = result if isinstance(result, tuple) else [result]
    outputs = {
        info.name: tensor.numpy() for info, tensor in zip(signature.outputs, tensors, strict=True)
    }
    if options.outputs:
        write_npz(options.outputs, outputs)

    sections = [
        ("Inputs" if options.inputs else "Random inputs", _describe(inputs)),
        ("Outputs", _describe(outputs)),
    ]
    if options.print_time or options.repeat or options.number:
        timer = vm.time_evaluator("main", device, options.number or 1, options.repeat or 10)
        sections.append(("Time", [str(timer(**inputs))]))
    print_sections(sections)


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= _LARGEST_COUNT:
        raise argparse.ArgumentTypeError(f"{text!r} is not a count from 1 to {_LARGEST_COUNT}")
    return int(text)


def _restore_dtypes(arrays: dict[str, Array], inputs: Sequence[_TensorInfo]) -> dict[str, Array]:
    """NumPy saves bfloat16 as two bytes with no type."""
    for name, dtype, _ in inputs:
        if dtype == "bfloat16" and name in arrays and arrays[name].dtype == "V2":
            arrays[name] = arrays[name].view(numpy_dtype(dtype))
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


def _describe(arrays: dict[str, Array]) -> list[str]:
    return [f"{name}: {array.dtype}{list(array.shape)}" for name, array in arrays.items()]
