"""Measures every engine on one model."""

import multiprocessing
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from engines import PEERS, Engine, Libtvm, OnnxRuntime
from models import Model
from race import peak_resident_bytes, race


@dataclass(frozen=True)
class EngineFigures:
    """One engine on one model. ``speed`` and ``error`` are against ONNX Runtime."""

    milliseconds: float
    speed: float
    speed_over_fastest_other: float
    error: float
    compile_seconds: float
    compile_peak_bytes: int
    run_peak_bytes: int


def compare_engines(
    model: Model, threads: int, rounds: int, peers: Sequence[str] = ()
) -> dict[str, EngineFigures]:
    """Returns the figures by the engine's name, libtvm's first."""
    kinds: list[type[Engine]] = [Libtvm, OnnxRuntime, *(PEERS[name] for name in peers)]
    with tempfile.TemporaryDirectory() as workspace:
        engines = [kind(model, threads, Path(workspace)) for kind in kinds if kind.suits(model)]
        compiles = [_compile_in_fresh_process(engine) for engine in engines]
        results = race([engine.load for engine in engines], rounds)
    baseline = results[1]
    return {
        engine.name: EngineFigures(
            milliseconds=result.seconds * 1e3,
            speed=result.speed_over(baseline),
            speed_over_fastest_other=min(
                result.speed_over(other) for other in results if other is not result
            ),
            error=result.error_against(baseline),
            compile_seconds=seconds,
            compile_peak_bytes=peak_bytes,
            run_peak_bytes=result.peak_bytes,
        )
        for engine, (seconds, peak_bytes), result in zip(engines, compiles, results, strict=True)
    }


def _compile_in_fresh_process(engine: Engine) -> tuple[float, int]:
    """A fresh process has cached nothing, and its peak memory is this compile's alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_compile, engine).result()


def _compile(engine: Engine) -> tuple[float, int]:
    engine.import_library()
    start = time.perf_counter()
    engine.compile()
    return time.perf_counter() - start, peak_resident_bytes()
