"""Runs the Python files in which users register operators of their own."""

import argparse
import runpy
from collections.abc import Sequence
from pathlib import Path

from tvm.error import InvalidInputError


def add_plugin_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plugin",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="first run this Python file, which registers operators; may be repeated",
    )


def run_plugins(paths: Sequence[Path]) -> None:
    for path in paths:
        try:
            runpy.run_path(str(path), run_name=path.stem)
        except Exception as error:
            raise InvalidInputError(f"the plugin {path} failed: {error!r}") from None
