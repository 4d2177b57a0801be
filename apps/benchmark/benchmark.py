"""Runs libtvm beside ONNX Runtime and other engines. docs/benchmark.md has the method."""

import argparse
import os
import platform
import re
import sys
from pathlib import Path

from compare import compare_engines
from engines import PEERS
from footprint import measure_footprint
from matmul import measure_matmul
from models import ALL_MODELS, SPEED_MODELS, fetch
from report import Report

_PARTS = ("models", "matmul", "footprint")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text} is not a positive integer")
    return int(text)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--models", nargs="+", choices=ALL_MODELS, default=SPEED_MODELS, help="which to run")
    add(
        "--peers",
        nargs="*",
        choices=PEERS,
        default=PEERS,
        help="beside ONNX Runtime (default: all)",
    )
    add("--parts", nargs="+", choices=_PARTS, default=_PARTS, help="what to measure (default: all)")
    add("--threads", type=_positive, default=2, help="for each engine (default: 2)")
    add("--rounds", type=_positive, default=10, help="after one that is dropped (default: 10)")
    add("--json", type=Path, default="benchmark.json", help="default: benchmark.json")
    arguments = parser.parse_args()
    if not os.access(arguments.json.parent, os.W_OK):
        parser.error(f"--json: cannot write in {arguments.json.parent}")
    return arguments


def _cpu_name() -> str:
    # Only x86 kernels give a model name.
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return named[1] if named else platform.machine()


def main() -> None:
    arguments = _parse_arguments()
    report = Report(_cpu_name(), arguments.threads, arguments.rounds)
    if "models" in arguments.parts:
        for name, model in {name: fetch(name) for name in arguments.models}.items():
            print(f"Measuring {name}", file=sys.stderr)
            report.models[name] = compare_engines(
                model, report.threads, report.rounds, arguments.peers
            )
    if "matmul" in arguments.parts:
        print("Measuring the scheduled matmul", file=sys.stderr)
        report.matmul = measure_matmul(report.threads, report.rounds)
    if "footprint" in arguments.parts:
        report.footprint = measure_footprint()
    report.print()
    arguments.json.write_text(report.as_json())
    print(f"Wrote {arguments.json}")


if __name__ == "__main__":
    main()
