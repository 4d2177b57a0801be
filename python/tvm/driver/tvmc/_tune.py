"""Search for faster kernels for a model, within a time budget."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import tvm
from tvm.driver.tvmc._model import add_model_arguments, check_output, read_model
from tvm.driver.tvmc._older_options import add_older_tune_arguments, chosen_target
from tvm.driver.tvmc._plugins import add_plugin_argument, run_plugins
from tvm.driver.tvmc._remote import add_remote_arguments, chosen_remote
from tvm.driver.tvmc._text import print_sections
from tvm.error import InvalidInputError
from tvm.runtime._printable import printable

if TYPE_CHECKING:
    from tvm._tuning.journal import Journal
    from tvm._tuning.settings import Settings
    from tvm._tuning.task import Workload
    from tvm.target import Target

_DEFAULT_SECONDS = 120


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def number(name: str, kind: type, metavar: str, text: str, default: int | None = None) -> None:
        parser.add_argument(name, type=kind, metavar=metavar, help=text, default=default)

    add_model_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="RECORDS", help="the file to add to, and to go on from"
    )
    parser.add_argument("--target", default="llvm", help="as for compile (default: this CPU)")
    number(
        "--time-budget", float, "SECONDS", f"(default: {_DEFAULT_SECONDS}, or none with --trials)"
    )
    number("--trials", int, "N", "measure at most so many candidates")
    number("--early-stopping", int, "N", "leave a task after so many trials with no gain")
    parser.add_argument("--tasks", default="all", help='"list" shows them, and "0-3,7" picks some')
    parser.add_argument("--tuning-records", type=Path, metavar="FILE", help="also go on from these")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="an SVG (default: RECORDS.svg)")
    number("--timeout", float, "SECONDS", "for a candidate to run (default: 10)", 10)
    number("--parallel", int, "N", "use at most so many cores to build, and remote devices")
    number("--repeat", int, "N", "time a candidate in at least so many samples", 1)
    number("--number", int, "N", "of at least so many calls", 1)
    number("--min-repeat-ms", float, "MS", "and of at least so long", 0)
    parser.add_argument("--ray-address", metavar="ADDRESS", help="use this Ray cluster's nodes")
    add_plugin_argument(parser)
    add_remote_arguments(parser)
    add_older_tune_arguments(parser)


def execute(options: argparse.Namespace) -> None:
    target, settings = chosen_target(options), _settings(options)
    if options.target_host:
        target = target.with_host(options.target_host)
    run_plugins(options.plugin)

    def model() -> tvm.IRModule:
        return read_model(options, lambda stage, share: None)

    if options.tasks == "list":
        return list_tasks(model(), target, options.output)
    if options.output is None:
        raise InvalidInputError("tune needs a file for its records, such as -o records.jsonl")
    plot = options.plot or Path(f"{options.output}.svg")
    for output in (options.output, plot):
        check_output(output, options.model)
    if plot.resolve() in [x.resolve() for x in (options.output, options.tuning_records) if x]:
        raise InvalidInputError(f"--plot would overwrite the records in {plot}")
    if plot.suffix.lower() != ".svg":
        raise InvalidInputError(f"the plot is an SVG, so {plot} should end in .svg")
    try:
        journal = tune_model(
            model, target, options.output, settings, options.tuning_records, options.tasks, plot
        )
    except KeyboardInterrupt:
        print("What was measured is kept. The same command goes on from it.", file=sys.stderr)
        raise
    print(f"Added to {printable(str(options.output))} in {journal.elapsed:.1f} s")
    print_sections([*_summary(journal), *([("Plot", [str(plot)])] if journal.has_history else [])])


def tune_model(
    model: Callable[[], tvm.IRModule],
    target: Target,
    output: Path,
    settings: Settings,
    prior: Path | None,
    tasks: str,
    plot: Path | None,
) -> Journal:
    from tvm._tuning.model import ModelWorkload
    from tvm._tuning.record_file import RecordFile, read_records
    from tvm._tuning.selection import Selection
    from tvm._tuning.tuner import tune

    numbers = None if tasks == "all" else _task_numbers(tasks)

    def workload() -> Workload:
        whole = ModelWorkload(model(), target)
        return whole if numbers is None else Selection(whole, numbers)

    store = RecordFile(output)
    if prior is not None:
        store.merge(read_records(prior))
    return tune(workload, store, settings, plot)


def list_tasks(mod: tvm.IRModule, target: Target, records: Path | None) -> None:
    from tvm._tuning.model import ModelWorkload
    from tvm._tuning.record import choices
    from tvm._tuning.record_file import RecordFile
    from tvm._tuning.selection import kernel_tasks

    chosen = choices(RecordFile(records).read() if records else [], target)
    tasks = kernel_tasks(ModelWorkload(mod, target), chosen)
    for number, task in enumerate(tasks):
        print(f"{number:3}  {printable(task.name)}, launched {task.launches}x")
    if not tasks:
        print("No kernel of this model has configs to search.")


def budget(seconds: float | None, trials: int | None) -> float | None:
    return _DEFAULT_SECONDS if seconds is None and trials is None else seconds


def _settings(options: argparse.Namespace) -> Settings:
    from tvm._tuning.settings import Remote, Settings, Timing

    given = chosen_remote(options)
    return Settings(
        time_budget=budget(options.time_budget, options.trials),
        trials=options.trials,
        early_stopping=options.early_stopping,
        workers=options.parallel,
        run_timeout=options.timeout,
        timing=Timing(options.number, options.repeat, options.min_repeat_ms),
        remote=given and Remote(given.host, given.port, given.key, most_devices=options.parallel),
        ray_address=options.ray_address,
    )


def _task_numbers(text: str) -> list[int]:
    spans = [re.fullmatch(r"\s*(\d{1,6})(?:-(\d{1,6}))?\s*", each) for each in text.split(",")]
    ranges = [range(int(x[1]), int(x[2] or x[1]) + 1) if x else range(0) for x in spans]
    if not all(ranges):
        raise InvalidInputError(f'--tasks is "{text}", but must be "all", "list" or like "0-3,7"')
    return [number for each in ranges for number in each]


def _summary(journal: Journal) -> list[tuple[str, Sequence[str]]]:
    from tvm._tuning.progress import duration

    searches, default = journal.searches, journal.default_seconds
    trials, failures = (sum(getattr(x, name) for x in searches) for name in ("trials", "failures"))
    faster = sum(each.best is not each.default for each in searches)
    latency = [f"{duration(default)} by default"] if default else []
    if faster and default:
        ratio = journal.ratio()
        basis = (
            "in paired runs"
            if journal.checks and ratio == journal.checked_ratio
            else "by its kernels' times"
        )
        latency.append(f"{duration(default * ratio)} tuned ({1 / ratio:.2f}x), {basis}")
    latency += [f"Withdrew the winners for {each}" for each in journal.withdrawals]
    return [
        ("Trials", [f"{trials}, of which {failures} failed"]),
        ("Tasks", [f"{faster} of {len(searches)} have a config that beats the default"]),
        ("Latency", latency or ["not measured"]),
    ]
