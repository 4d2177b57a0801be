"""Shows how the time and memory of a compile grow. docs/benchmark.md has the method."""

import argparse
import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import onnx

from large_graphs import GRAPHS, write_heavy_model
from race import peak_resident_bytes

_MATRIX_WIDTH = 8192
_MATRIX_BYTES = 4 * _MATRIX_WIDTH**2


class Figures(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    kernels: int


def measure_compile(model: Path, in_memory: bool = False) -> Figures:
    """From the ONNX file to a library beside it, in a process that has done nothing else."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_compile, model, in_memory).result()


def _compile(model: Path, in_memory: bool) -> Figures:
    from tvm.driver._compile import compile_with_report
    from tvm.relax.frontend.onnx import from_onnx

    library = model.with_suffix(".so")
    library.unlink(missing_ok=True)
    start, cpu_start = time.perf_counter(), time.process_time()
    module, report = compile_with_report(from_onnx(model), "llvm", None if in_memory else library)
    if in_memory:
        module.export_library(library)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    return Figures(seconds, cpu_seconds, peak_resident_bytes(), report.kernel_count)


def _print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def _print_heading(*titles: str) -> None:
    print()
    _print_row(*titles)
    print("|---" * len(titles) + "|")


def _show_time(model: Path, graphs: list[str], nodes: int) -> None:
    _print_heading("Graph", "Kernels", "Seconds", "Ratio", "CPU seconds", "Ratio", "MiB")
    for name in graphs:
        sizes = []
        for count in (nodes // 10, nodes):
            onnx.save(GRAPHS[name](count), model)
            sizes.append(measure_compile(model))
        small, large = sizes
        _print_row(
            f"`{name}`",
            f"{small.kernels} / {large.kernels}",
            f"{small.seconds:.1f} / {large.seconds:.1f}",
            f"{large.seconds / small.seconds:.1f}",
            f"{small.cpu_seconds:.1f} / {large.cpu_seconds:.1f}",
            f"{large.cpu_seconds / small.cpu_seconds:.1f}",
            large.peak_bytes >> 20,
        )


def _show_memory(model: Path, gibibytes: int) -> None:
    weight_bytes = write_heavy_model(model, (gibibytes << 30) // _MATRIX_BYTES, _MATRIX_WIDTH)
    _print_heading(f"{weight_bytes >> 20} MiB of weights", "Seconds", "MiB", "Times the weights")
    for way, in_memory in (("`tvmc compile`", False), ("`tvm.compile`, then export", True)):
        seconds, _, peak_bytes, _ = measure_compile(model, in_memory)
        _print_row(way, f"{seconds:.1f}", peak_bytes >> 20, f"{peak_bytes / weight_bytes:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--graphs", nargs="*", choices=GRAPHS, default=list(GRAPHS), help="default: all")
    add("--nodes", type=int, default=20_000, help="in the larger of each (default: 20000)")
    add("--weights", type=int, default=3, help="in GiB, or 0 to leave that out (default: 3)")
    add("--threads", type=int, default=2, help="default: 2")
    arguments = parser.parse_args()
    if arguments.nodes < 10 or arguments.weights < 0 or arguments.threads < 1:
        parser.error("--nodes must be at least 10, --weights 0 and --threads 1")
    os.environ["TVM_NUM_THREADS"] = str(arguments.threads)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.onnx"
        if arguments.graphs:
            _show_time(model, arguments.graphs, arguments.nodes)
        if arguments.weights:
            _show_memory(model, arguments.weights)


if __name__ == "__main__":
    main()
