"""The figures of one run of the benchmark, as tables and as JSON."""

import json
import statistics
from dataclasses import asdict, dataclass, field

from rich import box
from rich.console import Console
from rich.table import Table

from compare import EngineFigures
from footprint import Footprint
from matmul import MatmulFigures
from standings import Row, Standings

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
    tables: dict[str, Standings] = field(default_factory=dict)

    def add(self, table: str, rounds: int, row: Row) -> None:
        self.tables.setdefault(table, Standings(table, rounds)).rows.append(row)

    def mean_speeds(self, figure: str = "speed") -> dict[str, float]:
        """The geometric mean over the models, for each engine that ran them all."""
        speeds: dict[str, list[float]] = {}
        for engines in self.models.values():
            for engine, figures in engines.items():
                speeds.setdefault(engine, []).append(getattr(figures, figure))
        return {
            engine: statistics.geometric_mean(values)
            for engine, values in speeds.items()
            if len(values) == len(self.models)
        }

    def as_json(self) -> str:
        content = {"version": _FORMAT_VERSION, **asdict(self), "mean_speeds": self.mean_speeds()}
        content["tables"] = {name: table.as_dict() for name, table in self.tables.items()}
        return json.dumps(content, indent=2) + "\n"

    def print(self) -> None:
        console = Console(width=140)
        print(f"{self.cpu}, {self.threads} threads")
        if self.models:
            console.print(self._model_table())
        for table in self.tables.values():
            console.print(table.as_table())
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
        for heading in (
            "ms",
            "Speed",
            "Over the rest",
            "Error",
            "Compile, s",
            "Compile, MiB",
            "Run, MiB",
        ):
            table.add_column(heading, justify="right")
        for model, engines in self.models.items():
            for engine, figures in engines.items():
                table.add_row(
                    model,
                    engine,
                    f"{figures.milliseconds:.1f}",
                    f"{figures.speed:.2f}",
                    f"{figures.speed_over_fastest_other:.2f}",
                    f"{figures.error:.0e}" if figures.error else "0",
                    f"{figures.compile_seconds:.1f}",
                    f"{figures.compile_peak_bytes / _MIB:.0f}",
                    f"{figures.run_peak_bytes / _MIB:.0f}",
                )
        leads = self.mean_speeds("speed_over_fastest_other")
        for engine, speed in self.mean_speeds().items():
            means = f"{speed:.2f}", f"{leads[engine]:.2f}"
            table.add_row("geometric mean", engine, "", *means, style="bold")
        return table
