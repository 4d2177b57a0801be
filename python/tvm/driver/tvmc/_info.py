"""Show how libtvm was built, and which devices it finds."""

import argparse

import tvm
from tvm.driver.tvmc._text import print_sections


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def execute(options: argparse.Namespace) -> None:
    print("Build")
    print_sections((name, [value]) for name, value in tvm.support.libinfo().items())
    print("Devices")
    print_sections(
        (kind, [f"{index}: {line}" for index, line in enumerate(found)] or [f"none: {why_absent}"])
        for kind, found, why_absent in tvm.runtime.list_devices()
    )
