"""The parts of the benchmark. Each measures one thing and adds it to the report."""

import functools
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from compare import Cost, compile_cost, compiled, engine_figures, race_engines, start_cost
from engines import Engine, Libtvm, OnnxRuntime, StrictLibtvm
from footprint import measure_footprint
from kernel_tuning import Tuning, measure_tuned_kernels
from language import LANGUAGE_MODELS, contests, measure_quality, measure_speed
from matmul import measure_matmul
from model_tuning import MisdescribedLibtvm, TunedLibtvm, TunedMisdescribedLibtvm, race_in_heats
from models import (
    ALL_MODELS,
    COVERAGE_MODELS,
    INT8_MODELS,
    OTHER_MODELS,
    SPEED_MODELS,
    SYMBOLIC,
    Model,
    Size,
    fetch,
    fetch_static,
)
from peers import PEERS
from products import Shape, measure_products
from race import Loader, races
from report import Report
from standings import Row, cost_row, race_row

_BATCH = Size(batch=8)
_IMAGE_SIZES = (Size(), _BATCH)
_TEXT_SIZES = (*(Size(length=length) for length in (8, 37, 128, 512)), _BATCH)

_COMPILE_BUDGET_SECONDS = 8.0


@dataclass(frozen=True)
class Trial:
    """What one part is given, for one model."""

    part: str
    model_name: str
    """Empty for a part that has no models."""
    threads: int
    rounds: int
    peers: Sequence[str]
    shapes: Sequence[Shape]
    tuning: Tuning
    model_budget: int
    workspace: Path
    """The parts of one model share it, and so share what they compile."""
    report: Report

    def engines(self, model: Model) -> list[Engine]:
        kinds: list[type[Engine]] = [Libtvm, OnnxRuntime, *(PEERS[name] for name in self.peers)]
        return [kind(model, self.threads, self.workspace) for kind in kinds if kind.suits(model)]

    def add(self, row: Row) -> None:
        self.report.add(self.part, self.rounds, row)

    def race_on(self, model: Model) -> None:
        self.add(race_row(self.model_name, race_engines(self.engines(model), self.rounds)))


def _models(trial: Trial) -> None:
    engines = trial.engines(fetch(trial.model_name))
    # Before the race, which would warm the caches of an engine that keeps any.
    for engine in engines:
        compile_cost(engine)
    results = race_engines(engines, trial.rounds)
    figures = {engine.name: engine_figures(engine, results) for engine in engines}
    trial.report.models[trial.model_name] = figures
    trial.add(race_row(trial.model_name, results))


def _one_thread(trial: Trial) -> None:
    replace(trial, threads=1).race_on(fetch(trial.model_name))


def _batch(trial: Trial) -> None:
    trial.race_on(fetch_static(trial.model_name, _BATCH))


def _beside_onnx_runtime(trial: Trial) -> None:
    replace(trial, peers=()).race_on(fetch(trial.model_name))


def _symbolic(trial: Trial) -> None:
    name = trial.model_name
    symbolic = compiled(Libtvm(fetch(name + SYMBOLIC), trial.threads, trial.workspace))
    is_image = "image" in symbolic.model.inputs()
    sizes = _IMAGE_SIZES if is_image else _TEXT_SIZES
    statics = [compiled(replace(symbolic, model=fetch_static(name, size))) for size in sizes]
    heats: list[list[Loader]] = [
        [functools.partial(symbolic.load_with_inputs_of, static.model), static.load]
        for static in statics
    ]
    for size, (ours, theirs) in zip(sizes, races(heats, trial.rounds), strict=True):
        case = f"{name} {size.batch}" + ("" if is_image else f"x{size.length}")
        trial.add(race_row(case, {"symbolic": ours, "static": theirs}))


def _compile(trial: Trial) -> None:
    seconds, _ = compile_cost(Libtvm(fetch(trial.model_name), trial.threads, trial.workspace))
    row = cost_row(trial.model_name, seconds, "the budget", _COMPILE_BUDGET_SECONDS)
    replace(trial, rounds=1).add(row)


def _start(trial: Trial) -> None:
    name, kinds = trial.model_name, (Libtvm, StrictLibtvm, OnnxRuntime)
    engines = [kind(fetch(name), trial.threads, trial.workspace) for kind in kinds]
    rounds = [[start_cost(engine) for engine in engines] for _ in range(trial.rounds)]
    default, strict, theirs = map(_median_cost, zip(*rounds, strict=True))
    for suffix, ours in ("", default), ("-strict", strict):
        for table, our_cost, their_cost in zip(("load", "memory"), ours, theirs, strict=True):
            row = cost_row(name, our_cost, OnnxRuntime.name, their_cost)
            trial.report.add(table + suffix, trial.rounds, row)


def _median_cost(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(statistics.median_high, zip(*costs, strict=True)))


def _call(trial: Trial) -> None:
    import onnx

    model = Model(trial.workspace)
    text = '<ir_version: 8, opset_import: ["": 18]> g (float[4] x) => (float[4] y) { y = Relu(x) }'
    onnx.save(onnx.parser.parse_model(text), model.onnx_file)
    model.save_inputs({"x": np.linspace(-1, 1, 4, dtype=np.float32)})
    replace(trial, model_name="relu", peers=()).race_on(model)


def _products(trial: Trial) -> None:
    for row in measure_products(trial.shapes, trial.threads, trial.rounds):
        trial.add(row)


def _language(trial: Trial) -> None:
    for contest in contests(trial.model_name, trial.threads, trial.workspace):
        for table, row in measure_speed(contest, trial.rounds):
            trial.report.add(table, trial.rounds, row)


def _perplexity(trial: Trial) -> None:
    for contest in contests(trial.model_name, trial.threads, trial.workspace):
        for table, row in measure_quality(contest):
            trial.report.add(table, 1, row)


def _matmul(trial: Trial) -> None:
    trial.report.matmul = measure_matmul(trial.threads, trial.rounds)


def _metaschedule(trial: Trial) -> None:
    rows = measure_tuned_kernels(trial.tuning, trial.threads, trial.rounds, trial.workspace)
    for beside_peer, beside_default in rows:
        trial.add(beside_peer)
        trial.report.add("metaschedule-default", trial.rounds, beside_default)


def _tuning(trial: Trial) -> None:
    given = fetch(trial.model_name), trial.threads, trial.workspace
    engines = [TunedLibtvm(*given, trial.model_budget), Libtvm(*given)]
    case = f"{trial.model_name}, {trial.model_budget} s"
    trial.add(race_row(case, race_in_heats(engines, trial.rounds)))


def _misdescribed(trial: Trial) -> None:
    given = fetch(trial.model_name), trial.threads, trial.workspace
    cases = {
        "untuned": MisdescribedLibtvm(*given),
        f"{trial.model_budget} s": TunedMisdescribedLibtvm(*given, trial.model_budget),
    }
    results = race_in_heats([*cases.values(), Libtvm(*given)], trial.rounds)
    for case, engine in cases.items():
        pair = {name: results[name] for name in (engine.name, Libtvm.name)}
        trial.add(race_row(f"{trial.model_name}, {case}", pair))


def _footprint(trial: Trial) -> None:
    trial.report.footprint = measure_footprint()


class Part(NamedTuple):
    measure: Callable[[Trial], None]
    rounds: int
    """By default. A part whose rounds are long has few."""
    models: Sequence[str] = ()
    takes_any_model: bool = False
    on_request: bool = False
    """It runs only if ``--parts`` names it."""

    def chosen_from(self, names: Sequence[str] | None) -> Sequence[str]:
        """The models to measure, given those that the user named, if any."""
        if not self.models:
            return [""]
        allowed = ALL_MODELS if self.takes_any_model else self.models
        return [name for name in allowed if name in (names or self.models)]


PARTS = {
    "models": Part(_models, 10, SPEED_MODELS, takes_any_model=True),
    "one-thread": Part(_one_thread, 5, SPEED_MODELS),
    "batch": Part(_batch, 3, SPEED_MODELS),
    "symbolic": Part(_symbolic, 5, SPEED_MODELS),
    "int8": Part(_beside_onnx_runtime, 10, INT8_MODELS),
    "coverage": Part(_beside_onnx_runtime, 3, (*COVERAGE_MODELS, *OTHER_MODELS)),
    "compile": Part(_compile, 1, SPEED_MODELS),
    "start": Part(_start, 3, SPEED_MODELS),
    "products": Part(_products, 11),
    "language": Part(_language, 5, tuple(LANGUAGE_MODELS)),
    "perplexity": Part(_perplexity, 1, tuple(LANGUAGE_MODELS)),
    "call": Part(_call, 5),
    "matmul": Part(_matmul, 10),
    "footprint": Part(_footprint, 1),
    "metaschedule": Part(_metaschedule, 15, on_request=True),
    "tuning": Part(_tuning, 40, SPEED_MODELS, takes_any_model=True, on_request=True),
    "misdescribed": Part(_misdescribed, 40, ["resnet18"], takes_any_model=True, on_request=True),
}
