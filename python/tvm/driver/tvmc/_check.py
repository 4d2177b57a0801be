"""List a model's inputs and outputs, and all that keeps it from compiling."""

import argparse
from pathlib import Path

from tvm.driver.tvmc._model import MODEL_HELP, survey_model
from tvm.driver.tvmc._plugins import add_plugin_argument, run_plugins
from tvm.driver.tvmc._shapes import parse_input_shapes
from tvm.driver.tvmc._text import print_sections
from tvm.error import UnsupportedError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="FILE", help=MODEL_HELP)
    parser.add_argument(
        "--input-shapes",
        type=parse_input_shapes,
        default={},
        metavar="SHAPES",
        help="as to compile",
    )
    add_plugin_argument(parser)


def execute(options: argparse.Namespace) -> None:
    run_plugins(options.plugin)
    found = survey_model(options)
    sections = [
        ("Inputs", [f"{name}: {type_}" for name, type_ in found.inputs.items()]),
        ("Outputs", [f"{name}: {type_}" for name, type_ in found.outputs.items()]),
        ("Blockers", found.blockers),
    ]
    if found.unchecked_nodes:
        sections.append(("Unchecked", [f"{found.unchecked_nodes} nodes that follow a blocker"]))
    print_sections(sections)
    if found.blockers:
        raise UnsupportedError(f"{options.model} cannot be compiled as it is")
