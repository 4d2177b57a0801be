"""The figures of one run of the benchmark, as a table and as JSON."""

import json
import statistics
from dataclasses import asdict, dataclass, field

from rich import box
from rich.console import Console
from rich.table import Table

from compare import EngineFigures
from footprint import Footprint
from matmul import MatmulFigures

_FORMAT_VERSION = 1
_MIB = 2**20


@dataclass
class Report:
    cpu: str
    threads: int
    rounds: int
    models: dict[str, dict[str, EngineFigures]] = field(default_factory=dict)
    matmul: MatmulFigures | None = None
    footprint: Footprint | None = None

    def mean_speeds(self) -> dict[str, float]:
        """The geometric mean of each engine's speed over the models."""
        speeds: dict[str, list[float]] = {}
        for engines in self.models.values():
            for engine, figures in engines.items():
                speeds.setdefault(engine, []).append(figures.speed)
        return {engine: statistics.geometric_mean(values) for engine, values in speeds.items()}

    def as_json(self) -> str:
        content = {"version": _FORMAT_VERSION, **asdict(self), "mean_speeds": self.mean_speeds()}
        return json.dumps(content, indent=2) + "\n"

    def print(self) -> None:
        print(f"{self.cpu}, {self.threads} threads, {self.rounds} rounds")
        if self.models:
            Console(width=120).print(self._model_table())
        if matmul := self.matmul:
            print(
                f"Scheduled matmul of size {matmul.size}: {matmul.gflops:.0f} GFLOP/s; NumPy's BLAS"
                f" {matmul.blas_gflops:.0f}; speed {matmul.speed:.2f}; error {matmul.error:.0e}"
            )
        if footprint := self.footprint:
            print(f"Stripped libtvm_runtime: {footprint.stripped_runtime_bytes / 1e3:.0f} KB")
            print(f"import tvm, beyond NumPy: {footprint.import_seconds:.3f} s")

    def _model_table(self) -> Table:
        table = Table("Model", "Engine", box=box.SIMPLE_HEAD)
        for heading in ("ms", "Speed", "Error", "Compile, s", "Compile, MiB", "Run, MiB"):
            table.add_column(heading, justify="right")
        for model, engines in self.models.items():
            for engine, figures in engines.items():
                table.add_row(
                    model,
                    engine,
                    f"{figures.milliseconds:.1f}",
                    f"{figures.speed:.2f}",
                    f"{figures.error:.0e}" if figures.error else "0",
                    f"{figures.compile_seconds:.1f}",
                    f"{figures.compile_peak_bytes / _MIB:.0f}",
                    f"{figures.run_peak_bytes / _MIB:.0f}",
                )
        for engine, speed in self.mean_speeds().items():
            table.add_row("geometric mean", engine, "", f"{speed:.2f}", style="bold")
        return table
